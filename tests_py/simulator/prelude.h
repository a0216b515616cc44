// What NVRTC gives a kernel with no header, in plain C++. It includes no system header either, which keeps it quick.
#include "machine.h"

typedef unsigned long size_t;
typedef long ptrdiff_t;

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __noinline__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __builtin_assume(...)
#define __align__(n) __attribute__((aligned(n)))
#define __shared__ static  // one block runs at a time

extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];

namespace sim {

static Machine *machine;

// Shared variables are the only zero-initialised data, and a block must not count on what they hold.
static void begin_block(Machine *m) {
    __builtin_memset(__bss_start, 0xCD, _end - __bss_start);
    machine = m;
}

template <class Params> Params param_of(void (*)(Params));
template <class T> struct Same { using type = T; };

template <class To, class From> inline To bits(From x) {
    To y{};
    __builtin_memcpy(&y, &x, sizeof x < sizeof y ? sizeof x : sizeof y);
    return y;
}

inline int lane() { return (machine->thread.x + machine->thread.y * machine->block_size.x) & 31; }

template <class T> inline T shuffle(unsigned mask, T value, int source) {
    static_assert(sizeof(T) <= 8 && !__is_class(T), "a shuffle moves one number");
    return bits<T>(machine->exchange(WarpOp::shuffle, mask, bits<word>(value), source));
}

template <class Lane, class F> inline unsigned lanewise(unsigned a, unsigned b, F f) {
    Lane x[4 / sizeof(Lane)], y[4 / sizeof(Lane)];
    __builtin_memcpy(x, &a, 4);
    __builtin_memcpy(y, &b, 4);
    for (unsigned i = 0; i < 4 / sizeof(Lane); i++) x[i] = f(x[i], y[i]);
    __builtin_memcpy(&a, x, 4);
    return a;
}

}  // namespace sim

#define threadIdx (sim::machine->thread)
#define blockIdx (sim::machine->block)
#define blockDim (sim::machine->block_size)
#define gridDim (sim::machine->grid_size)
constexpr int warpSize = 32;

#define SIM_VECTOR2(name, T)                           \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }
#define SIM_VECTORS(name, T)                                 \
    SIM_VECTOR2(name, T)                                     \
    struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; }; \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
SIM_VECTORS(uchar, unsigned char)
SIM_VECTORS(ushort, unsigned short)
SIM_VECTORS(int, int)
SIM_VECTORS(uint, unsigned)
SIM_VECTORS(float, float)
SIM_VECTOR2(double, double)
SIM_VECTOR2(longlong, long long)
SIM_VECTOR2(ulonglong, unsigned long long)

// Barriers and warp operations.

inline void __syncthreads(int line = __builtin_LINE()) { sim::machine->barrier(0, line); }
inline int __syncthreads_count(int vote, int line = __builtin_LINE()) { return sim::machine->barrier(vote, line); }
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) { return __syncthreads_count(vote, line) != 0; }
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) { return __syncthreads_count(!vote, line) == 0; }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __trap() { __builtin_trap(); }

inline unsigned __ballot_sync(unsigned mask, int vote) { return sim::machine->exchange(sim::WarpOp::ballot, mask, vote != 0, 0); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
inline void __syncwarp(unsigned mask = ~0u) { __ballot_sync(mask, 0); }
template <class T> inline unsigned __match_any_sync(unsigned mask, T value) {
    return sim::machine->exchange(sim::WarpOp::match, mask, sim::bits<sim::word>(value), 0);
}

template <class T> inline T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    return sim::shuffle(mask, value, (sim::lane() & -width) | (source & (width - 1)));
}
template <class T> inline T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    int lane = sim::lane();
    return sim::shuffle(mask, value, unsigned(lane & (width - 1)) >= delta ? lane - delta : lane);
}
template <class T> inline T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    int lane = sim::lane();
    return sim::shuffle(mask, value, (lane & (width - 1)) + delta < unsigned(width) ? lane + delta : lane);
}
template <class T> inline T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
    int lane = sim::lane();
    return sim::shuffle(mask, value, (lane ^ flip) <= (lane | (width - 1)) ? lane ^ flip : lane);
}

#define SIM_REDUCE(name, op, T) \
    inline T __reduce_##name##_sync(unsigned mask, T value) { return sim::machine->exchange(sim::WarpOp::op, mask, value, 0); }
