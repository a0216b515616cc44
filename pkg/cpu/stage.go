package cpu

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/tile"
)

// A stored state is its slot of each plane in turn. Its last word is the number of elements
// behind it.
const lengthOffset = backend.StateBytes - 8

func (j *job) readsStates() bool  { return j.Stage >= backend.Merge }
func (j *job) writesStates() bool { return j.Stage == backend.Partial || j.Stage == backend.Merge }

// eachPlane passes each plane of some stored states, and the same plane of live ones.
func (j *job) eachPlane(stored tile.Block, s *kernel.States, visit func(stored, live *tile.Block, size int)) {
	for plane, size := range j.traits.planes {
		if size > 0 {
			live := stored.Packed(s[plane].At(0), size)
			visit(&stored, &live, size)
			stored.Data = unsafe.Add(stored.Data, size)
		}
	}
}

func (j *job) emitStates(w *worker, at *place, length int) {
	if j.Stage == backend.Partial && j.Kind.Indexed() && length > 0 {
		indices := extremes(w.states, 0).Index.Ints()[:j.tiling.slots(at)]
		for i, index := range indices {
			indices[i] = j.wholeIndex(int(index))
		}
	}
	stored := &w.block
	j.tiling.outputs(stored, j.Out[0].Data, at, outOperand)
	for group := range stored.Groups {
		for column := range stored.Width {
			state := unsafe.Add(stored.Data, group*stored.GroupStride+column*stored.Stride)
			clear(tile.Bytes(state, lengthOffset))
			*(*int)(unsafe.Add(state, lengthOffset)) = length
		}
	}
	j.eachPlane(*stored, w.states, tile.Move)
}

// wholeIndex turns a flat index in a chunk's slice into one in the whole array's.
func (j *job) wholeIndex(index int) int64 {
	whole, step := 0, 1
	for axis := len(j.Input.Shape) - 1; axis >= 0; axis-- {
		if n := j.Input.Shape[axis]; j.Axes.Has(axis) {
			whole, index, step = whole+(j.Origin[axis]+index%n)*step, index/n, step*j.Extent[axis]
		}
	}
	return int64(whole)
}

// mergeStates merges the stored states behind a block of outputs, and emits the block.
func (j *job) mergeStates(w *worker, block *place) error {
	slots, length := j.tiling.slots(block), 0
	j.reducer.start(w.states, slots, j.initial(0))
	for i := range j.tiling.tiles.size {
		if err := j.ctx.Err(); err != nil {
			return err
		}
		at := *block
		j.tiling.tiles.move(&at, i)
		stored := &w.block
		j.tiling.elements(stored, j.Input.Data, &at, inputOperand)
		first, rows := stored.Data, stored.Rows
		for row := range rows {
			stored.Data, stored.Rows = unsafe.Add(first, row*stored.RowStride), 1
			length += *(*int)(unsafe.Add(stored.Data, lengthOffset))
			j.eachPlane(*stored, w.spare, func(stored, live *tile.Block, size int) { tile.Move(live, stored, size) })
			j.reducer.merge(w.states, w.spare, pairing{1, 1, slots})
		}
	}
	if length == 0 && j.Stage == backend.Finish && j.Kind.NeedsElement() && j.initial(0) == nil {
		return fault.New(fault.Value, "the states hold no element: a zero-size reduction with no identity")
	}
	return j.emit(w, block, length)
}
