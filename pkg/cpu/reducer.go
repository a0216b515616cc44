package cpu

import (
	"iter"
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	plainf64 "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
	"github.com/ndfold/ndfold/pkg/tile"
)

// A reducer is the state of one family of reductions: how it starts, takes in a tile, merges
// and gives its result. Threads and partial results all go through the same four steps.
type reducer interface {
	// prepare sets the reducer up for a job, and says what it needs.
	prepare(job *backend.Reduction, loops *kernel.Tables, length int, needs *traits)
	// start sets n states, and the rest of their last vector, to an empty slice or to initial.
	start(s *kernel.States, n int, initial *dtype.Scalar)
	step(s *kernel.States, t *kernel.Tile, along, again bool)
	// settle readies n states for merging, or for another pass over the same tiles if it
	// returns false, which it may only if mayRetry.
	settle(s *kernel.States, n int, mayRetry bool) bool
	merge(dst, src *kernel.States, pairs pairing)
	// finish turns n states of slices of that length into one of the job's results, in place.
	finish(s *kernel.States, n, length, result int) (unsafe.Pointer, dtype.Type, error)
}

// A wholeReducer can also finish short slices in one loop, with no states.
type wholeReducer interface {
	// whole writes the results of a tile that holds whole slices, or reports false.
	whole(t *kernel.Tile, out kernel.Results) bool
}

// traits are what the driver must know of a prepared reducer.
type traits struct {
	planes        []int        // the bytes that one state has in each plane
	blank         dtype.Scalar // an element of type work that changes no state
	work          dtype.Type   // the type that tiles are read as
	shortestAlong int          // the shortest row that its loop along rows is best for, or 0 if it has none
	heavy         bool         // its states are slow to finish and to merge
	flags         bool         // under a mask it reads Tile.Keep, and needs no blank
	parts         int          // if 2, its loops take a complex tile as twice as many real columns

	whole     wholeReducer // or nil
	wholeRows int          // the longest slice that it takes
	wholeType dtype.Type   // what it writes
}

// reducers has room for one of each, so that a job allocates none.
type reducers struct {
	sum          summer
	spread       spreader
	product      multiplier
	wholeProduct scalarMultiplier
	order        orderer
	complexOrder complexOrderer
}

func (r *reducers) choose(job *backend.Reduction) reducer {
	switch job.Kind {
	case backend.Sum, backend.Mean, backend.CountNonzero:
		return &r.sum
	case backend.Var, backend.Std:
		return &r.spread
	case backend.Prod:
		if job.Result.IsInexact() && job.Element.Class() != dtype.Complex && job.Initial.Imag() == 0 {
			return &r.product
		}
		return &r.wholeProduct
	case backend.Any, backend.All:
		return &r.order
	}
	if job.Element.Class() == dtype.Complex {
		return &r.complexOrder
	}
	return &r.order
}

// pairing says which states merge: each group has copies runs of width states in the source,
// and one such run in the destination.
type pairing struct {
	groups, copies, width int
	scratch               *kernel.Tile
}

func (w *worker) pairing(groups, copies, width int) pairing {
	return pairing{groups, copies, width, &w.merging}
}

// all yields each destination slot with each of its source slots, in order.
func (p pairing) all() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		from := 0
		for group := range p.groups {
			for range p.copies {
				for to := group * p.width; to < (group+1)*p.width; to++ {
					if !yield(to, from) {
						return
					}
					from++
				}
			}
		}
	}
}

// tile shows the source's states in one plane as a tile, for a loop that merges them as it would
// fold elements of that size.
func (p pairing) tile(src *kernel.Plane, size int) (t *kernel.Tile, along bool) {
	t = p.scratch
	*t = kernel.Tile{Data: src.At(0), Groups: p.groups, Rows: p.copies, Width: p.width, Pitch: p.width}
	t.RowStride, t.GroupStride = p.width*size, p.copies*p.width*size
	if along = p.width == 1; along {
		t.Rows, t.Width = 1, p.copies
	}
	return t, along
}

// byParts returns the pairing of real states, where each output has that many.
func (p pairing) byParts(parts int) pairing {
	p.width *= parts
	return p
}

// filled returns an element of type t whose every part is x.
func filled(x float64, t dtype.Type) dtype.Scalar {
	bits := math.Float64bits(x)
	return dtype.Scalar{Bits: [2]uint64{bits, bits}, Type: dtype.Complex128}.As(t)
}

// planeSizes returns count planes of 8 bytes for each part.
func planeSizes(count, parts int) []int { return uniformPlanes[parts][:count] }

var uniformPlanes = [3][len(kernel.States{})]int{1: {8, 8, 8, 8, 8, 8, 8}, 2: {16, 16, 16, 16, 16, 16, 16}}

// clearPlanes zeroes n slots of 8 bytes, and the rest of their last vector, in each plane.
func clearPlanes(planes []kernel.Plane, n int) {
	for i := range planes {
		if n <= kernel.Slack/8 {
			*(*[kernel.Slack / 8]float64)(planes[i][:]) = [kernel.Slack / 8]float64{}
		} else {
			clear(planes[i][:n+kernel.Slack/8])
		}
	}
}

// repeat fills n elements of size bytes at p with copies of the first, and may fill up a last word.
func repeat(p unsafe.Pointer, size, n int) {
	if size <= 8 && size*n <= 4*kernel.Slack {
		word := *(*uint64)(p) << (64 - 8*size) >> (64 - 8*size) * everyLane[size]
		for at := 0; n > 1 && at < size*n; at += 8 {
			*(*uint64)(unsafe.Add(p, at)) = word
		}
		return
	}
	bytes := tile.Bytes(p, size*n)
	for done := size; done < len(bytes); done *= 2 {
		copy(bytes[done:], bytes[:done])
	}
}

// everyLane has a one in each element of a word, by their size.
var everyLane = [9]uint64{1: 0x0101010101010101, 2: 0x0001000100010001, 4: 0x0000000100000001, 8: 1}

// floatWork returns the float type that holds t's values, as nearly as any does, and whose
// loops keep the digits that result has.
func floatWork(t, result dtype.Type) dtype.Type {
	narrow := (t.Size() <= 2 || t.Part() == dtype.Float32) && result.Part() != dtype.Float64
	switch isComplex := t.Class() == dtype.Complex; {
	case isComplex && narrow:
		return dtype.Complex64
	case isComplex:
		return dtype.Complex128
	case narrow:
		return dtype.Float32
	}
	return dtype.Float64
}

// addLosslessly returns a + b, and what its rounding dropped.
func addLosslessly(a, b float64) (sum, lost float64) { return plainf64.Accumulate(a, 0, b) }
