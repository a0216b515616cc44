package cpu

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/tile"
)

// Mark finds each slice's extreme as a reduction does, and writes marks in place of results.
func (b Backend) Mark(ctx *backend.Context, m *backend.Marking) error {
	if !m.AllTies && !m.Zeroed {
		if err := b.fillZeros(ctx, &m.Out); err != nil {
			return err
		}
	}
	j := borrowJob(ctx)
	defer jobs.Put(j)
	j.marking = m
	r := &j.marked
	r.Input, r.Axes, r.Out[0], r.Kind, r.Element = m.Input, m.Axes, m.Out, m.Kind, m.Input.Type
	if m.AllTies {
		r.Kind = backend.Max
		if m.Kind == backend.ArgMin {
			r.Kind = backend.Min
		}
	}
	if err := j.reduce(r); err != nil || !m.AllTies || j.parts == 1 {
		return err
	}
	return j.forEach(j.tiling.blocks.size*j.parts, (*job).markPart)
}

func (b Backend) fillZeros(ctx *backend.Context, out *array.View) error {
	zeros := array.View{Data: unsafe.Pointer(&zeroElement), Shape: out.Shape, Strides: noStrides[:len(out.Shape)], Type: out.Type}
	return b.Copy(ctx, out, &zeros)
}

var (
	zeroElement [2]uint64
	noStrides   [array.MaxDims]int
)

// emitMarks marks a block whose extremes are in the worker's states. Ties in a block of
// several parts are left to markPart, which finds the extremes in place of the first part's.
func (j *job) emitMarks(w *worker, at *place, block int) error {
	switch {
	case !j.marking.AllTies:
		j.markFirst(w, at)
	case j.parts == 1:
		return j.markTies(w, at, 0)
	default:
		j.transfer(w.states, at, block*j.parts, save)
	}
	return nil
}

func (j *job) markPart(w *worker, unit int) error {
	at := j.blockPlace(unit / j.parts)
	j.transfer(w.states, &at, unit-unit%j.parts, restore)
	return j.markTies(w, &at, unit%j.parts)
}

// markTies writes every element of one part of a block.
func (j *job) markTies(w *worker, block *place, part int) error {
	t, out, states := w.tile, &j.Out[0], extremes(w.states, 0)
	for i, end := j.partTiles(part); i < end; i++ {
		if err := j.ctx.Err(); err != nil {
			return err
		}
		at := *block
		j.tiling.tiles.move(&at, i)
		if j.tiling.tiles.size > 1 || t.Groups != at.extent[groupSide] {
			j.read(w, &at) // else the tile is still as it was read for the extremes
		}
		marks := t.Spare()
		if order, ok := j.reducer.(*orderer); ok {
			order.loops.Ties(marks, &t.Tile, states, &order.ends[0].KeyRule, j.tiling.along)
		} else {
			j.reducers.complexOrder.ties(marks, &t.Tile, states, j.tiling.along)
		}
		t.Fill(marks, dtype.Bool)
		j.tiling.elements(&w.block, out.Data, &at, outOperand)
		t.Write(&w.block, out.Type, out.Swapped)
	}
	return nil
}

// markFirst writes a one at each slice's index, into an output that is all zeros.
func (j *job) markFirst(w *worker, at *place) {
	out, slices := &j.Out[0], &w.block
	j.tiling.outputs(slices, out.Data, at, outOperand)
	offsets := extremes(w.states, 0).Index.Ints()[:slices.Groups*slices.Width]
	step := firstOf(j.loop.Reduced).StrideIn(out)
	if len(j.loop.Reduced) > 1 {
		step = 1
		for i, index := range offsets {
			offsets[i] = 0
			for _, dim := range j.loop.Reduced {
				offsets[i] += index / int64(dim.Index) % int64(dim.N) * int64(dim.StrideIn(out))
			}
		}
	}
	one := dtype.FromInt(1).As(out.Type)
	one = dtype.Load(out.Type, unsafe.Pointer(&one.Bits), out.Swapped)
	switch out.Type.Size() {
	case 1:
		scatter[uint8](slices, offsets, step, &one)
	case 2:
		scatter[uint16](slices, offsets, step, &one)
	case 4:
		scatter[uint32](slices, offsets, step, &one)
	case 8:
		scatter[uint64](slices, offsets, step, &one)
	default:
		scatter[[2]uint64](slices, offsets, step, &one)
	}
}

func scatter[T any](slices *tile.Block, offsets []int64, step int, value *dtype.Scalar) {
	x, stride := *(*T)(unsafe.Pointer(&value.Bits)), slices.Stride
	for group := range slices.Groups {
		start := unsafe.Add(slices.Data, group*slices.GroupStride)
		for column, offset := range offsets[group*slices.Width:][:slices.Width] {
			*(*T)(unsafe.Add(start, column*stride+int(offset)*step)) = x
		}
	}
}
