// Order statistics of middling slices, one block to each. Ordinary data is read twice, the second
// time mostly from cache.
#include "select_narrow.cuh"

namespace ndfold {

struct BlockParams {
  Job job;
  Ranks ranks;
};

// The block's size is a power of two, and at least twice the number of rules.
template <class Raw>
__global__ void __launch_bounds__(1024) block_ranks(const __grid_constant__ BlockParams p) {
  extern __shared__ __align__(16) Bytes16 memory[];
  const Slice<Raw> slice(p.job, blockIdx.x);
  Narrowing<Raw, u32> search = {slice, p.ranks, memory};
  search.count_survey(Share::of_block());
  search.accumulate_own();
  search.settle_survey();
  search.finish({});
  search.answer();
}

}  // namespace ndfold
