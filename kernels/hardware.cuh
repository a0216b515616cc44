// The few operations that need a particular instruction. Each has a portable twin, with the same
// result, for compilers that do not target a GPU.
#pragma once

#define DEVICE __device__ __forceinline__

namespace ndfold {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

template <class To, class From>
DEVICE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "sizes differ");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// The widest unit of one load or store.
struct alignas(16) Bytes16 {
  u32 word[4];
};

#ifdef __CUDA_ARCH__

DEVICE f32 half_to_float(u16 bits) {
  f32 x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

DEVICE u16 float_to_half(f32 x) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}

DEVICE u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }

// The 32 bits of high:low that start at bit `shift`, which is under 32.
DEVICE u32 funnel_shift(u32 low, u32 high, u32 shift) { return __funnelshift_r(low, high, shift); }

// Byte i of a word, with its sign extended. The compiler would spend two or three instructions on it.
DEVICE i32 signed_byte(u32 word, int i) {
  i32 x;
  asm("prmt.b32 %0, %1, 0, %2;" : "=r"(x) : "r"(word), "r"(0x8880 + 0x1111 * i));
  return x;
}

DEVICE i32 unsigned_byte(u32 word, int i) { return __byte_perm(word, 0, 0x4440 + i); }

// Loads from global memory that the running kernel does not write.
template <class Unsigned>
DEVICE Unsigned load_readonly(const Unsigned* at) {
  return __ldg(at);
}

DEVICE Bytes16 load_readonly(const Bytes16* at) {
  const uint4 v = __ldg(reinterpret_cast<const uint4*>(at));
  return {{v.x, v.y, v.z, v.w}};
}

#else

DEVICE f32 half_to_float(u16 bits) { return bit_cast<_Float16>(bits); }
DEVICE u16 float_to_half(f32 x) { return bit_cast<u16>(_Float16(x)); }
DEVICE u64 multiply_high(u64 a, u64 b) { return u64((unsigned __int128)a * b >> 64); }
DEVICE u32 funnel_shift(u32 low, u32 high, u32 shift) { return u32((u64(high) << 32 | low) >> shift); }
DEVICE i32 signed_byte(u32 word, int i) { return i8(word >> 8 * i); }
DEVICE i32 unsigned_byte(u32 word, int i) { return u8(word >> 8 * i); }

template <class Unsigned>
DEVICE Unsigned load_readonly(const Unsigned* at) {
  if (u64(at) % sizeof(Unsigned) != 0) __builtin_trap();  // as a GPU would
  return *at;
}

#endif

// x, with its origin hidden from the optimiser, which may otherwise work it out afresh at every use.
template <class T>
DEVICE T* opaque(T* x) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(x));
#endif
  return x;
}

// The larger or smaller of a and b, or NaN if either is.
template <bool Largest>
DEVICE f32 extreme_or_nan(f32 a, f32 b) {
#if __CUDA_ARCH__ >= 800
  f32 x;
  if constexpr (Largest) asm("max.NaN.f32 %0, %1, %2;" : "=f"(x) : "f"(a), "f"(b));
  else asm("min.NaN.f32 %0, %1, %2;" : "=f"(x) : "f"(a), "f"(b));
  return x;
#else
  return a != a || (Largest ? a > b : a < b) ? a : b;
#endif
}

}  // namespace ndfold