SIM_REDUCE(add, add, int) SIM_REDUCE(add, add, unsigned)
SIM_REDUCE(min, min, int) SIM_REDUCE(min, min, unsigned)
SIM_REDUCE(max, max, int) SIM_REDUCE(max, max, unsigned)
SIM_REDUCE(and, bit_and, unsigned) SIM_REDUCE(or, bit_or, unsigned) SIM_REDUCE(xor, bit_xor, unsigned)

// Memory. Floating-point atomics are left out on purpose: their results would not repeat.

#define SIM_ATOMIC(name, updated)                                               \
    template <class T> inline T name(T *p, typename sim::Same<T>::type value) { \
        static_assert(sizeof(T) >= 4 && T(1) / 2 == 0);                         \
        T old = *p;                                                             \
        *p = updated;                                                           \
        return old;                                                             \
    }
SIM_ATOMIC(atomicAdd, old + value)
SIM_ATOMIC(atomicSub, old - value)
SIM_ATOMIC(atomicMin, value < old ? value : old)
SIM_ATOMIC(atomicMax, value > old ? value : old)
SIM_ATOMIC(atomicAnd, old & value)
SIM_ATOMIC(atomicOr, old | value)
SIM_ATOMIC(atomicXor, old ^ value)
SIM_ATOMIC(atomicExch, value)
SIM_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
template <class T> inline T atomicCAS(T *p, typename sim::Same<T>::type expected, typename sim::Same<T>::type value) {
    return *p == expected ? atomicExch(p, value) : *p;
}

#define SIM_LOAD(name) template <class T> inline T name(const T *p) { return *p; }
SIM_LOAD(__ldg) SIM_LOAD(__ldcs) SIM_LOAD(__ldcg) SIM_LOAD(__ldca) SIM_LOAD(__ldcv)
#define SIM_STORE(name) template <class T> inline void name(T *p, typename sim::Same<T>::type value) { *p = value; }
SIM_STORE(__stcs) SIM_STORE(__stcg)
inline void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
extern "C" int printf(const char *, ...);

// Integers.

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(sim::word x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline sim::word __brevll(sim::word x) {
    sim::word reversed = 0;
    for (int i = 0; i < 64; i++) reversed |= (x >> i & 1) << (63 - i);
    return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return sim::word(a) * b >> 32; }
inline sim::word __umul64hi(sim::word a, sim::word b) { return (unsigned __int128)a * b >> 64; }
inline unsigned __funnelshift_l(unsigned lo, unsigned hi, unsigned n) { return (sim::word(hi) << 32 | lo) << (n & 31) >> 32; }
inline unsigned __funnelshift_r(unsigned lo, unsigned hi, unsigned n) { return (sim::word(hi) << 32 | lo) >> (n & 31); }
inline unsigned __byte_perm(unsigned lo, unsigned hi, unsigned picks) {
    unsigned result = 0;
    for (int i = 0; i < 4; i++) result |= ((sim::word(hi) << 32 | lo) >> 8 * (picks >> 4 * i & 7) & 255) << 8 * i;
    return result;
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    for (int i = 0; i < 32; i += 8) sum += (a >> i & 255) * (b >> i & 255);
    return sum;
}
inline int __dp4a(int a, int b, int sum) {
    for (int i = 0; i < 32; i += 8) sum += (signed char)(a >> i) * (signed char)(b >> i);
    return sum;
}

#define SIM_PACKED_AS(name, Lane, result)                                  \
    template <class = void> inline unsigned name(unsigned a, unsigned b) { \
        return sim::lanewise<Lane>(a, b, [](Lane x, Lane y) { return result; }); \
    }
#define SIM_PACKED(name, sign, result) SIM_PACKED_AS(name##2, sign short, result) SIM_PACKED_AS(name##4, sign char, result)
SIM_PACKED(__vmaxs, signed, x > y ? x : y)
SIM_PACKED(__vmaxu, unsigned, x > y ? x : y)
SIM_PACKED(__vmins, signed, x < y ? x : y)
SIM_PACKED(__vminu, unsigned, x < y ? x : y)
SIM_PACKED(__vcmpeq, unsigned, -(x == y))
SIM_PACKED(__vcmpne, unsigned, -(x != y))
SIM_PACKED(__vabsdiffu, unsigned, x > y ? x - y : y - x)
template <class = void> inline unsigned __vsadu4(unsigned a, unsigned b) { return __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u); }

