// From quantiles to ranks, and from the keys of those ranks to results. RankRule is the twin of
// backend.RankRule, rounding for rounding.
#pragma once

#include "select_job.cuh"

namespace ndfold {

// The element of a rank, or a point at a weight in (0, 1) from there to the next.
struct Place {
  i64 rank;
  f64 weight;
};

struct RankRule {
  enum Rounding : i32 { linear, down, up, nearest, midpoint, mean, averaged, closest };
  f64 q, offset, shift;
  i32 less;
  Rounding rounding;

  DEVICE Place locate(i64 n) const {
    const f64 position = f64(n - less) * q + offset - shift;
    if (position < 0) return {0, 0};
    if (position >= f64(n - 1)) return {n - 1, 0};
    const i64 rank = i64(position);
    const f64 fraction = position - f64(rank);
    const bool odd = rank & 1, between = fraction > 0;
    switch (rounding) {
      case linear: return {rank, fraction};
      case down: return {rank, 0};
      case up: return {rank + between, 0};
      case nearest: return {rank + (fraction > 0.5 || (fraction == 0.5 && odd)), 0};
      case averaged: return {rank + between, between ? 0 : 0.5};
      case closest: return {rank + (between || !odd), 0};
      default: return {rank, between ? 0.5 : 0};
    }
  }

  DEVICE f64 blend(f64 low, f64 high, f64 weight) const {
    const f64 gap = rounding == mean ? high + low : high - low;
    if (!is_finite(gap)) return low == high ? low : low * (1 - weight) + high * weight;
    if (rounding == mean) return gap * 0.5;
    return weight < 0.5 ? low + gap * weight : high - gap * (1 - weight);
  }
};

// The order statistics that are wanted of every slice.
struct Ranks {
  enum Nans : i32 { rank_last, spread, skip };
  enum Result : i32 { element, key, key_to_find, half, bfloat, single, twice };
  RankRule few[8];
  const RankRule* many;  // in their place, if there are more
  u64* keys;             // takes results that are keys, `count` to a slice
  i64 count;
  Nans nans;
  Result result;

  DEVICE RankRule rule(int which) const { return many ? many[which] : few[which]; }

  // Where a rule falls in a slice that has so many keys under last_key. A NaN result is the last element.
  DEVICE Place place(const Job& job, int which, i64 ordinary) const {
    const bool all_count = nans == rank_last || !job.keys.is_float || ordinary == job.length;
    if (!all_count && (nans == spread || ordinary == 0)) return {job.length - 1, 0};
    return rule(which).locate(all_count ? job.length : ordinary);
  }

  // Stores a rule's result, given the keys on either side of its place.
  template <class Raw>
  DEVICE void answer(const Slice<Raw>& slice, int which, f64 weight, KeyOf<Raw> low, KeyOf<Raw> high) const {
    const KeyRule& order = slice.job.keys;
    if (result == element) {
      slice.value(which) = order.element<Raw>(low);
    } else if (result == key || result == key_to_find) {
      keys[slice.number * count + which] = low;
      if (result == key_to_find) slice.index(0) = slice.job.length - 1;  // the search lowers it
    } else {
      f64 x = order.number<Raw>(low);
      if (weight != 0) x = rule(which).blend(x, order.number<Raw>(high), weight);
      if (result == single) slice.template value<f32>(which) = f32(x);
      else if (result == twice) slice.template value<f64>(which) = x;
      else slice.template value<u16>(which) = result == half ? convert<f16>(x).bits : convert<bf16>(x).bits;
    }
  }
};

}  // namespace ndfold
