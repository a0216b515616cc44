//go:build !goexperiment.simd || !amd64

package kernel

func prefetch(from, to uintptr) {}
