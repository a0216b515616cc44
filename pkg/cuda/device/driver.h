// The driver calls that gorgonia.org/cu lacks or gets wrong, and NVRTC. Handles cross as integers.
#include <cuda.h>
#include <stdint.h>

// Returns null, or the loader's message.
const char *load_driver(void);
// The real cuInit: the one that gorgonia.org/cu calls while Go starts does nothing.
CUresult start_driver(void);

CUresult create_pool(CUmemoryPool *pool, int ordinal, uint64_t keep_bytes);
CUresult launch(CUfunction function, unsigned blocks_x, unsigned blocks_y, unsigned threads_x, unsigned threads_y,
                unsigned shared_bytes, CUstream stream, void *params);
// Sets *id to a number that no other stream has had, or *capturing while the stream records a graph.
CUresult identify_stream(CUstream stream, unsigned long long *id, int *capturing);
// Between these two the context is current, and loading a kernel, managing the pool or asking
// after an event does not ruin a graph that some stream is recording.
CUresult enter_context(CUcontext context, CUstreamCaptureMode *callers_mode);
void leave_context(CUstreamCaptureMode callers_mode);

typedef struct nvrtc nvrtc;
// Returns null and sets *problem where the library cannot be used.
nvrtc *load_nvrtc(const char *path, int *major, int *minor, const char **problem);

// The caller frees all three pointers; cubin is null after a failure.
typedef struct {
    char *cubin, *symbol, *log;
    size_t cubin_bytes;
} compiled;
// texts[0] is the source, and the others its headers.
compiled compile_instance(const nvrtc *compiler, const char *instance, int files, const char **names,
                          const char **texts, int option_count, const char **options);
