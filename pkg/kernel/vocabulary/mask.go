//go:build ignore

// Comparisons, and what can be done with their masks.
package vocabulary

//lane:for plain: ints floats

type Mask = bool

func Greater(a, b Vec) Mask { return a > b }
func Equal(a, b Vec) Mask   { return a == b }
func Both(a, b Mask) Mask   { return a && b }
func Either(a, b Mask) Mask { return a || b }
func Any(m Mask) bool       { return m }

// Select returns a where m is set, and b elsewhere.
func Select(m Mask, a, b Vec) Vec {
	if m {
		return a
	}
	return b
}

// Keep returns v where m is set, and zero elsewhere.
func Keep(m Mask, v Vec) Vec { return Select(m, v, 0) }

// Prefix sets the first n lanes. n is positive, and may exceed Lanes.
func Prefix(n int) Mask { return true }

// First returns the first lane that is set, given that one is.
func First(m Mask) int { return 0 }

// Count returns how many lanes are set.
func Count(m Mask) int { return int(Keep(m, 1)) }

//lane:for plain: ints

// Ones returns -1 where m is set, and zero elsewhere.
func Ones(m Mask) Vec { return Keep(m, -1) }

//lane:for plain: floats

func IsNaN(v Vec) Mask { return v != v }

//lane:for vector: ints floats

type Mask = archsimd.MASK

func Greater(a, b Vec) Mask       { return a.Greater(b) }
func Equal(a, b Vec) Mask         { return a.Equal(b) }
func Both(a, b Mask) Mask         { return a.And(b) }
func Either(a, b Mask) Mask       { return a.Or(b) }
func Select(m Mask, a, b Vec) Vec { return a.IfElse(m, b) }

//lane:for neon avx2: ints

func Keep(m Mask, v Vec) Vec { return v.And(m.ToVEC()) }

//lane:for neon avx2: floats

func Keep(m Mask, v Vec) Vec { return v.Masked(m) }

//lane:for avx512: ints floats

// Masked would go through a vector of bits, and Go 1.27 miscompiles two of those after a load.
func Keep(m Mask, v Vec) Vec { return v.IfElse(m, Vec{}) }

//lane:for vector: ints

func Ones(m Mask) Vec { return m.ToVEC() }

//lane:for x86: floats

func IsNaN(v Vec) Mask { return v.IsNaN() }

//lane:for avx2: ints floats

func Any(m Mask) bool { return !m.ToINTS().IsZero() }

//lane:for neon avx2: ints floats

func Prefix(n int) Mask {
	return archsimd.LoadINTSArray((*[Lanes]intWIDTH)(unsafe.Add(unsafe.Pointer(&kernel.Ramp), kernel.Slack-min(n, Lanes)*Size))).Greater(archsimd.INTS{})
}

//lane:for avx512: ints floats

func Any(m Mask) bool { return m.ToBits() != 0 }

func Prefix(n int) Mask { return archsimd.MASKFromBits(1<<uint(min(n, Lanes)) - 1) }

//lane:for avx2: i8 i32 i64 floats

func First(m Mask) int { return bits.TrailingZeros32(uint32(m.ToBits())) }
func Count(m Mask) int { return bits.OnesCount32(uint32(m.ToBits())) }

//lane:for avx2: i16

// byteBits stands in for ToBits, which needs AVX-512 at this width.
func byteBits(m Mask) uint32 { return archsimd.BYTES{}.Greater(m.ToVEC().AsBYTES()).ToBits() }

func First(m Mask) int { return bits.TrailingZeros32(byteBits(m)) >> 1 }
func Count(m Mask) int { return bits.OnesCount32(byteBits(m)) >> 1 }

//lane:for avx512: ints floats

func First(m Mask) int { return bits.TrailingZeros64(uint64(m.ToBits())) }
func Count(m Mask) int { return bits.OnesCount64(uint64(m.ToBits())) }

//lane:for all: floats

// NotFinite is set for infinities and NaN.
func NotFinite(v Vec) Mask { return IsNaN(Sub(v, v)) }

//lane:for all: i32 i64

// NotFinite is never set.
func NotFinite(v Vec) Mask { return Greater(v, v) }
