// What the library's own C files share.

#include <stdbool.h>

#define HIDDEN __attribute__((visibility("hidden")))

// Set in a forked child, where this copy's Go runtime is dead.
extern HIDDEN bool ndfold_forked;
