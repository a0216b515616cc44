package elementary

import (
	"math"
	"unsafe"

	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	ints "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/series"
)

const logTerms = 3 + 4*double

type logarithmBase struct {
	common
	ofTwo, ofTwoLow, ofE, ofELow lane.Vec
	twoThirds, twoThirdsLow      lane.Vec
	tiny, boost, boostCount      lane.Vec // the least normal number, and what makes a smaller one normal
	biased                       lane.Vec
	rootHalf, lift, fraction     ints.Vec
	normal                       interval
	terms                        [logTerms]lane.Vec // negated
	fineTerms                    [logTerms]lane.Vec
}

func newLogarithm(binary bool) *logarithmBase {
	c, s := new(logarithmBase), series.Of(lane.Size)
	c.set()
	fill(&c.ofTwo, s.Ln2[0], s.Ln2[1], 1, 0)
	if binary {
		fill(&c.ofTwo, 1, 0, s.Log2E[0], s.Log2E[1])
	}
	tiny, rootHalf := math.Ldexp(1, 1-bias), bitsOf(math.Sqrt2/2)
	c.normal.set(lane.Elem(tiny), lane.Elem(math.Ldexp(2<<fractionBits-1, bias-fractionBits)))
	fill(&c.twoThirds, s.TwoThirds...)
	fill(&c.tiny, tiny, 1<<fractionBits, fractionBits, rounder+bias)
	fillInts(&c.rootHalf, rootHalf, bitsOf(1)-rootHalf, 1<<fractionBits-1)
	fill(&c.fineTerms[0], s.FineLog[:logTerms]...)
	for j := range c.terms {
		fill(&c.terms[j], -s.Log[j])
	}
	return c
}

// split writes a positive normal x as (1 + f) * 2**e, with 1 + f between sqrt(1/2) and sqrt(2).
//
//lane:inline
func split(x lane.Vec, c *logarithmBase) (f, e lane.Vec) {
	lifted := ints.Add(lane.ToBits(x), c.lift)
	f = lane.Sub(lane.FromBits(ints.Add(ints.And(lifted, c.fraction), c.rootHalf)), c.one)
	return f, lane.Sub(lane.FromBits(ints.Or(ints.ShiftRight(lifted, fractionBits), lane.ToBits(c.rounding))), c.biased)
}

// boosted makes a subnormal x fit for split.
//
//lane:inline
func boosted(x lane.Vec, c *logarithmBase) lane.Vec {
	return lane.Select(lane.Greater(c.tiny, x), lane.Mul(x, c.boost), x)
}

// trueExponent corrects the e of a boosted x. Where the logarithm is not finite, it gives the logarithm.
//
//lane:inline
func trueExponent(e, x lane.Vec, c *logarithmBase) lane.Vec {
	e = lane.Select(lane.Greater(c.infinity, x), lane.Sub(e, lane.Keep(lane.Greater(c.tiny, x), c.boostCount)), x)
	e = lane.Select(lane.Equal(x, lane.Zero()), lane.Negative(c.infinity), e)
	return lane.Select(lane.Greater(lane.Zero(), x), c.nan, e)
}

// logarithm is dst[i] = log(src[i]) in a base. With s = f / (2+f), log(1+f) is f - s*(f - s*s*P(s*s)).
func logarithm(dst, src unsafe.Pointer, n int, c *logarithmBase) {
	for i := 0; i < n; {
		apart, taken := spacing(n-i, ways)
		to, from := unsafe.Add(dst, i*lane.Size), unsafe.Add(src, i*lane.Size)
		i += taken
		var f, e, s, z, y [ways]lane.Vec //lane:unroll
		for k := range ways {            //lane:unroll
			y[k] = lane.Load(unsafe.Add(from, k*apart))
		}
		unusual := outside(y[0], &c.normal)
		for k := range ways - 1 { //lane:unroll
			unusual = lane.Either(unusual, outside(y[k+1], &c.normal))
		}
		careful := lane.Any(unusual)
		if careful {
			for k := range ways { //lane:unroll
				f[k], e[k] = split(boosted(y[k], c), c)
				e[k] = trueExponent(e[k], y[k], c)
			}
		} else {
			for k := range ways { //lane:unroll
				f[k], e[k] = split(y[k], c)
			}
		}
		for k := range ways { //lane:unroll
			s[k] = lane.Div(f[k], lane.Sub(lane.Negative(c.two), f[k])) // negated
		}
		for k := range ways { //lane:unroll
			z[k], y[k] = lane.Mul(s[k], s[k]), c.terms[logTerms-1]
		}
		for j := range logTerms - 1 { //lane:unroll
			for k := range ways { //lane:unroll
				y[k] = lane.MulAdd(y[k], z[k], c.terms[logTerms-2-j])
			}
		}
		for k := range ways { //lane:unroll
			small := lane.MulAdd(c.ofELow, f[k], lane.Mul(e[k], c.ofTwoLow))
			y[k] = lane.MulAdd(lane.MulAdd(y[k], z[k], f[k]), lane.Mul(s[k], c.ofE), small)
		}
		for k := range ways { //lane:unroll
			y[k] = lane.MulAdd(c.ofTwo, e[k], lane.MulAdd(f[k], c.ofE, y[k]))
		}
		if careful {
			for k := range ways { //lane:unroll
				y[k] = lane.Select(lane.NotFinite(e[k]), e[k], y[k])
			}
		}
		for k := range ways { //lane:unroll
			lane.Store(unsafe.Add(to, k*apart), y[k])
		}
	}
	lane.Leave()
}
