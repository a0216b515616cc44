// Checks of the C interface that Python cannot reach. The argument names the one to run.

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ndfold.h"

static double values[2][3] = {{1, 9, 4}, {7, 3, 9}};
static const ndfold_array matrix = {
    .data = values, .dtype = NDFOLD_FLOAT64, .ndim = 2, .shape = {2, 3}, .strides = {24, 8}};
static const int64_t rows = 0;
static ndfold_reply reply;

static int32_t run_into(ndfold_request request, void *data, int64_t capacity) {
    reply = (ndfold_reply){.results[0] = {.array.data = data, .capacity = capacity}};
    return ndfold_run(&request, &reply);
}

static bool refused(ndfold_request request, int32_t status, const char *words) {
    double result = -1;
    return run_into(request, &result, sizeof result) == status && strstr(reply.message, words) && result == -1;
}

#define REFUSED_ARRAY(change, status, words)                                       \
    do {                                                                           \
        ndfold_array bad = matrix;                                                 \
        bad.change;                                                                \
        assert(refused((ndfold_request){.input = &bad}, status, words));           \
        assert(refused((ndfold_request){.input = &matrix, .where = &bad}, status, words)); \
    } while (0)

static void bad_descriptors(void) {
    REFUSED_ARRAY(dtype = 0, NDFOLD_TYPE_ERROR, "dtype 0");
    REFUSED_ARRAY(dtype = 256 + NDFOLD_INT8, NDFOLD_TYPE_ERROR, "dtype 258");
    REFUSED_ARRAY(ndim = -1, NDFOLD_VALUE_ERROR, "-1 dimensions");
    REFUSED_ARRAY(ndim = 65, NDFOLD_VALUE_ERROR, "65 dimensions");
    REFUSED_ARRAY(shape[0] = -2, NDFOLD_VALUE_ERROR, "impossible shape (-2, 3)");
    REFUSED_ARRAY(shape[0] = INT64_MAX / 8, NDFOLD_VALUE_ERROR, "impossible shape");
    REFUSED_ARRAY(strides[1] = INT64_MIN, NDFOLD_VALUE_ERROR, "stride");
    REFUSED_ARRAY(data = NULL, NDFOLD_VALUE_ERROR, "no data");
    REFUSED_ARRAY(device = -1, NDFOLD_DEVICE_ERROR, "unknown device");
    ndfold_array unmapped = matrix;
    unmapped.data = (void *)0x10000;
    assert(refused((ndfold_request){.input = &unmapped}, NDFOLD_OS_ERROR, "cannot be reached"));
}

static void bad_requests(void) {
    assert(ndfold_run(NULL, &reply) == NDFOLD_VALUE_ERROR);
    assert(ndfold_run(&(ndfold_request){.input = &matrix}, NULL) == NDFOLD_VALUE_ERROR);
    assert(refused((ndfold_request){0}, NDFOLD_VALUE_ERROR, "no input"));
    assert(refused((ndfold_request){.input = &matrix, .op = 256}, NDFOLD_VALUE_ERROR, "operation 256"));
    assert(refused((ndfold_request){.input = &matrix, .stage = 5}, NDFOLD_VALUE_ERROR, "stage 5"));
    assert(refused((ndfold_request){.input = &matrix, .dtype = -1}, NDFOLD_TYPE_ERROR, "dtype -1"));
    assert(refused((ndfold_request){.input = &matrix, .axis_count = 1}, NDFOLD_VALUE_ERROR, "axis_count"));
    assert(refused((ndfold_request){.input = &matrix, .out[1] = &matrix}, NDFOLD_TYPE_ERROR, "one array"));
}

static void room(void) {
    ndfold_request request = {.op = NDFOLD_SUM, .input = &matrix, .axes = &rows, .axis_count = 1};
    double sums[3] = {0};
    assert(run_into(request, NULL, 0) == NDFOLD_NEEDS_ROOM);
    const ndfold_result *result = &reply.results[0];
    assert(reply.count == 1 && result->size == 24 && result->array.dtype == NDFOLD_FLOAT64);
    assert(result->array.ndim == 1 && result->array.shape[0] == 3 && result->array.strides[0] == 8);
    assert(run_into(request, sums, 23) == NDFOLD_NEEDS_ROOM && sums[0] == 0);
    assert(run_into(request, sums, 24) == NDFOLD_OK);
    assert(sums[0] == 8 && sums[1] == 12 && sums[2] == 13);
}

