// Keeps the program's signal handlers and Go's from harming each other. Everything here needs the GIL.
#ifndef NDFOLD_SIGNALS_H
#define NDFOLD_SIGNALS_H

#include "shim.h"

int init_signals(void);
void note_go_handlers(void); // once a core has started

// Returns a flag that Ctrl-C sets until unwatch_interrupts, or NULL if this thread has no interrupts to expect.
const int32_t *watch_interrupts(void);
void unwatch_interrupts(void);

// Between these two, touching a truncated memory map in Go is an error, whoever has taken SIGBUS since Go started.
void claim_bus_errors(void);
void return_bus_errors(void);

// Moves the handlers that others have installed to the signal stack. On a goroutine's they would overflow it.
void secure_handlers(void);

#endif
