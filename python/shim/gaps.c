// Arrays that can have gaps other than NaN: masked ones, and times with their NaT.

#include "shim.h"

static PyTypeObject *masked_pair_type; // ndfold._native.Masked
static PyObject *masked_array_type, *masked_constant, *mask_name, *own_mask_name, *baseclass_name;

int init_gaps(PyObject *module) {
    static PyType_Slot slots[] = {{0}};
    static PyType_Spec spec = {"ndfold._native.Masked", 0, 0, Py_TPFLAGS_DEFAULT, slots};
    masked_pair_type = (PyTypeObject *)PyType_FromSpecWithBases(&spec, (PyObject *)&PyTuple_Type);
    mask_name = PyUnicode_InternFromString("mask"), own_mask_name = PyUnicode_InternFromString("_mask");
    baseclass_name = PyUnicode_InternFromString("baseclass");
    return PyErr_Occurred() ? -1 : PyModule_AddType(module, masked_pair_type);
}

// NumPy imports numpy.ma only on demand, and it takes as long as all of ndfold.
static bool load_numpy_ma(void) {
    if (!masked_array_type && (masked_constant = import_from("numpy.ma", "masked"))) {
        masked_array_type = import_from("numpy.ma", "MaskedArray");
    }
    return masked_array_type;
}

// Subclasses, and masked arrays over one that may have units, are left for Python to judge.
static bool is_plain_masked_array(PyObject *value) {
    if (!PyArray_Check(value) || !(masked_array_type || PyDict_GetItemString(PyImport_GetModuleDict(), "numpy.ma"))) {
        return false;
    }
    bool is_masked = load_numpy_ma() && Py_IS_TYPE(value, (PyTypeObject *)masked_array_type);
    PyObject *base = is_masked ? PyObject_GetAttr(value, baseclass_name) : NULL;
    PyErr_Clear();
    Py_XDECREF(base);
    return base == (PyObject *)&PyArray_Type;
}

bool accept_masked(struct call *call, PyObject *value) {
    bool accepted = Py_IS_TYPE(value, masked_pair_type) || is_plain_masked_array(value);
    call->masked |= accepted;
    return accepted;
}

// Another thread may give the array a new mask once the GIL is released, so the call holds on to this one.
static PyObject *hold_mask(struct call *call, PyObject *array) {
    PyObject *mask = call->masks || (call->masks = PyList_New(0)) ? PyObject_GetAttr(array, mask_name) : NULL;
    int status = mask ? PyList_Append(call->masks, mask) : -1;
    Py_XDECREF(mask);
    return status < 0 ? NULL : mask;
}

enum outcome describe_masked(struct call *call, PyObject *masked, ndfold_array *view, ndfold_array *mask) {
    PyObject *values = masked, *flags = NULL;
    if (PyArray_Check(masked) ? !(flags = hold_mask(call, masked))
                              : !PyArg_ParseTuple(masked, "O!O", &PyArray_Type, &values, &flags)) {
        return FAILED;
    }
    if (describe_array(call, (PyArrayObject *)values, view) == FAILED) return FAILED;
    if (!PyArray_Check(flags)) return TAKEN;
    view->mask = mask, call->has_mask = true;
    return describe_array(call, (PyArrayObject *)flags, mask);
}

// As in numpy.ma, a scalar result is a plain one, or numpy.ma.masked. This takes over both references.
static PyObject *join(PyObject *values, PyObject *missing) {
    PyObject *result = NULL;
    if (values && missing && PyArray_Check(values)) {
        result = PyArray_View((PyArrayObject *)values, NULL, (PyTypeObject *)masked_array_type);
        if (result && missing != Py_False && PyObject_SetAttr(result, own_mask_name, missing) < 0) Py_CLEAR(result);
    } else if (values && missing) {
        result = Py_NewRef(PyObject_IsTrue(missing) ? masked_constant : values);
    }
    Py_XDECREF(values);
    Py_XDECREF(missing);
    return result;
}

// With no mask, only `where` or an axis of length 0 can leave a slice empty.
static bool may_leave_empty(const struct call *call) {
    const ndfold_request *request = &call->request;
    bool may = call->has_mask || request->source_masked || request->where || request->where_step;
    for (int axis = 0; axis < request->input->ndim; axis++) may |= request->input->shape[axis] == 0;
    return may;
}

PyObject *run_masked(struct call *call, PyObject *pair_type) {
    call->masked = false;
    PyObject *values = load_numpy_ma() ? run_call(call, pair_type) : NULL;
    if (!values) return NULL;
    call->request.missing = true;
    PyObject *missing = may_leave_empty(call) ? run_call(call, Py_None) : Py_NewRef(Py_False);
    if (!missing || !PyTuple_Check(values)) return join(values, missing);
    PyObject *copy = PyArray_Check(missing) ? PyArray_NewCopy((PyArrayObject *)missing, NPY_KEEPORDER) : Py_NewRef(missing);
    PyObject *second = join(Py_NewRef(PyTuple_GetItem(values, 1)), copy);
    PyObject *first = join(second ? Py_NewRef(PyTuple_GetItem(values, 0)) : NULL, missing);
    Py_DECREF(values);
    return pair_of(first, second, pair_type);
}

// The core knows no units, so all the times of a call must have one.
int32_t dtype_in_call(struct call *call, PyArray_Descr *descriptor, bool *times) {
    if (!(*times = PyTypeNum_ISDATETIME(descriptor->type_num))) return dtype_from_numpy(descriptor);
    if (!call->time_type) {
        call->time_type = (PyArray_Descr *)Py_NewRef((PyObject *)descriptor);
    } else if (!PyArray_CanCastTypeTo(descriptor, call->time_type, NPY_EQUIV_CASTING)) {
        PyErr_Format(PyExc_TypeError, "ndfold does not convert between %S and %S", call->time_type, descriptor);
        return 0;
    }
    return NDFOLD_INT64;
}

PyObject *as_times(const struct call *call, PyObject *integers) {
    PyArray_Descr *native = PyArray_DescrNewByteorder(call->time_type, NPY_NATIVE);
    PyObject *times = native ? PyArray_View((PyArrayObject *)integers, native, NULL) : NULL;
    Py_DECREF(integers);
    return times;
}
