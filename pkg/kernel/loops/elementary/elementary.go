// Package elementary holds exp, log, power, sin and cos. Each brings its argument into a short range,
// and takes a polynomial of package series there. Unusual arguments cost a branch, which leaves
// the other lanes' bits as they are.
//
//lane:instances lane=f32 ints=i32
//lane:instances lane=f64 ints=i64
package elementary

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	ints "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const (
	double       = lane.Size / 8 // 1 or 0
	fractionBits = 23 + 29*double
	bias         = 127 + 896*double
	signBit      = -1 << (8*lane.Size - 1)
	// Adding rounder to a small number rounds it, and leaves the integer in the last bits.
	rounder = 3 << (fractionBits - 1)
)

// A loop takes this many vectors through each stage together, to hide the latency of a polynomial.
const ways = 4

// spacing returns the bytes between the vectors of a round, and its elements. Where too few of n
// elements are left for count vectors, all are the same one.
//
//lane:inline
func spacing(n, count int) (apart, taken int) {
	if n > (count-1)*lane.Lanes {
		return lane.Bytes, count * lane.Lanes
	}
	return 0, lane.Lanes
}

func init() {
	tables := &kernel.Tiers[lane.Tier]
	natural, binary := newExponential(false), newExponential(true)
	ln, log2 := newLogarithm(false), newLogarithm(true)
	sin, cos := newSine(0), newSine(1)
	zeros := kernel.Operand{Data: unsafe.Pointer(new([kernel.UniformBytes]byte))}
	tables.Unary[expr.Exp][lane.Type] = func(dst, src unsafe.Pointer, n int) { exponential(dst, src, zeros, n, natural) }
	tables.Unary[expr.Exp2][lane.Type] = func(dst, src unsafe.Pointer, n int) { exponential(dst, src, zeros, n, binary) }
	tables.Unary[expr.Log][lane.Type] = func(dst, src unsafe.Pointer, n int) { logarithm(dst, src, n, ln) }
	tables.Unary[expr.Log2][lane.Type] = func(dst, src unsafe.Pointer, n int) { logarithm(dst, src, n, log2) }
	tables.Unary[expr.Sin][lane.Type] = func(dst, src unsafe.Pointer, n int) { sine(dst, src, n, sin) }
	tables.Unary[expr.Cos][lane.Type] = func(dst, src unsafe.Pointer, n int) { sine(dst, src, n, cos) }
	tables.Binary[expr.Power][lane.Type] = func(dst unsafe.Pointer, a, b kernel.Operand, n int) { power(dst, a, b, n, ln, natural) }
}

// fill sets consecutive vectors without a vector instruction, since the CPU may lack the tier.
func fill(first *lane.Vec, values ...float64) {
	all := unsafe.Slice((*lane.Elem)(unsafe.Pointer(first)), len(values)*lane.Lanes)
	for i := range all {
		all[i] = lane.Elem(values[i/lane.Lanes])
	}
}

func fillInts(first *ints.Vec, values ...ints.Elem) {
	all := unsafe.Slice((*ints.Elem)(unsafe.Pointer(first)), len(values)*lane.Lanes)
	for i := range all {
		all[i] = values[i/lane.Lanes]
	}
}

func bitsOf(x lane.Elem) ints.Elem { return *(*ints.Elem)(unsafe.Pointer(&x)) }

// interval tests bits against a range with one comparison.
type interval struct{ offset, greatest ints.Vec }

func (v *interval) set(least, greatest lane.Elem) {
	offset := signBit - bitsOf(least)
	fillInts(&v.offset, offset, bitsOf(greatest)+offset)
}

//lane:inline
func outside(x lane.Vec, v *interval) lane.Mask {
	return ints.Greater(ints.Add(lane.ToBits(x), v.offset), v.greatest)
}

// common are the constants that several functions use.
type common struct{ one, two, half, rounding, infinity, nan lane.Vec }

func (c *common) set() { fill(&c.one, 1, 2, 0.5, rounder, math.Inf(1), math.NaN()) }
