#include "span.h"

#include <structmember.h>

#include "dlpack.h"

PyTypeObject *span_type;

const struct element elements[] = {
    [NDFOLD_BOOL] = {"bool", DL_BOOL, 8},
    [NDFOLD_INT8] = {"int8", DL_INT, 8},
    [NDFOLD_INT16] = {"int16", DL_INT, 16},
    [NDFOLD_INT32] = {"int32", DL_INT, 32},
    [NDFOLD_INT64] = {"int64", DL_INT, 64},
    [NDFOLD_UINT8] = {"uint8", DL_UINT, 8},
    [NDFOLD_UINT16] = {"uint16", DL_UINT, 16},
    [NDFOLD_UINT32] = {"uint32", DL_UINT, 32},
    [NDFOLD_UINT64] = {"uint64", DL_UINT, 64},
    [NDFOLD_FLOAT16] = {"float16", DL_FLOAT, 16},
    [NDFOLD_BFLOAT16] = {"bfloat16", DL_BFLOAT, 16},
    [NDFOLD_FLOAT32] = {"float32", DL_FLOAT, 32},
    [NDFOLD_FLOAT64] = {"float64", DL_FLOAT, 64},
    [NDFOLD_COMPLEX64] = {"complex64", DL_COMPLEX, 64},
    [NDFOLD_COMPLEX128] = {"complex128", DL_COMPLEX, 128},
};

struct span *new_span(PyObject *owner, int ordinal, unsigned long long stream) {
    struct span *span = PyObject_New(struct span, span_type);
    if (!span) return NULL;
    span->owner = Py_NewRef(owner);
    span->stream = stream;
    memset(&span->array, 0, offsetof(ndfold_array, shape));
    span->array.device = ordinal + 1;
    return span;
}

static void free_span(PyObject *self) {
    Py_DECREF(((struct span *)self)->owner);
    PyObject_Free(self);
    Py_DECREF(span_type);
}

static PyObject *construct(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *owner, *shape, *strides;
    unsigned long long address, stream;
    const char *name;
    int ordinal, read_only = false, dtype = COUNT(elements) - 1;
    if (!PyArg_ParseTuple(args, "OKiKO!O!s|p", &owner, &address, &ordinal, &stream, &PyTuple_Type, &shape, &PyTuple_Type,
                          &strides, &name, &read_only)) {
        return NULL;
    }
    while (dtype > 0 && strcmp(elements[dtype].name, name) != 0) dtype--;
    if (dtype == 0) return PyErr_Format(PyExc_TypeError, "ndfold does not support dtype %s on a GPU", name);
    Py_ssize_t ndim = PyTuple_Size(shape);
    if (ndim > NDFOLD_MAX_DIMS || ndim != PyTuple_Size(strides)) return PyErr_Format(PyExc_ValueError, "bad shape or strides");
    struct span *span = new_span(owner, ordinal, stream);
    if (!span) return NULL;
    ndfold_array *array = &span->array;
    array->data = (void *)address, array->dtype = dtype, array->ndim = ndim, array->read_only = read_only;
    for (int axis = 0; axis < ndim; axis++) {
        array->shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
        array->strides[axis] = PyLong_AsLongLong(PyTuple_GetItem(strides, axis)) * (elements[dtype].bits / 8);
    }
    if (PyErr_Occurred()) Py_CLEAR(span);
    return (PyObject *)span;
}

static PyObject *tuple_of(const int64_t *values, int count, int divisor) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i] / divisor);
        if (!value || PyTuple_SetItem(tuple, i, value) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *layout_of(const ndfold_array *array) {
    const struct element *element = &elements[array->dtype];
    return Py_BuildValue("NNs", tuple_of(array->shape, array->ndim, 1),
                         tuple_of(array->strides, array->ndim, element->bits / 8), element->name);
}

static PyObject *get_layout(PyObject *self, void *unused) { return layout_of(&((struct span *)self)->array); }
static PyObject *get_ordinal(PyObject *self, void *unused) { return PyLong_FromLong(((struct span *)self)->array.device - 1); }

static PyObject *get_itemsize(PyObject *self, void *unused) {
    return PyLong_FromLong(elements[((struct span *)self)->array.dtype].bits / 8);
}

int init_spans(PyObject *module) {
    static PyMemberDef members[] = {
        {"owner", T_OBJECT_EX, offsetof(struct span, owner), READONLY},
        {"stream", T_ULONGLONG, offsetof(struct span, stream), READONLY},
        {"address", T_ULONGLONG, offsetof(struct span, array.data), READONLY},
        {NULL},
    };
    static PyGetSetDef getters[] = {{"layout", get_layout}, {"ordinal", get_ordinal}, {"itemsize", get_itemsize}, {NULL}};
    static PyMethodDef methods[] = {{"to_capsule", span_to_capsule, METH_O}, {NULL}};
    static PyType_Slot slots[] = {
        {Py_tp_new, construct},   {Py_tp_dealloc, free_span}, {Py_tp_members, members},
        {Py_tp_getset, getters}, {Py_tp_methods, methods},   {0},
    };
    static PyType_Spec spec = {"ndfold._native.Span", sizeof(struct span), 0, Py_TPFLAGS_DEFAULT, slots};
    span_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return span_type ? PyModule_AddType(module, span_type) : -1;
}
