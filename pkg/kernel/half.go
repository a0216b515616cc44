package kernel

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
)

func init() {
	casts := &Tiers[Plain].Cast
	casts[dtype.Float16][dtype.Float32] = func(dst, src unsafe.Pointer, n int) {
		floats := unsafe.Slice((*float32)(dst), n)
		for i, half := range unsafe.Slice((*uint16)(src), n) {
			floats[i] = dtype.Float16Value(half)
		}
	}
	casts[dtype.Float32][dtype.Float16] = func(dst, src unsafe.Pointer, n int) {
		halves := unsafe.Slice((*uint16)(dst), n)
		for i, x := range unsafe.Slice((*float32)(src), n) {
			halves[i] = dtype.Float16Bits(float64(x))
		}
	}
}
