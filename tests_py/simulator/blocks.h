#pragma once

#include <cuda.h>

#include "machine.h"

namespace sim {

constexpr unsigned shared_per_block = 227 << 10;

// Runs every block of a launch, in shuffled order. A fault is printed, and ends the launch with its status.
CUresult run_grid(const Kernel &kernel, Dim grid_size, Dim block_size, unsigned shared_bytes, const void *params);

}  // namespace sim
