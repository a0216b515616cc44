//go:build goexperiment.simd

package kernel

import "golang.org/x/sys/cpu"

// supported relies on F16C coming with AVX2 and FMA, as it has on every CPU.
func supported(t Tier) bool {
	x := &cpu.X86
	avx2 := x.HasAVX2 && x.HasFMA
	return t == AVX2 && avx2 ||
		t == AVX512 && avx2 && x.HasAVX512F && x.HasAVX512CD && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL
}
