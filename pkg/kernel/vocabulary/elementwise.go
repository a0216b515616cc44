//go:build ignore

// The primitives of package expr, under their own names, and the words that carry bool bytes.
package vocabulary

//lane:for plain: ints floats

func Subtract(a, b Vec) Vec   { return a - b }
func Multiply(a, b Vec) Vec   { return Vec(a * b) }
func Negative(v Vec) Vec      { return -v }
func Less(a, b Vec) Mask      { return a < b }
func LessEqual(a, b Vec) Mask { return a <= b }
func NotEqual(a, b Vec) Mask  { return a != b }

// StoreTruths writes a bool for each lane.
func StoreTruths(p unsafe.Pointer, m Mask) { *(*bool)(p) = m }

//lane:for vector: ints floats

func Subtract(a, b Vec) Vec   { return a.Sub(b) }
func Less(a, b Vec) Mask      { return b.Greater(a) }
func LessEqual(a, b Vec) Mask { return a.LessEqual(b) }
func NotEqual(a, b Vec) Mask  { return a.NotEqual(b) }

//lane:for vector: i8 i16 i32 floats

func Multiply(a, b Vec) Vec { return a.Mul(b) }

//lane:for avx512: i64

func Multiply(a, b Vec) Vec { return a.Mul(b) }

//lane:for avx2: i64

func Multiply(a, b Vec) Vec {
	x, y := a.AsUint32x8(), b.AsUint32x8()
	crossed := x.Mul(y.PermuteScalarsGrouped(1, 0, 3, 2)).AsUint64x4()
	return x.MulWidenEven(y).Add(crossed.Add(crossed.ShiftAllRight(32)).ShiftAllLeft(32)).BitsToInt64()
}

//lane:for all: ints

func Abs(v Vec) Vec { return WithSign(v, v) }

//lane:for plain: ints

func Not(v Vec) Vec        { return ^v }
func Maximum(a, b Vec) Vec { return max(a, b) }
func Minimum(a, b Vec) Vec { return min(a, b) }

// FlipSign inverts the top bit, after which unsigned integers order as signed ones.
func FlipSign(v Vec) Vec { return v ^ math.MinIntWIDTH }

// LoadFalsehoods reads a bool for each lane, and sets the lanes where it is false.
func LoadFalsehoods(p unsafe.Pointer) Mask { return *(*int8)(p) == 0 }

//lane:for vector: ints

func Not(v Vec) Vec      { return v.Not() }
func Negative(v Vec) Vec { return Vec{}.Sub(v) }
func FlipSign(v Vec) Vec { return v.Xor(*(*Vec)(unsafe.Pointer(&kernel.Signs[Size]))) }

//lane:for vector: i8 i16 i32

func Maximum(a, b Vec) Vec { return a.Max(b) }
func Minimum(a, b Vec) Vec { return a.Min(b) }

//lane:for vector: i64

func Maximum(a, b Vec) Vec { return a.IfElse(a.Greater(b), b) }
func Minimum(a, b Vec) Vec { return b.IfElse(a.Greater(b), a) }

//lane:for plain: floats

func Abs(v Vec) Vec       { return Vec(math.Abs(float64(v))) }
func Floor(v Vec) Vec     { return Vec(math.Floor(float64(v))) }
func Ceil(v Vec) Vec      { return Vec(math.Ceil(float64(v))) }
func Trunc(v Vec) Vec     { return Vec(math.Trunc(float64(v))) }
func Rint(v Vec) Vec      { return Vec(math.RoundToEven(float64(v))) }
func FlipSign(v Vec) Vec  { return -v }
func Divide(a, b Vec) Vec { return a / b }

// Maximum and Minimum give a NaN if there is one, and b for two zeros.
func Maximum(a, b Vec) Vec { return Select(a > b || a != a, a, b) }
func Minimum(a, b Vec) Vec { return Select(a < b || a != a, a, b) }

//lane:for x86: floats

func Abs(v Vec) Vec {
	return v.AsINTS().AndNot(*(*archsimd.INTS)(unsafe.Pointer(&kernel.Signs[Size]))).AsVEC()
}

func Negative(v Vec) Vec {
	return v.AsINTS().Xor(*(*archsimd.INTS)(unsafe.Pointer(&kernel.Signs[Size]))).AsVEC()
}

