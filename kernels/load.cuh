// How kernels read their input. A kernel is a template over a loader, takes it by value, and asks it
// for values by offset; it never sees a pointer, so a loader may just as well compute its values.
#pragma once

#include "types.cuh"

namespace ndfold {

// N neighbouring elements, held as whole words so that narrow ones share a register until used.
template <class T, int N>
struct Pack {
  using Bits = Unsigned<sizeof(T) * N>;
  Bits bits;

  // i must be known at compile time, as in an unrolled loop.
  DEVICE T operator[](int i) const {
    if constexpr (N == 1) {
      return bit_cast<T>(bits);
    } else if constexpr (sizeof(Bits) < 16) {
      return bit_cast<T>(Unsigned<sizeof(T)>(bits >> (8 * sizeof(T) * i)));
    } else if constexpr (sizeof(T) == 8) {
      return bit_cast<T>(u64(bits.word[2 * i + 1]) << 32 | bits.word[2 * i]);
    } else {
      return bit_cast<T>(Unsigned<sizeof(T)>(bits.word[i * sizeof(T) / 4] >> (8 * sizeof(T) * i % 32)));
    }
  }

  DEVICE Native<T> widened(int i) const {
    if constexpr (is_integer<T> && sizeof(T) == 1) {
      u32 word;
      if constexpr (N == 16) word = bits.word[i / 4];
      else word = u32(u64(bits) >> i / 4 * 32);
      return is_signed<T> ? signed_byte(word, i % 4) : unsigned_byte(word, i % 4);
    } else {
      return native((*this)[i]);
    }
  }
};

// Reads an array of T. Offsets count elements from `data`, and may be negative.
template <class T>
struct Direct {
  using Value = T;
  static constexpr int width = 16 / sizeof(T);  // elements in the widest load
  static constexpr int held_bytes = 0;          // registers that it needs beside its loads
  static constexpr bool starts_aligned = false;  // whether a kernel's input is known to

  template <int N>
  using Values = Pack<T, N>;

  // Element i of a row of full loads, wherever they were put.
  static DEVICE T element(const Values<width>* loads, int i) { return reinterpret_cast<const T*>(loads)[i]; }

  const T* data;

  DEVICE T at(i64 offset) const { return unaligned<1>(offset)[0]; }

  // The same array with its offset 0 further on. Stepping a loader takes less arithmetic than offsets do.
  DEVICE Direct moved(i64 offset) const { return {opaque(data + offset)}; }

  // Whether aligned<N> may read at this offset.
  template <int N = width>
  DEVICE bool is_aligned(i64 offset) const {
    return u64(data + offset) % (N * sizeof(T)) == 0;
  }

  // The number of elements from `offset` to the next 16-byte border. A complex array that is aligned
  // only to its parts never meets one, so is_aligned still has the last word.
  DEVICE int to_border(i64 offset) const { return int((0 - u64(data + offset)) % 16 / sizeof(T)); }

  // N elements in one load.
  template <int N = width>
  DEVICE Values<N> aligned(i64 offset) const {
    return {load_readonly(reinterpret_cast<const typename Pack<T, N>::Bits*>(data + offset))};
  }

  // N elements from any offset. It touches no aligned word that holds none of them.
  template <int N = width>
  DEVICE Values<N> unaligned(i64 offset) const {
    using Bits = typename Pack<T, N>::Bits;
    using Unit = Unsigned<alignof(T)>;
    if constexpr (sizeof(Unit) >= 4 || N == 1 || sizeof(Bits) < 4) {
      Unit units[sizeof(Bits) / sizeof(Unit)];
#pragma unroll
      for (int i = 0; i < int(sizeof(Bits) / sizeof(Unit)); i++) {
        units[i] = load_readonly(reinterpret_cast<const Unit*>(data + offset) + i);
      }
      return {bit_cast<Bits>(units)};
    } else {
      constexpr int count = sizeof(Bits) / 4;
      const u32 skew = u64(data + offset) % 4;
      const u32* first = reinterpret_cast<const u32*>(reinterpret_cast<const u8*>(data + offset) - skew);
      u32 words[count + 1], shifted[count];
#pragma unroll
      for (int i = 0; i <= count; i++) words[i] = i < count || skew ? load_readonly(first + i) : 0;
#pragma unroll
      for (int i = 0; i < count; i++) shifted[i] = funnel_shift(words[i], words[i + 1], 8 * skew);
      return {bit_cast<Bits>(shifted)};
    }
  }
};

// Issues Loads loads of N elements, `stride` apart, before it uses any. Those after the first `count`
// repeat the last, since a branch round each would make it wait for the one before.
template <int N, class Input, class Values, int Loads>
DEVICE void load_spaced(Input input, i64 stride, int count, bool aligned, Values (&loaded)[Loads]) {
  const auto load_all = [&](auto load) {
#pragma unroll
    for (int u = 0; u < Loads; u++) {
      if (u > 0) input = input.moved(u < count ? stride : 0);
      loaded[u] = load();
    }
  };
  if (N == 1 || aligned) load_all([&] { return input.template aligned<N>(0); });
  else load_all([&] { return input.template unaligned<N>(0); });
}

}  // namespace ndfold
