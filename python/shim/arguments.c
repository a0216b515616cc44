// Puts Python arguments into a request: one converter for each field. The core judges the values.

#include "span.h"

static enum outcome checked(bool suspect) { return suspect && PyErr_Occurred() ? FAILED : TAKEN; }

static enum outcome wrong_type(const char *name, const char *wanted, PyObject *value) {
    PyErr_Format(PyExc_TypeError, "%s must be %s, not %R", name, wanted, Py_TYPE(value));
    return FAILED;
}

static bool may_be_mapped(PyArrayObject *array) {
    PyObject *owner = PyArray_BASE(array);
    while (owner && PyArray_CheckExact(owner)) owner = PyArray_BASE((PyArrayObject *)owner);
    return owner && !PyBytes_CheckExact(owner);
}

// Shape and strides are copied, since another thread may reshape the array once the GIL is released.
enum outcome describe_array(struct call *call, PyArrayObject *array, ndfold_array *view) {
    view->data = PyArray_DATA(array);
    view->dtype = dtype_in_call(call, PyArray_DESCR(array), &view->times);
    view->mask = NULL;
    view->ndim = PyArray_NDIM(array);
    view->device = 0;
    view->swapped = PyArray_ISBYTESWAPPED(array);
    view->read_only = !PyArray_ISWRITEABLE(array);
    view->weak = false;
    for (int axis = 0; axis < view->ndim; axis++) {
        view->shape[axis] = PyArray_DIM(array, axis);
        view->strides[axis] = PyArray_STRIDE(array, axis);
    }
    call->may_be_mapped |= may_be_mapped(array);
    return view->dtype ? TAKEN : FAILED;
}

// Spares the commonest scalars, as in q=0.5, the trip through Python and np.asarray.
static enum outcome describe_scalar(struct call *call, PyObject *value, enum operand operand) {
    ndfold_array *view = &call->arrays[operand];
    memset(view, 0, offsetof(ndfold_array, shape));
    view->data = &call->scalars[operand];
    view->weak = true;
    if (PyFloat_CheckExact(value)) {
        view->dtype = NDFOLD_FLOAT64;
        call->scalars[operand].parts[0] = PyFloat_AsDouble(value);
        return TAKEN;
    }
    if (PyComplex_CheckExact(value)) {
        view->dtype = NDFOLD_COMPLEX128;
        call->scalars[operand].parts[0] = PyComplex_RealAsDouble(value);
        call->scalars[operand].parts[1] = PyComplex_ImagAsDouble(value);
        return TAKEN;
    }
    if (!PyLong_CheckExact(value)) return NOT_AN_ARRAY;
    int overflow;
    view->dtype = NDFOLD_INT64;
    call->scalars[operand].integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    return overflow ? NOT_AN_ARRAY : TAKEN;
}

static enum outcome take_operand(struct call *call, PyObject *value, enum operand operand, const ndfold_array **field) {
    *field = &call->arrays[operand];
    if (PyArray_CheckExact(value)) return describe_array(call, (PyArrayObject *)value, &call->arrays[operand]);
    if (call->allocate && Py_IS_TYPE(value, span_type)) {
        *field = &((struct span *)value)->array;
        return TAKEN;
    }
    bool is_output = operand == OUT || operand == SECOND_OUT;
    return is_output || operand == WHERE ? NOT_AN_ARRAY : describe_scalar(call, value, operand);
}

static enum outcome take_input(struct call *call, PyObject *value, const char *name) {
    enum outcome outcome = take_operand(call, value, INPUT, &call->request.input);
    if (outcome == NOT_AN_ARRAY && accept_masked(call, value)) {
        return describe_masked(call, value, &call->arrays[INPUT], &call->arrays[MASK]);
    }
    return outcome == NOT_AN_ARRAY ? take_expression(call, value) : outcome;
}

static enum outcome take_ranks(struct call *call, PyObject *value, const char *name) {
    return take_operand(call, value, RANKS, &call->request.ranks);
}

static enum outcome take_where(struct call *call, PyObject *value, const char *name) {
    return value == Py_True ? TAKEN : take_operand(call, value, WHERE, &call->request.where);
}

static enum outcome take_initial(struct call *call, PyObject *value, const char *name) {
    return value == Py_None ? TAKEN : take_operand(call, value, INITIAL, &call->request.initial);
}

static enum outcome take_mean(struct call *call, PyObject *value, const char *name) {
    return value == Py_None ? TAKEN : take_operand(call, value, MEAN, &call->request.mean);
}

