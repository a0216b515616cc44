// Work shared by the 32 threads of a warp, all of which must make each call. Blocks are one-dimensional.
#pragma once

#include "types.cuh"

namespace ndfold {

constexpr int warp_size = 32;
constexpr u32 all_lanes = 0xffffffffu;

DEVICE int lane_index() { return threadIdx.x % warp_size; }
DEVICE int warp_index() { return threadIdx.x / warp_size; }

// Sends a value of any plain type through a 32-bit shuffle, a word at a time.
template <class T, class Shuffle>
DEVICE T shuffle_words(T value, Shuffle shuffle) {
  u32 words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (int i = 0; i < int(sizeof words / 4); i++) words[i] = shuffle(words[i]);
  memcpy(&value, words, sizeof value);
  return value;
}

// The value that `lane` holds.
template <class T>
DEVICE T shuffle_from(T value, int lane) {
  return shuffle_words(value, [=](u32 word) { return __shfl_sync(all_lanes, word, lane); });
}

// The value of the lane whose index differs from this one's in the bits of `mask`.
template <class T>
DEVICE T shuffle_xor(T value, int mask) {
  return shuffle_words(value, [=](u32 word) { return __shfl_xor_sync(all_lanes, word, mask); });
}

// The value of the lane `distance` below, or this lane's own where there is none.
template <class T>
DEVICE T shuffle_up(T value, int distance) {
  return shuffle_words(value, [=](u32 word) { return __shfl_up_sync(all_lanes, word, distance); });
}

// Combines each group of `lanes` neighbours (a power of two) in a fixed order. The group's first lane
// holds the result; so do the others, if `combine` is commutative.
template <class T, class Combine>
DEVICE T warp_reduce(T value, Combine combine, int lanes = warp_size) {
  for (int mask = 1; mask < lanes; mask *= 2) value = combine(value, shuffle_xor(value, mask));
  return value;
}

// The sum of the values up to and including this lane's.
template <class T>
DEVICE T warp_inclusive_sum(T value) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const T below = shuffle_up(value, distance);
    if (lane_index() >= distance) value += below;
  }
  return value;
}

}  // namespace ndfold
