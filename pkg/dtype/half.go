package dtype

import "math"

// Float16Value returns the value of float16 bits.
func Float16Value(h uint16) float32 {
	sign, magnitude := uint32(h&0x8000)<<16, uint32(h&0x7fff)
	switch {
	case magnitude >= 0x7c00:
		return math.Float32frombits(sign | 0x7f800000 | magnitude<<13)
	case magnitude < 0x400:
		return math.Float32frombits(sign | math.Float32bits(float32(magnitude)*0x1p-24))
	}
	return math.Float32frombits(sign | (magnitude<<13 + (127-15)<<23))
}

// BFloat16Value returns the value of bfloat16 bits.
func BFloat16Value(h uint16) float32 { return math.Float32frombits(uint32(h) << 16) }

// Float16Bits rounds x once, to the nearest even float16.
func Float16Bits(x float64) uint16 { return halfBits(x, 10, 15) }

// BFloat16Bits rounds x once, to the nearest even bfloat16.
func BFloat16Bits(x float64) uint16 { return halfBits(x, 7, 127) }

func halfBits(x float64, fraction, bias int) uint16 {
	sign := uint16(math.Float64bits(x)>>48) & 0x8000
	infinity := (2*bias + 1) << fraction
	exponent := max(int(math.Float64bits(x)>>52&0x7ff)-1023, 1-bias)
	switch {
	case x != x:
		return sign | uint16(infinity|1<<(fraction-1))
	case exponent > bias:
		return sign | uint16(infinity)
	}
	// Adding a power of two whose last bit is the target's last bit makes the hardware round,
	// and a carry out of the fraction lands in the exponent.
	shifter := uint64(exponent-fraction+52+1023) << 52
	steps := math.Float64bits(math.Abs(x)+math.Float64frombits(shifter)) - shifter
	return sign | uint16((exponent+bias-1)<<fraction+int(steps))
}
