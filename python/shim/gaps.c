// Describes the arrays that can have gaps other than NaN: masked ones, and times with their NaT.

#include "shim.h"

PyTypeObject *masked_type;

int init_gaps(PyObject *module) {
    static PyType_Slot slots[] = {{0}};
    static PyType_Spec spec = {"ndfold._native.Masked", 0, 0, Py_TPFLAGS_DEFAULT, slots};
    masked_type = (PyTypeObject *)PyType_FromSpecWithBases(&spec, (PyObject *)&PyTuple_Type);
    return masked_type ? PyModule_AddType(module, masked_type) : -1;
}

enum outcome describe_masked(struct call *call, PyObject *masked, ndfold_array *view, ndfold_array *mask) {
    PyObject *values, *flags;
    if (!PyArg_ParseTuple(masked, "O!O", &PyArray_Type, &values, &flags)) return FAILED;
    if (describe_array(call, (PyArrayObject *)values, view) == FAILED) return FAILED;
    if (!PyArray_Check(flags)) return TAKEN;
    view->mask = mask;
    return describe_array(call, (PyArrayObject *)flags, mask);
}

// The core knows no units, so all the times of a call must have one.
int32_t dtype_in_call(struct call *call, PyArray_Descr *descriptor, bool *times) {
    if (!(*times = PyTypeNum_ISDATETIME(descriptor->type_num))) return dtype_from_numpy(descriptor);
    if (call->time_type && !PyArray_CanCastTypeTo(descriptor, call->time_type, NPY_EQUIV_CASTING)) {
        PyErr_Format(PyExc_TypeError, "ndfold does not convert between %S and %S", call->time_type, descriptor);
        return 0;
    }
    call->time_type = descriptor;
    return NDFOLD_INT64;
}

PyObject *as_times(const struct call *call, PyObject *integers) {
    PyArray_Descr *native = PyArray_DescrNewByteorder(call->time_type, NPY_NATIVE);
    PyObject *times = native ? PyArray_View((PyArrayObject *)integers, native, NULL) : NULL;
    Py_DECREF(integers);
    return times;
}
