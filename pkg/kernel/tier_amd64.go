//go:build goexperiment.simd

package kernel

import (
	"simd/archsimd"

	"golang.org/x/sys/cpu"
)

// supported relies on F16C coming with AVX2 and FMA, as it has on every CPU.
func supported(t Tier) bool {
	x := &cpu.X86
	avx2 := x.HasAVX2 && x.HasFMA
	return t == AVX2 && avx2 ||
		t == AVX512 && avx2 && x.HasAVX512F && x.HasAVX512CD && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL &&
			compiledRight(1, 2, 1)
}

// compiledRight fails in a build that lacks the compiler flag of toolchain.env, whose AVX-512 loops are wrong.
//
//go:noinline
func compiledRight(a, b, c int32) bool {
	var lanes [16]int32
	archsimd.BroadcastInt32x16(a).Or(archsimd.BroadcastInt32x16(b)).AndNot(archsimd.BroadcastInt32x16(c)).StoreArray(&lanes)
	archsimd.ClearAVXUpperBits()
	return lanes[0] == (a|b)&^c
}
