// The primitives of pkg/expr on bool, integers, f32 and f64, with the CPU's results. Casts are
// `convert` of types.cuh, and 16-bit floats compute in f32.
#pragma once

#include "scalar_power.cuh"

namespace ndfold::op {

// Integers compute without a sign, so that they wrap.
template <class T>
using Wrapping = If<is_integer<T>, If<sizeof(T) == 8, u64, u32>, T>;

#define NDFOLD_ARITHMETIC(name, sign)             \
  template <class T>                              \
  DEVICE T name(T a, T b) {                       \
    return T(Wrapping<T>(a) sign Wrapping<T>(b)); \
  }
NDFOLD_ARITHMETIC(add, +)
NDFOLD_ARITHMETIC(subtract, -)
NDFOLD_ARITHMETIC(multiply, *)
NDFOLD_ARITHMETIC(divide, /)

#define NDFOLD_BITWISE(name, sign)                                           \
  template <class T>                                                         \
  DEVICE T name(T a, T b) {                                                  \
    if constexpr (is_bool<T>) return {u8(is_nonzero(a) sign is_nonzero(b))}; \
    else return T(a sign b);                                                 \
  }
NDFOLD_BITWISE(bit_and, &)
NDFOLD_BITWISE(bit_or, |)
NDFOLD_BITWISE(bit_xor, ^)

template <class T>
DEVICE auto comparable(T x) {
  if constexpr (is_half<T>) return native(x);
  else return x;
}

#define NDFOLD_COMPARISON(name, sign)          \
  template <class T>                           \
  DEVICE bool8 name(T a, T b) {                \
    return {comparable(a) sign comparable(b)}; \
  }
NDFOLD_COMPARISON(less, <)
NDFOLD_COMPARISON(less_equal, <=)
NDFOLD_COMPARISON(equal, ==)
NDFOLD_COMPARISON(not_equal, !=)

// CUDA's own, each within 2 ULP. Its exp2f and powf are not.
#define NDFOLD_LIBRARY(name)                    \
  DEVICE f32 name(f32 x) { return name##f(x); } \
  DEVICE f64 name(f64 x) { return ::name(x); }
NDFOLD_LIBRARY(floor)
NDFOLD_LIBRARY(ceil)
NDFOLD_LIBRARY(rint)
NDFOLD_LIBRARY(sqrt)
NDFOLD_LIBRARY(sin)
NDFOLD_LIBRARY(cos)
NDFOLD_LIBRARY(exp)
NDFOLD_LIBRARY(log)

// CUDA's log2 of an f64 misses some powers of two, so the exponent is taken out first.
DEVICE f32 log2(f32 x) { return log2f(x); }
DEVICE f64 log2(f64 x) {
  int exponent = 0;
  const f64 fraction = frexp(x, &exponent);
  const bool is_low = fraction < root_half;
  return ::log2(is_low ? 2 * fraction : fraction) + (exponent - is_low);
}

DEVICE f32 exp2(f32 x) { return two_to(x); }
DEVICE f64 exp2(f64 x) { return ::exp2(x); }

template <class T>
DEVICE T negative(T x) {
  return T(-Wrapping<T>(x));
}

template <class T>
DEVICE T abs(T x) {
  if constexpr (is_same<T, f32>) return fabsf(x);
  else if constexpr (is_same<T, f64>) return fabs(x);
  else return x < 0 ? negative(x) : x;
}

DEVICE f16 negative(f16 x) { return {u16(x.bits ^ 0x8000)}; }
DEVICE bf16 negative(bf16 x) { return {u16(x.bits ^ 0x8000)}; }
DEVICE f16 abs(f16 x) { return {u16(x.bits & 0x7fff)}; }
DEVICE bf16 abs(bf16 x) { return {u16(x.bits & 0x7fff)}; }

template <class T>
DEVICE T bit_not(T x) {
  if constexpr (is_bool<T>) return {!is_nonzero(x)};
  else return T(~x);
}

template <class T>
DEVICE T power(T x, T y) {
  if constexpr (is_same<T, f32>) {
    return single_power(x, y);
  } else if constexpr (is_same<T, f64>) {
    return pow(x, y);
  } else {
    Wrapping<T> product = 1, square = x;
#pragma unroll 1
    for (Wrapping<T> left = Unsigned<sizeof(T)>(y); left != 0; left >>= 1, square *= square) {
      if (left & 1) product *= square;
    }
    return T(product);
  }
}

// NaN if either is, and b for two zeros.
template <class T>
DEVICE T maximum(T a, T b) {
  return comparable(a) > comparable(b) || is_nan(a) ? a : b;
}

template <class T>
DEVICE T minimum(T a, T b) {
  return comparable(a) < comparable(b) || is_nan(a) ? a : b;
}

template <class T>
DEVICE T where(bool8 condition, T a, T b) {
  if (is_nonzero(condition)) return a;
  return b;
}

}  // namespace ndfold::op
