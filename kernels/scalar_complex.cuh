// The primitives of pkg/expr on complex numbers. As on the CPU, both types compute in f64.
#pragma once

#include "scalar.cuh"

namespace ndfold::op {

namespace wide {

DEVICE c128 multiply(c128 a, c128 b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }

DEVICE f64 abs(c128 z) {
  const f64 square = z.re * z.re + z.im * z.im;
  return square > 0x1p-960 && is_finite(square) ? ::sqrt(square) : hypot(z.re, z.im);
}

// Smith's method, which scales by the divisor's larger part.
DEVICE c128 divide(c128 a, c128 b) {
  if (!is_nonzero(b)) return {a.re / fabs(b.re), a.im / fabs(b.re)};
  if (fabs(b.re) >= fabs(b.im)) {
    const f64 ratio = b.im / b.re, scale = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
  }
  const f64 ratio = b.re / b.im, scale = b.im + b.re * ratio;
  return {(a.re * ratio + a.im) / scale, (a.im * ratio - a.re) / scale};
}

DEVICE bool is_infinite(f64 x) { return fabs(x) == infinity<f64>(); }

DEVICE c128 sqrt(c128 z) {
  if (is_infinite(z.im)) return {infinity<f64>(), z.im};
  if (is_infinite(z.re)) return z.re > 0 ? c128{z.re, z.im * 0} : c128{fabs(z.im * 0), copysign(z.re, z.im)};
  if (!is_nonzero(z)) return {0, z.im};
  const f64 large = fmax(fabs(z.re), fabs(z.im));
  const f64 scale = large > 0x1p1000 ? 0.5 : large < 0x1p-900 ? 0x1p100 : 1;
  const c128 scaled = {z.re * (scale * scale), z.im * (scale * scale)};
  const f64 major = ::sqrt((fabs(scaled.re) + abs(scaled)) / 2) / scale, minor = fabs(z.im) / (2 * major);
  return z.re >= 0 ? c128{major, copysign(minor, z.im)} : c128{minor, copysign(major, z.im)};
}

// The number at that angle whose size is first * second. Two factors keep a part finite where only the
// size overflows.
DEVICE c128 turn(f64 first, f64 second, f64 angle) {
  if (angle == 0) return {first * second, angle};
  if (!is_finite(angle) && (first == 0 || is_infinite(first))) return {first, first - first};
  return {first * ::cos(angle) * second, first * ::sin(angle) * second};
}

DEVICE c128 exp(c128 z) {
  const bool in_range = fabs(z.re) < 700;
  const f64 first = ::exp(in_range ? z.re : z.re / 2);
  return turn(first, in_range ? 1 : first, z.im);
}

DEVICE c128 exp2(c128 z) {
  const bool in_range = fabs(z.re) < 1000 || z.im == 0;
  const f64 first = ::exp2(in_range ? z.re : z.re / 2);
  return turn(first, in_range ? 1 : first, z.im * ln2);
}

DEVICE c128 log(c128 z) {
  const f64 large = maximum(fabs(z.re), fabs(z.im)), small = minimum(fabs(z.re), fabs(z.im));
  const f64 angle = atan2(z.im, z.re);
  // Near 1, the size's rounding would swamp its logarithm.
  if (large > 0.7 && large < 1.5) return {log1p((large - 1) * (large + 1) + small * small) / 2, angle};
  const int shift = large > 0x1p1000 ? -1 : large < 0x1p-1000 ? 100 : 0;
  return {::log(abs({ldexp(z.re, shift), ldexp(z.im, shift)})) - shift * ln2, angle};
}

DEVICE c128 log2(c128 z) {
  z = log(z);
  return {z.re * log2_e, z.im * log2_e};
}

// A product in which an exact zero outweighs an infinity or a NaN.
DEVICE f64 times(f64 a, f64 b) { return a == 0 || b == 0 ? copysign(0.0, a) * copysign(0.0, b) : a * b; }

DEVICE c128 sin(c128 z) {
  if (is_infinite(z.im) && !is_finite(z.re)) return {quiet_nan<f64>(), z.im};
  return {times(::sin(z.re), cosh(z.im)), times(::cos(z.re), sinh(z.im))};
}

DEVICE c128 cos(c128 z) {
  if (is_infinite(z.im) && !is_finite(z.re)) return {infinity<f64>(), quiet_nan<f64>()};
  return {times(::cos(z.re), cosh(z.im)), -times(::sin(z.re), sinh(z.im))};
}

// A small whole exponent is multiplied out, which keeps exact results exact.
DEVICE c128 power(c128 z, c128 exponent) {
  const f64 count = fabs(exponent.re);
  if (!is_nonzero(exponent)) return {1, 0};
  if (!is_nonzero(z)) return exponent.re > 0 ? c128{0, 0} : c128{quiet_nan<f64>(), quiet_nan<f64>()};
  if (exponent.im != 0 || count >= 100 || count != trunc(count)) return exp(multiply(exponent, log(z)));
  int left = int(count);
#pragma unroll 1
  for (; left % 2 == 0; left /= 2) z = multiply(z, z);
  c128 product = z;
#pragma unroll 1
  for (left /= 2; left > 0; left /= 2) {
    z = multiply(z, z);
    if (left % 2 == 1) product = multiply(product, z);
  }
  return exponent.re < 0 ? divide({1, 0}, product) : product;
}

}  // namespace wide

#define NDFOLD_WIDENED(name)                                    \
  template <class P>                                            \
  DEVICE Complex<P> name(Complex<P> z) {                        \
    return convert<Complex<P>>(wide::name(convert<c128>(z)));   \
  }
NDFOLD_WIDENED(sqrt)
NDFOLD_WIDENED(sin)
NDFOLD_WIDENED(cos)
NDFOLD_WIDENED(exp)
NDFOLD_WIDENED(exp2)
NDFOLD_WIDENED(log)
NDFOLD_WIDENED(log2)

#define NDFOLD_BOTH_WIDENED(name)                                               \
  template <class P>                                                            \
  DEVICE Complex<P> name(Complex<P> a, Complex<P> b) {                          \
    return convert<Complex<P>>(wide::name(convert<c128>(a), convert<c128>(b))); \
  }
NDFOLD_BOTH_WIDENED(multiply)
NDFOLD_BOTH_WIDENED(divide)
NDFOLD_BOTH_WIDENED(power)

template <class P>
DEVICE P abs(Complex<P> z) {
  return P(wide::abs(convert<c128>(z)));
}

template <class P>
DEVICE Complex<P> negative(Complex<P> z) {
  return {-z.re, -z.im};
}

template <class P>
DEVICE Complex<P> rint(Complex<P> z) {
  return {rint(z.re), rint(z.im)};
}

template <class P>
DEVICE Complex<P> add(Complex<P> a, Complex<P> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class P>
DEVICE Complex<P> subtract(Complex<P> a, Complex<P> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class P>
DEVICE bool8 equal(Complex<P> a, Complex<P> b) {
  return {a.re == b.re && a.im == b.im};
}

template <class P>
DEVICE bool8 not_equal(Complex<P> a, Complex<P> b) {
  return bit_not(equal(a, b));
}

template <class P>
DEVICE bool8 less(Complex<P> a, Complex<P> b) {
  return {!is_nan(a) && !is_nan(b) && (a.re < b.re || (a.re == b.re && a.im < b.im))};
}

template <class P>
DEVICE bool8 less_equal(Complex<P> a, Complex<P> b) {
  return bit_or(less(a, b), equal(a, b));
}

template <class P>
DEVICE Complex<P> maximum(Complex<P> a, Complex<P> b) {
  return where(bool8{is_nan(a) || is_nonzero(less_equal(b, a))}, a, b);
}

template <class P>
DEVICE Complex<P> minimum(Complex<P> a, Complex<P> b) {
  return where(bool8{is_nan(a) || is_nonzero(less_equal(a, b))}, a, b);
}

}  // namespace ndfold::op
