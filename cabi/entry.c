// The public functions. Each enters Go, unless that would hang or crash because the process has forked.

#include <string.h>

#include "_cgo_export.h"
#include "internal.h"

bool ndfold_forked;

static int32_t refuse(char *message) {
    strcpy(message, "this copy of ndfold was loaded before a fork, and cannot run in the child");
    return NDFOLD_OS_ERROR;
}

int32_t ndfold_run(const ndfold_request *request, ndfold_reply *reply) {
    if (!reply) return NDFOLD_VALUE_ERROR;
    return ndfold_forked ? refuse(reply->message) : goRun((ndfold_request *)request, reply);
}

int32_t ndfold_cuda(ndfold_cuda_command *command) {
    if (!command) return NDFOLD_VALUE_ERROR;
    char message[NDFOLD_MESSAGE_SIZE];
    if (!ndfold_forked) return goCUDA(command);
    int32_t status = refuse(message);
    command->answer_text = strdup(message);
    return status;
}

int32_t ndfold_get_settings(ndfold_settings *settings, char *message) {
    if (!settings || !message) return NDFOLD_VALUE_ERROR;
    return ndfold_forked ? refuse(message) : goGetSettings(settings, message);
}

int32_t ndfold_set_num_threads(int64_t threads, char *message) {
    if (!message) return NDFOLD_VALUE_ERROR;
    return ndfold_forked ? refuse(message) : goSetNumThreads(threads, message);
}
