#include "signals.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

// A look at all handlers takes some thirty system calls, so it is made at most this often.
#define SECURE_EVERY_NS 10000000

static unsigned long main_thread;

static struct sigaction program_interrupt; // what SIGINT did before watch_interrupts
static int32_t interrupted;
static bool watching;

static struct sigaction go_bus_error, program_bus_error;
static int bus_error_claims;

static bool is_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void on_interrupt(int number, siginfo_t *details, void *context) {
    if (program_interrupt.sa_flags & SA_SIGINFO) {
        program_interrupt.sa_sigaction(number, details, context);
    } else {
        program_interrupt.sa_handler(number);
    }
    __atomic_store_n(&interrupted, 1, __ATOMIC_RELEASE);
}

// Python runs handlers on the main thread only, and only that thread may change them.
const int32_t *watch_interrupts(void) {
    if (PyThread_get_thread_ident() != main_thread) return NULL;
    sigaction(SIGINT, NULL, &program_interrupt);
    if (!is_handler(&program_interrupt)) return NULL;
    struct sigaction ours = program_interrupt;
    ours.sa_sigaction = on_interrupt;
    ours.sa_flags |= SA_SIGINFO | SA_ONSTACK;
    interrupted = 0;
    watching = true;
    sigaction(SIGINT, &ours, NULL);
    return &interrupted;
}

void unwatch_interrupts(void) {
    sigaction(SIGINT, &program_interrupt, NULL);
    watching = false;
}

void note_go_handlers(void) { sigaction(SIGBUS, NULL, &go_bus_error); }

void claim_bus_errors(void) {
    if (bus_error_claims++ == 0) sigaction(SIGBUS, &go_bus_error, &program_bus_error);
}

static bool bus_errors_were_taken(void) { return program_bus_error.sa_sigaction != go_bus_error.sa_sigaction; }

void return_bus_errors(void) {
    if (--bus_error_claims == 0 && bus_errors_were_taken()) sigaction(SIGBUS, &program_bus_error, NULL);
}

void secure_handlers(void) {
    static int64_t last;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
    int64_t now = clock.tv_sec * INT64_C(1000000000) + clock.tv_nsec;
    if (now - last < SECURE_EVERY_NS) return;
    last = now;
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0 || !is_handler(&action) || action.sa_flags & SA_ONSTACK) continue;
        action.sa_flags |= SA_ONSTACK;
        sigaction(number, &action, NULL);
    }
}

// The calls that other threads were making never end in the child, whose only thread becomes the main one.
static void reset_in_child(void) {
    main_thread = PyThread_get_thread_ident();
    if (watching) unwatch_interrupts();
    if (bus_error_claims && bus_errors_were_taken()) sigaction(SIGBUS, &program_bus_error, NULL);
    bus_error_claims = 0;
}

int init_signals(void) {
    PyObject *find = import_from("threading", "main_thread");
    PyObject *thread = find ? PyObject_CallNoArgs(find) : NULL;
    PyObject *ident = thread ? PyObject_GetAttrString(thread, "ident") : NULL;
    if (ident) main_thread = PyLong_AsUnsignedLong(ident);
    Py_XDECREF(find);
    Py_XDECREF(thread);
    Py_XDECREF(ident);
    pthread_atfork(NULL, NULL, reset_in_child);
    return PyErr_Occurred() ? -1 : 0;
}
