// Makes NumPy arrays and scalars for the core's results.

#include "shim.h"

#include <numpy/arrayscalars.h>

PyObject *new_array(const ndfold_array *layout) {
    PyArray_Descr *descriptor = dtype_to_numpy(layout->dtype);
    if (!descriptor) return NULL;
    Py_INCREF((PyObject *)descriptor);
    const npy_intp *strides = layout->ndim > 1 ? (const npy_intp *)layout->strides : NULL;
    return PyArray_NewFromDescr(&PyArray_Type, descriptor, layout->ndim, (const npy_intp *)layout->shape, strides, NULL,
                                0, NULL);
}

// Large zeroed memory comes straight from the system, and its pages cost nothing until they are touched.
PyObject *new_zeros(const ndfold_array *layout) {
    PyArray_Descr *descriptor = dtype_to_numpy(layout->dtype);
    if (!descriptor) return NULL;
    Py_INCREF((PyObject *)descriptor);
    PyArrayObject *array = (PyArrayObject *)PyArray_Zeros(layout->ndim, (const npy_intp *)layout->shape, descriptor, 0);
    if (array && layout->ndim > 1) {
        memcpy(PyArray_STRIDES(array), layout->strides, layout->ndim * sizeof *layout->strides);
        PyArray_UpdateFlags(array, NPY_ARRAY_UPDATE_ALL);
    }
    return (PyObject *)array;
}

static PyObject *new_scalar(const ndfold_array *value) {
    PyArray_Descr *descriptor = dtype_to_numpy(value->dtype);
    return descriptor ? PyArray_Scalar(value->data, descriptor, NULL) : NULL;
}

// Making and freeing a scalar is a tenth of a small call. So, as zip does with its tuple, refill an earlier result that
// nobody else holds any more. There are two of each type, since `x = f()` holds the last one during the next call.
static PyObject *recycled_scalar(const ndfold_array *value, PyObject *earlier[2], size_t bytes) {
    for (int i = 0; i < 2; i++) {
        if (earlier[i] && Py_REFCNT(earlier[i]) == 1) {
            memcpy(&((PyDoubleScalarObject *)earlier[i])->obval, value->data, bytes);
            return Py_NewRef(earlier[i]);
        }
    }
    PyObject *scalar = new_scalar(value);
    Py_XDECREF(earlier[1]);
    earlier[1] = earlier[0];
    earlier[0] = Py_XNewRef(scalar);
    return scalar;
}

PyObject *copy_result(const ndfold_result *result) {
    static PyObject *float64s[2], *float32s[2], *int64s[2];
    const ndfold_array *value = &result->array;
    if (value->ndim > 0) {
        PyObject *array = new_array(value);
        if (array) memcpy(PyArray_DATA((PyArrayObject *)array), value->data, result->size);
        return array;
    }
    switch (value->dtype) {
    case NDFOLD_FLOAT64: return recycled_scalar(value, float64s, 8);
    case NDFOLD_FLOAT32: return recycled_scalar(value, float32s, 4);
    case NDFOLD_INT64: return recycled_scalar(value, int64s, 8);
    default: return new_scalar(value);
    }
}

PyObject *pair_of(PyObject *first, PyObject *second, PyObject *type) {
    PyObject *pair = NULL;
    if (first && second) {
        pair = type == Py_None ? PyTuple_Pack(2, first, second) : PyObject_CallFunctionObjArgs(type, first, second, NULL);
    }
    Py_XDECREF(first);
    Py_XDECREF(second);
    return pair;
}
