package cpu

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
)

// subtract replaces each of n elements at least with most - least, as NumPy computes it in t.
func subtract(least, most unsafe.Pointer, n int, t dtype.Type) {
	switch {
	case t == dtype.Float16:
		subtractHalves(least, most, n, dtype.Float16Value, dtype.Float16Bits)
	case t == dtype.BFloat16:
		subtractHalves(least, most, n, dtype.BFloat16Value, dtype.BFloat16Bits)
	case t.Part() == dtype.Float32:
		subtractAs[float32](least, most, n*t.Parts())
	case t.Part() == dtype.Float64:
		subtractAs[float64](least, most, n*t.Parts())
	case t.Size() == 1:
		subtractAs[uint8](least, most, n)
	case t.Size() == 2:
		subtractAs[uint16](least, most, n)
	case t.Size() == 4:
		subtractAs[uint32](least, most, n)
	default:
		subtractAs[uint64](least, most, n)
	}
}

func subtractAs[T uint8 | uint16 | uint32 | uint64 | float32 | float64](least, most unsafe.Pointer, n int) {
	ranges := unsafe.Slice((*T)(least), n)
	for i, x := range unsafe.Slice((*T)(most), n) {
		ranges[i] = x - ranges[i]
	}
}

func subtractHalves(least, most unsafe.Pointer, n int, value func(uint16) float32, bits func(float64) uint16) {
	ranges := unsafe.Slice((*uint16)(least), n)
	for i, x := range unsafe.Slice((*uint16)(most), n) {
		ranges[i] = bits(float64(value(x) - value(ranges[i])))
	}
}
