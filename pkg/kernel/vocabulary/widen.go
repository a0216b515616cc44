//go:build ignore

// Words that change the width or the class of lanes. A load may read a whole 16 bytes and use
// fewer. A term is the narrowest lane in which eight elements can be added: i32, i64, f32 or f64.
package vocabulary

//lane:for plain: i8 i16 u8 u16

// LoadTerm reads as many elements as a vector of terms has lanes.
func LoadTerm(p unsafe.Pointer) i32.Vec { return i32.Vec(*(*Elem)(p)) }

//lane:for plain: b8

func LoadTerm(p unsafe.Pointer) i32.Vec { return i32.Vec(min(*(*Elem)(p), 1)) }

//lane:for plain: bf16

func LoadTerm(p unsafe.Pointer) f32.Vec { return dtype.BFloat16Value(*(*Elem)(p)) }

//lane:for avx2: i8

func LoadTerm(p unsafe.Pointer) i32.Vec { return loadGroup(p).ExtendLo8ToInt32() }
func LoadWide(p unsafe.Pointer) i64.Vec { return loadGroup(p).ExtendLo4ToInt64() }

//lane:for avx512: i8

func LoadTerm(p unsafe.Pointer) i32.Vec { return loadGroup(p).ExtendToInt32() }
func LoadWide(p unsafe.Pointer) i64.Vec { return loadGroup(p).ExtendLo8ToInt64() }

//lane:for avx2: i16

func LoadTerm(p unsafe.Pointer) i32.Vec { return loadGroup(p).ExtendToInt32() }
func LoadWide(p unsafe.Pointer) i64.Vec { return loadGroup(p).ExtendLo4ToInt64() }

//lane:for avx512: i16

func LoadTerm(p unsafe.Pointer) i32.Vec {
	return archsimd.LoadInt16x16Array((*[16]Elem)(p)).ExtendToInt32()
}
func LoadWide(p unsafe.Pointer) i64.Vec { return loadGroup(p).ExtendToInt64() }

//lane:for avx2: i32

func LoadWide(p unsafe.Pointer) i64.Vec { return loadGroup(p).ExtendToInt64() }

//lane:for avx512: i32

func LoadWide(p unsafe.Pointer) i64.Vec {
	return archsimd.LoadInt32x8Array((*[8]Elem)(p)).ExtendToInt64()
}

//lane:for plain: i8 i16 i32 u32

// LoadWide reads as many elements as a vector of int64 has lanes.
func LoadWide(p unsafe.Pointer) i64.Vec { return i64.Vec(*(*Elem)(p)) }

//lane:for all: i64

func LoadWide(p unsafe.Pointer) Vec { return Load(p) }
func LoadTerm(p unsafe.Pointer) Vec { return Load(p) }

//lane:for all: i32 u32

func LoadTerm(p unsafe.Pointer) i64.Vec { return LoadWide(p) }

//lane:for all: floats

func LoadTerm(p unsafe.Pointer) Vec { return Load(p) }

//lane:for avx2: u8

func LoadTerm(p unsafe.Pointer) i32.Vec {
	return archsimd.LoadUint8x16Array((*[16]Elem)(p)).ExtendLo8ToUint32().BitsToInt32()
}

//lane:for avx512: u8

func LoadTerm(p unsafe.Pointer) i32.Vec {
	return archsimd.LoadUint8x16Array((*[16]Elem)(p)).ExtendToUint32().BitsToInt32()
}

//lane:for vector: b8

func LoadTerm(p unsafe.Pointer) i32.Vec {
	return u8.LoadTerm(p).Min(i32.Load(unsafe.Pointer(&kernel.Units)))
}

//lane:for avx2: u16

func LoadTerm(p unsafe.Pointer) i32.Vec {
	return archsimd.LoadUint16x8Array((*[8]Elem)(p)).ExtendToUint32().BitsToInt32()
}

//lane:for avx512: u16

func LoadTerm(p unsafe.Pointer) i32.Vec {
	return archsimd.LoadUint16x16Array((*[16]Elem)(p)).ExtendToUint32().BitsToInt32()
}

//lane:for avx512: bf16

// Go 1.27 miscompiles a shift by a constant when a mask follows it.
func LoadTerm(p unsafe.Pointer) f32.Vec {
	return f32.FromBits(u16.LoadTerm(p).ShiftLeft(archsimd.LoadUint32x16Array(&kernel.Sixteens)))
}

//lane:for neon avx2: bf16

func LoadTerm(p unsafe.Pointer) f32.Vec { return f32.FromBits(u16.LoadTerm(p).ShiftAllLeft(16)) }

//lane:for avx2: u32

func LoadWide(p unsafe.Pointer) i64.Vec {
	return archsimd.LoadUint32x4Array((*[4]Elem)(p)).ExtendToUint64().BitsToInt64()
}

//lane:for avx512: u32

