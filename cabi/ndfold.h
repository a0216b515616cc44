/* The C interface of ndfold. Fill an ndfold_request, call ndfold_run, read the ndfold_reply.
 *
 * A zeroed field means "not given", so designated initialisers name only what a call uses. Every function may be
 * called from any number of threads, and none keeps a pointer after it returns. docs/c-api.md has an example. */
#ifndef NDFOLD_H
#define NDFOLD_H

#include <stdbool.h>
#include <stdint.h>

#include "ndfold_enums.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NDFOLD_MAX_DIMS 64
#define NDFOLD_MAX_RESULTS 2
#define NDFOLD_MESSAGE_SIZE 512

/* A strided array in the caller's memory. */
typedef struct ndfold_array {
    void *data;    /* the element at index (0, ..., 0); it needs no alignment */
    int32_t dtype; /* an ndfold_dtype */
    int32_t ndim;
    int32_t device; /* 0 for host memory, else 1 + the CUDA ordinal */
    bool swapped;   /* the bytes are in the opposite order to this machine's */
    bool read_only;
    bool weak; /* a Python scalar, whose type gives way to an array's in promotion */
    bool huge; /* a weak float64 that stands for a Python int beyond 64 bits */
    bool times; /* int64 that count time in any one unit; the least is NaT, which ranks as NaN does */
    /* For the input or an operand: bool of the same shape, true at the elements to leave out. */
    const struct ndfold_array *mask;
    int64_t shape[NDFOLD_MAX_DIMS];
    int64_t strides[NDFOLD_MAX_DIMS]; /* in bytes; may be negative or zero */
} ndfold_array;

/* One element-wise function of an expression. */
typedef struct {
    int32_t function; /* an ndfold_function */
    int32_t dtype;    /* an ndfold_dtype, for astype or as NumPy's dtype= */
    /* The function's arguments: each is the number of an operand, or operand_count plus that of an earlier step.
     * A bound of clip may be -1, for none. */
    int32_t args[NDFOLD_MAX_ARGS];
} ndfold_step;

/* One call. The fields mean what the Python arguments of the same names mean. */
typedef struct {
    int32_t op;    /* an ndfold_op */
    int32_t dtype; /* an ndfold_dtype */
    const ndfold_array *input;
    const int64_t *axes; /* NULL means all axes; negative ones count from the end */
    int32_t axis_count;
    bool keepdims;
    bool reverse;
    bool sorted;
    bool missing; /* in place of the results, give bool of their shape: true where the mask leaves no value */
    const ndfold_array *out[NDFOLD_MAX_RESULTS];
    const ndfold_array *where;
    const ndfold_array *initial;
    const ndfold_array *mean;
    const ndfold_array *ranks; /* q or kth */
    const char *variant;       /* method, mode or ties */
    double ddof;
    int64_t n; /* n or k */

    /* With step_count above 0, `input` is ignored, and any operation takes the result of the last step in its place.
     * NDFOLD_EVALUATE stores that result. An operand in host memory with no dimensions may go with any device's. */
    const ndfold_array *const *operands;
    const ndfold_step *steps;
    int32_t operand_count, step_count;
    int32_t where_step; /* for a reduction: 1 + the step that gives `where`, in place of that array */

    /* A reduction, a quantile or nth_element can be done in stages, to combine chunks of an array that is never whole in memory. */
    int32_t stage;         /* an ndfold_stage */
    int32_t source;        /* after partial: the ndfold_dtype of the elements behind the states */
    bool source_times;     /* after partial: whether those elements were times */
    bool source_masked;    /* in every stage, if any chunk has a mask */
    const int64_t *origin; /* partial, for indices: where the input lies in the whole array */
    const int64_t *extent; /* partial, for indices: the shape of the whole array */
    const ndfold_array *brackets; /* selection: what the last narrow stage gave */
    int32_t digit_bits;           /* selection: how many bits of the answer a pass settles, from 1 to 16 */

    /* Storing 1 here, from another thread or a signal handler, ends the call with NDFOLD_CANCELLED. */
    const int32_t *cancel;
    uintptr_t stream; /* the CUDA stream, for arrays on a GPU */
} ndfold_request;

/* A result for which the request gave no `out`. The caller sets array.data and capacity; the call sets the rest. */
typedef struct {
    int64_t capacity; /* the bytes that array.data has room for */
    int64_t size;     /* the bytes that the result takes; it has no gaps */
    bool wants_zeros; /* the result is mostly zeros, so memory from calloc saves a pass */
    bool zeroed;      /* the caller may set this if the memory is all zeros */
    ndfold_array array;
} ndfold_result;

typedef struct {
    int32_t count; /* how many results the operation has */
    ndfold_result results[NDFOLD_MAX_RESULTS];
    char message[NDFOLD_MESSAGE_SIZE]; /* why the call failed */
} ndfold_reply;

/* Each function returns an ndfold_status. A `message` has room for NDFOLD_MESSAGE_SIZE bytes. */

/* Runs an operation. If a result has no memory or too little, nothing is computed: the reply describes every result
 * and the status is NDFOLD_NEEDS_ROOM. */
int32_t ndfold_run(const ndfold_request *request, ndfold_reply *reply);

typedef struct {
    int32_t threads; /* the most that one call uses */
    char isa[16];    /* the vector tier in use */
} ndfold_settings;

int32_t ndfold_get_settings(ndfold_settings *settings, char *message);
int32_t ndfold_set_num_threads(int64_t threads, char *message);

#ifdef __cplusplus
}
#endif
#endif
