// What the files of the shim share. A call passes through them in this order:
// function.c matches arguments to parameters, arguments.c puts each into the request, and call.c crosses into Go.
#ifndef NDFOLD_SHIM_H
#define NDFOLD_SHIM_H

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL ndfold_numpy_api
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "ndfold.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum operand { INPUT, OUT, SECOND_OUT, WHERE, INITIAL, MEAN, RANKS, BRACKETS, MASK, OPERAND_COUNT };

// A request and the memory that it points to. The Python objects behind it are the caller's arguments, which
// outlive the call.
struct call {
    ndfold_request request;
    PyObject *out[NDFOLD_MAX_RESULTS];
    PyObject *allocate; // makes the results of a call on a GPU
    PyObject *expression;                      // the operands of an Expression that stands for the input
    PyObject *step_arguments[NDFOLD_MAX_ARGS]; // those of an element-wise function
    PyArray_Descr *time_type;                  // that of all the call's dates or durations; owned
    PyObject *masks;                           // a list that keeps those of masked arrays alive
    bool masked, has_mask;                     // the results are masked arrays; some element may be left out
    bool has_correction;
    bool may_be_mapped; // some operand lies in memory that could be a file's
    int64_t axes[NDFOLD_MAX_DIMS], origin[NDFOLD_MAX_DIMS], extent[NDFOLD_MAX_DIMS];
    union {
        int64_t integer;
        double parts[2];
    } scalars[OPERAND_COUNT];
    ndfold_array arrays[OPERAND_COUNT];
};

// arguments.c
enum outcome { TAKEN, FAILED, NOT_AN_ARRAY };
typedef enum outcome (*converter)(struct call *, PyObject *value, const char *name);
converter converter_named(const char *field);
enum outcome describe_array(struct call *, PyArrayObject *, ndfold_array *view);

// call.c
PyObject *run_call(struct call *, PyObject *pair_type);

// dtypes.c
int init_dtypes(void);
int32_t dtype_from_numpy(PyArray_Descr *);    // 0 with TypeError set if it is not supported
PyArray_Descr *dtype_to_numpy(int32_t dtype); // a borrowed reference

// errors.c
PyObject *raise_status(int32_t status, const char *message);
PyObject *import_from(const char *module, const char *name);

// expression.c
int init_expressions(PyObject *module);
enum outcome take_expression(struct call *, PyObject *value);
converter step_converter_named(const char *field);
int32_t function_named(const char *name); // -1 if it is no element-wise function
PyObject *run_expression(struct call *, PyObject *pair_type);

// function.c
int init_functions(void);
PyObject *bind_function(PyObject *module, PyObject *args);
PyObject *call_function(PyObject *module, PyObject *args);

// gaps.c
int init_gaps(PyObject *module);
int32_t dtype_in_call(struct call *, PyArray_Descr *, bool *times);
bool accept_masked(struct call *, PyObject *value);
PyObject *run_masked(struct call *, PyObject *pair_type); // crosses twice: for the values, and for their mask
enum outcome describe_masked(struct call *, PyObject *masked, ndfold_array *view, ndfold_array *mask);
PyObject *as_times(const struct call *, PyObject *integers); // takes over the reference

// results.c
PyObject *new_array(const ndfold_array *layout);
PyObject *new_zeros(const ndfold_array *layout);
PyObject *copy_result(const ndfold_result *);                         // a scalar if it has no dimensions
PyObject *pair_of(PyObject *first, PyObject *second, PyObject *type); // takes over both references

#endif
