//go:build cuda

#include "driver.h"

CUresult create_pool(CUmemoryPool *pool, int ordinal, uint64_t keep_bytes) {
    CUmemPoolProps props = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal},
    };
    CUresult status = cuMemPoolCreate(pool, &props);
    return status ? status : cuMemPoolSetAttribute(*pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_bytes);
}

CUresult launch(CUfunction function, unsigned blocks_x, unsigned blocks_y, unsigned threads_x, unsigned threads_y,
                unsigned shared_bytes, CUstream stream, void *params) {
    return cuLaunchKernel(function, blocks_x, blocks_y, 1, threads_x, threads_y, 1, shared_bytes, stream, &params, NULL);
}

CUresult identify_stream(CUstream stream, unsigned long long *id, int *capturing) {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult status = cuStreamIsCapturing(stream, &capture);
    *capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return status || *capturing ? status : cuStreamGetId(stream, id);
}

CUresult enter_context(CUcontext context, CUstreamCaptureMode *callers_mode) {
    CUresult status = cuCtxPushCurrent(context);
    *callers_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!status) cuThreadExchangeStreamCaptureMode(callers_mode);
    return status;
}

void leave_context(CUstreamCaptureMode callers_mode) {
    CUcontext popped;
    cuThreadExchangeStreamCaptureMode(&callers_mode);
    cuCtxPopCurrent(&popped);
}
