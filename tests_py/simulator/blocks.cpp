// Runs a block's threads as fibers. Each warp goes as far as it can before the next starts, in an order that
// changes at every barrier, so a missing barrier gives a wrong answer.
#include "blocks.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

// swapcontext makes a system call at every switch, which would take most of the tests' time.
extern "C" __attribute__((visibility("hidden"))) void switch_stack(void **save, void *resume);
asm(R"(.text
switch_stack:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret)");

namespace sim {
namespace {

constexpr int max_threads = 1024;
constexpr size_t stack_bytes = (256 << 10) + 320;  // the odd part spreads the stacks over the cache
constexpr size_t page = 4096;
constexpr word junk = 0xCDCDCDCDCDCDCDCD;

struct Fiber {
    void *resume;  // null until it starts
    char *stack;
    Dim index;
    WarpOp op;
    unsigned mask;
    int source_lane;
    word value, result;
};

// Each is a set of lanes.
struct Warp {
    unsigned alive, ready, exchanging;
};

Machine machine;
const Kernel *kernel;
const void *params;
Fiber fibers[max_threads];
Warp warps[max_threads / 32];
int current;
void *scheduler;
std::vector<char *> idle_stacks;
int votes, last_votes, barrier_line;
std::minstd_rand shuffler;

sigjmp_buf abandon;
pid_t runner;
constexpr int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
struct sigaction outer_actions[NSIG];

char *map(size_t bytes) {
    return (char *)mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

[[noreturn]] void fail(CUresult status, const char *what, const void *address = nullptr) {
    fprintf(stderr, "simulator: %s (%p) in block (%u, %u), thread %d of %s\n", what, address, machine.block.x,
            machine.block.y, current, kernel->name);
    siglongjmp(abandon, status);
}

void on_fault(int signal, siginfo_t *info, void *) {
    if (gettid() != runner) {
        sigaction(signal, &outer_actions[signal], nullptr);  // it happens again, for its own handler
    } else if (signal == SIGILL) {
        fail(CUDA_ERROR_MISALIGNED_ADDRESS, "a misaligned access, an index outside an array, an overflow, or a trap");
    } else if (signal == SIGFPE) {
        fail(CUDA_ERROR_LAUNCH_FAILED, "an integer division by zero");
    } else {
        fail(CUDA_ERROR_ILLEGAL_ADDRESS, "an access outside any live allocation", info->si_addr);
    }
}

void yield() { switch_stack(&fibers[current].resume, scheduler); }

int barrier(int vote, int line) {
    if (barrier_line != 0 && barrier_line != line) fail(CUDA_ERROR_LAUNCH_FAILED, "threads at different barriers");
    barrier_line = line;
    votes += vote != 0;
    yield();
    return last_votes;
}

word exchange(WarpOp op, unsigned mask, word value, int source_lane) {
    Fiber &f = fibers[current];
    if (!(mask >> current % 32 & 1)) fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, "a lane outside its own mask");
    f.op = op, f.mask = mask, f.value = value, f.source_lane = source_lane;
    warps[current / 32].exchanging |= 1u << current % 32;
    yield();
    return f.result;
}

void fiber_main() {
    kernel->run_thread(params);
    warps[current / 32].alive &= ~(1u << current % 32);
    idle_stacks.push_back(fibers[current].stack);
    yield();
}

void run_fiber(int thread) {
    Fiber &f = fibers[current = thread];
    if (!f.resume) {
        f.stack = idle_stacks.back();
        idle_stacks.pop_back();
        void **top = (void **)f.stack;
        top[-2] = (void *)fiber_main;
        f.resume = top - 8;  // below the six registers that switch_stack pops
    }
    machine.thread = f.index;
    switch_stack(&scheduler, f.resume);
}

#define EACH_LANE(lane, set) for (unsigned rest = set, lane; rest && (lane = __builtin_ctz(rest), true); rest &= rest - 1)

word combine(WarpOp op, word a, word b) {
    switch (op) {
    case WarpOp::add: return a + b;
    case WarpOp::min: return std::min<long long>(a, b);
    case WarpOp::max: return std::max<long long>(a, b);
    case WarpOp::bit_and: return a & b;
    case WarpOp::bit_xor: return a ^ b;
    default: return a | b;
    }
}

void complete(Fiber *lanes, unsigned group, WarpOp op) {
    if (op == WarpOp::shuffle) {
        EACH_LANE(i, group) lanes[i].result = group >> lanes[i].source_lane & 1 ? lanes[lanes[i].source_lane].value : junk;
    } else if (op == WarpOp::match) {
        EACH_LANE(i, group) {
            lanes[i].result = 0;
            EACH_LANE(j, group) lanes[i].result |= word(lanes[i].value == lanes[j].value) << j;
        }
    } else {
        auto term = [&](unsigned i) { return op == WarpOp::ballot ? lanes[i].value << i : lanes[i].value; };
        word total = term(__builtin_ctz(group));
        EACH_LANE(i, group & (group - 1)) total = combine(op, total, term(i));
        EACH_LANE(i, group) lanes[i].result = total;
    }
}

// Runs a warp until each lane has ended or reached a barrier.
void run_warp(int w) {
    Warp &warp = warps[w];
    Fiber *lanes = fibers + 32 * w;
    int flip = shuffler() & 31;
    for (warp.ready = warp.alive; warp.ready;) {
        for (int i = 0; i < 32; i++)
            if (warp.ready >> (i ^ flip) & 1) run_fiber(32 * w + (i ^ flip));
        warp.ready = 0;
        EACH_LANE(first, warp.exchanging) {
            unsigned group = lanes[first].mask & warp.alive;
            if (group & ~warp.exchanging) continue;
            bool together = true;
            EACH_LANE(i, group) together &= lanes[i].mask == lanes[first].mask && lanes[i].op == lanes[first].op;
            if (!together) continue;
            complete(lanes, group, lanes[first].op);
            warp.exchanging &= ~group;
            warp.ready |= group;
        }
    }
    if (warp.exchanging) fail(CUDA_ERROR_LAUNCH_FAILED, "a warp operation that some lanes of its mask never reach");
}

void run_block(int threads) {
    kernel->begin_block(&machine);
    int order[max_threads / 32], count = (threads + 31) / 32;
    std::iota(order, order + count, 0);
    for (int w = 0; w < count; w++) warps[w] = {~0u >> std::max(0, 32 * (w + 1) - threads), 0, 0};
    for (int t = 0; t < threads; t++) fibers[t].resume = nullptr;
    do {
        barrier_line = 0;
        last_votes = std::exchange(votes, 0);
        std::shuffle(order, order + count, shuffler);
        for (int i = 0; i < count; i++) run_warp(order[i]);
    } while (barrier_line);
}

// Dynamic shared memory ends at a guard page.
char *shared_end() {
    static char *const end = [] {
        char *guard = map(256 * page + page) + 256 * page;
        mprotect(guard, page, PROT_NONE);
        return guard;
    }();
    return end;
}

void run_blocks(unsigned shared_bytes) {
    static char *const stacks = map(max_threads * stack_bytes);
    int threads = machine.block_size.x * machine.block_size.y;
    idle_stacks.clear();
    for (int t = 0; t < threads; t++) {
        idle_stacks.push_back(stacks + (t + 1) * stack_bytes);
        fibers[t].index = {t % machine.block_size.x, t / machine.block_size.x, 0};
    }
    static std::vector<size_t> order;
    order.resize(size_t(machine.grid_size.x) * machine.grid_size.y);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), shuffler);
    machine.dynamic_shared = shared_end() - (shared_bytes + 15) / 16 * 16;
    for (size_t block : order) {
        machine.block = {unsigned(block % machine.grid_size.x), unsigned(block / machine.grid_size.x), 0};
        memset(machine.dynamic_shared, 0xCD, shared_bytes);
        run_block(threads);
    }
}

}  // namespace

CUresult run_grid(const Kernel &k, Dim grid_size, Dim block_size, unsigned shared_bytes, const void *p) {
    machine = {{}, {}, block_size, grid_size, nullptr, barrier, exchange};
    kernel = &k, params = p, runner = gettid();
    struct sigaction action = {};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (int signal : fault_signals) sigaction(signal, &action, &outer_actions[signal]);
    int status = sigsetjmp(abandon, 1);
    if (status == CUDA_SUCCESS) run_blocks(shared_bytes);
    for (int signal : fault_signals) sigaction(signal, &outer_actions[signal], nullptr);
    return CUresult(status);
}

}  // namespace sim
