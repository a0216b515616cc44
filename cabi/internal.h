// What the library's own C files share.

#include <stdbool.h>
#include <sys/types.h>

#define HIDDEN __attribute__((visibility("hidden")))

// Set in a forked child, where this copy's Go runtime is dead.
extern HIDDEN bool ndfold_forked;

// While this is set, a call may enter Go only if it returns true.
extern HIDDEN bool (*ndfold_make_room)(void);

// Gives a slice of the reserve back to the system, and returns false if none was left.
HIDDEN bool ndfold_draw_on_reserve(void);

void *__real_mmap(void *address, size_t length, int protection, int flags, int file, off_t offset);
