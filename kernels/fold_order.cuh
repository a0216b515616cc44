// The reductions that only compare: extremes, their indices, and marks at them.
#pragma once

#include "fold.cuh"

namespace ndfold {

// A contest for the largest or the smallest T. NaN wins it, or with SkipNan loses it. Complex values
// compare by their real parts first.
template <class T, bool Largest, bool SkipNan>
struct Order {
  using Rank = Native<T>;

  // A value that beats no other.
  static DEVICE Rank worst() {
    if constexpr (is_integer<Rank>) {
      return Largest ? lowest<Rank> : highest<Rank>;
    } else {
      using Real = Part<Rank>;
      const Real bound = SkipNan ? quiet_nan<Real>() : Largest ? -infinity<Real>() : infinity<Real>();
      if constexpr (is_complex<T>) return {bound, bound};
      else return bound;
    }
  }

  static DEVICE bool beats(Rank a, Rank b) {
    if constexpr (is_complex<T>) {
      if (is_nan(a) || is_nan(b)) return !is_nan(SkipNan ? a : b);
      return a.re == b.re ? (Largest ? a.im > b.im : a.im < b.im) : Largest ? a.re > b.re : a.re < b.re;
    } else {
      return !(Largest ? a <= b : a >= b) && !is_nan(SkipNan ? a : b);
    }
  }

  static DEVICE Rank winner(Rank a, Rank b) {
    if constexpr (!is_same<Rank, f32>) return beats(b, a) ? b : a;
    else if constexpr (SkipNan) return Largest ? fmaxf(a, b) : fminf(a, b);
    else return extreme_or_nan<Largest>(a, b);
  }

  template <int N>
  static DEVICE Rank winner_of(const Batch<T, N>& batch) {
    return tree<N>([&](int i) { return is_present<false>(batch, i) ? Rank(batch.x[i]) : Rank(batch.x[0]); },
                   winner);
  }

  // A bit for each element of the batch that `best` does not beat.
  template <int N>
  static DEVICE u32 ties_with(Rank best, const Batch<T, N>& batch) {
    u32 ties = 0;
#pragma unroll
    for (int i = 0; i < N; i++) {
      if (!beats(best, batch.x[i])) ties |= 1u << i;
    }
    return ties & ((1u << batch.count) - 1);
  }
};

template <class T, bool Largest, bool SkipNan>
struct Extreme {
  using Contest = Order<T, Largest, SkipNan>;
  using State = Native<T>;

  static DEVICE State start(const Results& results, const Slice&) {
    return results.has_initial ? native(results.constant_as<T>()) : Contest::worst();
  }

  template <int N>
  static DEVICE void step(State& state, const Batch<T, N>& batch, const Results&) {
    state = merge(state, Contest::winner_of(batch));
  }

  static DEVICE State merge(State a, State b) { return Contest::winner(a, b); }

  static DEVICE void finish(State state, const Results& results, const Slice& at) {
    results.store(at, convert<T>(state));
  }
};

// minmax, whose maximum goes to the extra array, and ptp.
template <class T, bool SkipNan>
struct Extremes {
  using Min = Extreme<T, false, SkipNan>;
  using Max = Extreme<T, true, SkipNan>;
  struct State {
    Native<T> min, max;
  };

  static DEVICE State start(const Results& results, const Slice& at) {
    return {Min::start(results, at), Max::start(results, at)};
  }

  template <int N>
  static DEVICE void step(State& state, const Batch<T, N>& batch, const Results& results) {
    Min::step(state.min, batch, results);
    Max::step(state.max, batch, results);
  }

  static DEVICE State merge(const State& a, const State& b) {
    return {Min::merge(a.min, b.min), Max::merge(a.max, b.max)};
  }

  static DEVICE void finish(const State& state, const Results& results, const Slice& at) {
    if (results.form != Form::range) {
      Min::finish(state.min, results, at);
      results.extra_of<T>(at) = convert<T>(state.max);
    } else if constexpr (is_complex<T>) {
      results.store(at, T{state.max.re - state.min.re, state.max.im - state.min.im});
    } else if constexpr (is_float<T>) {
      results.store(at, convert<T>(state.max - state.min));
    } else {
      results.store(at, convert<T>(u64(state.max) - u64(state.min)));
    }
  }
};

// The first logical index of the extreme. Form::mark marks it in a zeroed output: the index is its
// offset in the slice, unless the extra array is an indexer that turns it into one.
template <class T, bool Largest, bool SkipNan>
struct ArgExtreme {
  using Contest = Order<T, Largest, SkipNan>;
  struct State {
    Native<T> best;
    i64 index;
  };

  static DEVICE State start(const Results&, const Slice&) { return {Contest::worst(), highest<i64>}; }

  static DEVICE bool precedes(const State& a, const State& b) {
    return Contest::beats(a.best, b.best) || (!Contest::beats(b.best, a.best) && a.index < b.index);
  }

  // Most batches hold no new extreme, and are not searched.
  template <int N>
  static DEVICE void step(State& state, const Batch<T, N>& batch, const Results&) {
    const Native<T> best = Contest::winner_of(batch);
    if (Contest::beats(state.best, best)) return;
    const bool forward = batch.run.stride >= 0;
    if (!precedes({best, batch.index(forward ? 0 : batch.count - 1)}, state)) return;
    const u32 ties = Contest::ties_with(best, batch);
    const int position = N == 1 ? 0 : forward ? __ffs(ties) - 1 : 31 - __clz(ties);
    state = merge(state, {best, batch.index(position)});
  }

  static DEVICE State merge(State a, State b) { return precedes(b, a) ? b : a; }

  static DEVICE void finish(const State& state, const Results& results, const Slice& at) {
    if (SkipNan && is_nan(state.best)) *results.all_nan = 1;
    if (results.form != Form::mark) return results.store(at, state.index);
    const auto* offset_of = static_cast<const Indexer<1, many_axes>*>(results.extra);
    results.mark(at[at_output] + (offset_of ? (*offset_of)(state.index)[0] : state.index));
  }
};

// Marks, in a zeroed output, every element equal to its slice's value in the extra array. Indices are
// offsets in that output. It is a fold so as to read the input as fast as the others do.
template <class T>
struct MarkTies {
  struct State {
    Native<T> best;
    i64 origin;
  };

  static DEVICE State start(const Results& results, const Slice& at) {
    return {native(results.extra_of<T>(at)), at[at_output]};
  }

  template <int N>
  static DEVICE void step(State& state, const Batch<T, N>& batch, const Results& results) {
    u32 ties = Order<T, true, false>::ties_with(state.best, batch) &
               Order<T, false, false>::ties_with(state.best, batch);
    for (; ties != 0; ties &= ties - 1) results.mark(state.origin + batch.index(__ffs(ties) - 1));
  }

  static DEVICE State merge(const State& a, const State&) { return a; }
  static DEVICE void finish(const State&, const Results&, const Slice&) {}
};

}  // namespace ndfold
