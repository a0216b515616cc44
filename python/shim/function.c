// Makes a built-in function from a Python declaration, and matches each call's arguments to its parameters.

#include "shim.h"

#define MAX_PARAMETERS 16

struct parameter {
    PyObject *name; // interned, as the keywords of compiled calls are
    const char *text;
    converter convert;
};

// This is the state of a nameless module, the built-in's __self__: bound to a module, a built-in prints and pickles as
// a plain function. Functions are made once, at import, and never freed.
struct function {
    PyMethodDef definition;
    PyObject *builtin, *pair_type;
    int count, positional_only, positional;
    unsigned required; // one bit for each parameter with no default
    struct parameter parameters[MAX_PARAMETERS];
    ndfold_step step; // if it is an element-wise function
    struct call defaults;
};

static PyModuleDef holder_definition = {PyModuleDef_HEAD_INIT, "ndfold", .m_size = sizeof(struct function)};

static PyObject *no_value; // NumPy's mark for an argument that was left out, which its wrappers pass on

int init_functions(void) {
    no_value = import_from("numpy", "_NoValue");
    return no_value ? 0 : -1;
}

// The arguments of one call: values[i] is set if bit i of given is.
struct arguments {
    unsigned given;
    PyObject *values[MAX_PARAMETERS];
};

static int find_parameter(const struct function *function, PyObject *name) {
    for (int i = 0; i < function->count; i++) {
        if (function->parameters[i].name == name) return i;
    }
    for (int i = 0; i < function->count; i++) {
        if (PyUnicode_Compare(function->parameters[i].name, name) == 0) return i;
    }
    return -1;
}

static bool refuse(const struct function *function, const char *problem, PyObject *name) {
    PyErr_Format(PyExc_TypeError, "%s() %s %R", function->definition.ml_name, problem, name);
    return false;
}

static bool add_keyword(const struct function *function, struct arguments *arguments, PyObject *name, PyObject *value,
                        int first_allowed) {
    int i = find_parameter(function, name);
    if (i < first_allowed) return refuse(function, "got an unexpected keyword argument", name);
    if (arguments->given >> i & 1) return refuse(function, "got multiple values for argument", name);
    arguments->given |= 1u << i;
    arguments->values[i] = value;
    return true;
}

static PyObject *dispatch_in_python(const struct function *function, const struct arguments *arguments) {
    static PyObject *dispatch;
    if (!dispatch && !(dispatch = import_from("ndfold._inputs", "dispatch"))) return NULL;
    PyObject *named = PyDict_New();
    for (int i = 0; named && i < function->count; i++) {
        if (!(arguments->given >> i & 1) || arguments->values[i] == no_value) continue;
        if (PyDict_SetItem(named, function->parameters[i].name, arguments->values[i]) < 0) Py_CLEAR(named);
    }
    PyObject *result = named ? PyObject_CallFunctionObjArgs(dispatch, function->builtin, named, NULL) : NULL;
    Py_XDECREF(named);
    return result;
}

static inline PyObject *convert_and_run(struct call *call, const struct function *function,
                                        const struct arguments *arguments, bool may_dispatch) {
    for (unsigned left = arguments->given; left; left &= left - 1) {
        const struct parameter *parameter = &function->parameters[__builtin_ctz(left)];
        PyObject *value = arguments->values[__builtin_ctz(left)];
        enum outcome outcome = value == no_value ? TAKEN : parameter->convert(call, value, parameter->text);
        if (outcome == TAKEN) continue;
        if (outcome == FAILED) return NULL;
        if (may_dispatch) return dispatch_in_python(function, arguments);
        return PyErr_Format(PyExc_TypeError, "%s must be an array, not %R", parameter->text, Py_TYPE(value));
    }
    // Python sees to it that the mask of the results is not lost in out.
    if (call->masked && may_dispatch && (call->out[0] || call->out[1])) return dispatch_in_python(function, arguments);
    return call->request.step_count ? run_expression(call, function->pair_type) : run_call(call, function->pair_type);
}

static inline PyObject *apply(const struct function *function, const struct arguments *arguments, bool may_dispatch,
                              PyObject *allocate) {
    unsigned missing = function->required & ~arguments->given;
    if (missing) {
        refuse(function, "is missing the required argument", function->parameters[__builtin_ctz(missing)].name);
        return NULL;
    }
    struct call call;
    memcpy(&call, &function->defaults, offsetof(struct call, axes));
    call.allocate = allocate;
    PyObject *result = convert_and_run(&call, function, arguments, may_dispatch);
    Py_XDECREF(call.masks);
    Py_XDECREF((PyObject *)call.time_type);
    return result;
}

