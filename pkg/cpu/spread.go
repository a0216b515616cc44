package cpu

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/spread" // enters its loops in kernel.Tiers
)

// spreader gives variances and standard deviations. A complex number is two real states.
type spreader struct {
	job     *backend.Reduction
	loops   *kernel.SpreadLoops
	how     kernel.Variance
	planes  int
	parts   int
	precise bool
}

func (r *spreader) prepare(job *backend.Reduction, loops *kernel.Tables, _ int, needs *traits) {
	work, gaps := job.Element, kernel.NoGaps
	// Some integers have loops of their own, and those of 64 bits also under a mask.
	ownLoops := work.IsInteger() && loops.Spread[work][kernel.NoGaps].Along != nil && (!job.Where.Given() || work.Size() == 8)
	if !ownLoops {
		work = floatWork(work, job.Result)
	}
	*needs = traits{work: work, parts: work.Parts(), weight: spreadWeight}
	switch {
	case job.SkipNaN:
		gaps = kernel.SkipNaN
		if job.Where.Given() {
			needs.blank = filled(math.NaN(), work)
		}
	case job.Where.Given():
		gaps, needs.flags = kernel.Masked, true
	}
	*r = spreader{job: job, loops: &loops.Spread[work.Part()][gaps], planes: 4, parts: work.Parts(), precise: work.Part() != dtype.Float32}
	r.how = kernel.Variance{Ddof: job.Ddof, Root: job.Kind == backend.Std, NeedsFreedom: job.SkipNaN}
	needs.wholeType, needs.shortestAlong = dtype.Float32, shortestSpreadAlong
	if r.precise {
		r.planes, needs.wholeType, needs.shortestAlong = 7, dtype.Float64, shortestPreciseAlong
	}
	needs.planes = planeSizes(r.planes, r.parts)
	if r.parts == 2 {
		needs.shortestAlong = 0
	} else if !job.Center.Given() {
		needs.whole, needs.wholeRows = r, kernel.WholeSpread
		if !r.precise {
			needs.wholeRows = needs.shortestAlong // float64 has digits to spare
		}
	}
}

func (r *spreader) whole(t *kernel.Tile, out kernel.Results) bool {
	return r.loops.Whole(t, out, &r.how)
}

func (r *spreader) start(s *kernel.States, n int, _ *dtype.Scalar) {
	clearPlanes(s[:r.planes], n*r.parts)
}

// center sets the pivots of freshly started states to the given means, which are float64 parts.
func (r *spreader) center(s *kernel.States, means unsafe.Pointer, pairs pairing) {
	for i, j := range pairs.byParts(r.parts).all() {
		kernel.View[kernel.Spreads](s, 0).Pivot[j] = *(*float64)(unsafe.Add(means, 8*i))
	}
}

func (r *spreader) pivoting(again bool) kernel.Pivoting {
	switch {
	case r.job.Center.Given():
		return kernel.FixedMean
	case again:
		return kernel.KeepPivot
	}
	return kernel.FindPivot
}

func (r *spreader) step(s *kernel.States, t *kernel.Tile, along, again bool) {
	if along {
		r.loops.Along(t, kernel.View[kernel.Spreads](s, 0), r.pivoting(again))
	} else {
		r.loops.Across(t, kernel.View[kernel.Spreads](s, 0), r.pivoting(again))
	}
}

// settle asks for another pass where a pivot was far from its mean, or squares overflowed.
func (r *spreader) settle(s *kernel.States, n int, mayRetry bool) bool {
	states := kernel.View[kernel.Spreads](s, 0)
	n *= r.parts
	if !r.loops.Settle(states, n, r.pivoting(false)) || !mayRetry {
		return true
	}
	for i := range n {
		if r.precise && math.IsInf(states.Squares[i], 1) && states.Shrunk[i] == 0 {
			states.Pivot[i], states.Shrunk[i] = states.Pivot[i]*kernel.Shrink, 1
		} else if mean := states.Pivot[i] + states.Sum[i]; mean-mean == 0 {
			states.Pivot[i] = mean
		}
		states.Count[i], states.Sum[i], states.Squares[i], states.SumLost[i] = 0, 0, 0, 0
	}
	return false
}

// moments is one settled state. Its mean is pivot + offset.
type moments struct {
	count, pivot, offset, squares, lost float64
	shrunk                              bool
}

func (r *spreader) load(s *kernel.Spreads, i int) moments {
	m := moments{count: s.Count[i], pivot: s.Pivot[i], offset: s.Sum[i], squares: s.Squares[i]}
	if r.precise {
		m.lost, m.shrunk = s.SquaresLost[i], s.Shrunk[i] != 0
	}
	return m
}

func (r *spreader) store(s *kernel.Spreads, i int, m moments) {
	s.Count[i], s.Pivot[i], s.Sum[i], s.Squares[i] = m.count, m.pivot, m.offset, m.squares
	if r.precise {
		s.SquaresLost[i], s.Shrunk[i] = m.lost, 0
		if m.shrunk {
			s.Shrunk[i] = 1
		}
	}
}

func (m moments) shrink() moments {
	const k = kernel.Shrink
	if m.shrunk {
		return m
	}
	return moments{m.count, m.pivot * k, m.offset * k, m.squares * k * k, m.lost * k * k, true}
}

// plus joins two states by Chan's formula. Subtracting pivots apart from offsets keeps the
// digits of the distance between the means.
func (m moments) plus(other moments) moments {
	switch {
	case other.count == 0:
		return m
	case m.count == 0:
		return other
	case m.shrunk != other.shrunk:
		m, other = m.shrink(), other.shrink()
	}
	sum, distance := m, other.offset-m.offset
	if other.pivot != m.pivot {
		distance += other.pivot - m.pivot
	}
	sum.count += other.count
	shift := float64(distance * (other.count / sum.count))
	squares, lost := addLosslessly(m.squares, other.squares+float64(distance*shift*m.count))
	if math.IsInf(squares, 1) && !m.shrunk && m.squares < squares && other.squares < squares {
		return m.shrink().plus(other.shrink())
	}
	sum.squares, sum.lost = squares, m.lost+other.lost+lost
	if distance != 0 {
		sum.pivot, sum.offset = addLosslessly(m.pivot, m.offset+shift)
	}
	return sum
}

func (r *spreader) merge(dst, src *kernel.States, pairs pairing) {
	a, b := kernel.View[kernel.Spreads](dst, 0), kernel.View[kernel.Spreads](src, 0)
	for i, j := range pairs.byParts(r.parts).all() {
		r.store(a, i, r.load(a, i).plus(r.load(b, j)))
	}
}

func (r *spreader) finish(s *kernel.States, n, _, _ int) (unsafe.Pointer, dtype.Type, error) {
	states := kernel.View[kernel.Spreads](s, 0)
	for i := 0; r.parts == 2 && i < n; i++ {
		re, im := r.load(states, 2*i), r.load(states, 2*i+1)
		if r.precise && (re.shrunk || im.shrunk || re.squares+im.squares > math.MaxFloat64) {
			re, im = re.shrink(), im.shrink()
		}
		re.squares, re.lost = re.squares+im.squares, re.lost+im.lost
		r.store(states, i, re)
	}
	r.loops.Finish(states, n, &r.how)
	return states.Squares.At(0), dtype.Float64, nil
}
