// Puts an expression into a request: an Expression from ndfold.fuse, or the one step of an element-wise function.

#include "span.h"

#include <math.h>

static PyTypeObject *expression_type;

static int add_new(PyObject *module, const char *name, PyObject *value) {
    int status = PyModule_AddObjectRef(module, name, value);
    Py_XDECREF(value);
    return status;
}

int init_expressions(PyObject *module) {
    static PyType_Slot slots[] = {{0}};
    static PyType_Spec spec = {"ndfold._native.Expression", 0, 0, Py_TPFLAGS_DEFAULT, slots};
    expression_type = (PyTypeObject *)PyType_FromSpecWithBases(&spec, (PyObject *)&PyTuple_Type);
    if (!expression_type || PyModule_AddType(module, expression_type) < 0) return -1;
#define FORMAT(code, name) "si"
#define ENTRY(code, name) , name, code
#define ADD_CODES(list, name) add_new(module, name, Py_BuildValue("{" list(FORMAT) "}" list(ENTRY)))
    return ADD_CODES(NDFOLD_FUNCTIONS, "FUNCTIONS") < 0 ? -1 : ADD_CODES(NDFOLD_DTYPES, "DTYPES");
}

int32_t function_named(const char *name) {
#define MATCH(code, text) \
    if (strcmp(name, text) == 0) return code;
    NDFOLD_FUNCTIONS(MATCH)
    return -1;
}

static bool is_operand(struct call *call, PyObject *value) {
    return PyArray_CheckExact(value) || PyFloat_CheckExact(value) || PyLong_CheckExact(value) || PyBool_Check(value) ||
           PyComplex_CheckExact(value) || PyArray_IsScalar(value, Generic) ||
           (call->allocate && Py_IS_TYPE(value, span_type)) || accept_masked(call, value);
}

enum outcome take_expression(struct call *call, PyObject *value) {
    if (!Py_IS_TYPE(value, expression_type)) return NOT_AN_ARRAY;
    PyObject *steps, *operands;
    if (!PyArg_ParseTuple(value, "SO!i", &steps, &PyTuple_Type, &operands, &call->request.where_step)) return FAILED;
    for (Py_ssize_t i = 0; i < Py_SIZE(operands); i++) {
        if (!is_operand(call, PyTuple_GetItem(operands, i))) return NOT_AN_ARRAY;
    }
    if (Py_SIZE(operands) == 0 || Py_SIZE(steps) < (Py_ssize_t)sizeof(ndfold_step)) return NOT_AN_ARRAY;
    call->expression = operands;
    call->request.steps = (const ndfold_step *)PyBytes_AsString(steps);
    call->request.step_count = Py_MIN(Py_SIZE(steps) / sizeof(ndfold_step), INT32_MAX);
    return TAKEN;
}

static enum outcome take_argument(struct call *call, PyObject *value, int place) {
    call->step_arguments[place] = value;
    bool is_bound = call->request.steps->function == NDFOLD_CLIP && place > 0;
    return is_operand(call, value) || (is_bound && value == Py_None) ? TAKEN : NOT_AN_ARRAY;
}

#define PLACES(X) X(0) X(1) X(2) X(3) X(4)
#define CONVERTER(place) \
    static enum outcome take_##place(struct call *call, PyObject *value, const char *name) { \
        return take_argument(call, value, place); \
    }
PLACES(CONVERTER)

// A second name for an operand is left for Python to resolve.
static enum outcome take_alias(struct call *call, PyObject *value, const char *name) {
    return value == Py_None ? TAKEN : NOT_AN_ARRAY;
}

