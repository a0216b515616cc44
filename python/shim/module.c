// The extension module ndfold._native. _native.pyi documents its functions.

#define IMPORTS_NUMPY
#include "loader.h"
#include "signals.h"
#include "span.h"

static PyObject *settings(PyObject *module, PyObject *unused) {
    if (!load_core()) return NULL;
    char message[NDFOLD_MESSAGE_SIZE];
    ndfold_settings now;
    int32_t status = core.ndfold_get_settings(&now, message);
    return status == NDFOLD_OK ? Py_BuildValue("is", now.threads, now.isa) : raise_status(status, message);
}

static PyObject *set_num_threads(PyObject *module, PyObject *value) {
    int64_t threads = PyNumber_AsSsize_t(value, NULL);
    if (PyErr_Occurred() || !load_core()) return NULL;
    char message[NDFOLD_MESSAGE_SIZE];
    int32_t status = core.ndfold_set_num_threads(threads, message);
    if (status != NDFOLD_OK) return raise_status(status, message);
    core.chosen_threads = threads;
    return Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"bind", bind_function, METH_VARARGS},
    {"call", call_function, METH_VARARGS},
    {"cuda", cuda_command, METH_VARARGS},
    {"span_from_capsule", span_from_capsule, METH_VARARGS},
    {"settings", settings, METH_NOARGS},
    {"set_num_threads", set_num_threads, METH_O},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ndfold._native", .m_size = -1, .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void) {
    if (PyArray_ImportNumPyAPI() < 0 || init_dtypes() < 0 || init_functions() < 0 || init_signals() < 0 ||
        init_loader() < 0) {
        return NULL;
    }
    PyObject *module = PyModule_Create(&definition);
    if (module && (init_spans(module) < 0 || init_expressions(module) < 0 || init_gaps(module) < 0)) Py_CLEAR(module);
    return module;
}