func LoadWide(p unsafe.Pointer) i64.Vec {
	return archsimd.LoadUint32x8Array((*[8]Elem)(p)).ExtendToUint64().BitsToInt64()
}

//lane:for plain: i32

// Widen returns the lanes at twice the width. high is zero where one vector holds them all.
func Widen(v Vec) (low, high i64.Vec) { return i64.Vec(v), 0 }

//lane:for plain: f32

func Widen(v Vec) (low, high f64.Vec) { return f64.Vec(v), 0 }
func FromInts(v i32.Vec) Vec          { return Vec(v) }

// LoadReal reads as many elements as a vector of float64 has lanes.
func LoadReal(p unsafe.Pointer) f64.Vec { return f64.Vec(Load(p)) }

// StoreReal rounds v, and writes as many elements as it has lanes.
func StoreReal(p unsafe.Pointer, v f64.Vec) { Store(p, Vec(v)) }

//lane:for x86: i32

func Widen(v Vec) (low, high i64.Vec) { return v.GetLo().ExtendToInt64(), v.GetHi().ExtendToInt64() }

//lane:for x86: f32

func Widen(v Vec) (low, high f64.Vec) {
	return v.GetLo().ConvertToFloat64(), v.GetHi().ConvertToFloat64()
}
func FromInts(v i32.Vec) Vec { return v.ConvertToFloat32() }

func StoreReal(p unsafe.Pointer, v f64.Vec) { v.ConvertToFloat32().StoreArray((*[f64.Lanes]Elem)(p)) }

//lane:for avx2: f32

func LoadReal(p unsafe.Pointer) f64.Vec {
	return archsimd.LoadFloat32x4Array((*[4]Elem)(p)).ConvertToFloat64()
}

//lane:for avx512: f32

func LoadReal(p unsafe.Pointer) f64.Vec {
	return archsimd.LoadFloat32x8Array((*[8]Elem)(p)).ConvertToFloat64()
}

//lane:for all: i64 f64

func Widen(v Vec) (low, high Vec) { return v, high }

//lane:for all: f64

func LoadReal(p unsafe.Pointer) Vec { return Load(p) }

//lane:for plain: f64

// SplitInts returns two floats whose sum is exactly v: its upper and its lower 32 bits. sign is
// the lowest int64 if v is signed, and zero if not.
func SplitInts(v i64.Vec, sign int64) (high, low Vec) {
	return Vec(uint64(v^sign)>>32)*0x1p32 + Vec(sign), Vec(uint32(v))
}

//lane:for avx2: f64

// Each half is set in the fraction of a power of two, which is then taken away.
func SplitInts(v i64.Vec, sign int64) (high, low Vec) {
	magic := &kernel.SplitMagic[sign>>63&1]
	upper, lower := archsimd.LoadUint64x4Array(&magic[0]), archsimd.LoadUint64x4Array(&magic[1])
	return v.ToBits().ShiftAllRight(32).Xor(upper).AsVEC().Sub(upper.AsVEC()),
		v.ToBits().ShiftAllLeft(32).ShiftAllRight(32).Or(lower).AsVEC().Sub(lower.AsVEC())
}

//lane:for neon avx512: f64

func SplitInts(v i64.Vec, sign int64) (high, low Vec) {
	upper := v.ShiftAllRight(32).ShiftAllLeft(32)
	high = upper.ConvertToFloat64()
	if sign == 0 {
		high = upper.ToBits().ConvertToFloat64()
	}
	return high, v.Xor(upper).ConvertToFloat64()
}

//lane:for plain: i32

// StoreHalves writes the low 16 bits of each lane, whose other bits are zero.
func StoreHalves(p unsafe.Pointer, v Vec) { *(*uint16)(p) = uint16(v) }

//lane:for avx2: i32

func StoreHalves(p unsafe.Pointer, v Vec) {
	v.GetLo().SaturateToUint16Concat(v.GetHi()).StoreArray((*[Lanes]uint16)(p))
}

//lane:for avx512: i32

func StoreHalves(p unsafe.Pointer, v Vec) { v.TruncToInt16().StoreArray((*[Lanes]int16)(p)) }

//lane:for plain: f64

// FromCount returns n, which is below 2**31, in every lane.
func FromCount(n int) Vec { return Vec(n) }

//lane:for avx2: f64

func FromCount(n int) Vec {
	return archsimd.BroadcastInt32x4(int32(n)).ConvertToFloat64()
}

//lane:for neon avx512: f64

func FromCount(n int) Vec { return i64.Splat(int64(n)).ConvertToFloat64() }

//lane:for plain: i8 i16 i32 u8 u16

func LoadReal(p unsafe.Pointer) f64.Vec { return f64.Vec(*(*Elem)(p)) }

//lane:for avx2: i8 i16

func LoadReal(p unsafe.Pointer) f64.Vec { return loadGroup(p).ExtendLo4ToInt32().ConvertToFloat64() }

//lane:for avx2: u8 u16

