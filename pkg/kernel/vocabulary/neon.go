//go:build ignore

// The words that NEON spells in its own way. It has no mask registers, no compress and no 64-bit
// multiply, it widens one step at a time, and its vectors change type only by way of unsigned ones.
package vocabulary

//lane:for neon: i8

// Shuffle picks bytes. A negative index gives zero.
func Shuffle(v, indices Vec) Vec { return v.LookupOrZero(indices) }

//lane:for neon: ints

func LoadGroups(p unsafe.Pointer, _ int) Vec { return Load(p) }
func Interleave(a, b Vec) (low, high Vec)    { return a.InterleaveLo(b), a.InterleaveHi(b) }

func WithSign(magnitude, like Vec) Vec {
	negative := like.ShiftAllRight(WIDTH - 1)
	return magnitude.Xor(negative).Sub(negative)
}

//lane:for neon: i8 i16 i32

func MaxLane(v Vec) Elem { return v.ReduceMax() }

//lane:for neon: i64

func MaxLane(v Vec) Elem   { return max(v.GetElem(0), v.GetElem(1)) }
func firstBits(v Vec) Elem { return v.GetElem(0) }

func Multiply(a, b Vec) Vec {
	return a.SetElem(0, a.GetElem(0)*b.GetElem(0)).SetElem(1, a.GetElem(1)*b.GetElem(1))
}

//lane:for neon: i64 f64

func AddLanes(v Vec) Vec                 { return v.ConcatAddPairs(v) }
func SplatFirst(v Vec) Vec               { return archsimd.BroadcastVEC(v.GetElem(0)) }
func LoadSplat(p unsafe.Pointer) Vec     { return archsimd.BroadcastVEC(*(*Elem)(p)) }
func StoreFirst(p unsafe.Pointer, v Vec) { *(*Elem)(p) = v.GetElem(0) }

//lane:for neon: floats

func IsNaN(v Vec) Mask     { return v.NotEqual(v) }
func Abs(v Vec) Vec        { return v.Abs() }
func Negative(v Vec) Vec   { return v.Neg() }
func Maximum(a, b Vec) Vec { return a.IfElse(a.Greater(b).Or(a.NotEqual(a)), b) }
func Minimum(a, b Vec) Vec { return a.IfElse(b.Greater(a).Or(a.NotEqual(a)), b) }

//lane:for neon: i8

// maskBits has 64/Lanes bits for each lane. Here a narrowing shift takes four from each byte.
func maskBits(m Mask) uint64 {
	return m.ToINTS().ToBits().ReshapeToUint16s().ShiftAllRight(4).TruncToUint8().ReshapeToUint64s().GetElem(0)
}

//lane:for neon: i16

func maskBits(m Mask) uint64 { return m.ToINTS().ToBits().TruncToUint8().ReshapeToUint64s().GetElem(0) }

func StoreTruths(p unsafe.Pointer, m Mask) { *(*uint64)(p) = maskBits(m) & 0x0101010101010101 }
func LoadFalsehoods(p unsafe.Pointer) Mask {
	return (*(*archsimd.Int8x16)(p)).ExtendLo8ToInt16().Equal(Vec{})
}

//lane:for neon: i32 f32

func maskBits(m Mask) uint64 {
	return m.ToINTS().ToBits().TruncToUint16().ReshapeToUint64s().GetElem(0)
}

func StoreTruths(p unsafe.Pointer, m Mask) {
	*(*uint32)(p) = m.ToINTS().ToBits().TruncToUint16().TruncToUint8().ReshapeToUint32s().GetElem(0) & 0x01010101
}

//lane:for neon: i64 f64

func maskBits(m Mask) uint64 {
	return m.ToINTS().ToBits().TruncToUint32().ReshapeToUint64s().GetElem(0)
}

// The two bytes in the middle belong to one lane each.
func StoreTruths(p unsafe.Pointer, m Mask) { *(*uint16)(p) = uint16(maskBits(m)>>24) & 0x0101 }

//lane:for neon: ints floats

func Any(m Mask) bool  { return maskBits(m) != 0 }
func First(m Mask) int { return int(uint(bits.TrailingZeros64(maskBits(m))) / (64 / Lanes)) }
func Count(m Mask) int { return int(uint(bits.OnesCount64(maskBits(m))) / (64 / Lanes)) }

//lane:for neon: i32

// The product gathers one bit of each lane at the top.
func Bits(m Mask) uint { return uint(maskBits(m) & 0x0008000400020001 * 0x0001000100010001 >> 48) }