converter step_converter_named(const char *field) {
    if (strcmp(field, "alias") == 0) return take_alias;
#define MATCH_PLACE(place) \
    if (strcmp(field, "operand" #place) == 0) return take_##place;
    PLACES(MATCH_PLACE)
    PyErr_Format(PyExc_ValueError, "a request has no field for the parameter '%s'", field);
    return NULL;
}

struct operand_space {
    union {
        bool truth;
        int64_t integer;
        uint64_t natural;
        double parts[2];
    } scalar;
    ndfold_array array, mask;
};

// An int beyond 64 bits goes as the nearest float, or as an infinity.
static void describe_int(PyObject *value, struct operand_space *space) {
    int overflow;
    space->array.dtype = NDFOLD_INT64;
    space->scalar.integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (!overflow) return;
    space->array.dtype = NDFOLD_UINT64;
    space->scalar.natural = PyLong_AsUnsignedLongLong(value);
    if (!PyErr_Occurred()) return;
    PyErr_Clear();
    space->array.dtype = NDFOLD_FLOAT64, space->array.huge = true;
    space->scalar.parts[0] = PyLong_AsDouble(value);
    if (PyErr_Occurred()) space->scalar.parts[0] = overflow * INFINITY;
    PyErr_Clear();
}

// Returns NULL with an exception set if the value has no supported dtype.
static const ndfold_array *describe_operand(struct call *call, PyObject *value, struct operand_space *space) {
    ndfold_array *view = &space->array;
    if (PyArray_CheckExact(value)) return describe_array(call, (PyArrayObject *)value, view) == TAKEN ? view : NULL;
    if (call->masked && (PyArray_Check(value) || PyTuple_Check(value))) {
        return describe_masked(call, value, view, &space->mask) == TAKEN ? view : NULL;
    }
    if (Py_IS_TYPE(value, span_type)) return &((struct span *)value)->array;
    memset(view, 0, offsetof(ndfold_array, shape));
    view->data = &space->scalar;
    view->weak = true;
    if (PyFloat_CheckExact(value)) {
        view->dtype = NDFOLD_FLOAT64;
        space->scalar.parts[0] = PyFloat_AsDouble(value);
    } else if (PyLong_CheckExact(value)) {
        describe_int(value, space);
    } else if (PyBool_Check(value)) {
        view->dtype = NDFOLD_BOOL;
        space->scalar.truth = value == Py_True;
    } else if (PyComplex_CheckExact(value)) {
        view->dtype = NDFOLD_COMPLEX128;
        space->scalar.parts[0] = PyComplex_RealAsDouble(value), space->scalar.parts[1] = PyComplex_ImagAsDouble(value);
    } else {
        PyArrayObject *array = (PyArrayObject *)PyArray_FromScalar(value, NULL);
        view->weak = false;
        view->dtype = array ? dtype_in_call(call, PyArray_DESCR(array), &view->times) : 0;
        if (view->dtype) memcpy(&space->scalar, PyArray_DATA(array), PyArray_ITEMSIZE(array));
        Py_XDECREF((PyObject *)array);
    }
    return view->dtype ? view : NULL;
}

// The core ignores the input of a request with steps, but call.c chooses its way by the input's device and size.
static void describe_extent(struct call *call) {
    ndfold_array *extent = &call->arrays[INPUT];
    memset(extent, 0, offsetof(ndfold_array, shape));
    call->request.input = extent;
    for (int i = 0; i <= call->request.operand_count; i++) {
        const ndfold_array *operand = i < call->request.operand_count ? call->request.operands[i] : call->request.out[0];
        if (!operand) break;
        if (operand->device) {
            call->request.input = operand;
            return;
        }
        for (int back = 0; back < operand->ndim; back++) {
            if (back == extent->ndim) extent->shape[extent->ndim++] = 1;
            if (extent->shape[back] == 1) extent->shape[back] = operand->shape[operand->ndim - 1 - back];
        }
    }
}

static PyObject *run_with_space(struct call *call, PyObject *pair_type, struct operand_space *spaces,
                                const ndfold_array **operands) {
    for (int i = 0; i < call->request.operand_count; i++) {
        PyObject *value = call->expression ? PyTuple_GetItem(call->expression, i) : call->step_arguments[i];
        operands[i] = describe_operand(call, value == Py_None ? Py_False : value, &spaces[i]);
        if (!operands[i]) return NULL;
    }
    call->request.operands = operands;
    describe_extent(call);
    PyObject *result = run_call(call, pair_type);
    int32_t last = call->request.steps[call->request.step_count - 1].function;
    if (call->request.op == NDFOLD_EVALUATE && (last == NDFOLD_WHERE || last == NDFOLD_ASTYPE) && result &&
        PyArray_IsScalar(result, Generic)) { // in NumPy these two are no ufuncs, and give an array
        PyObject *scalar = result;
        result = PyArray_FromScalar(scalar, NULL);
        Py_DECREF(scalar);
    }
    return result;
}

PyObject *run_expression(struct call *call, PyObject *pair_type) {
    ndfold_step step = {0};
    int count = call->expression ? Py_MIN(Py_SIZE(call->expression), INT32_MAX) : 0;
    if (!call->expression) {
        step.function = call->request.steps->function, step.dtype = call->request.dtype;
        for (; count < NDFOLD_MAX_ARGS && call->step_arguments[count]; count++) {
            step.args[count] = call->step_arguments[count] == Py_None ? -1 : count;
        }
        call->request.steps = &step, call->request.dtype = 0;
    }
    call->request.operand_count = count;
    if (count <= NDFOLD_MAX_ARGS) {
        struct operand_space spaces[NDFOLD_MAX_ARGS];
        const ndfold_array *operands[NDFOLD_MAX_ARGS];
        return run_with_space(call, pair_type, spaces, operands);
    }
    struct operand_space *spaces = PyMem_Malloc(count * (sizeof *spaces + sizeof(void *)));
    PyObject *result = spaces ? run_with_space(call, pair_type, spaces, (void *)(spaces + count)) : PyErr_NoMemory();
    PyMem_Free(spaces);
    return result;
}
