package elementary

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	ints "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/series"
)

const expTerms = 6 + 5*double

type exponentialBase struct {
	common
	doublings     lane.Vec // for each unit of the argument
	step, stepLow lane.Vec // minus the argument of one doubling
	reach         lane.Vec // the doublings beyond which all results are 0 or infinite
	normal        interval // of rounder plus the doublings
	terms         [expTerms]lane.Vec
}

func newExponential(binary bool) *exponentialBase {
	c, s := new(exponentialBase), series.Of(lane.Size)
	c.set()
	c.normal.set(rounder+2-bias, rounder+bias)
	fill(&c.reach, bias+fractionBits+2)
	if binary {
		fill(&c.doublings, 1, -1, 0)
		fill(&c.terms[0], s.Exp2[:expTerms]...)
	} else {
		fill(&c.doublings, s.Log2E[0], -s.Ln2[0], -s.Ln2[1])
		fill(&c.terms[0], s.Exp[:expTerms]...)
	}
	return c
}

// exponential is dst[i] = base ** (src[i] + low[i]), where low is a small correction.
func exponential(dst, src unsafe.Pointer, low kernel.Operand, n int, c *exponentialBase) {
	for i := 0; i < n; {
		apart, taken := spacing(n-i, ways)
		to, from := unsafe.Add(dst, i*lane.Size), unsafe.Add(src, i*lane.Size)
		lows := low.At(i * lane.Size)
		i += taken
		var rounded, r, y [ways]lane.Vec //lane:unroll
		for k := range ways {            //lane:unroll
			x, small := lane.Load(unsafe.Add(from, k*apart)), lane.Load(unsafe.Add(lows, k*apart))
			rounded[k] = lane.MulAdd(x, c.doublings, c.rounding)
			count := lane.Sub(rounded[k], c.rounding)
			r[k] = lane.Add(lane.MulAdd(c.step, count, x), lane.MulAdd(count, c.stepLow, small))
		}
		for k := range ways { //lane:unroll
			y[k] = c.terms[expTerms-1]
		}
		for j := range expTerms - 1 { //lane:unroll
			for k := range ways { //lane:unroll
				y[k] = lane.MulAdd(y[k], r[k], c.terms[expTerms-2-j])
			}
		}
		for k := range ways { //lane:unroll
			y[k] = lane.MulAdd(y[k], r[k], c.one)
		}
		unusual := outside(rounded[0], &c.normal)
		for k := range ways - 1 { //lane:unroll
			unusual = lane.Either(unusual, outside(rounded[k+1], &c.normal))
		}
		if lane.Any(unusual) {
			for k := range ways { //lane:unroll
				y[k] = scaleFar(y[k], lane.Add(rounded[k], lane.Negative(c.rounding)), c) // count again, which frees a register
			}
		} else {
			for k := range ways { //lane:unroll
				y[k] = lane.FromBits(ints.Add(lane.ToBits(y[k]), ints.ShiftLeft(lane.ToBits(rounded[k]), fractionBits)))
			}
		}
		for k := range ways { //lane:unroll
			lane.Store(unsafe.Add(to, k*apart), y[k])
		}
	}
	lane.Leave()
}

// scaleFar is y * 2**count, in two steps of which only the second can round.
//
//lane:inline
func scaleFar(y, count lane.Vec, c *exponentialBase) lane.Vec {
	first := lane.MulAdd(count, c.half, c.rounding)
	second := lane.Add(lane.Sub(count, lane.Sub(first, c.rounding)), c.rounding)
	y = lane.Mul(y, lane.FromBits(ints.Add(ints.ShiftLeft(lane.ToBits(first), fractionBits), lane.ToBits(c.one))))
	y = lane.Mul(y, lane.FromBits(ints.Add(ints.ShiftLeft(lane.ToBits(second), fractionBits), lane.ToBits(c.one))))
	limit := lane.Keep(lane.Greater(count, c.reach), c.infinity)
	return lane.Select(lane.Greater(lane.Abs(count), c.reach), limit, y)
}
