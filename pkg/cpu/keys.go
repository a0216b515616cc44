package cpu

import (
	"math"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
)

// ordering is one way to turn a type into keys.
type ordering struct {
	kernel.KeyRule
	class  kernel.KeyClass
	bottom int64        // the key of an empty slice
	top    int64        // the key that nothing beats
	worst  dtype.Scalar // an element that beats nothing
}

// The directions and NaN rules that index orderings.
const (
	smallest = 1 << iota
	skipsNaN
	byTruth
)

var orderings [dtype.Count][2 * byTruth]ordering

func init() {
	for t := dtype.Bool; t <= dtype.Complex64; t++ {
		for how := range orderings[t] {
			orderings[t][how] = newOrdering(t, how)
		}
	}
}

// truthOf returns the type in which elements of t are tested for zero, and the bits that count.
func truthOf(t dtype.Type) (work dtype.Type, magnitude int64) {
	switch {
	case t == dtype.Complex128:
		return dtype.Bool, -1
	case t == dtype.Complex64:
		return t, math.MaxInt32<<32 | math.MaxInt32
	case t.IsInexact():
		return t, 1<<(8*t.Size()-1) - 1
	}
	return t, -1
}

func newOrdering(t dtype.Type, how int) ordering {
	sign := int64(-1) << (8*t.Size() - 1)
	o := ordering{class: kernel.Integer, bottom: sign, top: ^sign}
	_, o.Magnitude = truthOf(t)
	reversed := -int64(how & smallest)
	switch {
	case how&byTruth != 0 || t == dtype.Bool:
		o.class, o.Flip, o.bottom, o.top = kernel.Truth, reversed, -1, 0
		o.worst = dtype.FromInt(-reversed).As(t)
	case t.IsInexact():
		o.class, o.Flip, o.NaN = kernel.Float, sign&reversed, o.top
		o.Infinity = int64(dtype.FromFloat(math.Inf(1)).As(t).Bits[0])
		o.worst = dtype.FromFloat(math.Inf(int(-1 - 2*reversed))).As(t)
		if how&skipsNaN != 0 {
			o.NaN, o.worst = -o.top, filled(math.NaN(), t)
		}
	default:
		o.Flip = reversed
		if t.Class() == dtype.Unsigned {
			o.Flip ^= sign
		}
		o.worst = dtype.FromInt(sign ^ o.Flip).As(t)
	}
	return o
}
