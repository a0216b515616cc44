//go:build cuda

// Stands in for libcuda at link time, so that the library loads on a machine with no driver.
#include "driver.h"

#include <dlfcn.h>

static void *driver;

const char *load_driver(void) {
    driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    return driver ? NULL : dlerror();
}

// Every forwarded function takes at most twelve integers and pointers, so one signature passes any of them on.
typedef uintptr_t word;
#define WORDS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l
typedef CUresult (*entry)(WORDS);

// Expanding the argument first lets cuda.h turn cuMemAlloc into the symbol cuMemAlloc_v2.
#define FORWARD(name) FORWARD_SYMBOL(name)
#define FORWARD_SYMBOL(name)                                                            \
    __attribute__((visibility("hidden"))) CUresult forward_##name(WORDS) __asm__(#name); \
    CUresult forward_##name(WORDS) {                                                    \
        static _Atomic entry real;                                                      \
        if (!real && driver) real = (entry)dlsym(driver, #name);                        \
        return real ? real(a, b, c, d, e, f, g, h, i, j, k, l) : CUDA_ERROR_NOT_FOUND;  \
    }
#include "forwarded.h"

__attribute__((visibility("hidden"))) CUresult cuInit(unsigned flags) { return CUDA_SUCCESS; }

CUresult start_driver(void) {
    CUresult (*real)(unsigned) = dlsym(driver, "cuInit");
    return real ? real(0) : CUDA_ERROR_NOT_FOUND;
}
