// Package spread adds deviations from a pivot, and their squares, in float64. The pivot is taken
// from the data, so one pass keeps its digits at any offset.
//
//lane:instances lane=f32 gaps=kernel.NoGaps,kernel.SkipNaN,kernel.Masked
//lane:instances lane=f64 gaps=kernel.NoGaps,kernel.SkipNaN,kernel.Masked
//lane:instances lane=f64 element=dtype.Int64 sign=math.MinInt64 gaps=kernel.NoGaps,kernel.Masked
//lane:instances lane=f64 element=dtype.Uint64 gaps=kernel.NoGaps,kernel.Masked
//lane:instances lane=i8,u8,i16,u16,i32
package spread

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
)

const (
	element = lane.Type
	gaps    = kernel.NoGaps
	sign    = 0 // the sign bit of integer elements
)

const (
	block = 8
	step  = f64.Lanes * lane.Size
	// A precise result has as many digits as the sums, which must then be compensated.
	precise = lane.Type != dtype.Float32
	// Only the squares of float64 can overflow.
	shrinks = element == dtype.Float64
)

func init() {
	kernel.Tiers[lane.Tier].Spread[element][gaps] = kernel.SpreadLoops{Along: along, Across: across, Settle: settle, Finish: finish, Whole: whole}
}

// deviation returns x*scale + offset, rounded once, and which lanes count.
//
//lane:inline
func deviation(p unsafe.Pointer, keep int, scale, offset f64.Vec) (d f64.Vec, present f64.Mask) {
	x := lane.LoadReal(p)
	present = f64.Equal(x, x)
	if gaps == kernel.Masked {
		present = f64.Greater(lane.LoadReal(unsafe.Add(p, keep)), f64.Zero())
	}
	if element != lane.Type {
		// An integer is its nearest float plus an exact rest, which is added once the pivot is gone.
		high, low := f64.SplitInts(f64.ToBits(x), sign)
		nearest := f64.Add(high, low)
		return f64.Add(f64.Add(nearest, offset), f64.Sub(low, f64.Sub(nearest, high))), present
	}
	return f64.MulAdd(x, scale, offset), present
}

// add folds one vector. Without gaps, count is left to the caller.
//
//lane:inline
func add(p unsafe.Pointer, keep int, scale, offset, one, sum, squares, count f64.Vec) (_, _, _ f64.Vec) {
	d, present := deviation(p, keep, scale, offset)
	if gaps != kernel.NoGaps {
		d, count = f64.Keep(present, d), f64.Add(count, f64.Keep(present, one))
	}
	return f64.Add(sum, d), f64.MulAdd(d, d, squares), count
}

// addRun folds n vectors, for the parts of a loop that are not worth unrolling.
//
//lane:inline
func addRun(p unsafe.Pointer, stride, n, keep int, scale, offset, one f64.Vec) (sum, squares, count f64.Vec) {
	for k := range n {
		sum, squares, count = add(unsafe.Add(p, k*stride), keep, scale, offset, one, sum, squares, count)
	}
	return sum, squares, count
}

// refine moves a pivot to the mean of some elements, unless that mean is not finite.
//
//lane:inline
func refine(pivot, sum, count f64.Vec) f64.Vec {
	mean := f64.Add(pivot, f64.Div(sum, count))
	return f64.Select(f64.NotFinite(mean), pivot, mean)
}

//lane:inline
func scaleOf(shrunk, one f64.Vec) f64.Vec {
	if !shrinks {
		return one
	}
	return f64.Select(f64.Equal(shrunk, one), f64.Splat(kernel.Shrink), one)
}

//lane:inline
func accumulate(sum, lost *kernel.Plane, slot int, x f64.Vec) {
	if !precise {
		f64.Store(sum.At(slot), f64.Add(f64.Load(sum.At(slot)), x))
		return
	}
	total, spill := f64.Accumulate(f64.Load(sum.At(slot)), f64.Load(lost.At(slot)), x)
	f64.Store(sum.At(slot), total)
	f64.Store(lost.At(slot), spill)
}

func across(t *kernel.Tile, s *kernel.Spreads, pivoting kernel.Pivoting) {
	one, width, keep := f64.Splat(1), t.Width, t.Keep
	for group := range t.Groups {
		for b := 0; b*block < t.Rows; b++ {
			first, rows, spacing := kernel.RowBlock(b, t.Rows)
			p, slot, stride := t.Row(group, first), group*t.Pitch, spacing*t.RowStride
			all := f64.FromCount(rows)
			for left := width; left > 0; left -= f64.Lanes {
				pivot, seen := f64.Load(s.Pivot.At(slot)), f64.Load(s.Count.At(slot))
				if unset := f64.Equal(seen, f64.Zero()); f64.Any(unset) && pivoting == kernel.FindPivot {
					found := elementAcross(p, stride, rows, keep, one)
					if precise {
						sum, _, count := addRun(p, stride, rows, keep, one, f64.Sub(f64.Zero(), found), one)
						if gaps == kernel.NoGaps {
							count = all
						}
						found = refine(found, sum, count)
					}
					pivot = f64.Select(unset, found, pivot)
					f64.Store(s.Pivot.At(slot), pivot)
				}
				var sum, squares, count f64.Vec
				scale, offset, q := scaleOf(f64.Load(s.Shrunk.At(slot)), one), f64.Sub(f64.Zero(), pivot), p
				if rows == block {
					for range block { //lane:unroll
						sum, squares, count = add(q, keep, scale, offset, one, sum, squares, count)
						q = unsafe.Add(q, stride)
					}
				} else {
					sum, squares, count = addRun(p, stride, rows, keep, scale, offset, one)
				}
				if gaps == kernel.NoGaps {
					count = all
				}
				if left < f64.Lanes {
					own := f64.Prefix(left)
					sum, squares, count = f64.Keep(own, sum), f64.Keep(own, squares), f64.Keep(own, count)
				}
				f64.Store(s.Count.At(slot), f64.Add(seen, count))
				accumulate(&s.Sum, &s.SumLost, slot, sum)
				accumulate(&s.Squares, &s.SquaresLost, slot, squares)
				p, slot = unsafe.Add(p, step), slot+f64.Lanes
			}
		}
	}
	lane.Leave()
}

