// The layout of DLPack 1.x's structures.
#ifndef NDFOLD_DLPACK_H
#define NDFOLD_DLPACK_H

#include <stdint.h>

enum { DL_CUDA = 2, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
enum { DL_READ_ONLY = 1, DL_IS_COPY = 2 };

#define DL_CAPSULE "dltensor"
#define DL_VERSIONED_CAPSULE "dltensor_versioned"

struct dl_tensor {
    void *data;
    int32_t device_type, device_id, ndim;
    uint8_t kind, bits;
    uint16_t lanes;
    int64_t *shape, *strides; // in elements; no strides means C order
    uint64_t byte_offset;
};

struct dl_managed {
    struct dl_tensor tensor;
    void *context;
    void (*deleter)(struct dl_managed *);
};

struct dl_versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct dl_versioned *);
    uint64_t flags;
    struct dl_tensor tensor;
};

#endif
