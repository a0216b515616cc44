//go:build goexperiment.simd

#include "textflag.h"

// Go's assembler lacks the float16 forms of these two conversions.

// func widenFloat16(dst, src unsafe.Pointer, n int)
TEXT ·widenFloat16(SB), NOSPLIT, $0-24
	MOVD dst+0(FP), R0
	MOVD src+8(FP), R1
	MOVD n+16(FP), R2

loop:
	VLD1.P 16(R1), [V0.H8]
	WORD   $0x0e217801 // fcvtl v1.4s, v0.4h
	WORD   $0x4e217802 // fcvtl2 v2.4s, v0.8h
	VST1.P [V1.S4, V2.S4], 32(R0)
	SUBS   $8, R2
	BGT    loop
	RET

// func narrowToFloat16(dst, src unsafe.Pointer, n int)
TEXT ·narrowToFloat16(SB), NOSPLIT, $0-24
	MOVD dst+0(FP), R0
	MOVD src+8(FP), R1
	MOVD n+16(FP), R2

loop:
	VLD1.P 32(R1), [V1.S4, V2.S4]
	WORD   $0x0e216820 // fcvtn v0.4h, v1.4s
	WORD   $0x4e216840 // fcvtn2 v0.8h, v2.4s
	VST1.P [V0.H8], 16(R0)
	SUBS   $8, R2
	BGT    loop
	RET