// elementAcross returns an element of each column that has one.
//
//lane:inline
func elementAcross(p unsafe.Pointer, stride, rows, keep int, one f64.Vec) (found f64.Vec) {
	if gaps == kernel.NoGaps {
		rows = 1
	}
	for k := range rows {
		x, present := deviation(unsafe.Add(p, k*stride), keep, one, f64.Zero())
		found = f64.Select(present, x, found)
	}
	return found
}

func along(t *kernel.Tile, s *kernel.Spreads, pivoting kernel.Pivoting) {
	one, keep := f64.Splat(1), t.Keep
	vectors := (t.Width - 1) / f64.Lanes
	apart, advance, length := kernel.Streams(vectors, step, block)
	rest, own := vectors%block, f64.Prefix(t.Width-vectors*f64.Lanes)
	for group := range t.Groups {
		for row := range t.Rows {
			start := t.Row(group, row)
			if pivoting == kernel.FindPivot && s.Count.Ints()[group] == 0 {
				pivot := elementAlong(start, t.Width, keep, one)
				if precise && vectors > 0 {
					sum, _, count := addRun(start, max(vectors/block, 1)*step, min(vectors, block), keep, one, f64.Sub(f64.Zero(), pivot), one)
					count = f64.AddLanes(count)
					if gaps == kernel.NoGaps {
						count = f64.FromCount(min(vectors, block) * f64.Lanes)
					}
					pivot = refine(pivot, f64.AddLanes(sum), count)
				}
				f64.StoreFirst(s.Pivot.At(group), pivot)
			}
			scale, offset := scaleOf(f64.LoadSplat(s.Shrunk.At(group)), one), f64.Sub(f64.Zero(), f64.LoadSplat(s.Pivot.At(group)))

			var sum, squares, count, sumLost, squaresLost f64.Vec
			for p, end := start, unsafe.Add(start, length); p != end; p = unsafe.Add(p, advance) {
				var a, b, c f64.Vec
				q := p
				for range block { //lane:unroll
					a, b, c = add(q, keep, scale, offset, one, a, b, c)
					q = unsafe.Add(q, apart)
				}
				count = f64.Add(count, c)
				if precise {
					sum, sumLost = f64.Accumulate(sum, sumLost, a)
					squares, squaresLost = f64.Accumulate(squares, squaresLost, b)
				} else {
					sum, squares = f64.Add(sum, a), f64.Add(squares, b)
				}
			}
			a, b, c := add(unsafe.Add(start, vectors*step), keep, scale, offset, one, f64.Zero(), f64.Zero(), f64.Zero())
			a, b, c = f64.Keep(own, a), f64.Keep(own, b), f64.Keep(own, c)
			for k := range rest {
				a, b, c = add(unsafe.Add(start, (vectors-rest+k)*step), keep, scale, offset, one, a, b, c)
			}
			sum, squares, count = f64.Add(sum, a), f64.Add(squares, b), f64.Add(count, c)
			accumulateLanes(&s.Sum, &s.SumLost, group, sum, sumLost)
			accumulateLanes(&s.Squares, &s.SquaresLost, group, squares, squaresLost)
			count = f64.AddLanes(count)
			if gaps == kernel.NoGaps {
				count = f64.FromCount(t.Width)
			}
			f64.StoreFirst(s.Count.At(group), f64.Add(f64.LoadSplat(s.Count.At(group)), count))
		}
	}
	lane.Leave()
}

//lane:inline
func accumulateLanes(sum, lost *kernel.Plane, slot int, x, xLost f64.Vec) {
	total, spill := f64.Accumulate(f64.LoadSplat(sum.At(slot)), f64.Zero(), f64.AddLanes(x))
	f64.StoreFirst(sum.At(slot), total)
	if precise {
		f64.StoreFirst(lost.At(slot), f64.Add(f64.LoadSplat(lost.At(slot)), f64.Add(spill, f64.AddLanes(xLost))))
	}
}

// elementAlong returns a row's first element in every lane.
//
//lane:inline
func elementAlong(start unsafe.Pointer, width, keep int, one f64.Vec) f64.Vec {
	first := 0
	for column := 0; gaps != kernel.NoGaps && column < width; column += f64.Lanes {
		if _, present := deviation(unsafe.Add(start, column*lane.Size), keep, one, one); f64.Any(present) {
			first = min(column+f64.First(present), width-1)
			break
		}
	}
	x, _ := deviation(unsafe.Add(start, first*lane.Size), keep, one, f64.Zero())
	return f64.SplatFirst(x)
}
