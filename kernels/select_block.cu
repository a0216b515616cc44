// Order statistics of middling slices, one block to each. Ordinary data is read twice, the second
// time mostly from cache.
#include "select_narrow.cuh"

namespace ndfold {

struct BlockParams {
  Job job;
  Ranks ranks;
};

// The block's size is a power of two, and at least twice the number of rules. Wide keys and several rules
// need more registers than the largest block has.
template <class Raw, bool Several>
__global__ void __launch_bounds__(Several || sizeof(Raw) == 8 || computes_input ? 768 : 1024, 1)
    block_ranks(const __grid_constant__ BlockParams p) {
  extern __shared__ __align__(16) Bytes16 memory[];
  const Slice<Raw> slice(p.job, blockIdx.x);
  Narrowing<Raw, u32, Several> search = {slice, p.ranks, memory};
  search.count_survey(Share::of_block());
  search.accumulate_own();
  search.settle_survey();
  search.finish({});
  search.answer();
}

}  // namespace ndfold
