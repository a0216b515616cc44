// Variances and standard deviations of T, with results of type R.
#pragma once

#include "fold.cuh"
#include "wide.cuh"

namespace ndfold {

template <class R>
DEVICE void store_variance(f64 squares, i64 count, const Results& results, const Slice& at, bool skip_nan) {
  const f64 freedom = count - results.ddof;
  const f64 variance = skip_nan && freedom <= 0 ? quiet_nan<f64>() : squares / greater(freedom, 0.0);
  results.store(at, convert<R>(results.form == Form::root ? sqrt(variance) : variance));
}

// Sums the deviations from a pivot, and their squares, in twice the result's precision. The pivot is
// the first element that a thread meets, so the last subtraction cancels at most log2(count) bits
// whatever the data's offset, and a constant slice gives exactly 0. Only finish divides.
template <class T, class R, bool SkipNan>
struct Variance {
  static constexpr bool small_integer = !is_float<Part<T>> && sizeof(T) < 4;
  static constexpr bool wide = needs_wide<R> || sizeof(Part<T>) == 8;
  using Real = If<wide, Wide, f64>;
  using Pivot = If<small_integer, i32, f64>;

  struct State {
    i64 count;
    Pivot pivot[parts_of<T>];
    Real sum[parts_of<T>];
    Real squares;
  };

  static DEVICE State start(const Results&, const Slice&) { return {}; }

  template <class X>
  static DEVICE Real deviation(X x, f64 pivot) {
    if constexpr (!wide) {
      return convert<f64>(x) - pivot;
    } else if constexpr (is_integer<X> && sizeof(X) == 8) {
      const Wide coarse = exact_sum(f64(x & ~X(0x7ff)), -pivot);
      return exact_sum(coarse.high, coarse.low + i32(x & 0x7ff));
    } else {
      return exact_sum(convert<f64>(x), -pivot);
    }
  }

  // Squares of f64 data can overflow. To tell that from data that is not finite, the latter turns the pivot NaN.
  static DEVICE void watch(Pivot& pivot, Pivot x) {
    if constexpr (is_same<Part<T>, f64>) pivot = fma(x, 0.0, pivot);
  }

  template <int N>
  static DEVICE void step(State& state, const Batch<T, N>& batch, const Results&) {
    if (state.count == 0) {
      Native<T> first = {};
#pragma unroll
      for (int i = SkipNan ? N - 1 : 0; i >= 0; i--)
        first = is_present<SkipNan>(batch, i) ? batch.x[i] : first;
#pragma unroll
      for (int which = 0; which < parts_of<T>; which++)
        state.pivot[which] = convert<Pivot>(part(first, which));
    }
    state.count += count_present<SkipNan>(batch);
    if constexpr (small_integer) {
      using Square = If<sizeof(T) == 1, i32, i64>;
      const auto off = [&](int i) { return is_present<false>(batch, i) ? batch.x[i] - state.pivot[0] : 0; };
      state.sum[0] = state.sum[0] + f64(tree_sum<N>(off));
      state.squares = state.squares + f64(tree_sum<N>([&](int i) { return Square(off(i)) * off(i); }));
    } else {
#pragma unroll
      for (int k = 0; k < N * parts_of<T>; k++) {
        const int i = k / parts_of<T>, which = k % parts_of<T>;
        if (!is_present<SkipNan>(batch, i)) continue;
        const Real off = deviation(part(batch.x[i], which), state.pivot[which]);
        state.sum[which] = state.sum[which] + off;
        if constexpr (wide) state.squares = state.squares + off * off;
        else state.squares = fma(off, off, state.squares);
        watch(state.pivot[which], convert<f64>(part(batch.x[i], which)));
      }
    }
  }

  // Moves b to a's pivot.
  static DEVICE State merge(State a, const State& b) {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    a.count += b.count;
    a.squares = a.squares + b.squares;
#pragma unroll
    for (int which = 0; which < parts_of<T>; which++) {
      const Real shift = deviation(b.pivot[which], a.pivot[which]);
      const Real moved = b.sum[which] + shift * f64(b.count);
      a.squares = a.squares + shift * (b.sum[which] + moved);
      a.sum[which] = a.sum[which] + moved;
      watch(a.pivot[which], b.pivot[which]);
    }
    return a;
  }

  static DEVICE void finish(const State& state, const Results& results, const Slice& at) {
    Real about_mean = state.squares;
    bool finite_data = is_same<Part<T>, f64>;
#pragma unroll
    for (int which = 0; which < parts_of<T>; which++) {
      about_mean = about_mean + -(state.sum[which] * (state.sum[which] / f64(greater(state.count, 1ll))));
      finite_data &= !is_nan(state.pivot[which]);
    }
    f64 squares = rounded(about_mean);
    if (finite_data && !is_finite(squares)) squares = infinity<f64>();
    store_variance<R>(squares < 0 ? 0 : squares, state.count, results, at, SkipNan);
  }
};

// The variance about a mean that the caller gives, as c128, in the extra array.
template <class T, class R, bool SkipNan>
struct VarianceAbout {
  struct State {
    c128 mean;
    Wide squares;
    i64 count;
  };

  static DEVICE State start(const Results& results, const Slice& at) {
    return {results.extra_of<c128>(at), {}, 0};
  }

  template <int N>
  static DEVICE void step(State& state, const Batch<T, N>& batch, const Results&) {
    state.count += count_present<SkipNan>(batch);
    state.squares = state.squares + tree_sum<N>([&](int i) {
                      const c128 x = convert<c128>(batch.x[i]),
                                 off = {x.re - state.mean.re, x.im - state.mean.im};
                      return is_present<SkipNan>(batch, i) ? off.re * off.re + off.im * off.im : 0;
                    });
  }

  static DEVICE State merge(const State& a, const State& b) {
    return {a.mean, a.squares + b.squares, a.count + b.count};
  }

  static DEVICE void finish(const State& state, const Results& results, const Slice& at) {
    store_variance<R>(rounded(state.squares), state.count, results, at, SkipNan);
  }
};

}  // namespace ndfold
