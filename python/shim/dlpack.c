// Spans from DLPack capsules, and capsules from spans.

#include "dlpack.h"

#include "span.h"

static int32_t dtype_of(const struct dl_tensor *tensor) {
    for (int dtype = 1; dtype < COUNT(elements) && tensor->lanes == 1; dtype++) {
        if (elements[dtype].kind == tensor->kind && elements[dtype].bits == tensor->bits) return dtype;
    }
    PyErr_Format(PyExc_TypeError, "ndfold does not support the DLPack dtype of code %d, %d bits and %d lanes",
                 tensor->kind, tensor->bits, tensor->lanes);
    return 0;
}

// The span keeps the capsule unconsumed, so the producer's own destructor lets go of the memory.
PyObject *span_from_capsule(PyObject *module, PyObject *args) {
    PyObject *capsule;
    unsigned long long stream;
    if (!PyArg_ParseTuple(args, "OK", &capsule, &stream)) return NULL;
    const struct dl_tensor *tensor;
    bool read_only = false;
    if (PyCapsule_IsValid(capsule, DL_VERSIONED_CAPSULE)) {
        const struct dl_versioned *managed = PyCapsule_GetPointer(capsule, DL_VERSIONED_CAPSULE);
        if (managed->major != 1) return PyErr_Format(PyExc_BufferError, "ndfold reads DLPack 1, not %u", managed->major);
        tensor = &managed->tensor;
        read_only = managed->flags & (DL_READ_ONLY | DL_IS_COPY); // what is written to a copy is lost
    } else if (!(tensor = PyCapsule_GetPointer(capsule, DL_CAPSULE))) {
        return NULL;
    }
    if (tensor->device_type != DL_CUDA && tensor->device_type != DL_CUDA_MANAGED) {
        return PyErr_Format(PyExc_BufferError, "expected CUDA memory, not DLPack device type %d", tensor->device_type);
    }
    if (tensor->ndim < 0 || tensor->ndim > NDFOLD_MAX_DIMS) {
        return PyErr_Format(PyExc_ValueError, "an array has at most %d dimensions, not %d", NDFOLD_MAX_DIMS, tensor->ndim);
    }
    int32_t dtype = dtype_of(tensor);
    struct span *span = dtype ? new_span(capsule, tensor->device_id, stream) : NULL;
    if (!span) return NULL;
    ndfold_array *array = &span->array;
    array->data = (char *)tensor->data + tensor->byte_offset;
    array->dtype = dtype, array->ndim = tensor->ndim, array->read_only = read_only;
    uint64_t packed = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        array->shape[axis] = tensor->shape[axis];
        // Unsigned, since a producer that divided a negative byte stride that way then comes out right too.
        array->strides[axis] = (tensor->strides ? (uint64_t)tensor->strides[axis] : packed) * (tensor->bits / 8);
        packed *= tensor->shape[axis];
    }
    return (PyObject *)span;
}

struct export {
    union {
        struct dl_managed plain;
        struct dl_versioned versioned;
    };
    PyObject *span;
    int64_t strides[NDFOLD_MAX_DIMS];
};

// A consumer may call this on any thread, and even after the interpreter has ended.
static void delete_export(void *export) {
    if (Py_IsInitialized()) {
        PyGILState_STATE gil = PyGILState_Ensure();
        Py_DECREF(((struct export *)export)->span);
        PyGILState_Release(gil);
    }
    free(export);
}

// A consumer that takes a capsule renames it.
static void delete_unconsumed(PyObject *capsule) {
    const char *name = PyCapsule_GetName(capsule);
    if (name && (strcmp(name, DL_CAPSULE) == 0 || strcmp(name, DL_VERSIONED_CAPSULE) == 0)) {
        delete_export(PyCapsule_GetPointer(capsule, name));
    }
}

PyObject *span_to_capsule(PyObject *span, PyObject *versioned) {
    ndfold_array *array = &((struct span *)span)->array;
    const struct element *element = &elements[array->dtype];
    struct export *export = malloc(sizeof *export);
    if (!export) return PyErr_NoMemory();
    export->span = Py_NewRef(span);
    for (int axis = 0; axis < array->ndim; axis++) export->strides[axis] = array->strides[axis] / (element->bits / 8);
    struct dl_tensor tensor = {
        array->data, DL_CUDA, array->device - 1, array->ndim, element->kind, element->bits, 1, array->shape, export->strides,
    };
    if (versioned == Py_True) {
        export->versioned = (struct dl_versioned){1, 0, export, (void *)delete_export, array->read_only, tensor};
    } else {
        export->plain = (struct dl_managed){tensor, export, (void *)delete_export};
    }
    PyObject *capsule = PyCapsule_New(export, versioned == Py_True ? DL_VERSIONED_CAPSULE : DL_CAPSULE, delete_unconsumed);
    if (!capsule) delete_export(export);
    return capsule;
}
