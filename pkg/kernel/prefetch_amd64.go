//go:build goexperiment.simd

package kernel

// prefetch is in assembly because archsimd has no such instruction. It needs AVX.
func prefetch(from, to uintptr)
