// Crosses into the core with a filled request, in the way that suits its size.

#include "loader.h"
#include "signals.h"
#include "span.h"

// Releasing the GIL and asking for the results' shape first cost about 1% at this many elements.
#define LARGE_ELEMENTS 32768
// From here on a call can last long enough for Ctrl-C to matter.
#define LONG_ELEMENTS (1 << 21)
// The dearest element-wise steps are what decides when Ctrl-C matters.
#define STEP_WEIGHT 4
#define MOST_WEIGHT 4096
// A result that fits is computed on the stack and copied, which saves a second crossing.
#define STACK_BYTES 8192

static int64_t size_of(const ndfold_array *array) {
    int64_t size = 1;
    for (int axis = 0; array && axis < array->ndim; axis++) size *= array->shape[axis];
    return size;
}

// The size by which a call is treated. Steps, many ranks and a large k make a short input last as long as a long one.
static int64_t effective_size(const ndfold_request *request, int64_t elements) {
    int64_t ranks = size_of(request->ranks);
    int64_t weight = STEP_WEIGHT * (request->step_count + (request->n > LARGE_ELEMENTS)) + ranks;
    bool lasts = ranks >= LARGE_ELEMENTS || Py_MIN(elements, LONG_ELEMENTS) * Py_MIN(weight, MOST_WEIGHT) >= LONG_ELEMENTS;
    return lasts ? Py_MAX(elements, LONG_ELEMENTS) : elements;
}

static inline int32_t cross(struct call *call, ndfold_reply *reply, bool release_gil) {
    if (call->may_be_mapped) claim_bus_errors();
    PyThreadState *thread = release_gil ? PyEval_SaveThread() : NULL;
    int32_t status = core.ndfold_run(&call->request, reply);
    if (thread) PyEval_RestoreThread(thread);
    if (call->may_be_mapped) return_bus_errors();
    return status;
}

// Ctrl-C cancels the call. If Python's handler then raises nothing, the call starts again.
static int32_t cross_interruptibly(struct call *call, ndfold_reply *reply) {
    secure_handlers();
    int32_t status = NDFOLD_CANCELLED;
    while (status == NDFOLD_CANCELLED && PyErr_CheckSignals() == 0 && load_core()) { // a handler may fork
        call->request.cancel = watch_interrupts();
        status = cross(call, reply, true);
        if (call->request.cancel) unwatch_interrupts();
        reply->results[0].zeroed = false;
    }
    return status;
}

static PyObject *fail(int32_t status, const ndfold_reply *reply) {
    return PyErr_Occurred() ? NULL : raise_status(status, reply->message);
}

static int32_t cross_by_size(struct call *call, ndfold_reply *reply, int64_t elements) {
    return elements >= LONG_ELEMENTS ? cross_interruptibly(call, reply) : cross(call, reply, elements >= LARGE_ELEMENTS);
}

static PyObject *run_into_out(struct call *call, ndfold_reply *reply, int64_t elements, PyObject *pair_type) {
    int32_t status = cross_by_size(call, reply, Py_MAX(elements, size_of(call->request.out[0])));
    if (status != NDFOLD_OK) return fail(status, reply);
    PyObject *first = Py_NewRef(call->out[0]);
    return reply->count == 1 ? first : pair_of(first, Py_NewRef(call->out[1]), pair_type);
}

// Allocates the results that the reply describes, and computes into them.
static PyObject *run_into_new(struct call *call, ndfold_reply *reply, int64_t elements, PyObject *pair_type) {
    PyObject *arrays[NDFOLD_MAX_RESULTS] = {NULL};
    int32_t status = NDFOLD_OK;
    for (int i = 0; i < reply->count && status == NDFOLD_OK; i++) {
        ndfold_result *result = &reply->results[i];
        result->zeroed = result->wants_zeros;
        arrays[i] = result->zeroed ? new_zeros(&result->array) : new_array(&result->array);
        if (arrays[i] && result->array.times) arrays[i] = as_times(call, arrays[i]);
        if (!arrays[i]) {
            status = NDFOLD_MEMORY_ERROR;
            break;
        }
        result->array.data = PyArray_DATA((PyArrayObject *)arrays[i]);
        result->capacity = result->size;
    }
    if (status == NDFOLD_OK) status = cross_by_size(call, reply, Py_MAX(elements, size_of(&reply->results[0].array)));
    if (status != NDFOLD_OK) {
        for (int i = 0; i < NDFOLD_MAX_RESULTS; i++) Py_XDECREF(arrays[i]);
        return fail(status, reply);
    }
    PyObject *first = PyArray_Return((PyArrayObject *)arrays[0]);
    return reply->count == 1 ? first : pair_of(first, PyArray_Return((PyArrayObject *)arrays[1]), pair_type);
}

PyObject *run_call(struct call *call, PyObject *pair_type) {
    static unsigned calls;
    if (!load_core()) return NULL;
    if (++calls % 1024 == 0) secure_handlers();
    if (call->request.input->device) return run_on_gpu(call, pair_type);
    ndfold_reply reply;
    int64_t elements = effective_size(&call->request, size_of(call->request.input));
    if (call->out[0] || call->out[1]) return run_into_out(call, &reply, elements, pair_type);
    bool is_final = call->request.stage == NDFOLD_WHOLE || call->request.stage == NDFOLD_FINISH;
    if (call->masked && is_final && !call->request.missing) return run_masked(call, pair_type);

    _Alignas(16) char stack[NDFOLD_MAX_RESULTS][STACK_BYTES];
    for (int i = 0; i < NDFOLD_MAX_RESULTS; i++) {
        reply.results[i].array.data = elements < LARGE_ELEMENTS && !call->time_type ? stack[i] : NULL;
        reply.results[i].capacity = STACK_BYTES;
        reply.results[i].zeroed = false;
    }
    int32_t status = cross(call, &reply, false);
    if (status == NDFOLD_NEEDS_ROOM) return run_into_new(call, &reply, elements, pair_type);
    if (status != NDFOLD_OK) return fail(status, &reply);
    PyObject *first = copy_result(&reply.results[0]);
    return reply.count == 1 || !first ? first : pair_of(first, copy_result(&reply.results[1]), pair_type);
}
