package selection

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/plan"
	"github.com/ndfold/ndfold/pkg/tile"
)

// Small is one quantile prepared once for an element type, to run on a few slices that each are
// a single piece. It never changes, so threads share it.
type Small struct {
	call
	rule    backend.RankRule
	result  dtype.Type
	skipNaN bool
}

// More slices than this repay the planning of a network.
const mostSmallSlices = 8

// NewSmall prepares a quantile of elements of type t.
func NewSmall(rule backend.RankRule, skipNaN bool, t, result dtype.Type, tier kernel.Tier) *Small {
	s := &Small{rule: rule, result: result, skipNaN: skipNaN}
	s.in, s.tier = &array.View{Type: t}, tier
	s.chooseLoops()
	s.codec.Set(t, s.keySize, false)
	return s
}

// Select writes packed results to out. If it reports false, the job is one for the Engine.
func (s *Small) Select(data unsafe.Pointer, box *plan.Box, out unsafe.Pointer) bool {
	if box.Outer.N*box.Inner.N > mostSmallSlices {
		return false
	}
	w := workers.Get().(*worker)
	w.join(&s.call)
	w.places.ranks, w.found = resized(w.places.ranks, 2), resized(w.found, 2)
	for outer := range box.Outer.N {
		for inner := range box.Inner.N {
			block := tile.Run(unsafe.Add(data, outer*box.Outer.Stride+inner*box.Inner.Stride), box.Reduced.N, box.Reduced.Stride)
			storeFloat(unsafe.Add(out, (outer*box.Inner.N+inner)*s.result.Size()), s.result, s.quantile(w, &block))
		}
	}
	workers.Put(w)
	return true
}

func (s *Small) quantile(w *worker, slice *tile.Block) float64 {
	source, n := slice.Source(s.in.Type), slice.Width
	keys, spare := unsafe.Pointer(&w.piece.keys), unsafe.Pointer(&w.piece.places)
	w.reader.Read(&source, slice, source.Type)
	nans := s.rows.Encode(keys, w.reader.Data, n, &s.codec)
	if nans == n || nans > 0 && !s.skipNaN {
		return s.value(s.codec.NaN)
	}
	rank, weight := s.rule.Locate(n - nans)
	ranks := w.places.ranks
	ranks[0], ranks[1] = rank, rank+1
	if weight == 0 {
		ranks = ranks[:1]
	}
	s.keys.Find(keys, spare, n, ranks, w.found, &w.random, &w.ahead)
	if weight == 0 {
		return s.value(w.found[0])
	}
	return s.rule.Blend(s.value(w.found[0]), s.value(w.found[1]), weight)
}
