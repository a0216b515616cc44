package order

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	score "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

// whole is out[column] = the extreme of x[:][column], or the first row that has it.
func whole(t *kernel.Tile, out kernel.Results, rule *kernel.KeyRule) (sure bool) {
	var spill [lane.Bytes + 16]byte
	flip, magnitude, infinity, nan := splat(rule)
	one, rows, stride, width, last := lane.Splat(1), t.Rows, t.RowStride, t.Width, max(t.Width-lane.Lanes, 0)
	floor, sum := scoreOf(floorOf(rule)), score.Zero()
	if class == kernel.Float && rule.NaN < 0 {
		floor = score.FromBits(nan)
	}
	var empty score.Mask
	for group := range t.Groups {
		start := t.Row(group, 0)
		for column := 0; column < width; column += lane.Lanes {
			at := min(column, last)
			p := unsafe.Add(start, at*lane.Size)
			x := load(p, flip, magnitude, infinity, nan)
			best, columnSum, winner, row := x, x, lane.Zero(), lane.Zero()
			if skips {
				best = higher(floor, x)
			}
			for range rows - 1 {
				p, row = unsafe.Add(p, stride), lane.Add(row, one)
				x := load(p, flip, magnitude, infinity, nan)
				best, winner = challenge(best, x, winner, row)
				columnSum = score.Add(columnSum, x)
			}
			sum = score.Add(sum, columnSum)
			if skips || indexed && class == kernel.Float {
				empty = score.Either(empty, score.Equal(best, floor))
			}
			if !indexed {
				lane.Store(out.At(group, at, lane.Size), valueOf(best, flip, magnitude, one))
				continue
			}
			lane.Store(unsafe.Pointer(&spill), winner)
			for k := range lane.Lanes / i64.Lanes { //lane:unroll
				i64.Store(out.At(group, at+k*i64.Lanes, 8), lane.LoadWide(unsafe.Pointer(&spill[k*i64.Lanes*lane.Size])))
			}
		}
	}
	own := score.Prefix(width)
	return lane.LeaveWith(!sawNaN(score.Keep(own, sum)) && !score.Any(score.Both(own, empty)))
}