func SumLanes(v Vec) int { return int(v.ReduceSum()) }

func LoadFalsehoods(p unsafe.Pointer) Mask {
	return (*(*archsimd.Int8x16)(p)).ExtendLo8ToInt16().ExtendLo4ToInt32().Equal(Vec{})
}

//lane:for neon: i64

func Bits(m Mask) uint { return uint(maskBits(m) >> 31 & 3) }

func LoadFalsehoods(p unsafe.Pointer) Mask {
	return (*(*archsimd.Int8x16)(p)).ExtendLo8ToInt16().ExtendLo4ToInt32().ExtendLo2ToInt64().Equal(Vec{})
}

//lane:for neon: i32 i64

func Compress(v Vec, set uint) Vec {
	return v.ToBits().ReshapeToUint8s().LookupOrZero(archsimd.LoadUint8x16Array(&kernel.Packings.BytesOfWIDTH[set&AllLanes])).ReshapeToUintWIDTHs().BitsToDTYPE()
}

//lane:for neon: i8

func LoadShort(p unsafe.Pointer) i16.Vec { return Load(p).ExtendLo8ToInt16() }

//lane:for neon: u8

func LoadShort(p unsafe.Pointer) i16.Vec {
	return (*(*archsimd.VEC)(p)).ExtendLo8ToUint16().BitsToInt16()
}

//lane:for neon: i8 u8

func LoadTerm(p unsafe.Pointer) i32.Vec { return LoadShort(p).ExtendLo4ToInt32() }

//lane:for neon: i16

func LoadTerm(p unsafe.Pointer) i32.Vec { return Load(p).ExtendLo4ToInt32() }

//lane:for neon: u16

func LoadTerm(p unsafe.Pointer) i32.Vec {
	return (*(*archsimd.VEC)(p)).ExtendLo4ToUint32().BitsToInt32()
}

//lane:for neon: i8 i16 u8 u16

func LoadWide(p unsafe.Pointer) i64.Vec { return LoadTerm(p).ExtendLo2ToInt64() }

//lane:for neon: i32

func LoadWide(p unsafe.Pointer) i64.Vec { return Load(p).ExtendLo2ToInt64() }

func Widen(v Vec) (low, high i64.Vec) {
	return v.ExtendLo2ToInt64(), v.InterleaveHi(v.ShiftAllRight(31)).ToBits().ReshapeToUint64s().BitsToInt64()
}

func StoreHalves(p unsafe.Pointer, v Vec) {
	*(*uint64)(p) = v.ToBits().TruncToUint16().ReshapeToUint64s().GetElem(0)
}

//lane:for neon: u32

func LoadWide(p unsafe.Pointer) i64.Vec {
	return (*(*archsimd.VEC)(p)).ExtendLo2ToUint64().BitsToInt64()
}

//lane:for neon: i8 i16 i32 u8 u16

func LoadReal(p unsafe.Pointer) f64.Vec { return LoadWide(p).ConvertToFloat64() }

//lane:for neon: f32

func FromInts(v i32.Vec) Vec            { return v.ConvertToFloat32() }
func LoadReal(p unsafe.Pointer) f64.Vec { return Load(p).ConvertLo2ToFloat64() }

func Widen(v Vec) (low, high f64.Vec) {
	pairs := v.ToBits().ReshapeToUint64s()
	return v.ConvertLo2ToFloat64(), pairs.InterleaveHi(pairs).ReshapeToUint32s().BitsToFloat32().ConvertLo2ToFloat64()
}

func StoreReal(p unsafe.Pointer, v f64.Vec) {
	*(*uint64)(p) = v.ConvertToFloat32().ToBits().ReshapeToUint64s().GetElem(0)
}

//lane:for neon: f64

func StoreInts(p unsafe.Pointer, v Vec) {
	*(*uint64)(p) = v.ConvertToInt64().ToBits().TruncToUint32().ReshapeToUint64s().GetElem(0)
}

//lane:for neon: f16

func LoadTerm(p unsafe.Pointer) f32.Vec {
	v := (*(*archsimd.Int16x8)(p)).ExtendLo4ToInt32().ShiftAllLeft(13)
	exponent, above := *(*i32.Vec)(unsafe.Pointer(&kernel.HalfBits[0])), *(*i32.Vec)(unsafe.Pointer(&kernel.HalfBits[1]))
	return v.AndNot(above).Or(v.And(exponent).Equal(exponent).ToInt32x4().And(above)).ToBits().BitsToFloat32()
}
