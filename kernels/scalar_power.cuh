// Powers of f32 within 1 ULP. The series are Taylor's, so the compiler derives every coefficient.
#pragma once

#include "types.cuh"

namespace ndfold::op {

constexpr f64 ln2 = 0.693147180559945309417, log2_e = 1 / ln2, root_half = 0.707106781186547524401;

// Term k of 2**x in x, and of log2((1 + s) / (1 - s)) / s in s * s.
struct Exp2Series {
  static constexpr f64 term(int k) { return k == 0 ? 1 : term(k - 1) * ln2 / k; }
};
struct Log2Series {
  static constexpr f64 term(int k) { return 2 * log2_e / (2 * k + 1); }
};

template <class Series, int Degree, int K = 0, class T>
DEVICE T horner(T x) {
  constexpr T term = T(Series::term(K));
  if constexpr (K == Degree) return term;
  else if constexpr (is_same<T, f32>) return fmaf(horner<Series, Degree, K + 1>(x), x, term);
  else return fma(horner<Series, Degree, K + 1>(x), x, term);
}

// 2**x, good to an f32's digits and over its range.
template <class T>
DEVICE T two_to(T x) {
  using Bits = Unsigned<sizeof(T)>;
  constexpr int digits = is_same<T, f32> ? 23 : 52;
  constexpr T out_of_range = 200, rounder = T(3ull << (digits - 1));
  x = x > out_of_range ? out_of_range : x < -out_of_range ? -out_of_range : x;
  const T shifted = x + rounder;  // its low bits are the nearest whole number
  const i32 whole = i32(bit_cast<Bits>(shifted) - bit_cast<Bits>(rounder));
  const auto scale = [](i32 n) { return bit_cast<T>(Bits(bit_cast<Bits>(T(1)) + (Bits(n) << digits))); };
  const T fraction = x - (shifted - rounder);
  if constexpr (is_same<T, f64>) return horner<Exp2Series, 8>(fraction) * scale(whole);
  else return horner<Exp2Series, 7>(fraction) * scale(whole >> 1) * scale(whole - (whole >> 1));
}

// To 39 bits, for a finite x above 0.
DEVICE f64 wide_log2(f32 x) {
  const i64 bits = bit_cast<i64>(f64(x)), exponent = (bits - bit_cast<i64>(f64(root_half))) >> 52;
  const f64 rest = bit_cast<f64>(u64(bits) - (u64(exponent) << 52)), s = (rest - 1) / (rest + 1);
  return fma(s, horner<Log2Series, 6>(s * s), f64(i32(exponent)));
}

// With the special values of C's pow.
DEVICE f32 single_power(f32 x, f32 y) {
  const f32 size = fabsf(x);
  const f64 logarithm = size == 0 ? -infinity<f64>() : is_finite(size) ? wide_log2(size) : f64(size);
  const bool is_one = y == 0 || x == 1 || (size == 1 && y == y);
  const f32 result = is_one ? 1 : f32(two_to(logarithm * y));
  if (truncf(y) != y) return x < 0 && is_finite(x) ? quiet_nan<f32>() : result;
  return truncf(y * 0.5f) != y * 0.5f ? copysignf(result, x) : result;
}

}  // namespace ndfold::op
