// Sorts results that are too many for one block, where they lie and with no scratch: a bitonic network
// whose steps within a tile are replaced by sorting the tile. Every comparison puts the lesser entry
// first, so the places past the end need not exist.
#include "select_sort.cuh"

namespace ndfold {

struct OrderParams {
  Job job;
  i64 length;      // of a slice's results
  Divisor blocks;  // for each slice
  i64 tile;        // order_tiles: a power of two
  i64 is_fresh;    // order_tiles: the results are still to be taken from the input, all of it
  i64 apart;       // order_pairs: the bit in which the places of a pair differ
  i64 partner;     // order_pairs: all the bits in which they do
};

// Results without indices carry their own bits where an entry has its position.
template <class Item, class Raw>
DEVICE Item result_at(const Slice<Raw>& slice, i64 place, Raw& raw) {
  const Job& job = slice.job;
  const u64 position = job.indices ? slice.index(place) : 0;
  raw = job.values ? slice.value(place) : slice.at(lesser(position, u64(job.length - 1)));
  return Item::of(job.keys.key(raw), job.indices ? position : raw);
}

template <class Raw, class Item>
__global__ void __launch_bounds__(1024) order_tiles(const __grid_constant__ OrderParams p) {
  extern __shared__ __align__(16) Bytes16 memory[];
  Item* items = reinterpret_cast<Item*>(memory);
  const Slice<Raw> slice(p.job, p.blocks.quotient(blockIdx.x));
  const i64 first = (blockIdx.x - slice.number * p.blocks.value) * p.tile;
  const int count = int(lesser(p.tile, p.length - first));
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    Raw raw = p.is_fresh ? slice.at(first + i) : Raw(0);
    if (p.is_fresh) items[i] = Item::of(p.job.keys.key(raw), p.job.indices ? first + i : raw);
    else items[i] = result_at<Item>(slice, first + i, raw);
  }
  __syncthreads();
  sort_block(items, count);
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    if (p.job.indices) slice.report(first + i, items[i].position());
    else slice.value(first + i) = Raw(items[i].position());
  }
}

template <class Raw>
__global__ void __launch_bounds__(256) order_pairs(const __grid_constant__ OrderParams p) {
  const Slice<Raw> slice(p.job, p.blocks.quotient(blockIdx.x));
  const i64 pair = (blockIdx.x - slice.number * p.blocks.value) * blockDim.x + threadIdx.x;
  const i64 low = pair + (pair & -p.apart), high = low ^ p.partner;
  if (high >= p.length) return;
  Raw low_raw, high_raw;
  const WideEntry a = result_at<WideEntry>(slice, low, low_raw), b = result_at<WideEntry>(slice, high, high_raw);
  if (!(b < a)) return;
  if (p.job.values) slice.value(low) = high_raw, slice.value(high) = low_raw;
  if (p.job.indices) slice.index(low) = b.position(), slice.index(high) = a.position();
}

}  // namespace ndfold
