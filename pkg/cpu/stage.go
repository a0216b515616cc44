package cpu

import (
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/tile"
)

// StateBytes returns the size of a reduction's stored state: its slot of each plane in turn, and
// for a reduction that needs an element, a byte that says whether it has had one.
func StateBytes(r *backend.Reduction) int {
	j := borrowJob(nil)
	defer jobs.Put(j)
	j.reducers.choose(r).prepare(r, j.loops, 0, &j.traits)
	if r.Kind.NeedsElement() {
		return j.planeBytes() + 1
	}
	return j.planeBytes()
}

func (j *job) planeBytes() (bytes int) {
	for _, size := range j.traits.planes {
		bytes += size
	}
	return bytes
}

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
		j.placeIndices(extremes(w.states, 0).Index.Ints()[:j.tiling.slots(at)])
	}
	stored := &w.block
	j.tiling.outputs(stored, j.Out[0].Data, at, outOperand)
	j.eachPlane(*stored, w.states, tile.Move)
	if j.Kind.NeedsElement() {
		stored.Data = unsafe.Add(stored.Data, j.planeBytes())
		tile.Move(stored, &tile.Block{Data: unsafe.Pointer(&hadElement[min(length, 1)]), Groups: stored.Groups, Rows: 1, Width: stored.Width}, 1)
	}
}

var hadElement = [2]byte{0, 1}

// placeIndices turns flat indices in a chunk's slices into those in the whole array's.
func (j *job) placeIndices(indices []int64) {
	// Each inner axis is widened in turn from the chunk's length to the array's.
	step, origin, outer := int64(1), int64(0), j.loop.Length
	for axis, n := range slices.Backward(j.Input.Shape) {
		if !j.Axes.Has(axis) {
			continue
		}
		origin += int64(j.Origin[axis]) * step
		run, gap := step*int64(n), step*int64(j.Extent[axis]-n)
		outer /= n
		if outer > 1 && gap > 0 {
			for i, index := range indices {
				indices[i] += index / run * gap
			}
		}
		step = run + gap
	}
	for i := range indices {
		indices[i] += origin
	}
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
			if j.Kind.NeedsElement() {
				length += int(*(*byte)(unsafe.Add(stored.Data, j.planeBytes())))
			}
			j.eachPlane(*stored, w.spare, func(stored, live *tile.Block, size int) { tile.Move(live, stored, size) })
			j.reducer.merge(w.states, w.spare, w.pairing(1, 1, slots))
		}
	}
	if length == 0 && j.Stage == backend.Finish && j.Kind.NeedsElement() && j.initial(0) == nil {
		return fault.New(fault.Value, "the states hold no element: a zero-size reduction with no identity")
	}
	return j.emit(w, block, length)
}
