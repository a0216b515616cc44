// The CUDA driver API, as far as ndfold uses it, for two small devices.
// Nothing runs until the host waits for it, and then only what that wait depends on: so work that lacks an
// ordering, or whose input was freed, goes wrong. Allocations lie against guard pages and never reuse an address.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "blocks.h"

struct CUctx_st {
    CUstream default_stream;
    CUresult failure;  // of a kernel, until a wait reports it
    size_t bytes_in_use;
};

struct CUgraph_st {
    std::vector<std::function<void()>> nodes;
};

struct CUstream_st {
    CUcontext context;
    std::deque<std::function<void()>> pending;
    size_t finished = 0;
    CUgraph recording = nullptr;

    size_t end() const { return finished + pending.size(); }
    void run_until(size_t position) {
        while (finished < position) {
            auto work = std::move(pending.front());
            pending.pop_front();
            finished++;
            work();
        }
    }
};

struct CUevent_st {
    CUcontext context;
    CUstream stream = nullptr;
    size_t position = 0;
    std::chrono::steady_clock::time_point time;
};

struct CUfunc_st {
    const sim::Kernel *kernel;
    CUcontext context;
    unsigned shared_limit;
};

namespace {

constexpr int device_count = 2;
constexpr size_t device_bytes = size_t(8) << 30, page = 4096, address_space = size_t(1) << 40;

struct Allocation {
    char *pages;
    size_t bytes, mapped;
    CUcontext context;
};

// These outlive the process's destructors, which a daemon thread can too.
std::mutex &mutex = *new std::mutex;
std::vector<CUstream> &streams = *new std::vector<CUstream>;
std::map<CUdeviceptr, Allocation> &allocations = *new std::map<CUdeviceptr, Allocation>;
CUctx_st contexts[device_count];
thread_local std::vector<CUcontext> context_stack;
thread_local CUstreamCaptureMode capture_mode;
int recordings;
bool started, forked;
char *memory;

#define REQUIRE(condition, status) \
    if (!(condition)) return CUDA_ERROR_##status
#define STARTED REQUIRE(started && !forked, NOT_INITIALIZED); std::lock_guard<std::mutex> lock(mutex)
#define IN_CONTEXT                                           \
    STARTED;                                                 \
    REQUIRE(!context_stack.empty(), INVALID_CONTEXT);        \
    [[maybe_unused]] CUcontext context = context_stack.back()
#define ON_STREAM                                                                 \
    IN_CONTEXT;                                                                   \
    if (uintptr_t(stream) <= uintptr_t(CU_STREAM_PER_THREAD)) stream = context->default_stream; \
    REQUIRE(stream->context == context, INVALID_HANDLE)
// Marks the calls that a real driver refuses while any stream records a graph.
#define UNLESS_RECORDING REQUIRE(!recordings || capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED, STREAM_CAPTURE_UNSUPPORTED)

template <class T, class V> CUresult give(T *out, V value) {
    *out = T(value);
    return CUDA_SUCCESS;
}

CUresult enqueue(CUstream stream, std::function<void()> work) {
    if (stream->recording) stream->recording->nodes.push_back(std::move(work));
    else stream->pending.push_back(std::move(work));
    return CUDA_SUCCESS;
}

CUresult wait_for(CUstream stream, size_t position) {
    REQUIRE(!stream->recording, STREAM_CAPTURE_UNSUPPORTED);
    stream->run_until(position);
    return std::exchange(stream->context->failure, CUDA_SUCCESS);
}

CUstream new_stream(CUcontext context) { return streams.emplace_back(new CUstream_st{context}); }

bool allocated(CUcontext context, CUdeviceptr p, size_t bytes) {
    auto after = allocations.upper_bound(p);
    if (after == allocations.begin()) return false;
    const auto &[start, allocation] = *std::prev(after);
    return allocation.context == context && p + bytes <= start + allocation.bytes;
}

}  // namespace

