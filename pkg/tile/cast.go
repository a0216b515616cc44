package tile

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/float" // enters its loops in kernel.Tiers
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/widen" // likewise
)

// Cast converts the tile as dtype.Scalar.As does. Where no loop goes the whole way, it takes
// steps of which only the last can round. No step is wider than 8 bytes unless an end is.
func (b *Buffer) Cast(to dtype.Type) {
	for exact := b.Type.Size() < 8; b.Type != to; {
		switch from := b.Type; {
		case b.Loops.Cast[from][to] != nil:
			b.apply(b.Loops.Cast[from][to], 1, to)
		case from.IsInteger() && to.IsInteger() && to.Size() <= from.Size(), from.Class() == dtype.Complex && to == from.Part():
			b.keepLowBytes(to)
		case from.Class() == dtype.Complex && to.Class() == dtype.Complex:
			b.apply(b.Loops.Cast[from.Part()][to.Part()], 2, to)
		case from.Class() == dtype.Complex && to == dtype.Bool:
			b.apply(complexTruth[from.Size()/16], 1, to)
		case from == dtype.Float64 && to.Class() == dtype.Real:
			b.apply(b.Loops.RoundToOdd, 1, from)
			b.Cast(dtype.Float32)
		case stepFrom(from, to, exact) != dtype.None:
			b.Cast(stepFrom(from, to, exact))
		default:
			b.castEach(to)
		}
	}
}

// stepFrom returns a type that holds from's values and is nearer to a loop that gives to, or None.
// exact says that the values are those of a type under 8 bytes.
func stepFrom(from, to dtype.Type, exact bool) dtype.Type {
	switch {
	case to == dtype.Bool, to.Class() == dtype.Complex, from.IsInexact() && to.IsInteger():
		return dtype.None
	case from.Class() == dtype.Complex:
		return from.Part()
	case from.Class() == dtype.Real:
		return dtype.Float32
	case from.Size() < 4:
		return dtype.Int32
	case from.Size() == 4:
		return dtype.Int64
	case exact:
		return dtype.Float64
	}
	return dtype.None
}

// apply runs a cast over every row, each element of which counts as parts numbers.
func (b *Buffer) apply(cast kernel.Cast, parts int, to dtype.Type) {
	dst, block := b.Spare(), b.block()
	block.collapse()
	if block.Stride != b.Type.Size() {
		block = b.block()
	}
	for group := range block.Groups {
		for row := range block.Rows {
			cast(unsafe.Add(dst, (group*block.Rows+row)*block.Width*to.Size()), block.row(group, row), parts*block.Width)
		}
	}
	b.Fill(dst, to)
}

// keepLowBytes wraps an integer, or takes the real part of a complex number.
func (b *Buffer) keepLowBytes(to dtype.Type) {
	block, narrower := b.block(), to.Size() < b.Type.Size()
	if b.Type = to; narrower {
		b.gather(&block, false, true)
	}
}

var complexTruth = [2]kernel.Cast{notZero[complex64], notZero[complex128]}

func notZero[T complex64 | complex128](dst, src unsafe.Pointer, n int) {
	truths := unsafe.Slice((*bool)(dst), n)
	for i, x := range unsafe.Slice((*T)(src), n) {
		truths[i] = x != 0
	}
}

func (b *Buffer) castEach(to dtype.Type) {
	from := b.Type
	b.apply(func(dst, src unsafe.Pointer, n int) {
		for i := range n {
			dtype.Load(from, unsafe.Add(src, i*from.Size()), false).As(to).Store(unsafe.Add(dst, i*to.Size()))
		}
	}, 1, to)
}
