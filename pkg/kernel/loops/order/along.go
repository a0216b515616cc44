package order

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

// A row is read as this many streams, each with its own maximum, so that only one is searched.
const streams = 4

// along is key[group] = max(key[group], x[row][column]), with the lowest index among equals.
func along(t *kernel.Tile, s *kernel.Extremes, rule *kernel.KeyRule) {
	flip, magnitude, infinity, nan := splat(rule)
	whole := (t.Width - 1) / lane.Lanes
	stream := whole / streams * lane.Bytes
	for group := range t.Groups {
		best := (*lane.Elem)(keyAt(s, group))
		for row := range t.Rows {
			start, index := t.Row(group, row), int64(t.Index+row*t.RowIndex)
			last := unsafe.Add(start, whole*lane.Bytes)
			var most [streams]lane.Vec //lane:unroll
			for k := range streams {   //lane:unroll
				most[k] = lane.Splat(lowest)
			}
			most[streams-1] = lane.Select(lane.Prefix(t.Width-whole*lane.Lanes), key(last, flip, magnitude, infinity, nan), most[0])
			for p := unsafe.Add(start, streams*stream); p != last; p = unsafe.Add(p, lane.Bytes) {
				most[streams-1] = lane.Max(most[streams-1], key(p, flip, magnitude, infinity, nan))
			}
			stopped := false
			for p, end := start, unsafe.Add(start, stream); p != end && !stopped; p = unsafe.Add(p, lane.Bytes) {
				q := p
				for k := range streams { //lane:unroll
					most[k] = lane.Max(most[k], key(q, flip, magnitude, infinity, nan))
					q = unsafe.Add(q, stream)
				}
				if class == kernel.Truth {
					stopped = lane.Any(lane.Equal(lane.Max(lane.Max(most[0], most[1]), lane.Max(most[2], most[3])), lane.Zero()))
				}
			}
			front := lane.Max(most[0], most[1])
			top := lane.MaxLane(lane.Max(front, lane.Max(most[2], most[3])))
			if !indexed {
				*best = max(*best, top)
				continue
			}
			bestIndex := &s.Index.Ints()[group]
			if top < *best || top == *best && index >= *bestIndex {
				continue
			}
			wanted, from := lane.Splat(top), 0
			if !stopped {
				from = 3 * stream
				for k := range streams - 1 { //lane:unroll
					if lane.Any(lane.Equal(most[streams-2-k], wanted)) {
						from = (streams - 2 - k) * stream
					}
				}
			}
			// The search is bounded, since another thread may have changed the row.
			column := t.Width - 1
			for ; from <= whole*lane.Bytes; from += lane.Bytes {
				if found := lane.Equal(key(unsafe.Add(start, from), flip, magnitude, infinity, nan), wanted); lane.Any(found) {
					column = min(column, from/lane.Size+lane.First(found))
					break
				}
			}
			if index += int64(column * t.ColumnIndex); top > *best || index < *bestIndex {
				*best, *bestIndex = top, index
			}
		}
	}
	lane.Leave()
}
