package order

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	score "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

const (
	block = 8
	// With few lanes, rewriting every index costs less than a branch that is hard to guess.
	eager = lane.Size >= 4
	// The hardware follows one stream in a page, so rows this close are first touched in order.
	nearRows = 2048
)

// across is key[column] = max(key[column], x[row][column]). For an index, rows come in logical
// order, so only a greater key moves the index.
func across(t *kernel.Tile, s *kernel.Extremes, rule *kernel.KeyRule) (sure bool) {
	var spill [lane.Bytes + 16]byte
	flip, magnitude, infinity, nan := splat(rule)
	one, width := lane.Splat(1), t.Width
	floor, sum := scoreOf(floorOf(rule)), score.Zero()
	for group := range t.Groups {
		for b := 0; b*block < t.Rows; b++ {
			first, rows, spacing := kernel.RowBlock(b, t.Rows)
			if indexed {
				first, spacing = b*block, 1
			}
			p, slot, stride := t.Row(group, first), group*t.Pitch, spacing*t.RowStride
			if indexed && stride == width*lane.Size && stride < nearRows {
				touched := byte(0)
				for at := 0; at < rows*stride; at += 64 {
					touched |= *(*byte)(unsafe.Add(p, at))
				}
				spill[len(spill)-1] = touched // keeps the loads
			}
			before := i64.Splat(int64(t.Index + first - 1))
			for left := width; left > 0; left -= lane.Lanes {
				// winner counts rows from 1.
				x := load(p, flip, magnitude, infinity, nan)
				best, blockSum, winner, row, q := x, x, one, one, p
				if skips || native && indexed { // a NaN's own bits could pass for a key, at the wrong row
					best, _ = challenge(floor, x, one, one)
				}
				for k := range block - 1 { //lane:unroll
					if rows == k+1 {
						break
					}
					q, row = unsafe.Add(q, stride), lane.Add(row, one)
					x := load(q, flip, magnitude, infinity, nan)
					best, winner = challenge(best, x, winner, row)
					blockSum = score.Add(blockSum, x)
				}
				old, found := lane.Load(keyAt(s, slot)), keyOf(best, magnitude)
				if left < lane.Lanes {
					own := lane.Prefix(left)
					found, best, blockSum = lane.Select(own, found, old), score.Keep(own, best), score.Keep(own, blockSum)
				}
				sum = score.Add(sum, blockSum)
				if skips && score.Any(score.Equal(best, floor)) {
					lane.Leave()
					return false
				}
				lane.Store(keyAt(s, slot), lane.Max(old, found))
				if beats := lane.Greater(found, old); indexed && (eager || lane.Any(beats)) {
					lane.Store(unsafe.Pointer(&spill), lane.Keep(beats, winner))
					for k := range lane.Lanes / i64.Lanes { //lane:unroll
						wide, index := lane.LoadWide(unsafe.Pointer(&spill[k*i64.Lanes*lane.Size])), s.Index.At(slot+k*i64.Lanes)
						i64.Store(index, i64.Select(i64.Greater(wide, i64.Zero()), i64.Add(before, wide), i64.Load(index)))
					}
				}
				p, slot = unsafe.Add(p, lane.Bytes), slot+lane.Lanes
			}
		}
	}
	return lane.LeaveWith(!sawNaN(sum))
}