func Maximum(a, b Vec) Vec { return a.IfElse(a.Greater(b).Or(a.IsNaN()), b) }
func Minimum(a, b Vec) Vec { return a.IfElse(b.Greater(a).Or(a.IsNaN()), b) }

//lane:for vector: floats

func FlipSign(v Vec) Vec  { return Negative(v) }
func Divide(a, b Vec) Vec { return a.Div(b) }

//lane:for neon avx2: floats

func Floor(v Vec) Vec { return v.Floor() }
func Ceil(v Vec) Vec  { return v.Ceil() }
func Trunc(v Vec) Vec { return v.Trunc() }
func Rint(v Vec) Vec  { return v.Round() }

//lane:for avx512: floats

func Floor(v Vec) Vec { return v.FloorScaled(0) }
func Ceil(v Vec) Vec  { return v.CeilScaled(0) }
func Trunc(v Vec) Vec { return v.TruncScaled(0) }
func Rint(v Vec) Vec  { return v.RoundScaled(0) }

//lane:for plain: i8

// Truth turns every byte that is not 0 into 1.
func Truth(v Vec) Vec { return Vec(min(uint8(v), 1)) }

//lane:for vector: i8

func Truth(v Vec) Vec {
	return v.ToBits().Min((*(*Vec)(unsafe.Pointer(&kernel.Ramp))).ToBits()).BitsToInt8()
}

func StoreTruths(p unsafe.Pointer, m Mask) { m.ToVEC().Abs().StoreArray((*[Lanes]Elem)(p)) }
func LoadFalsehoods(p unsafe.Pointer) Mask { return (*(*Vec)(p)).Equal(Vec{}) }

//lane:for avx2: i16

func StoreTruths(p unsafe.Pointer, m Mask) {
	pairs := m.ToVEC().AsInt8x32().Abs().AsUint32x8().ShiftAllLeft(8).ShiftAllRight(16).BitsToInt32()
	pairs.GetLo().SaturateToUint16Concat(pairs.GetHi()).StoreArray((*[8]uint16)(p))
}

func LoadFalsehoods(p unsafe.Pointer) Mask {
	return (*(*archsimd.Int8x16)(p)).ExtendToInt16().Equal(Vec{})
}

//lane:for avx512: i16

func StoreTruths(p unsafe.Pointer, m Mask) {
	m.ToVEC().Abs().TruncToInt8().StoreArray((*[Lanes]int8)(p))
}
func LoadFalsehoods(p unsafe.Pointer) Mask {
	return (*(*archsimd.Int8x32)(p)).ExtendToInt16().Equal(Vec{})
}

//lane:for avx2: i32

func LoadFalsehoods(p unsafe.Pointer) Mask {
	return (*(*archsimd.Int8x16)(p)).ExtendLo8ToInt32().Equal(Vec{})
}

//lane:for avx512: i32

func LoadFalsehoods(p unsafe.Pointer) Mask {
	return (*(*archsimd.Int8x16)(p)).ExtendToInt32().Equal(Vec{})
}

//lane:for avx2: i64

func LoadFalsehoods(p unsafe.Pointer) Mask {
	return (*(*archsimd.Int8x16)(p)).ExtendLo4ToInt64().Equal(Vec{})
}

//lane:for avx512: i64

func LoadFalsehoods(p unsafe.Pointer) Mask {
	return (*(*archsimd.Int8x16)(p)).ExtendLo8ToInt64().Equal(Vec{})
}

//lane:for avx2: i32 f32

func StoreTruths(p unsafe.Pointer, m Mask) { *(*uint64)(p) = kernel.Truths[m.ToBits()] }

//lane:for avx2: i64 f64

func StoreTruths(p unsafe.Pointer, m Mask) { *(*uint32)(p) = uint32(kernel.Truths[m.ToBits()]) }

//lane:for avx512: i32 f32

func StoreTruths(p unsafe.Pointer, m Mask) {
	set := m.ToBits()
	*(*uint64)(p), *(*uint64)(unsafe.Add(p, 8)) = kernel.Truths[uint8(set)], kernel.Truths[set>>8]
}

//lane:for avx512: i64 f64

func StoreTruths(p unsafe.Pointer, m Mask) { *(*uint64)(p) = kernel.Truths[m.ToBits()] }
