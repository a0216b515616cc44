package order

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

const block = 8

// across is key[column] = max(key[column], x[row][column]). Rows come in logical order, so
// only a greater key moves the index.
func across(t *kernel.Tile, s *kernel.Extremes, rule *kernel.KeyRule) {
	var spill [lane.Bytes + 16]byte
	flip, magnitude, infinity, nan := splat(rule)
	one, width, stride := lane.Splat(1), t.Width, t.RowStride
	for group := range t.Groups {
		for first := 0; first < t.Rows; first += block {
			rows, before := t.Rows-first, i64.Splat(int64(t.Index+first-1))
			p, slot := t.Row(group, first), group*t.Pitch
			for left := width; left > 0; left -= lane.Lanes {
				old := lane.Load(keyAt(s, slot))
				// winner counts rows from 1, and is 0 where no row beats the state.
				best, winner, row, q := old, lane.Zero(), one, p
				for k := range block { //lane:unroll
					x := key(q, flip, magnitude, infinity, nan)
					if indexed {
						winner, row = lane.Select(lane.Greater(x, best), row, winner), lane.Add(row, one)
					}
					if best = lane.Max(best, x); rows == k+1 {
						break
					}
					q = unsafe.Add(q, stride)
				}
				if left < lane.Lanes {
					best, winner = lane.Select(lane.Prefix(left), best, old), lane.Keep(lane.Prefix(left), winner)
				}
				lane.Store(keyAt(s, slot), best)
				if indexed && lane.Any(lane.Greater(winner, lane.Zero())) {
					lane.Store(unsafe.Pointer(&spill), winner)
					for k := range lane.Lanes / i64.Lanes { //lane:unroll
						wide, index := lane.LoadWide(unsafe.Pointer(&spill[k*i64.Lanes*lane.Size])), s.Index.At(slot+k*i64.Lanes)
						i64.Store(index, i64.Select(i64.Greater(wide, i64.Zero()), i64.Add(before, wide), i64.Load(index)))
					}
				}
				p, slot = unsafe.Add(p, lane.Bytes), slot+lane.Lanes
			}
		}
	}
	lane.Leave()
}
