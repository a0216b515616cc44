package cpu

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
)

// complexOrderer gives the extremes of complex numbers, which order by real and then imaginary
// part; one with a NaN in either part is NaN. Its states are laid out as an orderer's, with the
// element itself as the key, and an index of -1 for none.
type complexOrderer struct {
	job    *backend.Reduction
	signs  [2]float64 // of each end: 1 for the greatest, -1 for the least
	planes [4]int
	count  int
}

func (r *complexOrderer) prepare(job *backend.Reduction, _ *kernel.Tables, _ int, needs *traits) {
	ends, count := endsOf(job.Kind)
	*r = complexOrderer{job, [2]float64{float64(1 - 2*ends[0]), 1}, [4]int{16, 8, 16, 8}, count}
	*needs = traits{planes: r.planes[:2*count], work: dtype.Complex128, shortestAlong: shortestAlong[16]}
	switch {
	case job.Initial.Type != dtype.None:
		needs.blank = job.Initial.As(needs.work)
	case job.SkipNaN:
		needs.blank = filled(math.NaN(), needs.work)
	default:
		needs.blank = filled(math.Inf(-int(r.signs[0])), needs.work)
	}
}

func (r *complexOrderer) start(s *kernel.States, n int, initial *dtype.Scalar) {
	for end := range r.count {
		states := extremes(s, end)
		states.Index.Ints()[0] = -1
		if initial != nil {
			initial.As(dtype.Complex128).Store(states.Key.At(0))
			states.Index.Ints()[0] = 0
		}
		repeat(states.Key.At(0), 16, n)
		repeat(states.Index.At(0), 8, n)
	}
}

// offer makes x the extreme of a state if it beats the one there, or equals it and comes first.
func (r *complexOrderer) offer(best *complex128, bestIndex *int64, x complex128, index int64, sign float64) {
	first := index < *bestIndex
	var wins bool
	switch isNaN, bestIsNaN := x != x, *best != *best; {
	case *bestIndex < 0:
		wins = true
	case isNaN && bestIsNaN, x == *best:
		wins = first
	case isNaN || bestIsNaN:
		wins = isNaN != r.job.SkipNaN
	case real(x) != real(*best):
		wins = sign*real(x) > sign*real(*best)
	default:
		wins = sign*imag(x) > sign*imag(*best)
	}
	if wins {
		*best, *bestIndex = x, index
	}
}

func (r *complexOrderer) step(s *kernel.States, t *kernel.Tile, along, _ bool) {
	for end, sign := range r.signs[:r.count] {
		best, indices := planeOf[complex128](&extremes(s, end).Key), extremes(s, end).Index.Ints()
		for group := range t.Groups {
			for row := range t.Rows {
				run, index := unsafe.Slice((*complex128)(t.Row(group, row)), t.Width), t.Index+row*t.RowIndex
				for column := 0; column < len(run); column++ {
					slot := group*t.Pitch + column
					if along {
						slot = group
					}
					if bound := sign * real(best[slot]); indices[slot] >= 0 && imag(best[slot]) == imag(best[slot]) {
						if along {
							column += losers(run[column:len(run)-1], sign, bound)
						} else if loses(run[column], sign, bound) {
							continue
						}
					}
					r.offer(&best[slot], &indices[slot], run[column], int64(index+column*t.ColumnIndex), sign)
				}
			}
		}
	}
}

// loses reports whether x falls short of a bound by its real part alone, as most elements do.
func loses(x complex128, sign, bound float64) bool { return sign*real(x) < bound && imag(x) == imag(x) }

// losers returns how many elements lose before the first that may not.
func losers(run []complex128, sign, bound float64) int {
	for i, x := range run {
		if !loses(x, sign, bound) {
			return i
		}
	}
	return len(run)
}

func (*complexOrderer) settle(*kernel.States, int, bool) bool { return true }

func (r *complexOrderer) merge(dst, src *kernel.States, pairs pairing) {
	for end, sign := range r.signs[:r.count] {
		a, b := extremes(dst, end), extremes(src, end)
		for i, j := range pairs.all() {
			if index := b.Index.Ints()[j]; index >= 0 {
				r.offer(&planeOf[complex128](&a.Key)[i], &a.Index.Ints()[i], planeOf[complex128](&b.Key)[j], index, sign)
			}
		}
	}
}

func (r *complexOrderer) finish(s *kernel.States, n, _, result int) (unsafe.Pointer, dtype.Type, error) {
	states := extremes(s, result)
	if r.job.Kind.Indexed() {
		for _, x := range planeOf[complex128](&states.Key)[:n] {
			if r.job.SkipNaN && x != x {
				return nil, dtype.None, backend.ErrAllNaN
			}
		}
		return states.Index.At(0), dtype.Int64, nil
	}
	if r.job.Kind == backend.Ptp {
		subtract(states.Key.At(0), extremes(s, 1).Key.At(0), n, dtype.Complex128)
	}
	return states.Key.At(0), dtype.Complex128, nil
}

// ties is kernel.OrderLoops.Ties for complex numbers.
func (r *complexOrderer) ties(marks unsafe.Pointer, t *kernel.Tile, s *kernel.Extremes, along bool) {
	best := planeOf[complex128](&s.Key)
	for group := range t.Groups {
		for row := range t.Rows {
			for column, x := range unsafe.Slice((*complex128)(t.Row(group, row)), t.Width) {
				extreme := best[group]
				if !along {
					extreme = best[group*t.Pitch+column]
				}
				*(*bool)(unsafe.Add(marks, (group*t.Rows+row)*t.Width+column)) = x == extreme || x != x && extreme != extreme
			}
		}
	}
}
