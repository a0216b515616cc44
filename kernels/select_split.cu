// A stable split of slices at known keys. With ascending pivots, class 2i holds the elements between
// pivots i - 1 and i, and class 2i + 1 those equal to pivot i. The whole split is a partition, and its
// first k places at the pivot of rank k are a top k. Each warp counts the classes in its span of a
// slice; the counts are summed; and each warp goes through its span again, placing the elements.
#include "block.cuh"
#include "select_sort.cuh"

namespace ndfold {

struct SplitParams {
  Job job;
  const u64* pivots;  // pivot_count for each slice
  u64* places;        // for each slice, class and span
  Divisor spans;      // in a slice
  i64 span;           // a multiple of the warp size
  i64 limit;          // places from here on are not written
  i32 pivot_count;
  i32 classes;  // those that are wanted
  i64 writes;   // 0 to count
};

template <class Raw>
__global__ void __launch_bounds__(256, 2) split_spans(const __grid_constant__ SplitParams p) {
  using Key = KeyOf<Raw>;
  constexpr int depth = 8;  // loads in flight
  extern __shared__ __align__(16) u64 next_places[];
  const i64 warp = i64(blockIdx.x) * (blockDim.x / warp_size) + warp_index(), number = p.spans.quotient(warp);
  if (number >= p.job.count) return;
  const Slice<Raw> slice(p.job, number);
  const i64 span = warp - number * p.spans.value, end = lesser((span + 1) * p.span, p.job.length);
  const u64* pivots = p.pivots + number * p.pivot_count;
  const Key last_pivot = pivots[p.pivot_count - 1];
  u64* places = p.places + number * p.classes * p.spans.value + span;
  u64* next = next_places + warp_index() * p.classes;
  for (int c = lane_index(); c < p.classes; c += warp_size) next[c] = p.writes ? places[c * p.spans.value] : 0;
  __syncwarp();

  for (i64 start = span * p.span; start < end; start += depth * warp_size) {
    const int remaining = int(lesser(end - start, i64(depth * warp_size))) - lane_index();
    const i64 first = start + lane_index();
    Raw raw[depth];
    if (p.job.within.rank == 1) {
      slice.load_spaced(raw, first, warp_size, (remaining + warp_size - 1) / warp_size);
    } else {
#pragma unroll
      for (int i = 0; i < depth; i++) raw[i] = i * warp_size < remaining ? slice.at(first + i * warp_size) : Raw(0);
    }
#pragma unroll
    for (int i = 0; i < depth; i++) {
      const Key key = p.job.keys.key(raw[i]);
      const bool wanted = i * warp_size < remaining && (key <= last_pivot || p.classes > 2 * p.pivot_count);
      if (!__any_sync(all_lanes, wanted)) continue;
      int own = wanted ? 2 * p.pivot_count : -1;
      if (wanted && key <= last_pivot) {
        const int pivot = partition_point(p.pivot_count - 1, [=](int at) { return Key(pivots[at]) < key; });
        own = 2 * pivot + (Key(pivots[pivot]) == key);
      }
      const u32 peers = __match_any_sync(all_lanes, own);
      const u64 place = wanted ? next[own] + __popc(peers & ((1u << lane_index()) - 1)) : 0;
      __syncwarp();
      if (wanted && peers >> lane_index() == 1) next[own] = place + 1;
      __syncwarp();
      if (!wanted || !p.writes || place >= u64(p.limit)) continue;
      if (p.job.values) slice.value(place) = raw[i];
      if (p.job.indices) slice.index(place) = first + i * warp_size;
    }
  }
  if (p.writes) return;
  for (int c = lane_index(); c < p.classes; c += warp_size) places[c * p.spans.value] = next[c];
}

struct SumParams {
  u64* counts;
  i64 length;  // of the row that each block takes
};

// Replaces each count by the sum of those before it in its row.
__global__ void __launch_bounds__(1024) sum_counts(const __grid_constant__ SumParams p) {
  u64* row = p.counts + blockIdx.x * p.length;
  const i64 each = (p.length + blockDim.x - 1) / blockDim.x;
  const i64 first = threadIdx.x * each, end = lesser(first + each, p.length);
  u64 own = 0, total;
  for (i64 i = first; i < end; i++) own += row[i];
  u64 before = block_exclusive_sum(own, total);
  for (i64 i = first; i < end; i++) {
    const u64 count = row[i];
    row[i] = before;
    before += count;
  }
}

}  // namespace ndfold
