// Sums, means, counts and products of T, with results of type R.
#pragma once

#include "fold.cuh"
#include "wide.cuh"

namespace ndfold {

template <bool Counted>
struct Tally {
  i64 count;
};
template <>
struct Tally<false> {};

// A batch is added up in the cheapest type that is accurate enough, then joins a total that is wider
// than R. A mean that leaves elements out must be Counted.
template <class T, class R, bool SkipNan, bool Counted>
struct Sum {
  static constexpr bool wraps = is_integer<R> || is_bool<R>;
  static constexpr bool small_integer = !is_float<Part<T>> && sizeof(T) < 4;
  using Total = If<wraps, u64, If<needs_wide<R>, Wide, f64>>;
  using Subtotal = If<small_integer, i32, If<wraps, u64, If<needs_wide<R> || needs_wide<T>, f64, f32>>>;

  struct State : Tally<Counted> {
    Total total[parts_of<T>];
  };

  static DEVICE State start(const Results&, const Slice&) { return {}; }

  template <class As, int N>
  static DEVICE As add_up(const Batch<T, N>& batch, int which) {
    return tree_sum<N>(
        [&](int i) { return is_present<SkipNan>(batch, i) ? convert<As>(part(batch.x[i], which)) : 0; });
  }

  template <int N>
  static DEVICE void step(State& state, const Batch<T, N>& batch, const Results&) {
#pragma unroll
    for (int which = 0; which < parts_of<T>; which++) {
      const Subtotal subtotal = add_up<Subtotal>(batch, which);
      If<wraps, u64, f64> widened = subtotal;
      if constexpr (is_same<Subtotal, f32> && !is_same<T, f16> && N > 1) {
        if (!is_finite(subtotal)) widened = add_up<f64>(batch, which);  // it may only have overflowed
      }
      state.total[which] = state.total[which] + widened;
    }
    if constexpr (Counted) state.count += count_present<SkipNan>(batch);
  }

  static DEVICE State merge(State a, const State& b) {
#pragma unroll
    for (int which = 0; which < parts_of<T>; which++) a.total[which] = a.total[which] + b.total[which];
    if constexpr (Counted) a.count += b.count;
    return a;
  }

  static DEVICE void finish(const State& state, const Results& results, const Slice& at) {
    f64 count = results.length;
    if constexpr (Counted) count = state.count;
    const R initial = results.constant_as<R>();  // zero if there is none
    if constexpr (wraps) {
      const R total = convert<R>(state.total[0] + convert<u64>(initial));
      results.store(at, results.form == Form::mean ? convert<R>(convert<f64>(total) / count) : total);
    } else {
      f64 parts[2] = {};
#pragma unroll
      for (int which = 0; which < parts_of<R>; which++) {
        parts[which] = rounded((which < parts_of<T> ? state.total[which] : Total{}) +
                               convert<f64>(part(initial, which)));
        if (results.form == Form::mean) parts[which] /= count;
      }
      results.store(at, convert<R>(c128{parts[0], parts[1]}));
    }
  }
};

// count_nonzero, any and all. `all` counts the zeros, so that it needs no count of what was left out.
template <class T>
struct Count {
  using State = i64;

  static DEVICE State start(const Results&, const Slice&) { return 0; }

  template <int N>
  static DEVICE void step(State& state, const Batch<T, N>& batch, const Results& results) {
    const int nonzero =
        tree_sum<N>([&](int i) { return int(is_present<false>(batch, i) && is_nonzero(batch.x[i])); });
    state += u32(results.form == Form::all ? batch.count - nonzero : nonzero);
  }

  static DEVICE State merge(State a, State b) { return a + b; }

  static DEVICE void finish(State state, const Results& results, const Slice& at) {
    const bool initial = results.constant_as<u8>();
    if (results.form == Form::any) results.store(at, bool8{state != 0 || initial});
    else if (results.form == Form::all)
      results.store(at, bool8{state == 0 && (initial || !results.has_initial)});
    else results.store(at, state);
  }
};

template <class T, class R>
struct IntegerProduct {
  using State = u64;

  static DEVICE State start(const Results&, const Slice&) { return 1; }

  template <int N>
  static DEVICE void step(State& state, const Batch<T, N>& batch, const Results&) {
    state *=
        tree<N>([&](int i) { return is_present<false>(batch, i) ? convert<u64>(batch.x[i]) : 1; }, merge);
  }

  static DEVICE State merge(State a, State b) { return a * b; }

  static DEVICE void finish(State state, const Results& results, const Slice& at) {
    results.store(at,
                  convert<R>(results.has_initial ? state * convert<u64>(results.constant_as<R>()) : state));
  }
};

DEVICE c128 operator*(c128 a, c128 b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
DEVICE c128 scaled(c128 x, int exponent) { return {ldexp(x.re, exponent), ldexp(x.im, exponent)}; }
DEVICE f64 scaled(f64 x, int exponent) { return ldexp(x, exponent); }

// The exponent is kept apart, so that no partial product overflows or underflows.
template <class T, class R, bool SkipNan>
struct Product {
  using Number = If<is_complex<R>, c128, f64>;
  struct State {
    Number fraction;
    i64 exponent;
  };

  static DEVICE State split(Number x) {
    int exponent;
    if constexpr (is_complex<R>) {
      frexp(fmax(fabs(x.re), fabs(x.im)), &exponent);
      return {scaled(x, -exponent), exponent};
    } else {
      const f64 fraction = frexp(x, &exponent);
      return {fraction, exponent};
    }
  }

  static DEVICE State start(const Results&, const Slice&) { return {convert<Number>(1), 0}; }

  template <int N>
  static DEVICE void step(State& state, const Batch<T, N>& batch, const Results&) {
#pragma unroll
    for (int i = 0; i < N; i++) {
      if (is_present<SkipNan>(batch, i)) {
        const Number x = convert<Number>(batch.x[i]);
        const State factor = is_same<Part<T>, f64> ? split(x) : State{x, 0};
        state = {state.fraction * factor.fraction, state.exponent + factor.exponent};
      }
      if (i % 4 == 3 || i == N - 1) state = normalised(state);  // an f64 has room for four narrower factors
    }
  }

  static DEVICE State normalised(const State& state) {
    const State parts = split(state.fraction);
    return {parts.fraction, parts.exponent + state.exponent};
  }

  static DEVICE State merge(const State& a, const State& b) {
    return normalised({a.fraction * b.fraction, a.exponent + b.exponent});
  }

  static DEVICE void finish(State state, const Results& results, const Slice& at) {
    if (results.has_initial) state = merge(state, split(convert<Number>(results.constant_as<R>())));
    constexpr i64 out_of_range = 4096;
    results.store(at, convert<R>(scaled(state.fraction,
                                        int(greater(-out_of_range, lesser(state.exponent, out_of_range))))));
  }
};

// Casts each element to E for another fold. NaN is left out first, since the cast may hide it.
template <class Fold, class E, bool SkipNan>
struct Cast : Fold {
  template <class T, int N>
  static DEVICE void step(typename Fold::State& state, const Batch<T, N>& batch, const Results& results) {
#pragma unroll
    for (int i = 0; i < N; i++) {
      if (is_present<SkipNan>(batch, i)) step_one<Fold>(state, convert<E>(batch.x[i]), 0, results);
    }
  }
};

}  // namespace ndfold
