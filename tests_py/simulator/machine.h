// What a compiled kernel and the simulated driver know of each other.
#pragma once

namespace sim {

using word = unsigned long long;

struct Dim {
    unsigned x, y, z;
};

enum class WarpOp { shuffle, ballot, match, add, min, max, bit_and, bit_or, bit_xor };

struct Machine {
    Dim thread, block, block_size, grid_size;
    void *dynamic_shared;
    // Waits for the block, and returns how many threads voted yes.
    int (*barrier)(int vote, int line);
    // Waits for the lanes in the mask, and returns this lane's result.
    word (*exchange)(WarpOp op, unsigned mask, word value, int source_lane);
};

struct Kernel {
    void (*begin_block)(Machine *);
    void (*run_thread)(const void *params);
    unsigned long param_bytes;
    const char *name;
};

}  // namespace sim
