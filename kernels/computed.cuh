// The loader that computes its values. pkg/cuda/formula.go writes a struct Formula for it, with
//
//   Value, width                    the result's type, and the most elements that are asked for at once
//   Handle                          leads to the operands and constants
//   Fetched<N, Aligned> fetch(..)   starts the loads of N elements
//   Value value(.., fetched, i)     computes one of them
#pragma once

#include "operand.cuh"

namespace ndfold {

template <class T, int N>
DEVICE Pack<T, N> packed(const T (&values)[N]) {
  using Bits = typename Pack<T, N>::Bits;
  if constexpr (sizeof(T) >= 4 || N == 1) {
    return {bit_cast<Bits>(values)};
  } else {
    u32 words[(sizeof(Bits) + 3) / 4] = {};
#pragma unroll
    for (int i = 0; i < N; i++) {
      words[i * sizeof(T) / 4] |= u32(bit_cast<Unsigned<sizeof(T)>>(values[i])) << (8 * sizeof(T) * i % 32);
    }
    if constexpr (sizeof(Bits) < 4) return {Bits(words[0])};
    else return {bit_cast<Bits>(words)};
  }
}

// Has the members of Direct. T is the formula's type, or another of its size.
template <class Formula, class T = typename Formula::Value>
struct Computed {
  using Value = T;
  static constexpr int width = Formula::width;
  static constexpr int held_bytes = Formula::held_bytes;
  static constexpr bool starts_aligned = true;

  template <int N>
  using Values = Pack<T, N>;

  static DEVICE T element(const Values<width>* loads, int i) { return reinterpret_cast<const T*>(loads)[i]; }

  typename Formula::Handle arguments;
  i64 position;

  DEVICE T at(i64 offset) const { return aligned<1>(offset)[0]; }
  DEVICE Computed moved(i64 offset) const { return {arguments, position + offset}; }
  DEVICE int to_border(i64 offset) const { return int(-(position + offset) & (width - 1)); }

  template <int N = width>
  DEVICE bool is_aligned(i64 offset) const {
    return ((position + offset) & (N - 1)) == 0;
  }

  template <int N = width>
  DEVICE Values<N> aligned(i64 offset) const {
    return compute<N>(fetch<N, true>(offset));
  }

  template <int N = width>
  DEVICE Values<N> unaligned(i64 offset) const {
    return compute<N>(fetch<N, false>(offset));
  }

  // Starts as many loads as there are registers for before it computes, since no load can be moved up
  // past a branch, and division and most functions have one.
  template <int N, bool Aligned, int Loads>
  DEVICE void spaced(i64 stride, int count, Values<N> (&loaded)[Loads]) const {
    using Fetched = typename Formula::template Fetched<N, Aligned>;
    constexpr int room = 128 / sizeof(Fetched), group = room < 1 ? 1 : room < Loads ? room : Loads;
    i64 offset = 0;
#pragma unroll
    for (int first = 0; first < Loads; first += group) {
      Fetched fetched[group];
#pragma unroll
      for (int u = first; u < first + group && u < Loads; u++) {
        if (u > 0) offset += u < count ? stride : 0;
        fetched[u - first] = fetch<N, Aligned>(offset);
      }
#pragma unroll
      for (int u = first; u < first + group && u < Loads; u++) loaded[u] = compute<N>(fetched[u - first]);
    }
  }

  template <int N, bool Aligned>
  DEVICE typename Formula::template Fetched<N, Aligned> fetch(i64 offset) const {
    return Formula::template fetch<N, Aligned>(*arguments, position + offset);
  }

  template <int N, class Fetched>
  DEVICE Values<N> compute(const Fetched& fetched) const {
    T values[N];
#pragma unroll
    for (int i = 0; i < N; i++) values[i] = bit_cast<T>(Formula::value(*arguments, fetched, i));
    return packed(values);
  }
};

template <int N, class Formula, class T, class Values, int Loads>
DEVICE void load_spaced(Computed<Formula, T> input, i64 stride, int count, bool aligned, Values (&loaded)[Loads]) {
  if (N == 1 || aligned) input.template spaced<N, true>(stride, count, loaded);
  else input.template spaced<N, false>(stride, count, loaded);
}

}  // namespace ndfold