func LoadReal(p unsafe.Pointer) f64.Vec {
	return archsimd.LoadXMMArray((*[16 / Size]Elem)(p)).ExtendLo4ToUint32().BitsToInt32().ConvertToFloat64()
}

//lane:for avx2: i32

func LoadReal(p unsafe.Pointer) f64.Vec { return loadGroup(p).ConvertToFloat64() }

//lane:for avx512: i8 i16 u8 u16

func LoadReal(p unsafe.Pointer) f64.Vec { return LoadTerm(p).GetLo().ConvertToFloat64() }

//lane:for avx512: i32

func LoadReal(p unsafe.Pointer) f64.Vec {
	return archsimd.LoadInt32x8Array((*[8]Elem)(p)).ConvertToFloat64()
}

//lane:for all: r64

// LoadTerm rounds int64 elements to float64.
func LoadTerm(p unsafe.Pointer) f64.Vec { return f64.FromInts(i64.Load(p)) }

//lane:for plain: f64

func FromInts(v i64.Vec) Vec { return Vec(v) }

//lane:for avx2: f64

// Each half is set in the fraction of a power of two, and both powers are taken away at once.
func FromInts(v i64.Vec) Vec {
	magic := &kernel.SplitMagic[1]
	return v.ToBits().ShiftAllRight(32).Xor(archsimd.LoadUint64x4Array(&magic[0])).AsVEC().Sub(archsimd.LoadUint64x4Array(&magic[2]).AsVEC()).
		Add(v.ToBits().And(archsimd.LoadUint64x4Array(&magic[3])).Or(archsimd.LoadUint64x4Array(&magic[1])).AsVEC())
}

//lane:for neon avx512: f64

func FromInts(v i64.Vec) Vec { return v.ConvertToFloat64() }

//lane:for plain: f16

// LoadTerm gives float16 elements times 2**-112, which is what their bits mean as float32.
func LoadTerm(p unsafe.Pointer) f32.Vec { return dtype.Float16Value(*(*Elem)(p)) * 0x1p-112 }

//lane:for avx2: f16

// The three bits above the exponent are set only to make infinities and NaN.
func LoadTerm(p unsafe.Pointer) f32.Vec {
	v := archsimd.LoadInt16x8Array((*[8]int16)(p)).ExtendToInt32().ShiftAllLeft(13)
	exponent, above := archsimd.LoadInt32x8Array((*[8]int32)(unsafe.Pointer(&kernel.HalfBits[0]))), archsimd.LoadInt32x8Array((*[8]int32)(unsafe.Pointer(&kernel.HalfBits[1])))
	return v.AndNot(above).Or(v.And(exponent).Equal(exponent).ToInt32x8().And(above)).AsFloat32x8()
}

//lane:for avx512: f16

func LoadTerm(p unsafe.Pointer) f32.Vec {
	v := archsimd.LoadInt16x16Array((*[16]int16)(p)).ExtendToInt32().ShiftAllLeft(13)
	exponent, above := archsimd.LoadInt32x16Array(&kernel.HalfBits[0]), archsimd.LoadInt32x16Array(&kernel.HalfBits[1])
	return v.Or(above).IfElse(v.And(exponent).Equal(exponent), v.AndNot(above)).AsFloat32x16()
}

//lane:for all: f16

// Rescale undoes the factor of LoadTerm on a total.
func Rescale(v f64.Vec) f64.Vec { return f64.Mul(v, f64.Load(unsafe.Pointer(&kernel.HalfScale))) }

//lane:for all: bf16 f32 r64

func Rescale(v f64.Vec) f64.Vec { return v }

//lane:for all: i8 i16 i32 u8 u16 u32

func Rescale(v i64.Vec) i64.Vec { return v }

//lane:for all: i64 f64

func Rescale(v Vec) Vec { return v }

//lane:for plain: i8 u8

// LoadShort reads as many elements as a vector of int16 has lanes.
func LoadShort(p unsafe.Pointer) i16.Vec { return i16.Vec(*(*Elem)(p)) }

//lane:for x86: i8

func LoadShort(p unsafe.Pointer) i16.Vec { return (*(*archsimd.HALF)(p)).ExtendToInt16() }

//lane:for x86: u8

func LoadShort(p unsafe.Pointer) i16.Vec {
	return (*(*archsimd.HALF)(p)).ExtendToUint16().BitsToInt16()
}

//lane:for plain: f32

// ToInts truncates floats that int32 can hold.
func ToInts(v Vec) i32.Vec { return i32.Vec(v) }

//lane:for vector: f32

func ToInts(v Vec) i32.Vec { return v.ConvertToInt32() }

//lane:for plain: f64

// StoreInts truncates floats that int32 can hold, and writes one int32 for each lane.
func StoreInts(p unsafe.Pointer, v Vec) { *(*int32)(p) = int32(v) }

//lane:for x86: f64

func StoreInts(p unsafe.Pointer, v Vec) { v.ConvertToInt32().StoreArray((*[Lanes]int32)(p)) }
