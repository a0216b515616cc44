//go:build goexperiment.simd && (amd64 || arm64)

package kernel

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
)

// These two are in assembly because archsimd has no float16.

//go:noescape
func widenFloat16(dst, src unsafe.Pointer, n int)

//go:noescape
func narrowToFloat16(dst, src unsafe.Pointer, n int)

func init() {
	for _, tier := range []Tier{NEON, AVX2, AVX512} {
		Tiers[tier].Cast[dtype.Float16][dtype.Float32] = widenFloat16
		Tiers[tier].Cast[dtype.Float32][dtype.Float16] = narrowToFloat16
	}
}
