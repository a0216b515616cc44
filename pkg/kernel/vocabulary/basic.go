//go:build ignore

// Package vocabulary is all that loops know of archsimd. Each section is copied into the
// packages of the tiers and lane types that its heading lists, with these words replaced (shown
// for AVX2 and f32): VEC Float32x8, HALF and XMM Float32x4, MASK Mask32x8, INTS Int32x8, BYTES
// Int8x32, SIGNED i32, ELEM float32, WIDTH 32, LANES 8, DTYPE Float32, TIER AVX2.
//
// Every word must stay within the compiler's inlining budget, and none may use scalar floats on
// a vector tier. This file has types, memory and arithmetic.
package vocabulary

//lane:for all: ints floats stored

// What a loop may know of its instance.
const (
	Tier  = kernel.TIER
	Type  = dtype.DTYPE
	Lanes = LANES
	Size  = WIDTH / 8
	Bytes = Lanes * Size
)

// Elem is one lane.
type Elem = ELEM

//lane:for plain neon: ints floats stored

// Leave ends a run of vector code.
func Leave() {}

//lane:for x86: ints floats stored

// Leave ends a run of vector code, since scalar float code is slow until then.
func Leave() { archsimd.ClearAVXUpperBits() }

//lane:for all: ints floats stored

// LeaveWith is Leave for a loop that returns a condition, which the compiler could otherwise work out
// from vectors afterwards.
func LeaveWith(result bool) bool {
	if result {
		Leave()
		return true
	}
	Leave()
	return false
}

//lane:for plain: ints floats

type Vec = Elem

func Load(p unsafe.Pointer) Vec     { return *(*Vec)(p) }
func Store(p unsafe.Pointer, v Vec) { *(*Vec)(p) = v }
func Splat(x Elem) Vec              { return x }
func Add(a, b Vec) Vec              { return a + b }
func Sub(a, b Vec) Vec              { return a - b }

//lane:for vector: ints floats

type Vec = archsimd.VEC

func Load(p unsafe.Pointer) Vec     { return archsimd.LoadVECArray((*[Lanes]Elem)(p)) }
func Store(p unsafe.Pointer, v Vec) { v.StoreArray((*[Lanes]Elem)(p)) }
func Add(a, b Vec) Vec              { return a.Add(b) }
func Sub(a, b Vec) Vec              { return a.Sub(b) }

//lane:for all: ints floats

func Zero() (v Vec) { return }

//lane:for plain: ints

func And(a, b Vec) Vec            { return a & b }
func Or(a, b Vec) Vec             { return a | b }
func Xor(a, b Vec) Vec            { return a ^ b }
func AndNot(a, b Vec) Vec         { return a &^ b }
func Max(a, b Vec) Vec            { return max(a, b) }
func Min(a, b Vec) Vec            { return min(a, b) }
func ShiftLeft(v Vec, n uint) Vec { return v << n }

// ShiftRight shifts zeros in.
func ShiftRight(v Vec, n uint) Vec { return Vec(uintWIDTH(v) >> n) }

//lane:for vector: ints

func Splat(x Elem) Vec    { return archsimd.BroadcastVEC(x) }
func And(a, b Vec) Vec    { return a.And(b) }
func Or(a, b Vec) Vec     { return a.Or(b) }
func Xor(a, b Vec) Vec    { return a.Xor(b) }
func AndNot(a, b Vec) Vec { return a.AndNot(b) }

//lane:for vector: i16 i32 i64

func ShiftLeft(v Vec, n uint) Vec { return v.ShiftAllLeft(uint64(n)) }

// ShiftRight shifts zeros in.
func ShiftRight(v Vec, n uint) Vec { return v.ToBits().ShiftAllRight(uint64(n)).BitsToDTYPE() }

//lane:for vector: i8 i16 i32 floats

func Max(a, b Vec) Vec { return a.Max(b) }
func Min(a, b Vec) Vec { return a.Min(b) }

//lane:for avx512: i64

func Max(a, b Vec) Vec { return a.Max(b) }
func Min(a, b Vec) Vec { return a.Min(b) }

//lane:for neon avx2: i64

func Max(a, b Vec) Vec { return a.IfElse(a.Greater(b), b) }
func Min(a, b Vec) Vec { return b.IfElse(a.Greater(b), a) }

//lane:for avx2: i8 i16 i32

func WithSign(magnitude, like Vec) Vec { return magnitude.MulSign(like) }

//lane:for avx2: i64

func WithSign(magnitude, like Vec) Vec {
	negative := Vec{}.Greater(like).ToVEC()
	return magnitude.Xor(negative).Sub(negative)
}

//lane:for avx512: ints

func WithSign(magnitude, like Vec) Vec {
	return Vec{}.Sub(magnitude).IfElse(Vec{}.Greater(like), magnitude)
}

//lane:for plain: ints

// WithSign negates magnitude where like is negative. Where like is zero, magnitude must be too.
func WithSign(magnitude, like Vec) Vec { return (magnitude ^ like>>(WIDTH-1)) - like>>(WIDTH-1) }

//lane:for plain: floats

func Mul(a, b Vec) Vec       { return Vec(a * b) } // the conversion forbids contraction into FMA
func Div(a, b Vec) Vec       { return a / b }
func Sqrt(v Vec) Vec         { return Vec(math.Sqrt(float64(v))) }
func MulAdd(a, b, c Vec) Vec { return Vec(math.FMA(float64(a), float64(b), float64(c))) }
func Max(a, b Vec) Vec       { return max(a, b) } // no tier promises which NaN or zero it picks
func Min(a, b Vec) Vec       { return min(a, b) }

func ToBits(v Vec) SIGNED.Vec   { return SIGNED.Vec(math.FloatWIDTHbits(v)) }
func FromBits(v SIGNED.Vec) Vec { return math.FloatWIDTHfrombits(uintWIDTH(v)) }

//lane:for vector: floats

func Mul(a, b Vec) Vec       { return a.Mul(b) }
func Div(a, b Vec) Vec       { return a.Div(b) }
func Sqrt(v Vec) Vec         { return v.Sqrt() }
func MulAdd(a, b, c Vec) Vec { return a.MulAdd(b, c) }

func ToBits(v Vec) SIGNED.Vec   { return v.ToBits().BitsToIntWIDTH() }
func FromBits(v SIGNED.Vec) Vec { return v.ToBits().BitsToDTYPE() }

// Splat goes through an integer register, so that a constant needs no scalar float instruction.
func Splat(x Elem) Vec { return FromBits(SIGNED.Splat(intWIDTH(math.FloatWIDTHbits(x)))) }

//lane:for all: f64

// Accumulate adds x to sum, and the rounding error of that addition to lost.
func Accumulate(sum, lost, x Vec) (Vec, Vec) {
	next := Add(sum, x)
	return next, Add(lost, roundingError(sum, x, next))
}

//lane:for plain: f64

func roundingError(a, b, sum Vec) Vec { return a - (sum - (sum - a)) + (b - (sum - a)) }

//lane:for vector: f64

func roundingError(a, b, sum Vec) Vec { return a.Sub(sum.Sub(sum.Sub(a))).Add(b.Sub(sum.Sub(a))) }

//lane:for all: i64

// Accumulate adds x to sum, which loses nothing.
func Accumulate(sum, lost, x Vec) (Vec, Vec) { return Add(sum, x), lost }

//lane:for all: ints

// An integer is its own bits, so that a loop can take floats or integers.
func ToBits(v Vec) Vec   { return v }
func FromBits(v Vec) Vec { return v }
