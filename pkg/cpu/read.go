package cpu

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/blank" // enters its loops in kernel.Tiers
	"github.com/ndfold/ndfold/pkg/tile"
)

// read makes the elements at a place the worker's tile, as the reducer's loops take them.
func (j *job) read(w *worker, at *place) {
	t := w.tile
	j.tiling.inputs(&w.block, j.Input.Data, at, inputOperand)
	t.Streams = j.streams
	if j.Element == j.Input.Type {
		t.Read(&j.input, &w.block, j.traits.work)
	} else {
		j.readAsElement(w)
	}
	if j.SkipNaN && j.traits.parts == 2 {
		rewriteComplex(t, nil, nil)
	}
	if j.Where.Given() {
		j.applyWhere(w, at)
	}
	t.Pitch = t.Width
	t.Index, t.RowIndex = at.offset[indexOperand], j.tiling.sides[rowSide].stride[indexOperand]
	t.ColumnIndex = j.tiling.sides[laneSide].stride[indexOperand]
}

// readAsElement casts elements as dtype= asks. A NaN that the cast would hide is skipped first.
func (j *job) readAsElement(w *worker) {
	t := w.tile
	if j.SkipNaN && (j.Input.Type.Class() == dtype.Complex || !j.Element.IsInexact()) {
		stand := complex(math.NaN(), 0)
		if !j.Element.IsInexact() {
			stand = 0
			if j.Kind == backend.Prod {
				stand = 1
			}
		}
		t.Read(&j.input, &w.block, dtype.Complex128)
		t.Own()
		elements := unsafe.Slice((*complex128)(t.Data), t.Len())
		for i, x := range elements {
			if x != x {
				elements[i] = stand
			}
		}
		t.Cast(j.Element)
	} else {
		t.Read(&j.input, &w.block, j.Element)
	}
	t.Cast(j.traits.work)
}

// applyWhere gives the tile flags, or blanks the elements that the mask leaves out.
func (j *job) applyWhere(w *worker, at *place) {
	t, flags, size := w.tile, w.flags, j.traits.work.Size()
	j.tiling.inputs(&w.block, j.Where.Data, at, whereOperand)
	flags.Read(&j.where, &w.block, dtype.Bool)
	t.Own()
	switch {
	case t.Type.Class() == dtype.Complex:
		flags.Own()
		rewriteComplex(t, flags, &j.traits)
	case j.traits.flags:
		flags.Cast(dtype.Of(dtype.Real, size))
	case size > 1:
		flags.Cast(dtype.Of(dtype.Signed, size))
	}
	flags.Own()
	t.Keep = int(uintptr(flags.Data) - uintptr(t.Data))
	if !j.traits.flags && t.Type.Class() != dtype.Complex {
		t.Loops.Blank[size](t.Data, t.Keep, t.Len(), int64(j.traits.blank.Bits[0]))
	}
}

// rewriteComplex makes what holds for a complex number hold for both its parts: a flag or a
// blank if there are flags, and otherwise NaN.
func rewriteComplex(t, flags *tile.Buffer, needs *traits) {
	t.Own()
	if t.Type == dtype.Complex64 {
		rewriteParts[complex64](t, flags, needs)
	} else {
		rewriteParts[complex128](t, flags, needs)
	}
}

func rewriteParts[T complex64 | complex128](t, flags *tile.Buffer, needs *traits) {
	elements := unsafe.Slice((*T)(t.Data), t.Len())
	if flags == nil {
		nan := T(complex(math.NaN(), math.NaN()))
		for i, x := range elements {
			if x != x {
				elements[i] = nan
			}
		}
		return
	}
	kept, blank := tile.Bytes(flags.Data, len(elements)), *(*T)(unsafe.Pointer(&needs.blank.Bits))
	if needs.flags {
		flags.Fill(flags.Spare(), t.Type)
		elements, blank = unsafe.Slice((*T)(flags.Data), len(kept)), 0
		for i := range elements {
			elements[i] = 1 + 1i
		}
	}
	for i, keep := range kept {
		if keep == 0 {
			elements[i] = blank
		}
	}
}