extern "C" {

// For the tests.
size_t simulator_bytes_in_use() { return contexts[0].bytes_in_use + contexts[1].bytes_in_use; }
size_t simulator_pending() {
    std::lock_guard<std::mutex> lock(mutex);
    size_t count = 0;
    for (CUstream stream : streams) count += stream->pending.size();
    return count;
}

CUresult cuInit(unsigned) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    REQUIRE(!visible || *visible, NO_DEVICE);
    if (!started) {
        started = true;
        pthread_atfork(nullptr, nullptr, [] { forked = true; });
        memory = (char *)mmap(nullptr, address_space, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        for (CUctx_st &context : contexts) context.default_stream = new_stream(&context);
    }
    STARTED;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) { return give(version, 12040); }
CUresult cuDeviceGetCount(int *count) { STARTED; return give(count, device_count); }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return give(device, ordinal); }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) { return give(bytes, device_bytes); }
CUresult cuDeviceGetName(char *name, int size, CUdevice) {
    snprintf(name, size, "Simulated GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return give(value, 9);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return give(value, 0);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return give(value, 4);
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return give(value, 2048);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return give(value, sim::shared_per_block + 1024);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return give(value, sim::shared_per_block);
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return give(value, 1 << 20);
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { STARTED; return give(context, &contexts[device]); }

CUresult cuCtxPushCurrent(CUcontext context) {
    STARTED;
    context_stack.push_back(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *popped) {
    IN_CONTEXT;
    context_stack.pop_back();
    return give(popped, context);
}

CUresult cuCtxSynchronize() {
    IN_CONTEXT;
    for (CUstream stream : streams)
        if (stream->context == context) stream->run_until(stream->end());
    return std::exchange(context->failure, CUDA_SUCCESS);
}

// Streams and events. Every stream is non-blocking.

CUresult cuStreamCreate(CUstream *stream, unsigned) { IN_CONTEXT; return give(stream, new_stream(context)); }
CUresult cuStreamGetId(CUstream stream, unsigned long long *id) { ON_STREAM; return give(id, stream); }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) { ON_STREAM; return give(status, stream->recording != nullptr); }
CUresult cuStreamSynchronize(CUstream stream) { ON_STREAM; return wait_for(stream, stream->end()); }
CUresult cuEventCreate(CUevent *event, unsigned) { IN_CONTEXT; return give(event, new CUevent_st{context}); }
CUresult cuEventSynchronize(CUevent event) { STARTED; return wait_for(event->stream, event->position); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
    ON_STREAM;
    REQUIRE(event->context == context, INVALID_HANDLE);
    event->stream = stream;
    event->position = stream->end() + 1;
    return enqueue(stream, [=] { event->time = std::chrono::steady_clock::now(); });
}

CUresult cuEventQuery(CUevent event) {
    STARTED;
    UNLESS_RECORDING;
    if (event->stream->finished + 1 == event->position) event->stream->run_until(event->position);  // nothing before it
    return event->stream->finished >= event->position ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end) {
    return give(ms, std::chrono::duration<float, std::milli>(end->time - start->time).count());
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
    ON_STREAM;
    return enqueue(stream, [recorded = *event] { recorded.stream->run_until(recorded.position); });
}

// Graphs, of one stream each. What one allocates stays mapped.

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) { return give(mode, std::exchange(capture_mode, *mode)); }
CUresult cuGraphInstantiateWithFlags(CUgraphExec *ready, CUgraph graph, unsigned long long) { return give(ready, graph); }

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
    ON_STREAM;
    recordings++;
    return give(&stream->recording, new CUgraph_st);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    ON_STREAM;
    recordings--;
    return give(graph, std::exchange(stream->recording, nullptr));
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream) {
    ON_STREAM;
    for (const auto &node : CUgraph(ready)->nodes) enqueue(stream, node);
    return CUDA_SUCCESS;
}

// Memory. That of a pool is mapped on its own device alone.

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *props) { return give(pool, &contexts[props->location.id]); }
CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, void *) { return CUDA_SUCCESS; }

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *p, size_t bytes, CUmemoryPool pool, CUstream stream) {
    ON_STREAM;
    if (!stream->recording) UNLESS_RECORDING;
    REQUIRE((CUcontext)pool == context, INVALID_VALUE);
    REQUIRE(bytes <= device_bytes - context->bytes_in_use, OUT_OF_MEMORY);
    static char *next = memory;
    static unsigned count;
    size_t mapped = (bytes + page - 1) / page * page;
    char *pages = std::exchange(next, next + page + mapped) + page;
    REQUIRE(mprotect(pages, mapped, PROT_READ | PROT_WRITE) == 0, OUT_OF_MEMORY);
    // Most end at the guard, to within the 16 bytes that one load covers; the rest start at one.
    char *start = ++count % 5 ? pages + mapped - (bytes + 15) / 16 * 16 : pages;
    memset(start, 0xCD, std::min<size_t>(bytes, 16 << 20));
    allocations[CUdeviceptr(start)] = {pages, bytes, mapped, context};
    context->bytes_in_use += bytes;
    return give(p, start);
}

