// The NVRTC API over g++: the "cubin" is a shared library that driver.cpp can run.
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace {

struct Program {
    std::vector<std::pair<std::string, std::string>> files;  // names and texts; the first is the source
    std::string instance, log, image;
};

// C++ has no way to say what `extern __shared__ T name[];` does, so that becomes `T (&name)[] = ...;`.
std::string with_dynamic_shared(std::string text) {
    const std::string keywords = "extern __shared__";
    for (size_t start; (start = text.find(keywords)) != text.npos;) {
        size_t end = text.find("[];", start), name = text.find_last_of(" *", end) + 1;
        std::string identifier = text.substr(name, end - name);
        text.replace(name, end + 3 - name, "(&" + identifier + ")[] = *(__typeof__(" + identifier + ") *)sim::machine->dynamic_shared;");
        text.erase(start, keywords.size());
    }
    return text;
}

std::string entry_point(const std::string &instance) {
    return "\nstatic constexpr auto sim_instance = &" + instance + ";\n" + R"(
        using SimParams = decltype(sim::param_of(sim_instance));
        static void sim_run(const void *params) { sim_instance(*(const SimParams *)params); }
        extern "C" __attribute__((visibility("default")))
        const sim::Kernel sim_kernel = {sim::begin_block, sim_run, sizeof(SimParams), ")" + instance + "\"};\n";
}

std::string read(const std::string &path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

}  // namespace

extern "C" {

int nvrtcVersion(int *major, int *minor) { return *major = *minor = 0; }

int nvrtcCreateProgram(Program **program, const char *text, const char *name, int count, const char **texts, const char **names) {
    *program = new Program{{{name, text}}};
    for (int i = 0; i < count; i++) (*program)->files.emplace_back(names[i], texts[i]);
    return 0;
}

int nvrtcCompileProgram(Program *program, int, const char **) {
    char folder[] = SIMULATOR_DIR "/compile-XXXXXX";
    if (!mkdtemp(folder)) return 1;
    std::string dir = std::string(folder) + "/";
    for (auto &[name, text] : program->files) std::ofstream(dir + name) << with_dynamic_shared(text);
    std::ofstream(dir + "main.cpp") << "#include \"" << program->files[0].first << '"' << entry_point(program->instance);
    int status = system(("cd '" + dir + "' && " KERNEL_COMMAND " >log 2>&1").c_str());
    program->log = read(dir + "log");
    std::string library = read(dir + "kernel.so");
    size_t bytes = library.size();
    program->image = std::string((const char *)&bytes, sizeof bytes) + library;
    std::filesystem::remove_all(folder);
    return status != 0;
}

int nvrtcAddNameExpression(Program *program, const char *instance) { return program->instance = instance, 0; }
int nvrtcGetLoweredName(Program *, const char *, const char **symbol) { return *symbol = "sim_kernel", 0; }
int nvrtcGetProgramLogSize(Program *program, size_t *bytes) { return *bytes = program->log.size() + 1, 0; }
int nvrtcGetProgramLog(Program *program, char *log) { return strcpy(log, program->log.c_str()), 0; }
int nvrtcGetCUBINSize(Program *program, size_t *bytes) { return *bytes = program->image.size(), 0; }
int nvrtcGetCUBIN(Program *program, char *image) { return program->image.copy(image, program->image.size()), 0; }
int nvrtcDestroyProgram(Program **program) { return delete *program, 0; }

}  // extern "C"
