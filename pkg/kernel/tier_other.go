//go:build !goexperiment.simd || !(amd64 || arm64)

package kernel

func supported(Tier) bool { return false }
