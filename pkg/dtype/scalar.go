package dtype

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// Scalar is one element of any type, in native byte order. Its conversions define the casts
// that every back end must match. The zero Scalar has type None.
type Scalar struct {
	Bits [2]uint64
	Type Type
}

// Load reads the element at p, which need not be aligned.
func Load(t Type, p unsafe.Pointer, swapped bool) Scalar {
	s := Scalar{Type: t}
	bytes := s.bytes()
	copy(bytes, unsafe.Slice((*byte)(p), len(bytes)))
	if swapped {
		for part := range slices.Chunk(bytes, t.Part().Size()) {
			slices.Reverse(part)
		}
	}
	return s
}

// Store writes s at p, in native byte order.
func (s Scalar) Store(p unsafe.Pointer) { copy(unsafe.Slice((*byte)(p), s.Type.Size()), s.bytes()) }

func (s *Scalar) bytes() []byte { return (*[16]byte)(unsafe.Pointer(&s.Bits))[:s.Type.Size()] }

// FromInt returns x as an int64 scalar.
func FromInt(x int64) Scalar { return Scalar{[2]uint64{uint64(x)}, Int64} }

// FromFloat returns x as a float64 scalar.
func FromFloat(x float64) Scalar { return Scalar{[2]uint64{math.Float64bits(x)}, Float64} }

// Int returns a bool or integer scalar widened to 64 bits; a uint64 keeps its bits.
func (s Scalar) Int() int64 {
	switch s.Type.Class() {
	case Boolean:
		return int64(min(s.Bits[0], 1))
	case Signed:
		spare := 64 - 8*s.Type.Size()
		return int64(s.Bits[0]) << spare >> spare
	}
	return int64(s.Bits[0])
}

// Float returns the float64 nearest to the real part of s.
func (s Scalar) Float() float64 {
	switch s.Type.Part() {
	case Float16:
		return float64(Float16Value(uint16(s.Bits[0])))
	case BFloat16:
		return float64(BFloat16Value(uint16(s.Bits[0])))
	case Float32:
		return float64(math.Float32frombits(uint32(s.Bits[0])))
	case Float64:
		return math.Float64frombits(s.Bits[0])
	case Uint64:
		return float64(s.Bits[0])
	}
	return float64(s.Int())
}

// Imag returns the imaginary part of s.
func (s Scalar) Imag() float64 {
	if s.Type == Complex64 {
		return float64(math.Float32frombits(uint32(s.Bits[0] >> 32)))
	}
	return math.Float64frombits(s.Bits[1])
}

// As casts s to t, rounding once. Integers wrap; floats truncate and saturate, and NaN gives 0.
func (s Scalar) As(t Type) Scalar {
	var low, high uint64
	switch t {
	case Bool:
		if s.Float() != 0 || s.Imag() != 0 {
			low = 1
		}
	case Float16:
		low = uint64(Float16Bits(s.floatToNarrow()))
	case BFloat16:
		low = uint64(BFloat16Bits(s.floatToNarrow()))
	case Float32:
		low = uint64(math.Float32bits(float32(s.floatToNarrow())))
	case Complex64:
		low = s.As(Float32).Bits[0] | uint64(math.Float32bits(float32(s.Imag())))<<32
	case Float64:
		low = math.Float64bits(s.Float())
	case Complex128:
		low, high = math.Float64bits(s.Float()), math.Float64bits(s.Imag())
	default:
		low = uint64(s.Int())
		if s.Type.IsInexact() {
			low = saturate(s.Float(), t)
		}
		low &= math.MaxUint64 >> (64 - 8*t.Size())
	}
	return Scalar{[2]uint64{low, high}, t}
}

// floatToNarrow is Float for a value that will be rounded again: a 64-bit integer is rounded
// to odd, which leaves the second rounding as the only one that counts.
func (s Scalar) floatToNarrow() float64 {
	if s.Type != Int64 && s.Type != Uint64 {
		return s.Float()
	}
	magnitude, sign := s.Bits[0], 1.0
	if s.Type == Int64 && s.Int() < 0 {
		magnitude, sign = -magnitude, -1
	}
	if dropped := uint64(1)<<max(bits.Len64(magnitude)-53, 0) - 1; magnitude&dropped != 0 {
		magnitude = magnitude&^dropped | (dropped + 1)
	}
	return sign * float64(magnitude)
}

// Limits returns the least and the greatest value of an integer type.
func (t Type) Limits() (least int64, greatest uint64) {
	greatest = math.MaxUint64 >> (64 - 8*t.Size())
	if t.Class() == Signed {
		return ^int64(greatest >> 1), greatest >> 1
	}
	return 0, greatest
}

func saturate(x float64, t Type) uint64 {
	least, greatest := t.Limits()
	switch {
	case x != x:
		return 0
	case x <= float64(least):
		return uint64(least)
	case x >= float64(greatest):
		return greatest
	case x < 0:
		return uint64(int64(x))
	}
	return uint64(x)
}
