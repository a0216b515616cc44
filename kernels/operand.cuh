// How an expression reads its arrays and constants. To a kernel the expression is an array with no gaps,
// and each operand turns a position in that into its own offset. pkg/cuda/expression.go fills the structs.
#pragma once

#include "index.cuh"
#include "load.cuh"

namespace ndfold {

// The expression's axes, fastest first. Index is i32 if that holds every position and offset.
template <class Index, int Rank>
struct Space {
  i64 last;                            // position
  Divisor lengths[Rank - (Rank > 1)];  // the slowest is not needed; multipliers have Index's width

  DEVICE Index offset(Index position, const i64 (&strides)[Rank]) const {
    Index offset = 0;
#pragma unroll
    for (int a = 0; a < Rank - 1; a++) {
      Index rest;
      if constexpr (is_same<Index, i64>) rest = lengths[a].quotient(position);
      else rest = (__umulhi(position, u32(lengths[a].multiplier)) + position) >> u32(lengths[a].shift);
      offset += (position - rest * Index(lengths[a].value)) * Index(strides[a]);
      position = rest;
    }
    return offset + position * Index(strides[Rank - 1]);
  }

  // Position + ahead, or the last if that is past it: the final pack may be only partly there.
  template <bool Clamped>
  DEVICE Index further(i64 position, int ahead) const {
    return Clamped && ahead > 0 ? lesser<Index>(Index(position) + ahead, Index(last)) : Index(position) + ahead;
  }
};

// Loads that are under way, each of Each elements. A single element stands for any number.
template <class T, int Loads, int Each>
struct Elements {
  struct alignas(sizeof(T) * Each < 4 ? 4 : sizeof(T) * Each) Register {
    Pack<T, Each> pack;
  } loads[Loads];

  DEVICE T operator[](int i) const { return loads[i / Each % Loads].pack[i % Each]; }

  // offset_of gets the number of each load's first element.
  template <class OffsetOf>
  static DEVICE Elements load(const T* data, OffsetOf offset_of) {
    Elements elements;
#pragma unroll
    for (int k = 0; k < Loads; k++) {
      elements.loads[k].pack = Direct<T>{data}.template aligned<Each>(offset_of(k * Each));
    }
    return elements;
  }
};

template <class T, int N>
constexpr int per_load = N < Direct<T>::width ? N : Direct<T>::width;

// N neighbours, in whole words or one by one.
template <class T, int N, bool Whole>
using Neighbours = Elements<T, Whole ? N / per_load<T, N> : N, Whole ? per_load<T, N> : 1>;

// Each kind of operand fetches the N elements from a position, which is a multiple of N if Aligned.

// Lies in memory as the expression does, from an aligned address.
template <class T>
struct Dense {
  const T* data;

  template <int N, bool Aligned>
  using Fetched = Neighbours<T, N, Aligned>;

  template <int N, bool Aligned, class Space>
  DEVICE Fetched<N, Aligned> fetch(const Space& space, i64 position) const {
    return Fetched<N, Aligned>::load(data, [&](int i) {
      const auto at = space.template further<Aligned>(position, i);
      return Aligned && i > 0 ? at & -per_load<T, N> : at;
    });
  }
};

// What the elements of an aligned pack are in an operand.
enum class Lie { in_a_row, all_the_same, anywhere };

template <class T, int Rank, Lie How>
struct Strided {
  const T* data;
  i64 strides[Rank];

  template <int N, bool Aligned>
  using Fetched = If<Aligned && How == Lie::all_the_same, Elements<T, 1, 1>,
                     Neighbours<T, N, Aligned && How == Lie::in_a_row>>;

  template <int N, bool Aligned, class Space>
  DEVICE Fetched<N, Aligned> fetch(const Space& space, i64 position) const {
    return Fetched<N, Aligned>::load(data, [&](int i) {
      if constexpr (Aligned && How != Lie::anywhere) return space.offset(position, strides) + i;
      else return space.offset(space.template further<Aligned>(position, i), strides);
    });
  }
};

template <class T>
struct alignas(8) Constant {
  T value;
};

// Where an expression's arguments are: among the kernel's parameters, or in memory if they are too many.
template <class Arguments>
struct InParameters {
  Arguments arguments;

  DEVICE const Arguments& operator*() const { return arguments; }
};

template <class Arguments>
using InMemory = const Arguments*;

}  // namespace ndfold
