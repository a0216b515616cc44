package tile

import (
	"sync"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/float"    // enters its loops in kernel.Tiers
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/truncate" // likewise
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/widen"    // likewise
	"github.com/ndfold/ndfold/pkg/kernel/scalar"
)

// Cast converts the tile as dtype.Scalar.As does.
func (b *Buffer) Cast(to dtype.Type) {
	if sameBits(b.Type, to) {
		b.Type = to
		return
	}
	cast, dst, block := b.Loops.Cast[b.Type][to], b.Spare(), b.block()
	block.collapse()
	if block.Stride != b.Type.Size() {
		block = b.block()
	}
	for group := range block.Groups {
		for row := range block.Rows {
			cast(unsafe.Add(dst, (group*block.Rows+row)*block.Width*to.Size()), block.row(group, row), block.Width)
		}
	}
	b.Fill(dst, to)
}

func sameBits(from, to dtype.Type) bool {
	return from == to || from.IsInteger() && to.IsInteger() && from.Size() == to.Size()
}

func init() {
	for tier := range kernel.Tiers {
		if c := (caster{&kernel.Tiers[tier]}); c.Cast[dtype.Float32][dtype.Float64] != nil {
			for from := dtype.Bool; from < dtype.Count; from++ {
				for to := dtype.Bool; to < dtype.Count; to++ {
					c.find(from, to)
				}
			}
		}
	}
}

// caster completes a tier's casts from its loops. In a chain of them, only one rounds.
type caster struct{ *kernel.Tables }

func (c caster) find(from, to dtype.Type) kernel.Cast {
	if c.Cast[from][to] == nil {
		c.Cast[from][to] = c.build(from, to)
	}
	return c.Cast[from][to]
}

func (c caster) via(from, middle, to dtype.Type) kernel.Cast {
	return chain(c.find(from, middle), c.find(middle, to), from, to)
}

func (c caster) build(from, to dtype.Type) kernel.Cast {
	switch {
	case sameBits(from, to):
		return func(dst, src unsafe.Pointer, n int) { copyRun(Bytes(dst, n*to.Size()), Bytes(src, n*to.Size())) }
	case from.Class() == dtype.Complex:
		return c.fromComplex(from, to)
	case to.Class() == dtype.Complex:
		return c.toComplex(from, to)
	case to == dtype.Bool && from.IsInteger():
		return scalar.With(c.Binary[expr.NotEqual][dtype.Of(dtype.Signed, from.Size())], 0)
	case to == dtype.Bool:
		return scalar.With(c.Binary[expr.NotEqual][from], 0)
	case from == dtype.Float16 || from == dtype.BFloat16:
		return c.via(from, dtype.Float32, to)
	case to.Class() == dtype.Unsigned && from.Class() != dtype.Real:
		return c.find(from, dtype.Of(dtype.Signed, to.Size()))
	case from == dtype.Bool && to.Size() == 1:
		return scalar.With(c.Binary[expr.Or][dtype.Bool], 0)
	case from == dtype.Bool:
		return c.via(from, dtype.Int8, to)
	case to.IsInteger():
		return c.toInteger(from, to)
	}
	return c.toFloat(from, to)
}

func (c caster) toInteger(from, to dtype.Type) kernel.Cast {
	switch saturate := c.Saturate[from][to]; {
	case saturate != nil && from == dtype.Float32:
		return chain(saturate, c.find(dtype.Int16, to), from, to)
	case saturate != nil && to == dtype.Uint32:
		return chain(saturate, c.find(dtype.Int64, to), from, to)
	case saturate != nil:
		return chain(saturate, c.find(dtype.Int32, to), from, to)
	case to.Size() < from.Size() && from.Size() <= kernel.MaxPatterns*to.Size():
		return c.lowBytes(from, to)
	}
	return c.via(from, dtype.Int32, to)
}

func (c caster) toFloat(from, to dtype.Type) kernel.Cast {
	switch {
	case from == dtype.Float64 || from == dtype.Int32 && to == dtype.BFloat16:
		return chain(c.RoundToOdd[from], c.find(dtype.Float32, to), from, to)
	case from.Size() < 4 || to == dtype.Float16: // what float32 would round is beyond float16
		return c.via(from, dtype.Float32, to)
	case from.Size() == 4:
		return c.via(from, dtype.Float64, to)
	}
	return chain(c.RoundToOdd[from], c.find(dtype.Float64, to), from, to)
}

func (c caster) fromComplex(from, to dtype.Type) kernel.Cast {
	switch {
	case to == dtype.Bool:
		return scalar.With(c.Binary[expr.NotEqual][from], 0)
	case to == from.Part():
		return c.lowBytes(from, to)
	case to.Class() == dtype.Complex:
		onParts := c.find(from.Part(), to.Part())
		return func(dst, src unsafe.Pointer, n int) { onParts(dst, src, 2*n) }
	}
	return c.via(from, from.Part(), to)
}

func (c caster) toComplex(from, to dtype.Type) kernel.Cast {
	switch {
	case from != to.Part():
		return c.via(from, to.Part(), to)
	case to == dtype.Complex64:
		return c.find(dtype.Uint32, dtype.Int64)
	}
	picking := new(kernel.Picking)
	pickKey{stride: from.Size(), size: to.Size()}.describe(picking)
	for at := range kernel.Slack {
		if at%to.Size() >= from.Size() {
			picking.Patterns[0][at] = -1
		}
	}
	return c.picked(picking, func(dst, src unsafe.Pointer, n int) {
		results := unsafe.Slice((*[2]uint64)(dst), n)
		for i, x := range unsafe.Slice((*uint64)(src), n) {
			results[i] = [2]uint64{x}
		}
	})
}

// lowBytes wraps an integer, or takes the real part of a complex number.
func (c caster) lowBytes(from, to dtype.Type) kernel.Cast {
	picking := new(kernel.Picking)
	pickKey{stride: from.Size(), size: to.Size()}.describe(picking)
	return c.picked(picking, func(dst, src unsafe.Pointer, n int) {
		packed, spread := Run(dst, n, picking.Size), Run(src, n, picking.Stride)
		Move(&packed, &spread, picking.Size)
	})
}

// picked casts by shuffles where there are enough elements for a vector.
func (c caster) picked(picking *kernel.Picking, otherwise kernel.Cast) kernel.Cast {
	pick := c.Pick[picking.Count]
	if pick == nil {
		return otherwise
	}
	return func(dst, src unsafe.Pointer, n int) {
		if n*picking.Size >= c.VectorBytes {
			pick(dst, src, n, picking)
		} else {
			otherwise(dst, src, n)
		}
	}
}

// A chain passes this many elements, of at most 8 bytes, through the first-level cache at a time.
const linkLength = 1024

type link [8*linkLength + kernel.Slack]byte

var links = sync.Pool{New: func() any { return new(link) }}

func chain(first, second kernel.Cast, from, to dtype.Type) kernel.Cast {
	fromSize, toSize := from.Size(), to.Size()
	return func(dst, src unsafe.Pointer, n int) {
		middle := links.Get().(*link)
		for i := 0; i < n; i += linkLength {
			first(unsafe.Pointer(middle), unsafe.Add(src, i*fromSize), min(n-i, linkLength))
			second(unsafe.Add(dst, i*toSize), unsafe.Pointer(middle), min(n-i, linkLength))
		}
		links.Put(middle)
	}
}
