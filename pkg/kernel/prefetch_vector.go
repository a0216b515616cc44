//go:build goexperiment.simd && (amd64 || arm64)

package kernel

// prefetch is in assembly because archsimd has no such instruction. On x86 it needs AVX.
func prefetch(from, to uintptr)
