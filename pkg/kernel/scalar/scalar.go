// Package scalar completes every tier's element-wise loops with those that have no vector form of
// their own: integer powers, changes of one bit, and functions of complex numbers.
package scalar

import (
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/binary"     // enters its loops in kernel.Tiers
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/choose"     // likewise
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/compare"    // likewise
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/elementary" // likewise
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/half"       // likewise
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/pair"       // likewise
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/unary"      // likewise
)

func init() {
	for tier := range kernel.Tiers {
		loops := &kernel.Tiers[tier].Elementwise
		powers := &loops.Binary[expr.Power]
		powers[dtype.Int8], powers[dtype.Int16], powers[dtype.Int32], powers[dtype.Int64] = power[uint8], power[uint16], power[uint32], power[uint64]
		loops.Unary[expr.Not][dtype.Bool] = With(loops.Binary[expr.Xor][dtype.Bool], 0x0101)
		for _, half := range []dtype.Type{dtype.Float16, dtype.BFloat16} {
			loops.Unary[expr.Abs][half] = With(loops.Binary[expr.And][dtype.Int16], 0x7fff)
			loops.Unary[expr.Negative][half] = With(loops.Binary[expr.Xor][dtype.Int16], 0x8000)
		}
		loops.Where[16], loops.Repeat[16] = whereWide, repeatWide
		enterComplex[complex64](loops, dtype.Complex64)
		enterComplex[complex128](loops, dtype.Complex128)
	}
}

// With fixes a loop's second operand to one pattern of bits, repeated.
func With(loop kernel.Binary, pattern uint16) kernel.Unary {
	second := kernel.Operand{Data: unsafe.Pointer(&slices.Repeat([]uint16{pattern}, kernel.UniformBytes/2)[0])}
	return func(dst, src unsafe.Pointer, n int) { loop(dst, kernel.Operand{Data: src, Moves: -1}, second, n) }
}

func at[T any](o kernel.Operand, i int) T {
	var x T
	return *(*T)(o.At(i * int(unsafe.Sizeof(x))))
}

func power[T uint8 | uint16 | uint32 | uint64](dst unsafe.Pointer, a, b kernel.Operand, n int) {
	results := unsafe.Slice((*T)(dst), n)
	for i := range results {
		product := T(1)
		for base, exponent := at[T](a, i), at[T](b, i); exponent != 0; base, exponent = base*base, exponent>>1 {
			product *= (base-1)&-(exponent&1) + 1
		}
		results[i] = product
	}
}

type wide = [2]uint64

func whereWide(dst, condition unsafe.Pointer, a, b kernel.Operand, n int) {
	results, choices := unsafe.Slice((*wide)(dst), n), [2]kernel.Operand{b, a}
	for i, flag := range unsafe.Slice((*uint8)(condition), n) {
		results[i] = at[wide](choices[min(flag, 1)], i)
	}
}

func repeatWide(dst, src unsafe.Pointer, stride, n, count int) {
	results := unsafe.Slice((*wide)(dst), n*count)
	for i := range n {
		x := *(*wide)(unsafe.Add(src, i*stride))
		for k := range count {
			results[i*count+k] = x
		}
	}
}
