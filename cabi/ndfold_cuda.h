/* What a language binding needs of the CUDA runtime besides ndfold_run. A C program that has its own device memory
 * needs at most "configure". */
#ifndef NDFOLD_CUDA_H
#define NDFOLD_CUDA_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* name         text            numbers                  answer
 * configure    SETTING=VALUE                            settings: nvrtc, cache_dir, kernel_dir, tuning
 * devices                                               a line for each GPU
 * launched                                              "COUNT FILE INSTANCE" for each kernel, since last asked
 * compile      FILE INSTANCE   architecture             the compiler's log
 * allocate                     stream, bytes            the address
 * free                         stream, address
 * copy                         stream, to, from, bytes  within the device, or between it and the host; it waits
 * copy_from                    device, to, from, bytes  from the device of that ordinal, on the default stream; it waits
 * precede                      stream, other            makes the other stream wait for this one
 * fence                        stream                   a mark after the work so far
 * passed                       stream, fence, wait      1, once only, when that work has ended
 * synchronize                                           waits for the whole device */
typedef struct {
    const char *name, *text;
    int32_t ordinal;
    uint64_t numbers[4];
    uint64_t answer;
    char *answer_text; /* the answer if it is text, or why the command failed; the caller frees it */
} ndfold_cuda_command;

/* Returns an ndfold_status. */
int32_t ndfold_cuda(ndfold_cuda_command *command);

#ifdef __cplusplus
}
#endif
#endif