#define SIM_ORDER(R, A, B)                                          \
    inline R min(A a, B b) { return (R)a < (R)b ? (R)a : (R)b; } \
    inline R max(A a, B b) { return (R)a > (R)b ? (R)a : (R)b; }
#define SIM_INTEGER(T)                                                                                   \
    SIM_ORDER(T, T, T) SIM_ORDER(unsigned T, unsigned T, unsigned T) SIM_ORDER(unsigned T, unsigned T, T) \
    SIM_ORDER(unsigned T, T, unsigned T) inline T abs(T x) { return x < 0 ? -x : x; }
SIM_INTEGER(int) SIM_INTEGER(long) SIM_INTEGER(long long)

// Floating point.

#define SIM_CAST(name, From, To) inline To name(From x) { return __builtin_bit_cast(To, x); }
SIM_CAST(__float_as_uint, float, unsigned) SIM_CAST(__uint_as_float, unsigned, float)
SIM_CAST(__float_as_int, float, int) SIM_CAST(__int_as_float, int, float)
SIM_CAST(__double_as_longlong, double, long long) SIM_CAST(__longlong_as_double, long long, double)
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int hi, int lo) { return __longlong_as_double(sim::word(hi) << 32 | unsigned(lo)); }

#define SIM_ROUNDED(name, op)                                       \
    inline float __f##name##_rn(float a, float b) { return a op b; } \
    inline double __d##name##_rn(double a, double b) { return a op b; }
SIM_ROUNDED(add, +) SIM_ROUNDED(sub, -) SIM_ROUNDED(mul, *) SIM_ROUNDED(div, /)

// Declares name for both widths, and namef. In the parameters, T is the width.
#define SIM_MATH(name, params, args)                                                                    \
    namespace sim_float { using T = float; inline T name params { return __builtin_##name##f args; }     \
                          inline T name##f params { return __builtin_##name##f args; } }                \
    namespace sim_double { using T = double; inline T name params { return __builtin_##name args; } }   \
    using sim_float::name; using sim_float::name##f; using sim_double::name;
#define SIM_MATH1(name) SIM_MATH(name, (T x), (x))
#define SIM_MATH2(name) SIM_MATH(name, (T x, T y), (x, y))
SIM_MATH1(sqrt) SIM_MATH1(fabs) SIM_MATH1(floor) SIM_MATH1(ceil) SIM_MATH1(trunc) SIM_MATH1(rint)
SIM_MATH1(exp) SIM_MATH1(exp2) SIM_MATH1(log) SIM_MATH1(log2)
SIM_MATH1(log1p) SIM_MATH1(sinh) SIM_MATH1(cosh) SIM_MATH2(atan2)
SIM_MATH2(copysign) SIM_MATH2(fmod) SIM_MATH2(hypot) SIM_MATH2(pow)
// The C library's double ones miss CUDA's bound at the hardest angles.
#define SIM_EXTENDED(name)                                           \
    inline double name(double x) { return __builtin_##name##l(x); } \
    inline float name##f(float x) { return __builtin_##name##f(x); }
SIM_EXTENDED(sin) SIM_EXTENDED(cos)
SIM_MATH(fma, (T x, T y, T z), (x, y, z))
SIM_MATH(ldexp, (T x, int n), (x, n))
SIM_MATH(scalbn, (T x, int n), (x, n))
SIM_MATH(frexp, (T x, int *n), (x, n))

// Unlike the C library's, these pass over a signalling NaN too, and put -0 below +0.
#define SIM_REAL(T, suffix)                                                                              \
    inline bool isnan(T x) { return x != x; }                                                            \
    inline bool isinf(T x) { return __builtin_isinf(x); }                                                \
    inline bool isfinite(T x) { return __builtin_isfinite(x); }                                          \
    inline bool signbit(T x) { return __builtin_signbit(x); }                                            \
    inline T abs(T x) { return fabs(x); }                                                                \
    inline T min(T a, T b) { return a != a || b < a || (a == b && signbit(b)) ? b : a; }                 \
    inline T max(T a, T b) { return a != a || b > a || (a == b && signbit(a)) ? b : a; }                 \
    inline T fmin(T a, T b) { return min(a, b); }                                                        \
    inline T fmax(T a, T b) { return max(a, b); }                                                        \
    inline T __fma##suffix##_rn(T a, T b, T c) { return fma(a, b, c); }
SIM_REAL(float, f) SIM_REAL(double, )
inline float fminf(float a, float b) { return min(a, b); }
inline float fmaxf(float a, float b) { return max(a, b); }
