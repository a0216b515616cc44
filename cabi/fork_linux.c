// A Go runtime cannot work in a forked child, where its threads are gone. This file removes every trace of it there:
// its memory, its signal handlers and its thread-exit hook. The child can then load a fresh copy of the library.
// The __wrap_ functions take the runtime's calls to libc, through the linker flags in wrap_linux.go.

#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

extern HIDDEN const char __ehdr_start[], etext[]; // the bounds of this library's code

static struct sigaction before_go[NSIG];
static pthread_key_t exit_hook;
static bool has_exit_hook;
static sigset_t mask_before_fork; // not thread-local: each loaded copy would use up scarce static TLS
static pthread_mutex_t forking = PTHREAD_MUTEX_INITIALIZER;

int __real_pthread_key_create(pthread_key_t *key, void (*destructor)(void *));

HIDDEN int __wrap_pthread_key_create(pthread_key_t *key, void (*destructor)(void *)) {
    int error = __real_pthread_key_create(key, destructor);
    if (!error) {
        exit_hook = *key;
        has_exit_hook = true;
    }
    return error;
}

// Without the advice, each generation of children would carry another gigabyte of reserved address space.
HIDDEN void *__wrap_mmap(void *address, size_t length, int protection, int flags, int file, off_t offset) {
    void *mapping;
    do mapping = __real_mmap(address, length, protection, flags, file, offset);
    while (mapping == MAP_FAILED && errno == ENOMEM && ndfold_draw_on_reserve());
    if (mapping != MAP_FAILED) madvise(mapping, length, MADV_DONTFORK);
    return mapping;
}

// A signal that reached the child before retire_runtime would run on a stack that no longer exists.
static void hold_signals(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_mutex_lock(&forking);
    pthread_sigmask(SIG_SETMASK, &all, &mask_before_fork);
}

static void release_signals(void) {
    sigset_t mask = mask_before_fork;
    pthread_mutex_unlock(&forking);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void restore_handlers(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) != 0) continue;
        const char *handler = (const char *)now.sa_sigaction;
        if (handler >= __ehdr_start && handler < etext) sigaction(number, &before_go[number], NULL);
    }
}

// Go gives each thread that calls it a signal stack in Go's memory, unless the thread had one.
static void drop_missing_signal_stack(void) {
    stack_t stack;
    sigaltstack(NULL, &stack);
    void *page = (void *)((uintptr_t)stack.ss_sp & -(uintptr_t)getpagesize());
    if (msync(page, 1, MS_ASYNC) != 0) sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static void retire_runtime(void) {
    if (!ndfold_forked) {
        ndfold_forked = true;
        restore_handlers();
        drop_missing_signal_stack();
        if (has_exit_hook) pthread_key_delete(exit_hook);
    }
    release_signals();
}

// The priority runs this before the constructor that starts Go.
__attribute__((constructor(101))) static void watch_forks(void) {
    for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &before_go[number]);
    pthread_atfork(hold_signals, release_signals, retire_runtime);
}
