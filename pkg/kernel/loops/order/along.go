package order

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	score "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

// A long row is read as this many streams, each with its own maximum, so that only one is searched.
const streams = 4

// Up to this many vectors, comparing them all costs less than the wrong guess of a loop that stops.
const shortRow = 24

// along is key[group] = max(key[group], x[row][column]), with the lowest index among equals.
func along(t *kernel.Tile, s *kernel.Extremes, rule *kernel.KeyRule) (sure bool) {
	flip, magnitude, infinity, nan := splat(rule)
	vectors := (t.Width - 1) / lane.Lanes
	apart, advance, length := kernel.Streams(vectors, lane.Bytes, streams)
	own := score.Prefix(t.Width - vectors*lane.Lanes)
	floor, sum := scoreOf(floorOf(rule)), score.Zero()
	for group := range t.Groups {
		best := (*lane.Elem)(keyAt(s, group))
		for row := range t.Rows {
			start, index := t.Row(group, row), int64(t.Index+row*t.RowIndex)
			last := unsafe.Add(start, vectors*lane.Bytes)
			var most [streams]score.Vec //lane:unroll
			for k := range streams {    //lane:unroll
				most[k] = floor
			}
			rowSum := score.Zero()
			stopped := false
			for p, end := start, unsafe.Add(start, length); p != end && !stopped; p = unsafe.Add(p, advance) {
				var x [streams]score.Vec //lane:unroll
				q := p
				for k := range streams { //lane:unroll
					x[k] = load(q, flip, magnitude, infinity, nan)
					most[k], q = higher(most[k], x[k]), unsafe.Add(q, apart)
				}
				rowSum = score.Add(rowSum, score.Add(score.Add(x[0], x[1]), score.Add(x[2], x[3])))
				if class == kernel.Truth {
					stopped = score.Any(score.Equal(score.Max(score.Max(most[0], most[1]), score.Max(most[2], most[3])), score.Zero()))
				}
			}
			for p := unsafe.Add(start, vectors/streams*streams*lane.Bytes); p != last; p = unsafe.Add(p, lane.Bytes) {
				x := load(p, flip, magnitude, infinity, nan)
				most[streams-1], rowSum = higher(most[streams-1], x), score.Add(rowSum, x)
			}
			x := load(last, flip, magnitude, infinity, nan)
			most[streams-1] = higher(most[streams-1], score.Select(own, x, floor))
			sum = score.Add(sum, score.Add(rowSum, score.Keep(own, x)))
			top := lane.MaxLane(keyOf(score.Max(score.Max(most[0], most[1]), score.Max(most[2], most[3])), magnitude))
			if skips && top == floorOf(rule) {
				lane.Leave()
				return false
			}
			if !indexed {
				*best = lane.Elem(max(int64(*best), int64(top))) // the compiler branches on bytes
				continue
			}
			bestIndex := &s.Index.Ints()[group]
			if top < *best || top == *best && index >= *bestIndex {
				continue
			}
			wanted, from := scoreOf(top), 0
			if vectors <= shortRow {
				missed := lane.Bytes
				for p := start; p != last; p = unsafe.Add(p, lane.Bytes) {
					missed &= allIf(!score.Any(score.Equal(load(p, flip, magnitude, infinity, nan), wanted)))
					from += missed
				}
			} else if !stopped && apart == length {
				from = 3 * apart
				for k := range streams - 1 { //lane:unroll
					if score.Any(score.Equal(most[streams-2-k], wanted)) {
						from = (streams - 2 - k) * apart
					}
				}
			}
			// The search is bounded, since another thread may have changed the row.
			column := t.Width - 1
			for ; from <= vectors*lane.Bytes; from += lane.Bytes {
				if found := score.Equal(load(unsafe.Add(start, from), flip, magnitude, infinity, nan), wanted); score.Any(found) {
					column = min(column, from/lane.Size+score.First(found))
					break
				}
			}
			index += int64(column * t.ColumnIndex)
			if top > *best || index < *bestIndex {
				*best, *bestIndex = top, index
			}
		}
	}
	return lane.LeaveWith(!sawNaN(sum))
}

//lane:inline
func allIf(condition bool) int {
	bit := 0
	if condition {
		bit = 1
	}
	return -bit
}
