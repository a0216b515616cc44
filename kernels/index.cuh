// From a flat 64-bit position to offsets in strided arrays. pkg/cuda/indexer.go fills these structs.
#pragma once

#include "types.cuh"

namespace ndfold {

// Divides any number under 2**63 by a fixed one, with a multiplication.
struct Divisor {
  i64 value;
  u64 multiplier;
  u64 shift;

  DEVICE i64 quotient(i64 n) const { return i64((multiply_high(n, multiplier) + n) >> shift); }
};

template <int Operands>
struct Offsets {
  i64 of[Operands];

  DEVICE i64 operator[](int operand) const { return of[operand]; }
};

// Walks several arrays of one shape together. Axes are listed fastest first, there is at least one,
// and strides count elements. Take it as a __grid_constant__ parameter, or it is copied to the stack.
template <int Operands, int MaxAxes>
struct Indexer {
  struct Axis {
    Divisor length;
    i64 stride[Operands];
  };
  i64 rank;
  Axis axes[MaxAxes];

  DEVICE Offsets<Operands> operator()(i64 position) const {
    Offsets<Operands> offsets = {};
    const int last = int(rank) - 1;
#pragma unroll 1
    for (int a = 0; a < last; a++) {
      const i64 rest = axes[a].length.quotient(position);
      advance(offsets, a, position - rest * axes[a].length.value);
      position = rest;
    }
    advance(offsets, last, position);
    return offsets;
  }

  DEVICE void advance(Offsets<Operands>& offsets, int axis, i64 steps) const {
#pragma unroll
    for (int k = 0; k < Operands; k++) offsets.of[k] += steps * axes[axis].stride[k];
  }
};

// The capacities of an indexer. Parameters are copied at each launch, so fast kernels take the first.
constexpr int few_axes = 4;
constexpr int many_axes = 32;

}  // namespace ndfold
