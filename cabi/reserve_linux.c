// Go ends the process if it cannot map memory or a thread's stack, as happens under `ulimit -v` or `-d`. So the library
// holds some untouched address space, and hands it over when such a request fails. That sees the running calls
// through; new ones are refused with a status until the reserve can be filled again.

#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "float_mode.h"
#include "internal.h"

#define MB ((size_t)1 << 20)
#define HEAP_STEP (64 * MB) // Go's heap grows by this much at a time
#define LEAST_RESERVE (HEAP_STEP + 32 * MB)
#define SLICE (4 * MB)
#define RUNTIME_THREADS 4 // beside one for each CPU

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *reserve;
static size_t reserve_bytes;

static size_t full_reserve(void) {
    cpu_set_t cpus;
    pthread_attr_t defaults;
    size_t stack, threads = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &stack);
    pthread_attr_destroy(&defaults);
    return (LEAST_RESERVE + HEAP_STEP + (threads + RUNTIME_THREADS) * stack) / SLICE * SLICE;
}

// It is writable so that it counts towards the limit on data too.
static bool grow_reserve(size_t bytes) {
    void *grown = reserve_bytes ? mremap(reserve, reserve_bytes, bytes, MREMAP_MAYMOVE)
                                : __real_mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED) return false;
    madvise(grown, bytes, MADV_DONTFORK);
    reserve = grown, reserve_bytes = bytes;
    return true;
}

static bool fill_reserve(void) {
    pthread_mutex_lock(&lock);
    bool filled = reserve_bytes >= LEAST_RESERVE || grow_reserve(full_reserve()) || grow_reserve(LEAST_RESERVE);
    if (filled) __atomic_store_n(&ndfold_make_room, NULL, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
    return filled;
}

bool ndfold_draw_on_reserve(void) {
    pthread_mutex_lock(&lock);
    bool drawn = reserve_bytes > 0;
    if (drawn) munmap(reserve + (reserve_bytes -= SLICE), SLICE);
    if (reserve_bytes < LEAST_RESERVE) __atomic_store_n(&ndfold_make_room, fill_reserve, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
    return drawn;
}

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument);

HIDDEN int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                                 void *argument) {
    int error;
    uint64_t host_mode = use_default_float_mode(); // the new thread inherits it
    do error = __real_pthread_create(thread, attributes, start, argument);
    while (error == EAGAIN && ndfold_draw_on_reserve());
    restore_float_mode(host_mode);
    return error;
}

// The first call fills the reserve, once Go has taken what it needs to start.
__attribute__((constructor)) static void want_reserve(void) { ndfold_make_room = fill_reserve; }