static void masks(void) {
    bool hidden[2][3] = {{true, false, true}, {false, false, true}}, missing[3];
    ndfold_array mask = {.data = hidden, .dtype = NDFOLD_BOOL, .ndim = 2, .shape = {2, 3}, .strides = {3, 1}};
    ndfold_array masked = matrix;
    masked.mask = &mask;
    ndfold_request request = {.op = NDFOLD_MEDIAN, .input = &masked, .axes = &rows, .axis_count = 1};
    double medians[3];
    assert(run_into(request, medians, sizeof medians) == NDFOLD_OK && medians[0] == 7 && medians[1] == 6);
    request.missing = true;
    assert(run_into(request, missing, sizeof missing) == NDFOLD_OK && !missing[0] && !missing[1] && missing[2]);

    assert(refused((ndfold_request){.input = &matrix, .mean = &masked, .op = NDFOLD_VAR, .axes = &rows},
                   NDFOLD_TYPE_ERROR, "mean cannot have a mask"));
    mask.shape[1] = 2;
    assert(refused(request, NDFOLD_VALUE_ERROR, "must be bool of shape (2, 3)"));
    mask.mask = &mask;
    assert(refused(request, NDFOLD_VALUE_ERROR, "has a mask itself"));
    REFUSED_ARRAY(times = true, NDFOLD_TYPE_ERROR, "must be int64");
}

// Reduces the matrix as two chunks of one row each, the later one first.
static void reduce_in_stages(int32_t op, void *result) {
    uint8_t states[2][NDFOLD_MAX_STATE_BYTES], merged[NDFOLD_MAX_STATE_BYTES];
    for (int row = 0; row < 2; row++) {
        ndfold_array chunk = matrix;
        chunk.data = values[row];
        chunk.shape[0] = 1;
        ndfold_request partial = {
            .op = op, .stage = NDFOLD_PARTIAL, .input = &chunk, .origin = (int64_t[]){row, 0}, .extent = matrix.shape};
        assert(run_into(partial, states[1 - row], NDFOLD_MAX_STATE_BYTES) == NDFOLD_OK);
    }
    ndfold_array joined = reply.results[0].array;
    joined.data = states;
    joined.shape[0] = 2;
    joined.strides[0] = sizeof *states;
    ndfold_request request = {.op = op, .stage = NDFOLD_MERGE, .source = NDFOLD_FLOAT64, .input = &joined};
    assert(run_into(request, merged, sizeof merged) == NDFOLD_OK);
    joined = reply.results[0].array;
    request.stage = NDFOLD_FINISH;
    assert(run_into(request, result, 8) == NDFOLD_OK);
}

static void stages(void) {
    double mean, variance;
    int64_t index;
    reduce_in_stages(NDFOLD_MEAN, &mean);
    reduce_in_stages(NDFOLD_VAR, &variance);
    reduce_in_stages(NDFOLD_ARGMAX, &index);
    assert(mean == 5.5 && variance > 9.25 - 1e-13 && variance < 9.25 + 1e-13 && index == 1);
}

static void cancel(void) {
    ndfold_array endless = {.data = values, .dtype = NDFOLD_FLOAT64, .ndim = 2, .shape = {1L << 40, 6}, .strides = {0, 8}};
    int32_t flag = 1;
    double result;
    assert(run_into((ndfold_request){.op = NDFOLD_VAR, .input = &endless, .cancel = &flag}, &result, 8) == NDFOLD_CANCELLED);
}

static void settings(void) {
    ndfold_settings now;
    assert(ndfold_set_num_threads(5, reply.message) == NDFOLD_OK);
    assert(ndfold_set_num_threads(0, reply.message) == NDFOLD_VALUE_ERROR && strstr(reply.message, "not 0"));
    assert(ndfold_get_settings(&now, reply.message) == NDFOLD_OK && now.threads == 5 && strlen(now.isa) >= 4);
}

static void forked(void) {
    room();
    if (fork() == 0) _exit(!refused((ndfold_request){.input = &matrix}, NDFOLD_OS_ERROR, "fork"));
    int status;
    assert(wait(&status) > 0 && status == 0);
    room();
}

int main(int count, char **arguments) {
#define CHECK(name) \
    if (strcmp(arguments[1], #name) == 0) return name(), 0;
    CHECK(bad_descriptors) CHECK(bad_requests) CHECK(room)
    CHECK(masks) CHECK(stages) CHECK(cancel) CHECK(settings) CHECK(forked)
    return 2;
}