CUresult cuMemFreeAsync(CUdeviceptr p, CUstream stream) {
    ON_STREAM;
    if (stream->recording) return CUDA_SUCCESS;
    UNLESS_RECORDING;
    auto entry = allocations.extract(p);
    REQUIRE(entry, INVALID_VALUE);
    context->bytes_in_use -= entry.mapped().bytes;
    auto unmap = [a = entry.mapped()] {
        mmap(a.pages, a.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    };
    if (!stream->pending.empty()) return enqueue(stream, unmap);
    unmap();
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr p, unsigned char value, size_t bytes, CUstream stream) {
    ON_STREAM;
    REQUIRE(allocated(context, p, bytes), INVALID_VALUE);
    return enqueue(stream, [=] { memset((void *)p, value, bytes); });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    ON_STREAM;
    for (CUdeviceptr p : {to, from}) REQUIRE(allocated(context, p, bytes) || p - CUdeviceptr(memory) > address_space, INVALID_VALUE);
    return enqueue(stream, [=] { memcpy((void *)to, (void *)from, bytes); });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes,
                           CUstream stream) {
    ON_STREAM;
    REQUIRE(allocated(to_context, to, bytes) && allocated(from_context, from, bytes), INVALID_VALUE);
    return enqueue(stream, [=] { memcpy((void *)to, (void *)from, bytes); });
}

// Host memory is pageable, so a download waits.
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    ON_STREAM;
    REQUIRE(allocated(context, from, bytes), INVALID_VALUE);
    enqueue(stream, [=] { memcpy(to, (void *)from, bytes); });
    return wait_for(stream, stream->end());
}

// Kernels. An image is what nvrtc.cpp makes: a length, then a shared library of one kernel.

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    IN_CONTEXT;
    UNLESS_RECORDING;
    size_t bytes = *(const size_t *)image;
    char path[] = SIMULATOR_DIR "/kernel-XXXXXX";
    int file = mkstemp(path);
    bool written = write(file, (const char *)image + sizeof bytes, bytes) == ssize_t(bytes);
    close(file);
    void *library = written ? dlopen(path, RTLD_NOW) : nullptr;
    unlink(path);
    if (written && !library) fprintf(stderr, "simulator: %s\n", dlerror());
    REQUIRE(library, INVALID_IMAGE);
    return give(module, library);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *symbol) {
    IN_CONTEXT;
    auto kernel = (const sim::Kernel *)dlsym(module, symbol);
    REQUIRE(kernel, NOT_FOUND);
    return give(function, new CUfunc_st{kernel, context, 48 << 10});
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute, CUfunction) { return give(value, 0); }
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute, int value) { return give(&function->shared_limit, value); }

CUresult cuFuncGetParamInfo(CUfunction function, size_t, size_t *offset, size_t *bytes) {
    *offset = 0;
    return give(bytes, function->kernel->param_bytes);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction, int threads, size_t shared) {
    return give(blocks, std::min<size_t>(1024 / threads, sim::shared_per_block / std::max<size_t>(shared, 1)));
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned, unsigned block_x,
                        unsigned block_y, unsigned, unsigned shared, CUstream stream, void **params, void **) {
    ON_STREAM;
    const sim::Kernel *kernel = function->kernel;
    REQUIRE(function->context == context, INVALID_HANDLE);
    REQUIRE(block_x * block_y - 1 < 1024 && shared <= function->shared_limit && kernel->param_bytes <= 4096, INVALID_VALUE);
    return enqueue(stream, [=, copy = std::string((const char *)params[0], kernel->param_bytes)] {
        if (!context->failure) context->failure = sim::run_grid(*kernel, {grid_x, grid_y, 1}, {block_x, block_y, 1}, shared, copy.data());
    });
}

}  // extern "C"
