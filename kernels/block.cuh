// Work shared by the threads of a block, all of which must make each call. A block is a whole number
// of warps. Calls may follow one another with no barrier in between.
#pragma once

#include "warp.cuh"

namespace ndfold {

// Combines each team of `team` neighbouring threads (a power of two) in a fixed order. The team's
// first thread holds the result; so do the others, if `combine` is commutative.
template <class T, class Combine>
DEVICE T block_reduce(T value, Combine combine, int team = blockDim.x) {
  __shared__ T of_warp[warp_size];
  value = warp_reduce(value, combine, lesser(team, warp_size));
  if (team <= warp_size) return value;
  const int warps = team / warp_size;
  if (lane_index() == 0) of_warp[warp_index()] = value;
  __syncthreads();
  value = of_warp[(warp_index() & -warps) + (lane_index() & (warps - 1))];
  __syncthreads();
  return warp_reduce(value, combine, warps);
}

// The sum of the values of the threads before this one. Every thread gets the block's in `total`.
template <class T>
DEVICE T block_exclusive_sum(T value, T& total) {
  __shared__ T of_warp[warp_size];
  const T within = warp_inclusive_sum(value);
  if (lane_index() == warp_size - 1) of_warp[warp_index()] = within;
  __syncthreads();
  const T own = lane_index() < int(blockDim.x) / warp_size ? of_warp[lane_index()] : T(0);
  __syncthreads();
  const T through = warp_inclusive_sum(own);
  total = shuffle_from(through, warp_size - 1);
  return shuffle_from(T(through - own), warp_index()) + within - value;
}

// Whether every other block with this blockIdx.x has already been here. If so, what they wrote can be
// read. There is a ticket for each blockIdx.x, which starts and ends as zero.
DEVICE bool arrives_last(u32* tickets) {
  __threadfence();
  __syncthreads();
  const bool last = __syncthreads_or(threadIdx.x == 0 && atomicInc(tickets + blockIdx.x, gridDim.y - 1) == gridDim.y - 1);
  if (last) __threadfence();
  return last;
}

}  // namespace ndfold
