package cpu

import (
	"sync/atomic"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/plan"
	"github.com/ndfold/ndfold/pkg/tile"
)

// Small is a reduction prepared once for one element type, to run on any input that is a single
// tile. It never changes, so threads share it.
type Small struct {
	job         backend.Reduction
	loops       *kernel.Tables
	reducer     reducer
	traits      traits
	results     int
	placeStride int // of elements that reduceInPlace takes, or 0 if it takes none
}

const (
	// Fewer slices than this never repay the setting up of a transposition.
	fewestTransposed = 5
	// Up to this many results, a scalar loop stores them sooner than a vector cast and a copy.
	mostStoredEach = 32
)

// NewSmall prepares a job that has no options, or returns nil if its tiles would need rewriting.
func NewSmall(job *backend.Reduction, tier kernel.Tier, results int) *Small {
	if job.Element != job.Input.Type || job.Element.Class() == dtype.Complex {
		return nil
	}
	s := &Small{job: *job, loops: &kernel.Tiers[tier], results: results}
	s.reducer = new(reducers).choose(&s.job)
	s.reducer.prepare(&s.job, s.loops, plan.MaxBox, &s.traits)
	if s.traits.shortestAlong > 0 && s.traits.work == job.Element && results == 1 && job.Result.Size() >= 4 {
		s.placeStride = job.Element.Size()
	}
	return s
}

// lone is the scratch of reduceInPlace, which is quicker to claim than a worker from the pool.
var lone struct {
	busy   atomic.Bool
	tile   kernel.Tile
	states kernel.States
}

var once = plan.Span{N: 1}

// ReduceRun is Reduce for the commonest box: n elements with no gaps. If it reports false, Reduce
// gives the same result.
func (s *Small) ReduceRun(data unsafe.Pointer, n, stride int, out unsafe.Pointer) bool {
	return stride == s.placeStride && s.reduceInPlace(data, once, once, n, true, out)
}

// reduceInPlace takes rows with no gaps, and reports false if they need a tile buffer after all.
func (s *Small) reduceInPlace(data unsafe.Pointer, groups, rows plan.Span, width int, along bool, out unsafe.Pointer) bool {
	outputs, length := groups.N*width, rows.N
	if along {
		outputs, length = groups.N, width
	}
	last := max((groups.N-1)*groups.Stride, 0) + max((rows.N-1)*rows.Stride, 0) + (width-1)*s.placeStride
	if s.placeStride == 0 || outputs > mostStoredEach || !tile.Roomy(uintptr(data)+uintptr(last)) || lone.busy.Swap(true) {
		return false
	}
	defer lone.busy.Store(false)
	t := &lone.tile
	t.Data, t.Groups, t.Rows, t.Width, t.GroupStride, t.RowStride = data, groups.N, rows.N, width, groups.Stride, rows.Stride
	values, valueType, err := s.fold(&lone.states, t, outputs, length, along)
	return err == nil && s.storeEach(out, values, valueType, outputs)
}

// Reduce writes packed results to outs. If it reports false, the job is one for Backend.Reduce.
func (s *Small) Reduce(data unsafe.Pointer, box *plan.Box, outs *[2]unsafe.Pointer) bool {
	groups, rows, lanes, along := s.arrange(box)
	if lanes.Stride == s.placeStride && s.reduceInPlace(data, groups, rows, lanes.N, along, outs[0]) {
		return true
	}
	outputs, length := box.Outer.N*box.Inner.N, box.Reduced.N
	if s.traits.shortestAlong == 0 && outputs == 1 && length >= joinedWidth {
		return false
	}
	w := borrowWorker(s.loops)
	t, block := w.tile, &w.block
	block.Data, block.Groups, block.Rows, block.Width = data, groups.N, rows.N, lanes.N
	block.GroupStride, block.RowStride, block.Stride = groups.Stride, rows.Stride, lanes.Stride
	source := block.Source(s.job.Element)
	t.Read(&source, block, s.traits.work)
	values, valueType, err := s.fold(w.states, &t.Tile, outputs, length, along)
	for result, out := range outs[:s.results] {
		if result > 0 {
			values, valueType, err = s.reducer.finish(w.states, outputs, length, result)
		}
		if err != nil {
			workers.Put(w)
			return false
		}
		if outputs > mostStoredEach || !s.storeEach(out, values, valueType, outputs) {
			t.Hold(values, valueType, 1, 1, outputs)
			castResults(t, &s.job)
			copy(tile.Bytes(out, outputs*t.Type.Size()), tile.Bytes(t.Data, outputs*t.Type.Size()))
		}
	}
	workers.Put(w)
	return true
}

// fold returns the first result of each slice.
func (s *Small) fold(states *kernel.States, t *kernel.Tile, outputs, length int, along bool) (unsafe.Pointer, dtype.Type, error) {
	t.Doubted = false
	if !along && length <= s.traits.wholeRows {
		if values, ok := s.traits.wholeIn(states, t); ok {
			return values, s.traits.wholeType, nil
		}
	}
	t.Pitch, t.Index, t.RowIndex, t.ColumnIndex = t.Width, 0, 1, 0
	if along {
		t.RowIndex, t.ColumnIndex = 0, 1
	}
	s.reducer.start(states, outputs, nil)
	for pass := 1; ; pass++ {
		s.reducer.step(states, t, along, pass > 1)
		if s.reducer.settle(states, outputs, pass < mostPasses) {
			return s.reducer.finish(states, outputs, length, 0)
		}
	}
}

// arrange makes the box's loops the sides of a tile, whose lanes run along the slices or across them.
func (s *Small) arrange(box *plan.Box) (groups, rows, lanes plan.Span, along bool) {
	groups, rows, lanes = box.Outer, box.Reduced, box.Inner
	if lanes.N == 1 {
		groups, lanes = lanes, groups
	}
	if s.traits.shortestAlong > 0 && groups.N == 1 {
		switch size := s.job.Element.Size(); {
		case lanes.N == 1:
			along = true
		case rows.Stride == size:
			along = lanes.N < fewestTransposed || rows.N >= s.traits.shortestAlong ||
				s.traits.weight < spreadWeight && lanes.N < min(rows.N, shortestAcross)
		}
	}
	if along {
		groups, rows, lanes = lanes, groups, rows
	}
	return groups, rows, lanes, along
}

// storeEach writes results one by one, and reports false if they need a cast that it lacks.
func (s *Small) storeEach(out, values unsafe.Pointer, valueType dtype.Type, n int) bool {
	switch result := s.job.Result; {
	case valueType == dtype.Float64 && result == dtype.Float32:
		for i := range n {
			*(*float32)(unsafe.Add(out, 4*i)) = float32(*(*float64)(unsafe.Add(values, 8*i)))
		}
	case valueType == result && result.Size() == 8:
		copyEach[uint64](out, values, n)
	case valueType == result && result.Size() == 4:
		copyEach[uint32](out, values, n)
	default:
		return false
	}
	return true
}

func copyEach[T any](dst, src unsafe.Pointer, n int) {
	for at := uintptr(0); n > 0; n-- {
		*(*T)(unsafe.Add(dst, at)) = *(*T)(unsafe.Add(src, at))
		at += unsafe.Sizeof(*(*T)(dst))
	}
}
