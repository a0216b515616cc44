// Translates between NumPy's dtypes and the core's codes, by name.

#include "shim.h"

#define NAME(code, name) [code] = name,
static const char *const names[] = {NDFOLD_DTYPES(NAME)};

static PyArray_Descr *descriptors[COUNT(names)];
static int8_t code_of_builtin[NPY_NTYPES_LEGACY];

// bfloat16 exists only once ml_dtypes is imported, so it is looked up when first met.
static PyArray_Descr *load_bfloat16(void) {
    PyObject *type = import_from("ml_dtypes", "bfloat16");
    if (!type) return NULL;
    PyArray_DescrConverter(type, &descriptors[NDFOLD_BFLOAT16]);
    Py_DECREF(type);
    return descriptors[NDFOLD_BFLOAT16];
}

int init_dtypes(void) {
    for (int code = 1; code < COUNT(names); code++) {
        if (code == NDFOLD_BFLOAT16) continue;
        PyObject *name = PyUnicode_FromString(names[code]);
        bool known = name && PyArray_DescrConverter(name, &descriptors[code]);
        Py_XDECREF(name);
        if (!known) return -1;
        for (int number = 0; number < NPY_NTYPES_LEGACY; number++) { // long and long long are both int64
            if (PyArray_EquivTypenums(number, descriptors[code]->type_num)) code_of_builtin[number] = code;
        }
    }
    return 0;
}

static bool is_bfloat16(PyArray_Descr *descriptor) {
    if (descriptors[NDFOLD_BFLOAT16]) return descriptor->type_num == descriptors[NDFOLD_BFLOAT16]->type_num;
    if (!PyDict_GetItemString(PyImport_GetModuleDict(), "ml_dtypes")) return false;
    return load_bfloat16() && is_bfloat16(descriptor);
}

int32_t dtype_from_numpy(PyArray_Descr *descriptor) {
    unsigned number = descriptor->type_num;
    if (number < NPY_NTYPES_LEGACY && code_of_builtin[number]) return code_of_builtin[number];
    if (is_bfloat16(descriptor)) return NDFOLD_BFLOAT16;
    if (!PyErr_Occurred()) {
        PyErr_Format(PyExc_TypeError,
                     "ndfold does not support dtype %S: it takes bool, integers, floats of up to 64 bits, "
                     "complex64 and complex128, and it orders datetime64 and timedelta64",
                     descriptor);
    }
    return 0;
}

PyArray_Descr *dtype_to_numpy(int32_t dtype) { return descriptors[dtype] ? descriptors[dtype] : load_bfloat16(); }
