// Package series holds the constants of the elementary functions, which derive.py writes, and the
// reduction of angles that are too large for them.
package series

import (
	"math"
	"math/bits"
)

// Set is the constants of one float type, each of which that type holds exactly.
type Set struct {
	// Polynomials P, from the lowest power, where z is r*r.
	Exp, Exp2 []float64 // exp(r) = 1 + r*P(r), for a result between sqrt(1/2) and sqrt(2)
	Log       []float64 // log((1+r) / (1-r)) = 2r + r*z*P(z), for an argument in that range
	FineLog   []float64 // the same = 2r + r*z*(2/3 + z*P(z)), with digits to spare
	Sin, Cos  []float64 // sin(r) = r + r*z*P(z) and cos(r) = 1 + z*P(z), up to pi/4

	// Sums of ever smaller parts. The first of Ln2 times any exponent is exact.
	Ln2, Log2E, TwoThirds, HalfPi []float64
}

// Of returns the constants of the float type that has size bytes.
func Of(size int) *Set {
	if size == 4 {
		return &single
	}
	return &double
}

// FarSine returns sin(x + quarters*pi/2) for a finite x of 1 or more.
func FarSine(x float64, quarters uint64) float64 {
	whole, r, low := quarterTurns(x)
	quarters += whole
	z := r * r
	var y float64
	if quarters&1 == 0 {
		y = r + (r*z*polynomial(double.Sin, z) + low)
	} else {
		y = 1 + (z*polynomial(double.Cos, z) - r*low)
	}
	return math.Float64frombits(math.Float64bits(y) ^ quarters>>1<<63)
}

func polynomial(coefficients []float64, z float64) (sum float64) {
	for i := len(coefficients) - 1; i >= 0; i-- {
		sum = sum*z + coefficients[i]
	}
	return sum
}

// quarterTurns splits x into whole*pi/2 + r + low, of whose whole it gives the last two bits. It is
// Payne and Hanek's method: only 192 bits of 2/pi, chosen by the exponent, affect those.
func quarterTurns(x float64) (whole uint64, r, low float64) {
	digits := math.Float64bits(x)&(1<<52-1) | 1<<52
	skipped := uint(math.Float64bits(x)>>52) - 1075 - 2 + 64 // twoOverPi starts with a word of zeros
	words, shift := twoOverPi[skipped/64:][:4], skipped%64
	carry, _ := bits.Mul64(digits, words[2]<<shift|words[3]>>(64-shift))
	upper, lower := bits.Mul64(digits, words[1]<<shift|words[2]>>(64-shift))
	lower, carry = bits.Add64(lower, carry, 0)
	upper += digits*(words[0]<<shift|words[1]>>(64-shift)) + carry

	// The product has two bits before its point. Read as signed, the rest is within half a quarter.
	whole, upper, lower = (upper+1<<61)>>62, upper<<2|lower>>62, lower<<2
	head := float64(int64(upper) >> 11 << 11)
	middle, tail := float64(int64(upper&0x7ff<<41|lower>>23))*0x1p-41, float64(int64(lower&(1<<23-1)))*0x1p-64
	turns := head + middle
	rest := middle - (turns - head) + tail
	scale, scaleLow := double.HalfPi[0]*0x1p-64, double.HalfPi[1]*0x1p-64
	r = float64(turns * scale)
	return whole, r, math.FMA(turns, scale, -r) + (turns*scaleLow + rest*scale)
}
