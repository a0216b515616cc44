// The public functions. Each enters Go, unless that would hang or crash: after a fork, or with no memory left.

#include <string.h>

#include "_cgo_export.h"
#include "float_mode.h"
#include "internal.h"

bool ndfold_forked;
bool (*ndfold_make_room)(void);

static int32_t refuse(char *message) {
    strcpy(message, "this copy of ndfold was loaded before a fork, and cannot run in the child");
    return NDFOLD_OS_ERROR;
}

static int32_t admit(char *message) {
    if (ndfold_forked) return refuse(message);
    bool (*make_room)(void) = __atomic_load_n(&ndfold_make_room, __ATOMIC_RELAXED);
    if (!make_room || make_room()) return NDFOLD_OK;
    strcpy(message, "this process has too little memory or address space left for ndfold to run");
    return NDFOLD_MEMORY_ERROR;
}

int32_t ndfold_run(const ndfold_request *request, ndfold_reply *reply) {
    if (!reply) return NDFOLD_VALUE_ERROR;
    int32_t status = admit(reply->message);
    if (status != NDFOLD_OK) return status;
    uint64_t host_mode = use_default_float_mode();
    status = goRun((ndfold_request *)request, reply);
    restore_float_mode(host_mode);
    return status;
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
