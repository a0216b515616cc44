package cpu

import (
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
	job     backend.Reduction
	loops   *kernel.Tables
	reducer reducer
	traits  traits
	results int
}

// NewSmall prepares a job that has no options, or returns nil if its tiles would need rewriting.
func NewSmall(job *backend.Reduction, tier kernel.Tier, results int) *Small {
	if job.Element != job.Input.Type || job.Element.Class() == dtype.Complex {
		return nil
	}
	s := &Small{job: *job, loops: &kernel.Tiers[tier], results: results}
	s.reducer = new(reducers).choose(&s.job)
	s.reducer.prepare(&s.job, s.loops, plan.MaxBox, &s.traits)
	return s
}

// Reduce writes packed results to outs. If it reports false, the job is one for Backend.Reduce.
func (s *Small) Reduce(data unsafe.Pointer, box *plan.Box, outs *[2]unsafe.Pointer) bool {
	outputs, length := box.Outer.N*box.Inner.N, box.Reduced.N
	if !s.traits.along && outputs == 1 && length >= joinedWidth {
		return false
	}
	w := borrowWorker(s.loops)
	t, states := w.tile, w.states
	along := s.arrange(&w.block, data, box)
	source := w.block.Source(s.job.Element)
	t.Read(&source, &w.block, s.traits.work)
	t.Pitch, t.Index, t.RowIndex, t.ColumnIndex = t.Width, 0, 1, 0
	if along {
		t.RowIndex, t.ColumnIndex = 0, 1
	}
	s.reducer.start(states, outputs, nil)
	for pass := 1; ; pass++ {
		s.reducer.step(states, &t.Tile, along, pass > 1)
		if s.reducer.settle(states, outputs, pass < mostPasses) {
			break
		}
	}
	for result, out := range outs[:s.results] {
		values, valueType, err := s.reducer.finish(states, outputs, length, result)
		if err != nil {
			workers.Put(w)
			return false
		}
		s.store(t, out, values, valueType, outputs)
	}
	workers.Put(w)
	return true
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
			along = rows.N >= shortestAlong(size, s.traits.heavy) || lanes.N < min(rows.N, shortestAcross)
		}
	}
	if along {
		groups, rows, lanes = lanes, groups, rows
	}
	block.Data, block.Groups, block.Rows, block.Width = data, groups.N, rows.N, lanes.N
	block.GroupStride, block.RowStride, block.Stride = groups.Stride, rows.Stride, lanes.Stride
	return along
}

func (s *Small) store(t *tile.Buffer, out, values unsafe.Pointer, valueType dtype.Type, n int) {
	switch result := s.job.Result; {
	case n == 1 && valueType == result && result.Size() == 8:
		*(*uint64)(out) = *(*uint64)(values)
	case n == 1 && valueType == dtype.Float64 && result == dtype.Float32:
		*(*float32)(out) = float32(*(*float64)(values))
	default:
		if valueType != result {
			t.Hold(values, valueType, 1, 1, n)
			castResults(t, &s.job)
			values = t.Data
		}
		copy(tile.Bytes(out, n*result.Size()), tile.Bytes(values, n*result.Size()))
	}
}
