// The Go core, loaded at first use and again in each forked child. Everything here needs the GIL.
#ifndef NDFOLD_LOADER_H
#define NDFOLD_LOADER_H

#include "shim.h"

#include "ndfold_cuda.h"

#define CORE_FUNCTIONS(X) \
    X(ndfold_run)         \
    X(ndfold_cuda)        \
    X(ndfold_get_settings) \
    X(ndfold_set_num_threads)

#define CORE_POINTER(name) __typeof__(name) *name;

extern struct core {
    bool loaded;
    unsigned generation;     // how many times this process and its ancestors have loaded the core
    int64_t chosen_threads; // from set_num_threads, for the next load; 0 if it was never called
    CORE_FUNCTIONS(CORE_POINTER)
} core;

int init_loader(void);
bool load_fresh_core(void);

// Makes the pointers in `core` usable, or sets an exception.
static inline bool load_core(void) { return core.loaded || load_fresh_core(); }

#endif