static enum outcome take_out(struct call *call, PyObject *value, const char *name) {
    if (value == Py_None) return TAKEN;
    bool is_tuple = PyTuple_CheckExact(value);
    Py_ssize_t count = is_tuple ? PyTuple_Size(value) : 1;
    if (count < 1 || count > NDFOLD_MAX_RESULTS) {
        PyErr_SetString(PyExc_ValueError, "a tuple for out must have one array for each result");
        return FAILED;
    }
    enum outcome outcome = TAKEN;
    for (int i = 0; i < count && outcome == TAKEN; i++) {
        PyObject *array = is_tuple ? PyTuple_GetItem(value, i) : value;
        if (array == Py_None) continue;
        call->out[i] = array;
        outcome = take_operand(call, array, OUT + i, &call->request.out[i]);
    }
    return outcome;
}

static enum outcome take_one_axis(int64_t *axis, PyObject *value) {
    if (PyLong_CheckExact(value)) {
        *axis = PyLong_AsLongLong(value);
    } else if (PyIndex_Check(value) && !PyBool_Check(value)) {
        *axis = PyNumber_AsSsize_t(value, PyExc_OverflowError);
    } else {
        return wrong_type("axis", "None, an integer or a tuple of integers", value);
    }
    return checked(*axis == -1);
}

static enum outcome take_axis(struct call *call, PyObject *value, const char *name) {
    call->request.axes = value == Py_None ? NULL : call->axes;
    call->request.axis_count = 0;
    if (value == Py_None) return TAKEN;
    if (PyLong_CheckExact(value) || !PyTuple_Check(value)) {
        call->request.axis_count = 1;
        return take_one_axis(call->axes, value);
    }
    if (PyTuple_Size(value) > NDFOLD_MAX_DIMS) {
        PyErr_Format(PyExc_ValueError, "too many values for 'axis': an array has at most %d", NDFOLD_MAX_DIMS);
        return FAILED;
    }
    call->request.axis_count = PyTuple_Size(value);
    for (int i = 0; i < call->request.axis_count; i++) {
        if (take_one_axis(&call->axes[i], PyTuple_GetItem(value, i)) == FAILED) return FAILED;
    }
    return TAKEN;
}

// NumPy's medians and quantiles also take their axes as a list, a range or an array.
static enum outcome take_axis_or_list(struct call *call, PyObject *value, const char *name) {
    bool is_array = PyArray_CheckExact(value) && PyArray_NDIM((PyArrayObject *)value) == 1;
    if (!is_array && !PyList_CheckExact(value) && !PyRange_Check(value)) return take_axis(call, value, name);
    PyObject *tuple = PySequence_Tuple(value);
    enum outcome outcome = tuple ? take_axis(call, tuple, name) : FAILED;
    Py_XDECREF(tuple);
    return outcome;
}

static enum outcome take_dtype(struct call *call, PyObject *value, const char *name) {
    if (value == Py_None) return TAKEN;
    PyArray_Descr *descriptor;
    if (!PyArray_DescrConverter(value, &descriptor)) { // Python knows other libraries' dtypes, or raises
        PyErr_Clear();
        return NOT_AN_ARRAY;
    }
    if (PyDataType_ISBYTESWAPPED(descriptor)) {
        PyErr_Format(PyExc_TypeError, "dtype must be in this machine's byte order, which %S is not", descriptor);
    } else {
        call->request.dtype = dtype_from_numpy(descriptor);
    }
    Py_DECREF(descriptor);
    return checked(true);
}

static enum outcome take_real(double *real, PyObject *value) {
    *real = PyLong_CheckExact(value) ? PyLong_AsDouble(value) : PyFloat_AsDouble(value);
    return checked(*real == -1);
}

static enum outcome refuse_ddof_with_correction(void) {
    PyErr_SetString(PyExc_ValueError, "ddof and correction are two names for one thing: give only one");
    return FAILED;
}

static enum outcome take_ddof(struct call *call, PyObject *value, const char *name) {
    if (!call->has_correction) return take_real(&call->request.ddof, value);
    double ddof;
    if (take_real(&ddof, value) == FAILED) return FAILED;
    return ddof == 0 ? TAKEN : refuse_ddof_with_correction();
}

static enum outcome take_correction(struct call *call, PyObject *value, const char *name) {
    if (value == Py_None) return TAKEN;
    call->has_correction = true;
    return call->request.ddof == 0 ? take_real(&call->request.ddof, value) : refuse_ddof_with_correction();
}

