package cpu

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	plainf64 "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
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
	weight        int          // how much dearer its states are to merge than in a vector loop, or 0
	flags         bool         // under a mask it reads Tile.Keep, and needs no blank
	parts         int          // if 2, its loops take a complex tile as twice as many real columns

	whole     wholeReducer // or nil
	wholeRows int          // the longest slice that it takes
	wholeType dtype.Type   // what it writes
}

// The weights of states that merge one at a time.
const compensatedWeight, spreadWeight = 3, 6

// reducers has room for one of each, so that a job allocates none.
type reducers struct {
	sum           summer
	spread        spreader
	product       multiplier
	scalarProduct scalarMultiplier
	order         orderer
	complexOrder  complexOrderer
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
		return &r.scalarProduct
	case backend.Any, backend.All:
		return &r.order
	}
	if job.Element.Class() == dtype.Complex {
		return &r.complexOrder
	}
	return &r.order
}

// filled returns an element of type t whose every part is x.
func filled(x float64, t dtype.Type) dtype.Scalar {
	bits := math.Float64bits(x)
	return dtype.Scalar{Bits: [2]uint64{bits, bits}, Type: dtype.Complex128}.As(t)
}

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
