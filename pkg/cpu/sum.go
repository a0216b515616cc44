package cpu

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/count" // enters its loops in kernel.Tiers
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/mean"  // likewise
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/sum"   // likewise
)

// summer gives sums, means and counts. A complex number is two neighbouring real states.
type summer struct {
	job         *backend.Reduction
	loops       *kernel.Tables
	sum         *kernel.SumLoops
	count       *kernel.CountLoops // in place of sum, when only zero or not matters
	magnitude   int64
	planes      [3]int
	compensated bool // states keep what their additions lose
	parts       int
	integers    bool // tiles are added as int64
	floats      bool // results are float64
	counted     bool // states have a count
	countsRows  bool // which the loops do not keep
}

// An int64 cannot overflow on fewer than this many 32-bit terms.
const exactLength = 1 << 31

func (r *summer) prepare(job *backend.Reduction, loops *kernel.Tables, length int, needs *traits) {
	work, gaps := job.Element, kernel.NoGaps
	r.job, r.loops, r.count, r.parts = job, loops, nil, 1
	r.floats = job.Kind == backend.Mean || job.Result.IsInexact()
	switch skips := job.SkipNaN && work.IsInexact(); {
	case skips && job.Kind == backend.Mean:
		gaps = kernel.CountedNaN
	case skips:
		gaps = kernel.SkipNaN
	case job.Kind == backend.Mean && job.Where.Given():
		gaps = kernel.Masked
	}
	r.integers = !r.floats || !work.IsInexact() && work.Size() < 8 && length < exactLength && gaps == kernel.NoGaps && !job.Initial.Type.IsInexact()
	switch {
	case r.integers && (job.Kind == backend.CountNonzero || work == dtype.Bool):
		work, r.magnitude = truthOf(work)
		r.count = &loops.Count[work.Size()]
	case work == dtype.Uint64 && r.integers:
		r.sum = &loops.Sum[dtype.Int64][gaps]
	case work == dtype.Int64 && !r.integers && gaps == kernel.NoGaps && job.Initial.Imag() == 0:
		r.sum = &loops.RealSum
	default:
		if !r.integers && (work.Size() != 2 || work.IsInteger() || gaps == kernel.Masked || job.Result.Size() > 4) {
			work = floatWork(work, job.Result)
		}
		if job.Initial.Imag() != 0 {
			work = dtype.Promote(work, dtype.Complex64)
		}
		r.sum, r.parts = &loops.Sum[work.Part()][gaps], work.Parts()
	}
	// Stages must agree on their states, whichever of them had a mask or a long slice.
	staged := job.Stage != backend.Whole
	r.counted = gaps >= kernel.CountedNaN || job.Kind == backend.Mean && staged
	r.compensated = r.floats && (staged || !r.integers && work.Part().Size() == 8)
	r.planes = [3]int{8 * r.parts}
	if r.compensated {
		r.planes[1] = 8 * r.parts
	}
	if r.counted {
		r.planes[2] = 8 * r.parts
	}
	*needs = traits{planes: r.planes[:], work: work, flags: gaps == kernel.Masked, parts: r.parts}
	if r.parts == 1 {
		needs.shortestAlong = shortestAlong[job.Input.Type.Size()]
	}
	if gaps == kernel.CountedNaN && job.Where.Given() {
		needs.blank = filled(math.NaN(), work)
	}
	if r.compensated {
		needs.weight = compensatedWeight
	}
	r.countsRows = r.counted && gaps < kernel.CountedNaN
	if r.count == nil && r.parts == 1 {
		needs.whole, needs.wholeRows, needs.wholeType = r, kernel.WholeSum, r.totalType()
		if work.IsInexact() && work != dtype.Float64 {
			needs.wholeType = dtype.Float32
		} else if r.integers && r.floats && job.Kind != backend.Mean {
			needs.wholeType = dtype.Int64
		}
	}
}