static enum outcome take_count(struct call *call, PyObject *value, const char *name) {
    if (!PyIndex_Check(value)) return wrong_type(name, "an integer", value);
    call->request.n = PyNumber_AsSsize_t(value, NULL); // clamps, so the core finds a huge one out of range
    return checked(call->request.n == -1);
}

static enum outcome take_variant(struct call *call, PyObject *value, const char *name) {
    Py_ssize_t length = 0;
    const char *text = PyUnicode_Check(value) ? PyUnicode_AsUTF8AndSize(value, &length) : "";
    if (!text) return FAILED;
    if (length == 0 || strlen(text) != (size_t)length) {
        PyErr_Format(PyExc_ValueError, "%R is not a valid %s", value, name);
        return FAILED;
    }
    call->request.variant = text;
    return TAKEN;
}

static enum outcome take_flag(bool *flag, PyObject *value) {
    int truth = PyObject_IsTrue(value);
    *flag = truth > 0;
    return truth < 0 ? FAILED : TAKEN;
}

static enum outcome take_keepdims(struct call *call, PyObject *value, const char *name) {
    return take_flag(&call->request.keepdims, value);
}

static enum outcome take_reverse(struct call *call, PyObject *value, const char *name) {
    return take_flag(&call->request.reverse, value);
}

static enum outcome take_sorted(struct call *call, PyObject *value, const char *name) {
    return take_flag(&call->request.sorted, value);
}

static enum outcome take_missing(struct call *call, PyObject *value, const char *name) {
    return take_flag(&call->request.missing, value);
}

static bool take_place(int64_t *place, PyObject *numbers, const int64_t **field) {
    Py_ssize_t count = PyTuple_Size(numbers);
    *field = count ? place : NULL;
    for (int i = 0; i < NDFOLD_MAX_DIMS && !PyErr_Occurred(); i++) {
        place[i] = i < count ? PyLong_AsLongLong(PyTuple_GetItem(numbers, i)) : 0;
    }
    return !PyErr_Occurred();
}

// The value is a Stage of ndfold/_stages.py.
static enum outcome take_stage(struct call *call, PyObject *value, const char *name) {
    if (value == Py_None) return TAKEN;
    if (!PyTuple_Check(value)) return wrong_type(name, "a tuple", value);
    ndfold_request *request = &call->request;
    PyObject *source, *origin, *extent, *brackets;
    int masked = false;
    bool ok = PyArg_ParseTuple(value, "iO!pO!O!iO", &request->stage, &PyArrayDescr_Type, &source, &masked, &PyTuple_Type,
                               &origin, &PyTuple_Type, &extent, &request->digit_bits, &brackets);
    call->masked |= request->source_masked = masked;
    ok = ok && (request->source = dtype_in_call(call, (PyArray_Descr *)source, &request->source_times));
    ok = ok && take_place(call->origin, origin, &request->origin) && take_place(call->extent, extent, &request->extent);
    if (!ok) return FAILED;
    return brackets == Py_None ? TAKEN : take_operand(call, brackets, BRACKETS, &request->brackets);
}

static enum outcome ignore_hint(struct call *call, PyObject *value, const char *name) { return TAKEN; }

static enum outcome refuse_unbuilt(struct call *call, PyObject *value, const char *name) {
    if (value == Py_None) return TAKEN;
    PyErr_Format(PyExc_NotImplementedError, "ndfold does not support the argument '%s'", name);
    return FAILED;
}

static const struct {
    const char *field;
    converter convert;
} converters[] = {
    {"a", take_input},
    {"axis", take_axis},
    {"axis_or_list", take_axis_or_list},
    {"correction", take_correction},
    {"ddof", take_ddof},
    {"dtype", take_dtype},
    {"initial", take_initial},
    {"k", take_count},
    {"keepdims", take_keepdims},
    {"kind", ignore_hint},
    {"kth", take_ranks},
    {"mean", take_mean},
    {"method", take_variant},
    {"missing", take_missing},
    {"mode", take_variant},
    {"n", take_count},
    {"order", refuse_unbuilt},
    {"out", take_out},
    {"overwrite_input", ignore_hint},
    {"q", take_ranks},
    {"reverse", take_reverse},
    {"sorted", take_sorted},
    {"stage", take_stage},
    {"ties", take_variant},
    {"weights", refuse_unbuilt},
    {"where", take_where},
};

converter converter_named(const char *field) {
    for (int i = 0; i < COUNT(converters); i++) {
        if (strcmp(converters[i].field, field) == 0) return converters[i].convert;
    }
    return step_converter_named(field);
}
