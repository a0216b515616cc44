// What every selection kernel is told: where the slices are, how elements order, and where results
// go. Kernels are templates over Raw, the unsigned type of an element's width; the rest of the element
// type is data, so four instances serve all 13 types in both directions.
#pragma once

#include "index.cuh"
#include "load.cuh"

namespace ndfold {

// Elements are compared as unsigned keys, best first. Both zeros have one key.
template <class Raw>
using KeyOf = If<sizeof(Raw) == 8, u64, u32>;

template <class Raw>
using Signed = If<sizeof(Raw) == 1, i8, If<sizeof(Raw) == 2, i16, If<sizeof(Raw) == 4, i32, i64>>>;

// The key of NaN, and of the padding past a slice's end.
template <class Key>
constexpr Key last_key = highest<Key>;

// key = (bits & magnitude) * direction + bias, where a sign bit XORs the direction with `turn`. A
// magnitude over `limit` is NaN, or for bytes is a true bool, whose key is `truth`.
struct KeyRule {
  u64 magnitude, limit, truth, direction, turn, bias;
  u64 top;    // no key lies between this and last_key
  u64 worst;  // the bits of an element that none comes after
  i16 is_float, is_bfloat, has_sign, unused;

  template <class Raw>
  DEVICE KeyOf<Raw> key(Raw raw) const {
    using Key = KeyOf<Raw>;
    const auto extended = Native<Signed<Raw>>(Signed<Raw>(raw));
    const Key size = Key(extended) & Key(magnitude);
    const Key sign = sizeof(Raw) == 1 ? 0 : Key(extended >> (8 * sizeof(Key) - 1));
    const Key key = size * (Key(direction) ^ (sign & Key(turn))) + Key(bias);
    return size <= Key(limit) ? key : sizeof(Raw) == 1 ? Key(truth) : last_key<Key>;
  }

  template <class Raw>
  DEVICE Raw element(KeyOf<Raw> key) const {
    using Key = KeyOf<Raw>;
    const Key value = (key - Key(bias)) * Key(direction);
    if (!is_float) return Raw(value);
    if (key == last_key<Key>) return Raw(limit | limit >> 1);
    return Signed<Key>(value) < 0 ? Raw(~magnitude | (0 - value)) : Raw(value);
  }

  template <class Raw>
  DEVICE f64 number(KeyOf<Raw> key) const {
    const Raw raw = element<Raw>(key);
    if (!is_float) return has_sign ? f64(Signed<Raw>(raw)) : f64(raw);
    if constexpr (sizeof(Raw) == 8) return bit_cast<f64>(raw);
    else if constexpr (sizeof(Raw) == 4) return bit_cast<f32>(raw);
    else return is_bfloat ? native(bf16{raw}) : native(f16{raw});
  }
};

// An expression takes more registers than an array.
#ifdef NDFOLD_FORMULA
constexpr bool computes_input = true;
#else
constexpr bool computes_input = false;
#endif

// A batch of slices, and the arrays that take their results. Offsets and steps count elements.
struct Job {
#ifdef NDFOLD_FORMULA
  Formula::Handle arguments;  // of an expression, which stands for the data
#endif
  const void* data;
  i64 first, count;  // the slices of this batch
  i64 length;        // of a slice
  i64 packed;        // whether neighbours in a slice can be loaded 16 aligned bytes at a time
  void* values;      // either of these two may be null
  i64* indices;
  i64 value_step, index_step;  // between the results of one slice
  KeyRule keys;
  Indexer<1, many_axes> within;  // position in a slice to offset
  Indexer<3, many_axes> across;  // slice to its offsets in data, values and indices
};

// One slice of a job.
template <class Raw>
struct Slice {
  using Key = KeyOf<Raw>;
  const Job& job;
  i64 number;  // within the batch
  Offsets<3> origin;

  DEVICE Slice(const Job& job, i64 number) : job(job), number(number), origin(job.across(job.first + number)) {}

  // The same slice. Long kernels end with this, so that no registers hold its results' offsets meanwhile.
  DEVICE Slice afresh() const { return {job, number}; }

#ifdef NDFOLD_FORMULA
  DEVICE Computed<Formula, Raw> input() const { return {job.arguments, 0}; }
#else
  DEVICE Direct<Raw> input() const { return {static_cast<const Raw*>(job.data)}; }
#endif
  DEVICE i64 offset(i64 position) const { return origin[0] + job.within(position)[0]; }
  DEVICE Raw at(i64 position) const { return input().at(offset(position)); }
  DEVICE Key key_at(i64 position) const { return job.keys.key(at(position)); }

  // The first `count` of the elements at first, first + gap and so on, in a slice with one axis. The
  // rest are the worst there is.
  template <int N>
  DEVICE void load_spaced(Raw (&raw)[N], i64 first, int gap, int count) const {
    const i64 stride = job.within.axes[0].stride[0], step = stride * gap;
    auto next = input().moved(origin[0] + first * stride);
#pragma unroll
    for (int i = 0; i < N; i++) {
      raw[i] = i < count ? next.at(0) : Raw(job.keys.worst);
      next = next.moved(step);
    }
  }

  template <class T = Raw>
  DEVICE T& value(i64 place) const {
    return static_cast<T*>(job.values)[origin[1] + place * job.value_step];
  }
  DEVICE i64& index(i64 place) const { return job.indices[origin[2] + place * job.index_step]; }

  // Makes an element a result. Its value is read again, since a key loses NaN payloads and zero's sign.
  DEVICE void report(i64 place, u64 position) const {
    position = lesser(position, u64(job.length - 1));  // it holds even if the input changes under us
    if (job.values) value(place) = at(position);
    if (job.indices) index(place) = position;
  }

  // One of `count` positions that are spread over the slice, with no period that data could share.
  DEVICE i64 scattered(u32 which, u32 count) const {
    u64 noise = (which + 1) * 0x9e3779b97f4a7c15ull;
    noise = (noise ^ noise >> 29) * 0xbf58476d1ce4e5b9ull;
    const u64 share = 1ull << (32 + __clz(count));  // 2**63 / count, which is a power of two
    return multiply_high(2 * (which * share + (noise >> 8 & (share - 1))), job.length);
  }
};

}  // namespace ndfold
