// The 15 element types, their traits, and conversions between them.
#pragma once

#include "hardware.cuh"

namespace ndfold {

// Any non-zero byte is true, which C++'s bool does not allow.
struct bool8 {
  u8 bits;
};
struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};
template <class Part>
struct Complex {
  Part re, im;
};
using c64 = Complex<f32>;
using c128 = Complex<f64>;

template <class A, class B>
constexpr bool is_same = false;
template <class A>
constexpr bool is_same<A, A> = true;
template <class T, class... Choices>
constexpr bool is_one_of = (is_same<T, Choices> || ...);

template <bool Condition, class Then, class Else>
struct Choice {
  using Type = Then;
};
template <class Then, class Else>
struct Choice<false, Then, Else> {
  using Type = Else;
};
template <bool Condition, class Then, class Else>
using If = typename Choice<Condition, Then, Else>::Type;

template <class T>
constexpr bool is_bool = is_same<T, bool8>;
template <class T>
constexpr bool is_signed = is_one_of<T, i8, i16, i32, i64>;
template <class T>
constexpr bool is_unsigned = is_one_of<T, u8, u16, u32, u64>;
template <class T>
constexpr bool is_integer = is_signed<T> || is_unsigned<T>;
template <class T>
constexpr bool is_half = is_one_of<T, f16, bf16>;
template <class T>
constexpr bool is_float = is_half<T> || is_one_of<T, f32, f64>;
template <class T>
constexpr bool is_complex = is_one_of<T, c64, c128>;

// The unsigned type of a size: 1, 2, 4, 8 or 16 bytes.
template <int Size>
using Unsigned = If<Size == 1, u8, If<Size == 2, u16, If<Size == 4, u32, If<Size == 8, u64, Bytes16>>>>;

// The limits of an integer type.
template <class T>
constexpr T highest = T(~0ull >> (64 - 8 * sizeof(T) + is_signed<T>));
template <class T>
constexpr T lowest = T(~highest<T>);

// The bits of a real float type's infinity.
template <class T>
constexpr Unsigned<sizeof(T)> infinity_bits = is_same<T, f16>    ? 0x7c00ull
                                              : is_same<T, bf16> ? 0x7f80ull
                                              : is_same<T, f32>  ? 0x7f800000ull
                                                                 : 0x7ffull << 52;

template <class T>
DEVICE T infinity() {
  return bit_cast<T>(Unsigned<sizeof(T)>(infinity_bits<T>));
}

template <class T>
DEVICE T quiet_nan() {
  return bit_cast<T>(Unsigned<sizeof(T)>(infinity_bits<T> | infinity_bits<T> >> 1));
}

template <class T>
DEVICE T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
DEVICE T greater(T a, T b) {
  return a < b ? b : a;
}

// The narrowest type with arithmetic of its own that holds every T.
template <class T>
using Native = If<is_half<T>, f32, If<(sizeof(T) < 4), i32, T>>;

template <class T>
DEVICE Native<T> native(T x) {
  if constexpr (is_bool<T>) return x.bits != 0;
  else if constexpr (is_same<T, f16>) return half_to_float(x.bits);
  else if constexpr (is_same<T, bf16>) return bit_cast<f32>(u32(x.bits) << 16);
  else return x;
}

template <class T>
DEVICE bool is_nan(T x) {
  if constexpr (is_complex<T>) return x.re != x.re || x.im != x.im;
  else if constexpr (is_float<T>) return native(x) != native(x);
  else return false;
}

// For f32 and f64.
template <class T>
DEVICE bool is_finite(T x) {
  return x - x == 0;
}

template <class T>
DEVICE bool is_nonzero(T x) {
  if constexpr (is_complex<T>) return x.re != 0 || x.im != 0;
  else return native(x) != 0;
}

// x as an f32 whose last bit is set if it is inexact, so that rounding it again to 16 bits gives
// what rounding x once would.
template <class T>
DEVICE f32 round_to_odd(T x) {
  if constexpr (is_same<T, f32> || sizeof(T) < 4) {
    return x;
  } else if constexpr (is_integer<T> && sizeof(T) == 8) {
    // Past 53 bits the low ones only matter as a sticky bit.
    const bool wide = (x >> 53) != 0 && (x >> 53) != T(-1);
    return round_to_odd(f64(wide && (x & 0x7ff) ? (x & ~T(0x7ff)) | 0x800 : x));
  } else {
    const f64 exact = x;
    const f32 nearest = f32(exact);
    if (nearest == exact || exact != exact) return nearest;
    const bool overshot = exact > 0 ? nearest > exact : nearest < exact;
    return bit_cast<f32>((bit_cast<u32>(nearest) - overshot) | 1);
  }
}

DEVICE u16 float_to_bfloat(f32 x) {
  const u32 bits = bit_cast<u32>(x);
  return u16(x != x ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

// Converts between any two element types, rounding once, to nearest even. Float to integer
// truncates and saturates, and NaN gives 0. Integers wrap. Complex to real keeps the real part.
template <class To, class From>
DEVICE To convert(From x) {
  if constexpr (is_bool<To>) {
    return {is_nonzero(x)};
  } else if constexpr (is_same<To, From>) {
    return x;
  } else if constexpr (is_complex<To>) {
    using Part = decltype(To::re);
    if constexpr (is_complex<From>) return {Part(x.re), Part(x.im)};
    else return {convert<Part>(x), 0};
  } else if constexpr (is_complex<From>) {
    return convert<To>(x.re);
  } else if constexpr (is_bool<From> || is_half<From>) {
    return convert<To>(native(x));
  } else if constexpr (is_same<To, f16>) {
    return {float_to_half(round_to_odd(x))};
  } else if constexpr (is_same<To, bf16>) {
    return {float_to_bfloat(round_to_odd(x))};
  } else if constexpr (is_integer<To> && is_float<From>) {
    if (x != x) return 0;
    if (x >= From(highest<To>)) return highest<To>;
    return x <= From(lowest<To>) ? lowest<To> : To(x);
  } else {
    return To(x);
  }
}

}  // namespace ndfold
