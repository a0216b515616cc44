// The small steps round a search: copying slices or samples of them, and finding where a key first occurs.
#include "select_reader.cuh"

namespace ndfold {

struct RowsParams {
  Job job;
  void* rows;
  i64 pitch;  // elements from one row to the next
};

// Row y becomes a sample of slice y. The grid has a thread for each element, a power of two of them.
template <class Raw>
__global__ void __launch_bounds__(256) sample_slices(const __grid_constant__ RowsParams p) {
  const Slice<Raw> slice(p.job, blockIdx.y);
  const u32 which = blockIdx.x * blockDim.x + threadIdx.x;
  static_cast<Raw*>(p.rows)[slice.number * p.pitch + which] = slice.at(slice.scattered(which, u32(p.pitch)));
}

// Copies slices that lie side by side in memory into rows, a tile to a block of 256 threads.
template <class Raw>
__global__ void __launch_bounds__(256) turn_slices(const __grid_constant__ RowsParams p) {
  constexpr int turned_slices = 32, turned_positions = 128;
  constexpr int warps = 256 / warp_size, each = turned_positions / warps;
  __shared__ KeyOf<Raw> tile[turned_slices][turned_positions + 1];
  const i64 first = i64(blockIdx.x) * turned_slices, start = i64(blockIdx.y) * turned_positions;
  const Slice<Raw> slice(p.job, lesser(first + lane_index(), p.job.count - 1));
  Raw raw[each];
#pragma unroll
  for (int i = 0; i < each; i++) {
    const i64 position = lesser(start + warp_index() * each + i, p.job.length - 1);
    raw[i] = slice.input().at(slice.origin[0] + position * p.job.within.axes[0].stride[0]);
  }
#pragma unroll
  for (int i = 0; i < each; i++) tile[lane_index()][warp_index() * each + i] = raw[i];
  __syncthreads();
  for (int row = warp_index(); row < turned_slices && first + row < p.job.count; row += warps) {
    Raw* out = static_cast<Raw*>(p.rows) + (first + row) * p.pitch + start;
#pragma unroll
    for (int at = 0; at < turned_positions; at += warp_size) {
      if (start + at + lane_index() < p.job.length) out[at + lane_index()] = Raw(tile[row][at + lane_index()]);
    }
  }
}

struct FindParams {
  Job job;
  const u64* keys;  // one for each slice
  Divisor warps;    // that share a slice
};

// Lowers each slice's index to the first position of its key. Warps stop once they are past a match.
template <class Raw>
__global__ void __launch_bounds__(256, 3) find_first(const __grid_constant__ FindParams p) {
  const i64 warp = i64(blockIdx.x) * (blockDim.x / warp_size) + warp_index(), number = p.warps.quotient(warp);
  if (number >= p.job.count) return;
  const Slice<Raw> slice(p.job, number);
  const Reader<Raw> reader(slice);
  const KeyOf<Raw> wanted = p.keys[number];
  u64* found = reinterpret_cast<u64*>(&slice.index(0));
  for (i64 t = warp - number * p.warps.value; t < reader.tiles(); t += p.warps.value) {
    const i64 start = reader.start(t, lane_index()), known = *static_cast<volatile u64*>(found);
    u64 first = highest<u64>;
    for (u32 hits = reader.load(start).equal_to(wanted); hits;) {
      first = min(first, u64(start + reader.reach(pop_slot(hits))));
    }
    first = warp_reduce(first, [](u64 a, u64 b) { return min(a, b); });
    if (first < u64(known) && lane_index() == 0) atomicMin(found, first);
    if (__any_sync(all_lanes, first < u64(p.job.length) || start > known)) return;
  }
}

}  // namespace ndfold
