// What a reduction is to the kernels. A fold is a struct with
//
//   State                                   plain data
//   State start(results, at)                the state of no elements
//   void step(state, batch, results)        takes in a few elements of one slice, in any order of batches
//   State merge(a, b)
//   void finish(state, results, at)         writes the slice's result
//
// where `at` holds the slice's offsets. pkg/cuda/folds.go names the fold of each reduction.
#pragma once

#include "index.cuh"

namespace ndfold {

// The arrays that move with the kept axes, and with the reduced ones.
enum { at_input, at_where, at_output, at_extra, kept_operands };
enum { at_index = at_output, reduced_operands };
using Slice = Offsets<kept_operands>;

// The logical indices along a run.
struct Run {
  i64 origin, stride;

  DEVICE i64 index(int position) const { return origin + position * stride; }
};

// Up to N evenly spaced elements of one run.
template <class T, int N>
struct Batch {
  Native<T> x[N];
  int count;           // at least 1; the values past it are arbitrary
  int first, spacing;  // positions in the run
  Run run;

  DEVICE i64 index(int i) const { return run.index(first + i * spacing); }
};

// What to make of a finished state. Reductions that differ only in this share their compiled code.
enum class Form : u32 { plain, mean, root, range, any, all, mark };

struct Results {
  void* output;
  void* extra;      // a second result, or a value for each slice that the fold reads
  u32* all_nan;     // set if a slice has no index to give
  u64 constant[2];  // the initial value, or the value that marks; in the output's type
  i64 length;       // of a slice
  f64 ddof;
  Form form;
  u16 has_initial;
  u16 item_size;  // of the output

  template <class R>
  DEVICE void store(const Slice& at, R value) const {
    static_cast<R*>(output)[at[at_output]] = value;
  }

  template <class T>
  DEVICE T& extra_of(const Slice& at) const {
    return static_cast<T*>(extra)[at[at_extra]];
  }

  template <class R>
  DEVICE R constant_as() const {
    R value;
    memcpy(&value, constant, sizeof value);
    return value;
  }

  DEVICE void mark(i64 offset) const {
    if (item_size == 1) static_cast<u8*>(output)[offset] = constant_as<u8>();
    else if (item_size == 2) static_cast<u16*>(output)[offset] = constant_as<u16>();
    else if (item_size == 4) static_cast<u32*>(output)[offset] = constant_as<u32>();
    else if (item_size == 8) static_cast<c64*>(output)[offset] = constant_as<c64>();
    else static_cast<c128*>(output)[offset] = constant_as<c128>();
  }
};

template <class Fold, class T>
DEVICE void step_one(typename Fold::State& state, T x, i64 index, const Results& results) {
  Fold::step(state, Batch<T, 1>{{native(x)}, 1, 0, 0, {index, 0}}, results);
}

// Whether element i of a batch takes part.
template <bool SkipNan, class T, int N>
DEVICE bool is_present(const Batch<T, N>& batch, int i) {
  return (i == 0 || i < batch.count) && !(SkipNan && is_nan(batch.x[i]));
}

template <bool SkipNan, class T, int N>
DEVICE int count_present(const Batch<T, N>& batch) {
  if constexpr (!SkipNan) return batch.count;
  int count = 0;
#pragma unroll
  for (int i = 0; i < N; i++) count += is_present<SkipNan>(batch, i);
  return count;
}

// Combines term(First) to term(First + N - 1) as a balanced tree: short chains, and little rounding.
template <int N, int First = 0, class Term, class Combine>
DEVICE auto tree(Term term, Combine combine) {
  if constexpr (N == 1) return term(First);
  else return combine(tree<N / 2, First>(term, combine), tree<N - N / 2, First + N / 2>(term, combine));
}

template <int N, class Term>
DEVICE auto tree_sum(Term term) {
  return tree<N>(term, [](auto a, auto b) { return a + b; });
}

// Sums treat a complex number as two real ones.
template <class T>
constexpr int parts_of = is_complex<T> ? 2 : 1;

template <class T>
DEVICE auto part(T x, int which) {
  if constexpr (is_complex<T>) return which == 0 ? x.re : x.im;
  else return x;
}

template <class T>
using Part = If<is_same<T, c64>, f32, If<is_same<T, c128>, f64, T>>;

// Whether f32 cannot hold an R. Such a result needs more than f64 arithmetic to be accurate.
template <class R>
constexpr bool needs_wide = !is_half<R> && !is_same<Part<R>, f32>;

}  // namespace ndfold
