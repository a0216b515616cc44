package tests

import (
	"math"
	"testing"

	"github.com/ndfold/ndfold/pkg/dtype"
)

func TestPromotion(t *testing.T) {
	for _, c := range [][3]dtype.Type{
		{dtype.Bool, dtype.Int8, dtype.Int8}, {dtype.Uint8, dtype.Int8, dtype.Int16}, {dtype.Uint16, dtype.Int64, dtype.Int64}, {dtype.Uint64, dtype.Int8, dtype.Float64},
		{dtype.Int8, dtype.Float16, dtype.Float16}, {dtype.Int16, dtype.BFloat16, dtype.Float32}, {dtype.Float16, dtype.BFloat16, dtype.Float32}, {dtype.Int32, dtype.Float32, dtype.Float64},
		{dtype.Uint16, dtype.Complex64, dtype.Complex64}, {dtype.Int32, dtype.Complex64, dtype.Complex128}, {dtype.Float64, dtype.Complex64, dtype.Complex128},
	} {
		if dtype.Promote(c[0], c[1]) != c[2] || dtype.Promote(c[1], c[0]) != c[2] {
			t.Errorf("%s with %s gives %s, not %s", c[0], c[1], dtype.Promote(c[0], c[1]), c[2])
		}
	}
}

func TestHalvesRoundToNearestEven(t *testing.T) {
	for _, half := range []struct {
		value    func(uint16) float32
		bits     func(float64) uint16
		infinity uint16
	}{{dtype.Float16Value, dtype.Float16Bits, 0x7c00}, {dtype.BFloat16Value, dtype.BFloat16Bits, 0x7f80}} {
		for h := range half.infinity - 1 {
			low, high := float64(half.value(h)), float64(half.value(h+1))
			middle := (low + high) / 2
			for x, want := range map[float64]uint16{-high: 0x8001 + h, middle: h + h%2, math.Nextafter(middle, low): h, math.Nextafter(middle, high): h + 1} {
				if got := half.bits(x); got != want {
					t.Fatalf("%g becomes %#x, not %#x", x, got, want)
				}
			}
		}
	}
}

func TestCasts(t *testing.T) {
	for _, c := range []struct {
		from dtype.Scalar
		to   dtype.Type
		want float64
	}{
		{dtype.FromFloat(math.NaN()), dtype.Int32, 0}, {dtype.FromFloat(-3), dtype.Uint8, 0}, {dtype.FromFloat(1e10), dtype.Int32, math.MaxInt32},
		{dtype.FromFloat(-2.9), dtype.Int8, -2}, {dtype.FromInt(300), dtype.Uint8, 44}, {dtype.FromFloat(math.NaN()), dtype.Bool, 1},
		{dtype.FromFloat(65520), dtype.Float16, math.Inf(1)},
		{dtype.FromInt(1<<60 + 1<<36 + 1), dtype.Float32, 1<<60 + 1<<37}, // a way through float64 would round down
	} {
		if got := c.from.As(c.to).Float(); got != c.want {
			t.Errorf("%v as %s is %v, not %v", c.from.Float(), c.to, got, c.want)
		}
	}
}
