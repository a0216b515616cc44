//go:build goexperiment.simd

#include "textflag.h"

// func widenFloat16(dst, src unsafe.Pointer, n int)
TEXT ·widenFloat16(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	XORQ AX, AX

loop:
	VCVTPH2PS (SI)(AX*2), Y0
	VCVTPH2PS 16(SI)(AX*2), Y1
	VMOVUPS   Y0, (DI)(AX*4)
	VMOVUPS   Y1, 32(DI)(AX*4)
	ADDQ      $16, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET

// func narrowToFloat16(dst, src unsafe.Pointer, n int)
TEXT ·narrowToFloat16(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	XORQ AX, AX

loop:
	VMOVUPS   (SI)(AX*4), Y0
	VMOVUPS   32(SI)(AX*4), Y1
	VCVTPS2PH $0, Y0, X0 // 0 rounds to nearest even
	VCVTPS2PH $0, Y1, X1
	VMOVUPS   X0, (DI)(AX*2)
	VMOVUPS   X1, 16(DI)(AX*2)
	ADDQ      $16, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET
