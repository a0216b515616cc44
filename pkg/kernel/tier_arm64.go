//go:build goexperiment.simd

package kernel

// supported relies on NEON being part of every 64-bit Arm CPU.
func supported(t Tier) bool { return t == NEON }
