// Turns the core's statuses into Python exceptions.

#include "shim.h"

PyObject *import_from(const char *module, const char *name) {
    PyObject *imported = PyImport_ImportModule(module);
    if (!imported) return NULL;
    PyObject *key = PyUnicode_InternFromString(name); // a new string each time would pile up in the attribute cache
    PyObject *value = key ? PyObject_GetAttr(imported, key) : NULL;
    Py_XDECREF(key);
    Py_DECREF(imported);
    return value;
}

static PyObject *exception_for(int32_t status) {
    switch (status) {
    case NDFOLD_TYPE_ERROR: return Py_NewRef(PyExc_TypeError);
    case NDFOLD_VALUE_ERROR: return Py_NewRef(PyExc_ValueError);
    case NDFOLD_AXIS_ERROR: return import_from("numpy.exceptions", "AxisError");
    case NDFOLD_OVERFLOW_ERROR: return Py_NewRef(PyExc_OverflowError);
    case NDFOLD_MEMORY_ERROR: return Py_NewRef(PyExc_MemoryError);
    case NDFOLD_OS_ERROR: return Py_NewRef(PyExc_OSError);
    case NDFOLD_DEVICE_ERROR: return import_from("ndfold._errors", "DeviceError");
    default: return Py_NewRef(PyExc_RuntimeError);
    }
}

PyObject *raise_status(int32_t status, const char *message) {
    PyObject *exception = exception_for(status);
    if (exception) {
        PyErr_Format(exception, "%s", message); // tolerates bytes that are not UTF-8
        Py_DECREF(exception);
    }
    return NULL;
}
