// Package sum adds elements: eight at a time as terms, and those sums as 64-bit totals.
//
//lane:instances lane=f32 term=f32 gaps=kernel.NoGaps,kernel.SkipNaN,kernel.CountedNaN,kernel.Masked
//lane:instances lane=f64 term=f64 gaps=kernel.NoGaps,kernel.SkipNaN,kernel.CountedNaN,kernel.Masked
//lane:instances lane=f16,bf16 term=f32 gaps=kernel.NoGaps,kernel.SkipNaN,kernel.CountedNaN
//lane:instances lane=r64 term=f64
//lane:instances lane=i8,u8,i16,u16 term=i32 total=i64 integers=true
//lane:instances lane=i32,u32,i64 term=i64 total=i64 integers=true
package sum

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	term "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	total "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
)

const (
	gaps     = kernel.NoGaps
	integers = false
)

const (
	// Eight terms in a row lose at most 3.5 eps, and are enough streams to fill the memory bus.
	block       = 8
	step        = term.Lanes * lane.Size
	counted     = gaps >= kernel.CountedNaN
	compensated = term.Type == dtype.Float64
	mayOverflow = term.Type == dtype.Float32 && lane.Type != dtype.Float16
)

func init() {
	entry := &kernel.Tiers[lane.Tier].Sum[lane.Type][gaps]
	if lane.Type == dtype.Int64 && compensated {
		entry = &kernel.Tiers[lane.Tier].RealSum
	}
	*entry = kernel.SumLoops{Along: along, Across: across, Whole: whole}
}

// load returns a vector of terms with zero in its gaps, and one where there is no gap.
//
//lane:inline
func load(p unsafe.Pointer, keep int, one term.Vec) (x, count term.Vec) {
	x = lane.LoadTerm(p)
	if gaps == kernel.NoGaps {
		return x, one
	}
	present := term.Equal(x, x)
	if gaps == kernel.Masked {
		present = term.Greater(lane.LoadTerm(unsafe.Add(p, keep)), term.Zero())
	}
	return term.Keep(present, x), term.Keep(present, one)
}

// across is total[column] += x[row][column].
func across(t *kernel.Tile, s *kernel.Sums) {
	one, width, keep := term.Splat(1), t.Width, t.Keep
	for group := range t.Groups {
		for b := 0; b*block < t.Rows; b++ {
			first, rows, spacing := kernel.RowBlock(b, t.Rows)
			p, slot, stride := t.Row(group, first), group*t.Pitch, spacing*t.RowStride
			for left := width; left > 0; left -= term.Lanes {
				sum, count := load(p, keep, one)
				q := p
				for k := range block - 1 { //lane:unroll
					if rows == k+1 {
						break
					}
					q = unsafe.Add(q, stride)
					x, present := load(q, keep, one)
					sum, count = term.Add(sum, x), term.Add(count, present)
				}
				if left < term.Lanes {
					sum, count = term.Keep(term.Prefix(left), sum), term.Keep(term.Prefix(left), count)
				}
				low, high := term.Widen(sum)
				if mayOverflow && term.Any(term.NotFinite(sum)) {
					low, high = addWidened(p, stride, rows, keep, left)
				}
				accumulate(s, slot, low)
				if term.Lanes > total.Lanes {
					accumulate(s, slot+total.Lanes, high)
				}
				if counted {
					low, high = term.Widen(count)
					addTo(s.Count.At(slot), low)
					if term.Lanes > total.Lanes {
						addTo(s.Count.At(slot+total.Lanes), high)
					}
				}
				p, slot = unsafe.Add(p, step), slot+term.Lanes
			}
		}
	}
	lane.Leave()
}

func addTo(p unsafe.Pointer, x total.Vec) { total.Store(p, total.Add(total.Load(p), x)) }

//lane:inline
func accumulate(s *kernel.Sums, slot int, x total.Vec) {
	sum, lost := total.Accumulate(total.Load(s.Total.At(slot)), total.Zero(), lane.Rescale(x))
	total.Store(s.Total.At(slot), sum)
	if compensated {
		addTo(s.Lost.At(slot), lost)
	}
}

// addWidened adds the first lanes of n vectors as totals, for when terms have overflowed.
//
//lane:inline
func addWidened(p unsafe.Pointer, stride, n, keep, lanes int) (low, high total.Vec) {
	for k := range n {
		x, _ := load(unsafe.Add(p, k*stride), keep, term.Zero())
		a, b := term.Widen(term.Keep(term.Prefix(lanes), x))
		low, high = total.Add(low, a), total.Add(high, b)
	}
	return low, high
}

// along is total[group] += x[row][column].
func along(t *kernel.Tile, s *kernel.Sums) {
	one, keep := term.Splat(1), t.Keep
	// The last vector is kept apart, whole or not, so that the rest need no mask.
	vectors := (t.Width - 1) / term.Lanes
	lastLanes := t.Width - vectors*term.Lanes
	own := term.Prefix(lastLanes)
	apart, advance, length := kernel.Streams(vectors, step, block)
	for group := range t.Groups {
		for row := range t.Rows {
			start := t.Row(group, row)
			rest, last := unsafe.Add(start, vectors/block*block*step), unsafe.Add(start, vectors*step)
			var sum, lost total.Vec
			var count term.Vec
			for p, end := start, unsafe.Add(start, length); p != end; p = unsafe.Add(p, advance) {
				terms, counts := load(p, keep, one)
				q := p
				for range block - 1 { //lane:unroll
					q = unsafe.Add(q, apart)
					x, present := load(q, keep, one)
					terms, counts = term.Add(terms, x), term.Add(counts, present)
				}
				count = term.Add(count, counts)
				if compensated {
					sum, lost = total.Accumulate(sum, lost, total.Add(term.Widen(terms)))
				} else if term.Lanes > total.Lanes {
					sum = total.Add(sum, total.Add(term.Widen(terms)))
				} else {
					low, _ := term.Widen(terms)
					sum = total.Add(sum, low)
				}
			}
			terms, counts := load(last, keep, one)
			terms, count = term.Keep(own, terms), term.Add(count, term.Keep(own, counts))
			for p := rest; p != last; p = unsafe.Add(p, step) {
				x, present := load(p, keep, one)
				terms, count = term.Add(terms, x), term.Add(count, present)
			}
			sum = total.Add(sum, total.Add(term.Widen(terms)))
			if mayOverflow && total.Any(total.NotFinite(sum)) {
				sum = total.Add(addWidened(start, step, vectors, keep, term.Lanes))
				sum = total.Add(sum, total.Add(addWidened(last, step, 1, keep, lastLanes)))
			}
			sum, spill := total.Accumulate(total.LoadSplat(s.Total.At(group)), total.Zero(), lane.Rescale(total.AddLanes(sum)))
			total.StoreFirst(s.Total.At(group), sum)
			if compensated {
				addToFirst(s.Lost.At(group), total.Add(spill, total.AddLanes(lost)))
			}
			if counted {
				addToFirst(s.Count.At(group), total.AddLanes(total.Add(term.Widen(count))))
			}
		}
	}
	lane.Leave()
}

//lane:inline
func addToFirst(p unsafe.Pointer, x total.Vec) { total.StoreFirst(p, total.Add(total.LoadSplat(p), x)) }
