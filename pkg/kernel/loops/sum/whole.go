package sum

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	term "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

// whole is out[column] = the sum or mean of x[:][column].
func whole(t *kernel.Tile, out kernel.Results, mean bool) (sure bool) {
	one, keep, rows, stride := term.Splat(1), t.Keep, t.Rows, t.RowStride
	width, last, own := t.Width, max(t.Width-term.Lanes, 0), term.Prefix(t.Width)
	all, unfinite := term.Zero(), term.Zero()
	for range rows {
		all = term.Add(all, one)
	}
	for group := range t.Groups {
		start := t.Row(group, 0)
		for column := 0; column < width; column += term.Lanes {
			at := min(column, last)
			p := unsafe.Add(start, at*lane.Size)
			sum, count := load(p, keep, one)
			for range rows - 1 {
				p = unsafe.Add(p, stride)
				x, present := load(p, keep, one)
				sum, count = term.Add(sum, x), term.Add(count, present)
			}
			if !counted {
				count = all
			}
			if integers { //lane:unroll
				low, high := term.Widen(sum)
				storeInts(out.At(group, at, 8), i64.Vec(low), rows, mean)
				if term.Lanes > i64.Lanes {
					storeInts(out.At(group, at+i64.Lanes, 8), i64.Vec(high), rows, mean)
				}
				_ = count
			}
			if !integers { //lane:unroll
				if mayOverflow {
					unfinite = term.Add(unfinite, term.Sub(sum, sum))
				} else if lane.Type == dtype.Float16 {
					sum = term.Mul(sum, term.Splat(0x1p112))
				}
				// Adding zero gives a sum of negative zeros the sign that states give it.
				sum = term.Add(sum, term.Zero())
				if mean {
					sum = term.Div(sum, count)
				}
				term.Store(out.At(group, at, term.Size), sum)
			}
		}
	}
	return lane.LeaveWith(!term.Any(term.Both(own, term.NotFinite(unfinite))))
}

//lane:inline
func storeInts(p unsafe.Pointer, sum i64.Vec, rows int, mean bool) {
	if mean {
		sum = f64.ToBits(f64.Div(f64.FromInts(sum), f64.FromCount(rows)))
	}
	i64.Store(p, sum)
}
