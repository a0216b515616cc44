package spread

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

// whole is out[column] = the variance of x[:][column]. Where digits are scarce it reads each column
// twice, first for its mean.
func whole(t *kernel.Tile, out kernel.Results, how *kernel.Variance) (sure bool) {
	one, taken, root, needsFreedom := f64.Splat(1), f64.LoadSplat(unsafe.Pointer(&how.Ddof)), how.Root, how.NeedsFreedom
	keep, rows, stride, width, last := t.Keep, t.Rows, t.RowStride, t.Width, max(t.Width-f64.Lanes, 0)
	all, tolerated, infinity := f64.FromCount(rows), f64.Splat(2.5), f64.FromBits(i64.Splat(0x7ff<<52))
	share, doubts := f64.Div(one, all), f64.Greater(one, one)
	for group := range t.Groups {
		start := t.Row(group, 0)
		for column := 0; column < width; column += f64.Lanes {
			at := min(column, last)
			p := unsafe.Add(start, at*lane.Size)
			offset := f64.Sub(f64.Zero(), elementAcross(p, stride, rows, keep, one))
			sum, squares, count := addRun(p, stride, rows, keep, one, offset, one)
			if gaps == kernel.NoGaps {
				count = all
			} else {
				share = f64.Div(one, f64.Max(count, one))
			}
			if precise {
				doubts = f64.Either(doubts, f64.Equal(squares, infinity))
				sum, squares, _ = addRun(p, stride, rows, keep, one, f64.Sub(offset, f64.Mul(sum, share)), one)
			}
			centred := f64.Sub(squares, f64.Mul(f64.Mul(sum, share), sum))
			if precise {
				doubts = f64.Either(doubts, f64.Greater(squares, f64.Mul(centred, tolerated)))
			}
			if result := variance(centred, f64.Sub(count, taken), root, needsFreedom); precise {
				f64.Store(out.At(group, at, 8), result)
			} else {
				f32.StoreReal(out.At(group, at, 4), result)
			}
		}
	}
	return lane.LeaveWith(!f64.Any(f64.Both(f64.Prefix(width), doubts)))
}
