// Package order finds extremes. Elements become signed keys of their own width, so one loop
// serves signed, unsigned and float types in both directions. Floats that the hardware can
// compare are first tried as they are, which takes half the instructions.
//
//lane:instances lane=i8 score=i8 class=kernel.Integer,kernel.Truth indexed=false,true
//lane:instances lane=i16 score=i16 class=kernel.Integer,kernel.Float indexed=false,true
//lane:instances lane=i32 score=i32 class=kernel.Integer,kernel.Float indexed=false,true
//lane:instances lane=i64 score=i64 class=kernel.Integer,kernel.Float indexed=false,true
//lane:instances lane=i16 score=i16 class=kernel.Truth indexed=false
//lane:instances lane=i32 score=i32 class=kernel.Truth indexed=false
//lane:instances lane=i64 score=i64 class=kernel.Truth indexed=false
//lane:instances lane=i32 score=f32 class=kernel.Native,kernel.NativeSkipping indexed=false,true
//lane:instances lane=i64 score=f64 class=kernel.Native,kernel.NativeSkipping indexed=false,true
package order

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	score "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const (
	class   = kernel.Native
	indexed = true
)

const (
	lowest = -1 << (8*lane.Size - 1)
	skips  = class == kernel.NativeSkipping
	native = class == kernel.Native || skips
)

func init() {
	entry := &kernel.Tiers[lane.Tier].Order[lane.Size][class]
	loops := kernel.OrderLoops{Along: along, Across: across, Whole: whole}
	if indexed {
		entry.Indexed = loops
		return
	}
	entry.Plain = loops
	if !native {
		entry.Plain.Values, entry.Plain.Ties = values, ties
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

// load returns scores, which are what a loop compares: keys, or native floats.
//
//lane:inline
func load(p unsafe.Pointer, flip, magnitude, infinity, nan lane.Vec) score.Vec {
	if native {
		return score.FromBits(lane.Xor(lane.Load(p), flip))
	}
	return score.FromBits(key(p, flip, magnitude, infinity, nan))
}

// higher passes over a NaN in x if NaN is skipped. Otherwise sawNaN voids what comes of one.
//
//lane:inline
func higher(best, x score.Vec) score.Vec {
	if skips {
		return score.Select(score.Greater(x, best), x, best)
	}
	return score.Max(best, x)
}

// challenge returns the higher of best and x, and the row that it is first found in.
//
//lane:inline
func challenge(best, x score.Vec, winner, row lane.Vec) (score.Vec, lane.Vec) {
	if !indexed {
		return higher(best, x), winner
	}
	beats := score.Greater(x, best)
	return score.Select(beats, x, best), lane.Select(beats, row, winner)
}

//lane:inline
func keyOf(x score.Vec, magnitude lane.Vec) lane.Vec {
	if native {
		return lane.WithSign(lane.And(score.ToBits(x), magnitude), score.ToBits(x))
	}
	return score.ToBits(x)
}

// scoreOf undoes keyOf.
//
//lane:inline
func scoreOf(k lane.Elem) score.Vec {
	if native && k < 0 {
		k = lowest - k
	}
	return score.FromBits(lane.Splat(k))
}

// floorOf returns the key that a search starts from. Native floats have nothing below -Inf, so
// a search that skips NaN and stays there has not told the two apart.
//
//lane:inline
func floorOf(rule *kernel.KeyRule) lane.Elem {
	if native {
		return -lane.Elem(rule.Infinity)
	}
	return lowest
}

// sawNaN reports whether a sum of native floats may hide a NaN that ranks first.
//
//lane:inline
func sawNaN(sum score.Vec) bool {
	return class == kernel.Native && score.Count(score.Equal(sum, sum)) < lane.Lanes
}

func keyAt(s *kernel.Extremes, slot int) unsafe.Pointer {
	return unsafe.Add(s.Key.At(0), slot*lane.Size)
}

func values(s *kernel.Extremes, n int, rule *kernel.KeyRule) {
	flip, magnitude, _, _ := splat(rule)
	one := lane.Splat(1)
	for slot := 0; slot < n; slot += lane.Lanes {
		lane.Store(keyAt(s, slot), valueOf(score.FromBits(lane.Load(keyAt(s, slot))), flip, magnitude, one))
	}
	lane.Leave()
}

// valueOf undoes load. A zero gives +0.0 in both directions.
//
//lane:inline
func valueOf(best score.Vec, flip, magnitude, one lane.Vec) lane.Vec {
	k := score.ToBits(best)
	x := lane.Xor(k, flip)
	switch {
	case native:
		return score.ToBits(score.Add(score.FromBits(x), score.Zero()))
	case class == kernel.Truth:
		return lane.Add(x, one)
	case class == kernel.Float:
		sign := lane.AndNot(lane.AndNot(x, lane.Ones(lane.Equal(k, lane.Zero()))), magnitude)
		return lane.Or(lane.WithSign(k, k), sign)
	}
	return x
}

func ties(marks unsafe.Pointer, t *kernel.Tile, s *kernel.Extremes, rule *kernel.KeyRule, alongRows bool) {
	flip, magnitude, infinity, nan := splat(rule)
	width := t.Width
	for group := range t.Groups {
		best, own := lane.Splat(*(*lane.Elem)(keyAt(s, group))), keyAt(s, group*t.Pitch)
		for row := range t.Rows {
			p := t.Row(group, row)
			for column := 0; column < width; column += lane.Lanes {
				if !alongRows {
					best = lane.Load(unsafe.Add(own, column*lane.Size))
				}
				tied := lane.Equal(key(unsafe.Add(p, column*lane.Size), flip, magnitude, infinity, nan), best)
				lane.StoreTruths(unsafe.Add(marks, column), tied)
			}
			marks = unsafe.Add(marks, t.Width)
		}
	}
	lane.Leave()
}