static PyObject *enter(PyObject *holder, PyObject *const *values, Py_ssize_t count, PyObject *keywords) {
    const struct function *function = PyModule_GetState(holder);
    if (count > function->positional) {
        return PyErr_Format(PyExc_TypeError, "%s() takes at most %d positional arguments, but %zd were given",
                            function->definition.ml_name, function->positional, count);
    }
    struct arguments arguments;
    arguments.given = (1u << count) - 1;
    arguments.values[0] = count ? values[0] : NULL;
    for (int i = 1; i < count; i++) arguments.values[i] = values[i];
    for (int i = 0; keywords && i < Py_SIZE(keywords); i++) {
        PyObject *name = PyTuple_GetItem(keywords, i);
        if (!add_keyword(function, &arguments, name, values[count + i], function->positional_only)) return NULL;
    }
    return apply(function, &arguments, true, NULL);
}

PyObject *call_function(PyObject *module, PyObject *args) {
    PyObject *builtin, *named, *name, *value, *allocate = NULL;
    if (!PyArg_ParseTuple(args, "O!O!|O", &PyCFunction_Type, &builtin, &PyDict_Type, &named, &allocate)) return NULL;
    if (PyCFunction_GetFunction(builtin) != (PyCFunction)(void (*)(void))enter) {
        return PyErr_Format(PyExc_TypeError, "%R is not a function of ndfold", builtin);
    }
    const struct function *function = PyModule_GetState(PyCFunction_GetSelf(builtin));
    struct arguments arguments = {0};
    for (Py_ssize_t position = 0; PyDict_Next(named, &position, &name, &value);) {
        if (!add_keyword(function, &arguments, name, value, 0)) return NULL;
    }
    return apply(function, &arguments, false, allocate);
}

static int32_t operation_named(const char *name) {
#define MATCH(code, text) \
    if (strcmp(name, text) == 0) return code;
    NDFOLD_OPS(MATCH)
    PyErr_Format(PyExc_ValueError, "the core has no operation named '%s'", name);
    return -1;
}

// A declaration is (name, field) or (name, field, default). A default is converted here, once.
static bool add_parameter(struct function *function, PyObject *declaration) {
    const char *name, *field;
    PyObject *default_value = NULL;
    if (!PyArg_ParseTuple(declaration, "ss|O", &name, &field, &default_value)) return false;
    struct parameter parameter = {PyUnicode_InternFromString(name), name, converter_named(field)};
    if (!parameter.name || !parameter.convert) return false;
    if (!default_value) function->required |= 1u << function->count;
    function->parameters[function->count++] = parameter;
    return !default_value || parameter.convert(&function->defaults, default_value, name) != FAILED;
}

PyObject *bind_function(PyObject *module, PyObject *args) {
    PyObject *holder = PyModule_Create(&holder_definition), *declarations;
    if (!holder) return NULL;
    struct function *function = PyModule_GetState(holder);
    PyMethodDef *definition = &function->definition;
    definition->ml_meth = (PyCFunction)(void (*)(void))enter;
    definition->ml_flags = METH_FASTCALL | METH_KEYWORDS;
    bool ok = PyArg_ParseTuple(args, "ssO!iiO", &definition->ml_name, &definition->ml_doc, &PyTuple_Type, &declarations,
                               &function->positional_only, &function->positional, &function->pair_type);
    ndfold_request *request = &function->defaults.request;
    if (ok && (function->step.function = function_named(definition->ml_name)) >= 0) {
        request->op = NDFOLD_EVALUATE, request->steps = &function->step, request->step_count = 1;
    } else {
        ok = ok && (request->op = operation_named(definition->ml_name)) >= 0;
    }
    if (ok && PyTuple_Size(declarations) > MAX_PARAMETERS) {
        PyErr_Format(PyExc_ValueError, "a function has at most %d parameters", MAX_PARAMETERS);
        ok = false;
    }
    for (int i = 0; ok && i < PyTuple_Size(declarations); i++) {
        ok = add_parameter(function, PyTuple_GetItem(declarations, i));
    }
    if (ok) {
        Py_INCREF(args); // the function points into its strings
        function->builtin = PyCFunction_NewEx(definition, holder, PyModule_GetNameObject(holder));
    }
    PyObject *builtin = Py_XNewRef(function->builtin);
    Py_DECREF(holder);
    return builtin;
}
