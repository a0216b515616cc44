// Loads the Go core. A runtime does not survive a fork: the library retires itself in the child
// (cabi/fork_linux.c), and the child's next call loads a fresh copy from here.

#include "loader.h"
#include "signals.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Go reserves about 1.2 GB as it starts, and its threads need stacks. It aborts the process if it cannot have them.
#define ADDRESS_SPACE_MB 1536
#define WRITABLE_MB 128 // the part of that which counts towards the limit on data

struct core core;

// The library as it was at import, so that an upgrade or a sweep of open descriptors does no harm later.
static struct {
    char path[PATH_MAX];
    struct stat file;
    const char *bytes;
} library;

static void forget_core(void) { core.loaded = false; }

static int map_library(const char *shim_path) {
    const char *slash = strrchr(shim_path, '/');
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%.*slibndfold.so", slash ? (int)(slash + 1 - shim_path) : 0, shim_path);
    int file = realpath(beside, library.path) ? open(library.path, O_RDONLY | O_CLOEXEC) : -1;
    bool mapped = file >= 0 && fstat(file, &library.file) == 0 &&
                  (library.bytes = mmap(NULL, library.file.st_size, PROT_READ, MAP_PRIVATE, file, 0)) != MAP_FAILED;
    if (!mapped) PyErr_Format(PyExc_ImportError, "cannot read ndfold's core, %s: %s", beside, strerror(errno));
    if (file >= 0) close(file);
    return mapped ? 0 : -1;
}

int init_loader(void) {
    Dl_info shim;
    dladdr(&core, &shim);
    pthread_atfork(NULL, NULL, forget_core);
    return map_library(shim.dli_fname);
}

static bool has_address_space(void) {
    size_t bytes = (size_t)ADDRESS_SPACE_MB << 20;
    void *probe = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    bool enough = probe != MAP_FAILED && mprotect(probe, WRITABLE_MB << 20, PROT_READ | PROT_WRITE) == 0;
    if (probe != MAP_FAILED) munmap(probe, bytes);
    if (enough) return true;
    PyErr_Format(PyExc_MemoryError,
                 "ndfold's core needs %d MB of address space (not of memory), and this process cannot have that: "
                 "raise the limit of `ulimit -v` or `ulimit -d`",
                 ADDRESS_SPACE_MB);
    return false;
}

// Go's threads inherit the mask, and so leave the program's signals to the program's threads.
static void *open_with_signals_blocked(const char *path) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!handle) PyErr_Format(PyExc_OSError, "cannot load ndfold's core: %s", dlerror());
    return handle;
}

static bool write_library(int file) {
    for (off_t done = 0; done < library.file.st_size;) {
        ssize_t written = write(file, library.bytes + done, library.file.st_size - done);
        if (written < 0 && errno != EINTR) return false;
        done += Py_MAX(written, 0);
    }
    return true;
}

// The dynamic loader knows a library by its inode and by its path, so a fresh copy needs both to be new.
static void *open_copy(void) {
    int file = memfd_create("libndfold.so", MFD_CLOEXEC);
    void *handle = NULL;
    if (file >= 0 && write_library(file)) {
        char path[PATH_MAX] = "/proc/self/fd/";
        char *end = path + strlen(path);
        for (unsigned i = 0; i < core.generation && end < path + PATH_MAX - 32; i++) end = stpcpy(end, "./");
        sprintf(end, "%d", file);
        handle = open_with_signals_blocked(path);
    } else {
        PyErr_Format(PyExc_OSError, "cannot copy ndfold's core into this process: %s", strerror(errno));
    }
    if (file >= 0) close(file);
    return handle;
}

static void *open_library(void) {
    struct stat now;
    bool in_place = core.generation++ == 0 && stat(library.path, &now) == 0 && now.st_dev == library.file.st_dev &&
                    now.st_ino == library.file.st_ino;
    return in_place ? open_with_signals_blocked(library.path) : open_copy();
}

bool load_fresh_core(void) {
    void *handle = has_address_space() ? open_library() : NULL;
    if (!handle) return false;
#define FIND(name)                                                                    \
    if (!(core.name = dlsym(handle, #name))) {                                        \
        PyErr_Format(PyExc_ImportError, "%s lacks " #name ": rebuild it", library.path); \
        return false;                                                                 \
    }
    CORE_FUNCTIONS(FIND)

    // The first call waits for the runtime to start. A bad setting is reported again by each later call.
    char message[NDFOLD_MESSAGE_SIZE];
    ndfold_settings settings;
    if (core.chosen_threads) {
        core.ndfold_set_num_threads(core.chosen_threads, message);
    } else {
        core.ndfold_get_settings(&settings, message);
    }
    note_go_handlers();
    core.loaded = true;
    return true;
}
