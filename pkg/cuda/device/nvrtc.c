//go:build cuda

// NVRTC is loaded by path at run time. Its few functions are declared here, so a build needs none of its files.
#include "driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct nvrtc {
    int (*Version)(int *, int *);
    int (*CreateProgram)(void **, const char *, const char *, int, const char **, const char **);
    int (*AddNameExpression)(void *, const char *);
    int (*CompileProgram)(void *, int, const char **);
    int (*GetProgramLogSize)(void *, size_t *);
    int (*GetProgramLog)(void *, char *);
    int (*GetLoweredName)(void *, const char *, const char **);
    int (*GetCUBINSize)(void *, size_t *);
    int (*GetCUBIN)(void *, char *);
    int (*DestroyProgram)(void **);
};

// NVRTC opens its builtins by bare name, which finds a copy beside it only if that is already loaded.
static void load_builtins(const char *path, int major, int minor) {
    const char *slash = strrchr(path, '/');
    char builtins[4200];
    snprintf(builtins, sizeof builtins, "%.*slibnvrtc-builtins.so.%d.%d", slash ? (int)(slash + 1 - path) : 0, path,
             major, minor);
    dlopen(builtins, RTLD_NOW | RTLD_LOCAL);
}

nvrtc *load_nvrtc(const char *path, int *major, int *minor, const char **problem) {
    nvrtc found;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
#define FIND(name) (found.name = dlsym(library, "nvrtc" #name))
    if (!(library && FIND(Version) && FIND(CreateProgram) && FIND(AddNameExpression) && FIND(CompileProgram) &&
          FIND(GetProgramLogSize) && FIND(GetProgramLog) && FIND(GetLoweredName) && FIND(GetCUBINSize) &&
          FIND(GetCUBIN) && FIND(DestroyProgram))) {
        *problem = dlerror();
        return NULL;
    }
    found.Version(major, minor);
    load_builtins(path, *major, *minor);
    return memcpy(malloc(sizeof found), &found, sizeof found);
}

compiled compile_instance(const nvrtc *compiler, const char *instance, int files, const char **names,
                          const char **texts, int option_count, const char **options) {
    compiled result = {0};
    void *program;
    if (compiler->CreateProgram(&program, texts[0], names[0], files - 1, texts + 1, names + 1)) return result;
    int failed = compiler->AddNameExpression(program, instance) || compiler->CompileProgram(program, option_count, options);

    size_t log_bytes;
    if (!compiler->GetProgramLogSize(program, &log_bytes) && (result.log = calloc(log_bytes + 1, 1)))
        compiler->GetProgramLog(program, result.log);

    const char *symbol;
    if (!failed && !compiler->GetLoweredName(program, instance, &symbol) &&
        !compiler->GetCUBINSize(program, &result.cubin_bytes) && (result.cubin = malloc(result.cubin_bytes))) {
        compiler->GetCUBIN(program, result.cubin);
        result.symbol = strdup(symbol);
    }
    compiler->DestroyProgram(&program);
    return result;
}