// whole gives the same bits as states do, so a thread may give up on it.
func (r *summer) whole(t *kernel.Tile, out kernel.Results) bool {
	t.Doubted = t.Doubted || !r.sum.Whole(t, out, r.job.Kind == backend.Mean)
	return !t.Doubted
}

func (r *summer) start(s *kernel.States, n int, initial *dtype.Scalar) {
	for plane, size := range r.planes {
		if size > 0 {
			clearPlanes(s[plane:plane+1], n*r.parts)
		}
	}
	if initial != nil {
		totals := s[0].At(0)
		initial.As(r.totalType()).Store(totals)
		repeat(totals, 8*r.parts, n)
	}
}

func (r *summer) totalType() dtype.Type {
	switch {
	case r.parts == 2:
		return dtype.Complex128
	case r.floats:
		return dtype.Float64
	case r.job.Result == dtype.Uint64:
		return dtype.Uint64
	}
	return dtype.Int64
}

func (r *summer) step(s *kernel.States, t *kernel.Tile, along, _ bool) {
	sums := kernel.View[kernel.Sums](s, 0)
	switch {
	case r.count != nil && along:
		r.count.Along(t, sums, r.magnitude)
	case r.count != nil:
		r.count.Across(t, sums, r.magnitude)
	case along:
		r.sum.Along(t, sums)
	default:
		r.sum.Across(t, sums)
	}
	if r.countsRows {
		countElements(&sums.Count, t, along)
	}
}

// countElements adds to each state the number of elements that a tile gave it.
func countElements(counts *kernel.Plane, t *kernel.Tile, along bool) {
	for group := range t.Groups {
		if along {
			counts[group] += float64(t.Rows * t.Width)
			continue
		}
		for slot := range t.Width {
			counts[group*t.Pitch+slot] += float64(t.Rows)
		}
	}
}

func (r *summer) settle(s *kernel.States, n int, _ bool) bool {
	if r.integers && r.compensated {
		r.totalsToFloats(s, n)
	}
	return true
}

func (r *summer) totalsToFloats(s *kernel.States, n int) {
	r.loops.Cast[dtype.Int64][dtype.Float64](s[0].At(0), s[0].At(0), n)
}

func (r *summer) merge(dst, src *kernel.States, pairs pairing) {
	a, b := kernel.View[kernel.Sums](dst, 0), kernel.View[kernel.Sums](src, 0)
	pairs = pairs.byParts(r.parts)
	switch {
	case r.compensated:
		for i, j := range pairs.all() {
			total, lost := addLosslessly(a.Total[i], b.Total[j])
			a.Total[i], a.Lost[i] = total, a.Lost[i]+(b.Lost[j]+lost)
		}
	case r.integers:
		r.addPlane(dst, src, 0, pairs, dtype.Int64)
	default:
		r.addPlane(dst, src, 0, pairs, dtype.Float64)
	}
	if r.counted {
		r.addPlane(dst, src, 2, pairs, dtype.Float64)
	}
}

// addPlane spoils the plane after the one that it adds to.
func (r *summer) addPlane(dst, src *kernel.States, plane int, pairs pairing, t dtype.Type) {
	loops := &r.loops.Sum[t][kernel.NoGaps]
	if tile, along := pairs.tile(&src[plane], 8); along {
		loops.Along(tile, kernel.View[kernel.Sums](dst, plane))
	} else {
		loops.Across(tile, kernel.View[kernel.Sums](dst, plane))
	}
}

func (r *summer) finish(s *kernel.States, n, length, _ int) (unsafe.Pointer, dtype.Type, error) {
	sums := kernel.View[kernel.Sums](s, 0)
	if r.compensated {
		r.loops.FoldLost(sums, n*r.parts)
	} else if r.integers && r.floats {
		r.totalsToFloats(s, n)
	}
	if r.counted {
		length = -1
	}
	if r.job.Kind == backend.Mean {
		r.loops.Divide(sums, n*r.parts, length)
	}
	return sums.Total.At(0), r.totalType(), nil
}
