// Package count counts the elements that are not zero.
//
//lane:instances lane=i8,i16,i32,i64
package count

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

// rowsAtOnce is as many streams as memory serves well.
const rowsAtOnce = 16

func init() {
	kernel.Tiers[lane.Tier].Count[lane.Size] = kernel.CountLoops{Along: along, Across: across}
}

//lane:inline
func isZero(p unsafe.Pointer, magnitude lane.Vec) lane.Mask {
	return lane.Equal(lane.And(lane.Load(p), magnitude), lane.Zero())
}

func along(t *kernel.Tile, s *kernel.Sums, magnitudeBits int64) {
	magnitude := lane.Splat(lane.Elem(magnitudeBits))
	whole := (t.Width - 1) / lane.Lanes
	apart, advance, length := kernel.Streams(whole, lane.Bytes, 4)
	for group := range t.Groups {
		zeros := 0
		for row := range t.Rows {
			start := t.Row(group, row)
			for p, end := start, unsafe.Add(start, length); p != end; p = unsafe.Add(p, advance) {
				for k := range 4 { //lane:unroll
					zeros += lane.Count(isZero(unsafe.Add(p, k*apart), magnitude))
				}
			}
			last := unsafe.Add(start, whole*lane.Bytes)
			for p := unsafe.Add(start, whole&^3*lane.Bytes); p != last; p = unsafe.Add(p, lane.Bytes) {
				zeros += lane.Count(isZero(p, magnitude))
			}
			zeros += lane.Count(lane.Both(isZero(last, magnitude), lane.Prefix(t.Width-whole*lane.Lanes)))
		}
		s.Total.Ints()[group] += int64(t.Rows*t.Width - zeros)
	}
	lane.Leave()
}

func across(t *kernel.Tile, s *kernel.Sums, magnitudeBits int64) {
	var spill [lane.Bytes + 16]byte
	magnitude, width, stride := lane.Splat(lane.Elem(magnitudeBits)), t.Width, t.RowStride
	for group := range t.Groups {
		for first := 0; first < t.Rows; first += rowsAtOnce {
			rows := min(rowsAtOnce, t.Rows-first)
			all, p := lane.Splat(lane.Elem(rows)), t.Row(group, first)
			for column := 0; column < width; column += lane.Lanes {
				count := all
				for k := range rows {
					count = lane.Add(count, lane.Ones(isZero(unsafe.Add(p, k*stride+column*lane.Size), magnitude)))
				}
				lane.Store(unsafe.Pointer(&spill), lane.Keep(lane.Prefix(width-column), count))
				for k := range lane.Lanes / i64.Lanes { //lane:unroll
					total := s.Total.At(group*t.Pitch + column + k*i64.Lanes)
					i64.Store(total, i64.Add(i64.Load(total), lane.LoadWide(unsafe.Pointer(&spill[k*i64.Lanes*lane.Size]))))
				}
			}
		}
	}
	lane.Leave()
}
