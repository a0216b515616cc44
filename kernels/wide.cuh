// Arithmetic on pairs of f64 that carry about 100 bits. It relies on compiling without contraction.
#pragma once

#include "types.cuh"

namespace ndfold {

// The value high + low. `high` alone is what plain f64 arithmetic would have given.
struct Wide {
  f64 high, low;
};

DEVICE Wide exact_sum(f64 a, f64 b) {
  const f64 sum = a + b, from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

DEVICE Wide operator-(Wide a) { return {-a.high, -a.low}; }

DEVICE Wide operator+(Wide a, f64 b) {
  const Wide sum = exact_sum(a.high, b);
  return {sum.high, sum.low + a.low};
}

DEVICE Wide operator+(Wide a, Wide b) {
  const Wide sum = a + b.high;
  return {sum.high, sum.low + b.low};
}

DEVICE Wide operator*(Wide a, Wide b) {
  const f64 product = a.high * b.high;
  return {product, fma(a.low, b.high, fma(a.high, b.low, fma(a.high, b.high, -product)))};
}

DEVICE Wide operator*(Wide a, f64 b) {
  const f64 product = a.high * b;
  return {product, fma(a.low, b, fma(a.high, b, -product))};
}

DEVICE Wide operator/(Wide a, f64 b) {
  const f64 quotient = a.high / b;
  return {quotient, (fma(-quotient, b, a.high) + a.low) / b};
}

// The nearest f64. Beside an infinity the low part is NaN, and means nothing.
DEVICE f64 rounded(Wide a) { return a.low != a.low ? a.high : a.high + a.low; }
DEVICE f64 rounded(f64 a) { return a; }

}  // namespace ndfold
