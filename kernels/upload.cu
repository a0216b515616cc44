// Brings a small table to the device as a kernel's parameters. A recorded graph keeps a copy of those,
// whereas a recorded copy would read the host's memory again, long after it was freed.
#include "hardware.cuh"

namespace ndfold {

struct Table {
  u64* target;
  u64 words[256];
};

// One block, with a thread for each word.
__global__ void store_table(const __grid_constant__ Table table) { table.target[threadIdx.x] = table.words[threadIdx.x]; }

}  // namespace ndfold
