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
  Divisor lengths[Rank - (Rank > 1)];  // less the slowest of several; multipliers have Index's width

  DEVICE Index quotient(Index n, int axis) const {
    if constexpr (is_same<Index, i64>) return lengths[axis].quotient(n);
    else return (__umulhi(n, u32(lengths[axis].multiplier)) + n) >> u32(lengths[axis].shift);
  }

  // The elements from a position to the end of its row.
  DEVICE Index left_in_row(Index position) const {
    return (Rank == 1 ? 1 : quotient(position, 0) + 1) * Index(lengths[0].value) - position;
  }

  DEVICE Index offset(Index position, const i64 (&strides)[Rank]) const {
    Index offset = 0;
#pragma unroll
    for (int a = 0; a < Rank - 1; a++) {
      const Index rest = quotient(position, a);
      offset += (position - rest * Index(lengths[a].value)) * Index(strides[a]);
      position = rest;
    }
    return offset + position * Index(strides[Rank - 1]);
  }

  // Position + ahead, or the last if that is past it: the final pack may be only partly there.
  template <bool Clamped>
  DEVICE Index further(i64 position, int ahead) const {
    const Index wanted = Index(position) + ahead;
    return Clamped && ahead > 0 ? lesser(wanted, Index(last)) : wanted;
  }
};

// Loads that are under way, each of Each elements. A single element stands for any number.
template <class T, int Loads, int Each>
struct Elements {
  struct alignas(sizeof(T) * Each < 4 ? 4 : sizeof(T) * Each) Register {
    Pack<T, Each> pack;
  } loads[Loads];

  DEVICE T operator[](int i) const { return loads[i / Each % Loads].pack[i % Each]; }

  // address_of gets the number of each load's first element.
  template <bool Aligned = true, class AddressOf>
  static DEVICE Elements load(AddressOf address_of) {
    Elements elements;
#pragma unroll
    for (int k = 0; k < Loads; k++) {
      const Direct<T> array = {address_of(k * Each)};
      if constexpr (Aligned || Each == 1) elements.loads[k].pack = array.template aligned<Each>(0);
      else elements.loads[k].pack = array.template unaligned<Each>(0);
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
  using Fetched = Neighbours<T, N, true>;

  template <int N, bool Aligned, class Space>
  DEVICE Fetched<N, Aligned> fetch(const Space& space, i64 position) const {
    return Fetched<N, Aligned>::template load<Aligned>([&](int i) {
      if (!Aligned || i == 0) return data + position + i;
      return data + (space.template further<true>(position, i) & -per_load<T, N>);
    });
  }
};

// The others have a stride on each axis. A row runs along the fastest, and is no shorter than a pack.
// With WholePacks, no aligned pack runs on into the next row.

// Has contiguous rows, which with WholePacks are also aligned.
template <class T, int Rank, bool WholePacks>
struct Rows {
  const T* data;
  i64 strides[Rank];

  template <int N, bool Aligned>
  using Fetched = Neighbours<T, N, Aligned && WholePacks>;

  template <int N, bool Aligned, class Space>
  DEVICE Fetched<N, Aligned> fetch(const Space& space, i64 position) const {
    const T* first = data + space.offset(position, strides);
    if constexpr ((Aligned && WholePacks) || N == 1) {
      return Fetched<N, Aligned>::load([&](int i) { return first + i; });
    } else {
      const T* last = data + space.offset(space.template further<Aligned>(position, N - 1), strides);
      const T* next = last - (N - 1);
      const auto left = space.left_in_row(position);
      return Fetched<N, Aligned>::load([&](int i) { return (i == 0 || i < left ? first : next) + i; });
    }
  }
};

// The value of one row for the first `left` elements, and then that of the next.
template <class T>
struct TwoValues {
  Elements<T, 2, 1> values;
  int left;

  DEVICE T operator[](int i) const {
    if (i == 0 || i < left) return values[0];
    return values[1];
  }
};

// Is constant along each row.
template <class T, int Rank, bool WholePacks>
struct Column {
  const T* data;
  i64 strides[Rank];

  template <int N, bool Aligned>
  using Fetched = If<(Aligned && WholePacks) || N == 1, Elements<T, 1, 1>, TwoValues<T>>;

  template <int N, bool Aligned, class Space>
  DEVICE Fetched<N, Aligned> fetch(const Space& space, i64 position) const {
    const auto address_of = [&](int end) {
      return data + space.offset(space.template further<Aligned>(position, end * (N - 1)), strides);
    };
    if constexpr ((Aligned && WholePacks) || N == 1) return Elements<T, 1, 1>::load(address_of);
    else return {Elements<T, 2, 1>::load(address_of), int(lesser<i64>(space.left_in_row(position), N))};
  }
};

// Has any strides, and rows of any length.
template <class T, int Rank>
struct Scattered {
  const T* data;
  i64 strides[Rank];

  template <int N, bool Aligned>
  using Fetched = Elements<T, N, 1>;

  template <int N, bool Aligned, class Space>
  DEVICE Fetched<N, Aligned> fetch(const Space& space, i64 position) const {
    return Fetched<N, Aligned>::load(
        [&](int i) { return data + space.offset(space.template further<Aligned>(position, i), strides); });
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
