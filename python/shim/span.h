// Span: an array in GPU memory, described for the core. It stands wherever a request takes an ndarray.
#ifndef NDFOLD_SPAN_H
#define NDFOLD_SPAN_H

#include "shim.h"

#include <stdlib.h>

struct span {
    PyObject_HEAD
    PyObject *owner; // keeps the memory alive
    unsigned long long stream; // work enqueued here sees the array's values
    ndfold_array array;
};

extern PyTypeObject *span_type;

int init_spans(PyObject *module);
struct span *new_span(PyObject *owner, int ordinal, unsigned long long stream);
// Returns (shape, strides in elements, dtype name).
PyObject *layout_of(const ndfold_array *);

struct element {
    const char *name;
    uint8_t kind, bits; // as DLPack has them
};
extern const struct element elements[NDFOLD_COMPLEX128 + 1]; // by ndfold_dtype

// dlpack.c
PyObject *span_from_capsule(PyObject *module, PyObject *args);
PyObject *span_to_capsule(PyObject *span, PyObject *versioned);

// cuda.c
PyObject *run_on_gpu(struct call *, PyObject *pair_type);
PyObject *cuda_command(PyObject *module, PyObject *args);

#endif
