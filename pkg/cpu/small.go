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
	job       backend.Reduction
	loops     *kernel.Tables
	reducer   reducer
	traits    traits
	results   int
	runStride int // the one that ReduceRun takes, or 0 if it takes none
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
	if s.traits.along && s.traits.work == job.Element && results == 1 && job.Result.Size() >= 4 {
		s.runStride = job.Element.Size()
	}
	return s
}

// lone is the scratch of ReduceRun, which is quicker to claim than a worker from the pool.
var lone struct {
	busy   atomic.Bool
	tile   kernel.Tile
	states kernel.States
}

// ReduceRun is Reduce for the commonest box, one run of n elements with no gaps, where that can
// be read in place. If it reports false, Reduce gives the same result.
func (s *Small) ReduceRun(data unsafe.Pointer, n, stride int, out unsafe.Pointer) bool {
	if stride != s.runStride || stride == 0 || !tile.Roomy(uintptr(data)+uintptr((n-1)*stride)) || lone.busy.Swap(true) {
		return false
	}
	defer lone.busy.Store(false)
	t, states := &lone.tile, &lone.states
	t.Data, t.Groups, t.Rows, t.Width, t.Pitch, t.ColumnIndex = data, 1, 1, n, n, 1
	s.fold(states, t, 1, true)
	value, valueType, err := s.reducer.finish(states, 1, n, 0)
	return err == nil && s.storeEach(out, value, valueType, 1)
}

// Reduce writes packed results to outs. If it reports false, the job is one for Backend.Reduce.
func (s *Small) Reduce(data unsafe.Pointer, box *plan.Box, outs *[2]unsafe.Pointer) bool {
	outputs, length := box.Outer.N*box.Inner.N, box.Reduced.N
	if !s.traits.along && outputs == 1 && length >= joinedWidth {
		return false
	}
	w := borrowWorker(s.loops)
	t := w.tile
	along := s.arrange(&w.block, data, box)
	source := w.block.Source(s.job.Element)
	t.Read(&source, &w.block, s.traits.work)
	t.Pitch, t.Index, t.RowIndex, t.ColumnIndex = t.Width, 0, 1, 0
	if along {
		t.RowIndex, t.ColumnIndex = 0, 1
	}
	s.fold(w.states, &t.Tile, outputs, along)
	for result, out := range outs[:s.results] {
		values, valueType, err := s.reducer.finish(w.states, outputs, length, result)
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

func (s *Small) fold(states *kernel.States, t *kernel.Tile, outputs int, along bool) {
	s.reducer.start(states, outputs, nil)
	for pass := 1; ; pass++ {
		s.reducer.step(states, t, along, pass > 1)
		if s.reducer.settle(states, outputs, pass < mostPasses) {
			return
		}
	}
}

// arrange sets block to the whole box, and reports whether its lanes run along the slices.
func (s *Small) arrange(block *tile.Block, data unsafe.Pointer, box *plan.Box) (along bool) {
	groups, rows, lanes := box.Outer, box.Reduced, box.Inner
	if lanes.N == 1 {
		groups, lanes = lanes, groups
	}
	if s.traits.along && groups.N == 1 {
		switch size := s.job.Element.Size(); {
		case lanes.N == 1:
			along = true
		case rows.Stride == size:
			along = lanes.N < fewestTransposed || rows.N >= shortestAlong(size, s.traits.heavy) ||
				!s.traits.heavy && lanes.N < min(rows.N, shortestAcross)
		}
	}
	if along {
		groups, rows, lanes = lanes, groups, rows
	}
	block.Data, block.Groups, block.Rows, block.Width = data, groups.N, rows.N, lanes.N
	block.GroupStride, block.RowStride, block.Stride = groups.Stride, rows.Stride, lanes.Stride
	return along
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
