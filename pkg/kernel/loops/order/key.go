// Package order finds extremes. Elements become signed keys of their own width, so one loop
// serves signed, unsigned and float types in both directions.
//
//lane:instances lane=i8,i16,i32,i64 class=kernel.Integer indexed=false,true
//lane:instances lane=i16,i32,i64 class=kernel.Float indexed=false,true
//lane:instances lane=i8,i16,i32,i64 class=kernel.Truth indexed=false
//lane:instances lane=i8 class=kernel.Truth indexed=true
package order

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const (
	class   = kernel.Float
	indexed = true
)

const lowest = -1 << (8*lane.Size - 1)

func init() {
	entry := &kernel.Tiers[lane.Tier].Order[lane.Size][class]
	if indexed {
		entry.Indexed = kernel.OrderLoops{Along: along, Across: across}
	} else {
		entry.Plain = kernel.OrderLoops{Along: along, Across: across, Values: values, Ties: ties}
	}
}

//lane:inline
func splat(rule *kernel.KeyRule) (flip, magnitude, infinity, nan lane.Vec) {
	return lane.Splat(lane.Elem(rule.Flip)), lane.Splat(lane.Elem(rule.Magnitude)),
		lane.Splat(lane.Elem(rule.Infinity)), lane.Splat(lane.Elem(rule.NaN))
}

// key loads a vector of keys. The two zeros of a float get the same one.
//
//lane:inline
func key(p unsafe.Pointer, flip, magnitude, infinity, nan lane.Vec) lane.Vec {
	x := lane.Load(p)
	if class == kernel.Integer {
		return lane.Xor(x, flip)
	}
	size := lane.And(x, magnitude)
	if class == kernel.Truth {
		return lane.Xor(lane.Ones(lane.Equal(size, lane.Zero())), flip)
	}
	return lane.Select(lane.Greater(size, infinity), nan, lane.WithSign(size, lane.Xor(x, flip)))
}

func keyAt(s *kernel.Extremes, slot int) unsafe.Pointer {
	return unsafe.Add(s.Key.At(0), slot*lane.Size)
}

func values(s *kernel.Extremes, n int, rule *kernel.KeyRule) {
	flip, magnitude, _, _ := splat(rule)
	one := lane.Splat(1)
	for slot := 0; slot < n; slot += lane.Lanes {
		k := lane.Load(keyAt(s, slot))
		x := lane.Xor(k, flip)
		if class == kernel.Truth {
			x = lane.Add(x, one)
		} else if class == kernel.Float {
			// A key of zero gives +0.0 in both directions.
			sign := lane.AndNot(lane.AndNot(x, lane.Ones(lane.Equal(k, lane.Zero()))), magnitude)
			x = lane.Or(lane.WithSign(k, k), sign)
		}
		lane.Store(keyAt(s, slot), x)
	}
	lane.Leave()
}

func ties(marks unsafe.Pointer, t *kernel.Tile, s *kernel.Extremes, rule *kernel.KeyRule, alongRows bool) {
	flip, magnitude, infinity, nan := splat(rule)
	one := lane.Splat(1)
	for group := range t.Groups {
		best := lane.Splat(*(*lane.Elem)(keyAt(s, group)))
		for row := range t.Rows {
			p := t.Row(group, row)
			for column := 0; column < t.Width; column += lane.Lanes {
				if !alongRows {
					best = lane.Load(keyAt(s, group*t.Pitch+column))
				}
				tied := lane.Equal(key(unsafe.Add(p, column*lane.Size), flip, magnitude, infinity, nan), best)
				lane.Store(unsafe.Add(marks, column*lane.Size), lane.Keep(tied, one))
			}
			marks = unsafe.Add(marks, t.Width*lane.Size)
		}
	}
	lane.Leave()
}
