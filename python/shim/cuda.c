// Crosses into the core for work on a GPU. That may compile or wait, so the GIL is always released.

#include "loader.h"
#include "span.h"

static const struct span *span_of(const ndfold_array *array) {
    return (const void *)((const char *)array - offsetof(struct span, array));
}

static int32_t cross(struct call *call, ndfold_reply *reply) {
    PyThreadState *thread = PyEval_SaveThread();
    int32_t status = core.ndfold_run(&call->request, reply);
    PyEval_RestoreThread(thread);
    return status;
}

// Asks the caller's library for a result's memory: allocate(shape, strides, dtype) gives (array, address).
static PyObject *allocate_result(PyObject *allocate, ndfold_result *result) {
    PyObject *layout = layout_of(&result->array), *array = NULL;
    PyObject *made = layout ? PyObject_CallObject(allocate, layout) : NULL;
    unsigned long long address;
    if (made && PyArg_ParseTuple(made, "OK", &array, &address)) {
        Py_INCREF(array);
        // An empty result has no address, and none means that it is still to be allocated.
        result->array.data = result->size ? (void *)address : result;
        result->capacity = result->size;
    }
    Py_XDECREF(layout);
    Py_XDECREF(made);
    return PyErr_Occurred() ? NULL : array;
}

PyObject *run_on_gpu(struct call *call, PyObject *pair_type) {
    ndfold_reply reply;
    call->request.stream = span_of(call->request.input)->stream;
    PyObject *results[NDFOLD_MAX_RESULTS];
    for (int i = 0; i < NDFOLD_MAX_RESULTS; i++) {
        results[i] = Py_XNewRef(call->out[i]);
        reply.results[i].array.data = NULL;
        reply.results[i].zeroed = false;
    }
    int32_t status = results[0] || results[1] ? cross(call, &reply) : core.ndfold_run(&call->request, &reply);
    if (status == NDFOLD_NEEDS_ROOM) {
        for (int i = 0; i < reply.count && !PyErr_Occurred(); i++) {
            if (!results[i]) results[i] = allocate_result(call->allocate, &reply.results[i]);
        }
        if (!PyErr_Occurred()) status = cross(call, &reply);
    }
    if (status == NDFOLD_OK) return reply.count == 1 ? results[0] : pair_of(results[0], results[1], pair_type);
    for (int i = 0; i < NDFOLD_MAX_RESULTS; i++) Py_XDECREF(results[i]);
    return PyErr_Occurred() ? NULL : raise_status(status, reply.message);
}

PyObject *cuda_command(PyObject *module, PyObject *args) {
    ndfold_cuda_command command = {0};
    if (!PyArg_ParseTuple(args, "ss|iKKKK", &command.name, &command.text, &command.ordinal, &command.numbers[0],
                          &command.numbers[1], &command.numbers[2], &command.numbers[3]) ||
        !load_core()) {
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    int32_t status = core.ndfold_cuda(&command);
    PyEval_RestoreThread(thread);
    PyObject *answer = status != NDFOLD_OK     ? raise_status(status, command.answer_text)
                       : command.answer_text ? PyUnicode_FromFormat("%s", command.answer_text)
                                             : PyLong_FromUnsignedLongLong(command.answer);
    free(command.answer_text);
    return answer;
}
