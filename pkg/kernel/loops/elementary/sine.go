package elementary

import (
	"math"
	"unsafe"

	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	ints "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/series"
)

const (
	sinTerms = 3 + 3*double
	sineWays = ways / 2 // each has two polynomials
	// Up to here, three parts of pi/2 leave every digit of a remainder right.
	farAngle = 1 << (18 + 22*double)
)

type sinePhase struct {
	common
	far, perQuarter     lane.Vec
	quarter             [3]lane.Vec // negated
	sin                 [sinTerms]lane.Vec
	cos                 [sinTerms + 1]lane.Vec
	phase, oddSign, bit ints.Vec
	signs               ints.Vec
	quarters            uint64
}

func newSine(quarters int) *sinePhase {
	c, s := &sinePhase{quarters: uint64(quarters)}, series.Of(lane.Size)
	c.set()
	fill(&c.far, farAngle, 2/math.Pi, -s.HalfPi[0], -s.HalfPi[1], -s.HalfPi[2])
	fill(&c.sin[0], s.Sin[:sinTerms]...)
	fill(&c.cos[0], s.Cos[:sinTerms+1]...)
	fillInts(&c.phase, ints.Elem(quarters), ints.Elem(1-quarters)*signBit, 1, signBit)
	return c
}

// sine is dst[i] = sin(src[i] + quarters*pi/2), for 0 or 1 quarters.
func sine(dst, src unsafe.Pointer, n int, c *sinePhase) {
	var given [sineWays][lane.Lanes]lane.Elem
	for i := 0; i < n; {
		apart, taken := spacing(n-i, sineWays)
		to, from := unsafe.Add(dst, i*lane.Size), unsafe.Add(src, i*lane.Size)
		i += taken
		var x, r, low, z, sin, cos [sineWays]lane.Vec //lane:unroll
		var quadrant [sineWays]ints.Vec               //lane:unroll
		var far lane.Mask
		for k := range sineWays { //lane:unroll
			x[k] = lane.Load(unsafe.Add(from, k*apart))
			size := lane.Abs(x[k])
			far = lane.Either(far, lane.Greater(size, c.far))
			rounded := lane.MulAdd(size, c.perQuarter, c.rounding)
			count := lane.Sub(rounded, c.rounding)
			r[k] = lane.MulAdd(c.quarter[1], count, lane.MulAdd(c.quarter[0], count, size))
			low[k], quadrant[k] = lane.Mul(count, c.quarter[2]), ints.Add(lane.ToBits(rounded), c.phase)
			lane.Store(unsafe.Pointer(&given[k]), x[k])
		}
		careful := lane.Any(far)
		for k := range sineWays { //lane:unroll
			z[k], sin[k] = lane.Mul(r[k], r[k]), c.sin[sinTerms-1]
			cos[k] = lane.MulAdd(c.cos[sinTerms], z[k], c.cos[sinTerms-1])
		}
		for j := range sinTerms - 1 { //lane:unroll
			for k := range sineWays { //lane:unroll
				sin[k] = lane.MulAdd(sin[k], z[k], c.sin[sinTerms-2-j])
				cos[k] = lane.MulAdd(cos[k], z[k], c.cos[sinTerms-2-j])
			}
		}
		for k := range sineWays { //lane:unroll
			sin[k] = lane.Add(r[k], lane.MulAdd(sin[k], lane.Mul(r[k], z[k]), low[k]))
			y := lane.Select(ints.Equal(ints.And(quadrant[k], c.bit), c.bit), lane.MulAdd(cos[k], z[k], c.one), sin[k])
			sign := ints.Xor(ints.And(ints.ShiftLeft(quadrant[k], 8*lane.Size-2), c.signs), ints.And(lane.ToBits(x[k]), c.oddSign))
			ints.Store(unsafe.Add(to, k*apart), ints.Xor(lane.ToBits(y), sign))
		}
		if careful {
			lane.Leave()
			for k := range sineWays { //lane:unroll
				mendFar((*[lane.Lanes]lane.Elem)(unsafe.Add(to, k*apart)), &given[k], c.quarters)
			}
		}
	}
	lane.Leave()
}

// mendFar replaces the results of the finite angles beyond farAngle.
func mendFar(results, angles *[lane.Lanes]lane.Elem, quarters uint64) {
	for i, x := range angles {
		if size := math.Abs(float64(x)); size > farAngle && size <= math.MaxFloat64 {
			mirrored := math.Float64bits(float64(x)) >> 63 &^ quarters
			results[i] = lane.Elem(series.FarSine(size, quarters+2*mirrored))
		}
	}
}
