//go:build goexperiment.simd

package kernel

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
)

// These two are in assembly because archsimd lacks F16C.

//go:noescape
func widenFloat16(dst, src unsafe.Pointer, n int)

//go:noescape
func narrowToFloat16(dst, src unsafe.Pointer, n int)

func init() {
	for _, tier := range []Tier{AVX2, AVX512} {
		Tiers[tier].Cast[dtype.Float16][dtype.Float32] = widenFloat16
		Tiers[tier].Cast[dtype.Float32][dtype.Float16] = narrowToFloat16
	}
}
