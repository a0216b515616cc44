// A host may flush subnormals to zero, round another way or trap on overflow, thread by thread. The core's arithmetic
// needs the IEEE defaults, and the same on all its threads.

#include <stdint.h>

#if defined(__x86_64__)
#define DEFAULT_FLOAT_MODE 0x1f80
#define FLOAT_FLAGS 0x3f // these bits record exceptions, and steer nothing
static inline uint64_t get_float_mode(void) { return __builtin_ia32_stmxcsr(); }
static inline void set_float_mode(uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
#else
#define DEFAULT_FLOAT_MODE 0
#define FLOAT_FLAGS 0
static inline uint64_t get_float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

// Returns the thread's mode, for restore_float_mode. Setting a mode is slow, and seldom needed.
static inline uint64_t use_default_float_mode(void) {
    uint64_t mode = get_float_mode();
    if ((mode & ~FLOAT_FLAGS) != DEFAULT_FLOAT_MODE) set_float_mode(DEFAULT_FLOAT_MODE);
    return mode;
}

static inline void restore_float_mode(uint64_t mode) {
    if ((mode & ~FLOAT_FLAGS) != DEFAULT_FLOAT_MODE) set_float_mode(mode);
}
