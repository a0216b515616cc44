package elementary

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	ints "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

// power works in several short passes over this many elements, since one would be too long a
// chain for the CPU to overlap with the next.
const powerBatch = 2 * kernel.Granule

type batch [powerBatch]lane.Elem

//lane:inline
func item(b *batch, at int) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(b), at) }

// power is dst[i] = a[i] ** b[i], as exp(b * log|a|). The product is kept in two parts, because exp
// magnifies its error by up to the range of the exponent.
func power(dst unsafe.Pointer, a, b kernel.Operand, n int, c *logarithmBase, natural *exponentialBase) {
	var high, low, exponents, tails batch
	for first := 0; first < n; first += powerBatch {
		start, end := first*lane.Size, min(n-first, powerBatch)*lane.Size
		for at := 0; at < end; at += lane.Bytes {
			x := lane.Abs(lane.Load(a.At(start + at)))
			f, e := split(x, c)
			if lane.Any(outside(x, &c.normal)) {
				f, e = split(boosted(x, c), c)
				e = trueExponent(e, x, c)
			}
			s, correction := ratio(f, c)
			lane.Store(item(&high, at), s)
			lane.Store(item(&low, at), correction)
			lane.Store(item(&exponents, at), e)
		}
		for at := 0; at < end; at += lane.Bytes {
			tail, tailLow := cubicTail(lane.Load(item(&high, at)), c)
			lane.Store(item(&tails, at), tail)
			lane.Store(item(&low, at), lane.Add(lane.Load(item(&low, at)), tailLow))
		}
		for at := 0; at < end; at += lane.Bytes {
			s, e, y := lane.Load(item(&high, at)), lane.Load(item(&exponents, at)), lane.Load(b.At(start+at))
			sum, lost := addSmaller(lane.Mul(e, c.ofTwo), lane.Add(s, s), lane.MulAdd(c.ofTwoLow, e, lane.Load(item(&low, at))))
			sum, lost = addSmaller(sum, lane.Load(item(&tails, at)), lost)
			product := lane.Mul(y, sum)
			lane.Store(item(&high, at), product)
			lane.Store(item(&low, at), lane.MulAdd(lost, y, lane.MulAdd(sum, y, lane.Negative(product))))
		}
		exponential(item(&high, 0), item(&high, 0), kernel.Operand{Data: item(&low, 0), Moves: -1}, end/lane.Size, natural)
		for at := 0; at < end; at += lane.Bytes {
			x, y, result := lane.Load(a.At(start+at)), lane.Load(b.At(start+at)), lane.Load(item(&high, at))
			if lane.Any(lane.Either(outside(x, &c.normal), lane.NotFinite(y))) {
				result = signedPower(limitingPower(result, x, y, c), x, y, c)
			}
			lane.Store(unsafe.Add(dst, start+at), result)
		}
	}
	lane.Leave()
}

// ratio writes log(1+f) as log((1+s) / (1-s)) + correction.
//
//lane:inline
func ratio(f lane.Vec, c *logarithmBase) (s, correction lane.Vec) {
	s = lane.Div(f, lane.Add(f, c.two))
	remainder := lane.MulAdd(lane.Negative(s), f, lane.Sub(f, lane.Add(s, s)))
	return s, lane.Div(remainder, lane.Add(s, c.one))
}

// cubicTail is log((1+s) / (1-s)) - 2s, in two parts.
//
//lane:inline
func cubicTail(s lane.Vec, c *logarithmBase) (tail, tailLow lane.Vec) {
	z, p := lane.Mul(s, s), c.fineTerms[logTerms-1]
	for j := range logTerms - 1 { //lane:unroll
		p = lane.MulAdd(p, z, c.fineTerms[logTerms-2-j])
	}
	cube, factor := lane.Mul(s, z), lane.MulAdd(p, z, c.twoThirds)
	cubeLow := lane.MulAdd(lane.MulAdd(s, s, lane.Negative(z)), s, lane.MulAdd(s, z, lane.Negative(cube)))
	factorLow := lane.Add(lane.MulAdd(p, z, lane.Sub(c.twoThirds, factor)), c.twoThirdsLow)
	tail = lane.Mul(cube, factor)
	return tail, lane.MulAdd(factorLow, cube, lane.MulAdd(cubeLow, factor, lane.MulAdd(cube, factor, lane.Negative(tail))))
}

// addSmaller returns a + b, and lost plus what that rounding dropped. a is 0 or the larger.
//
//lane:inline
func addSmaller(a, b, lost lane.Vec) (lane.Vec, lane.Vec) {
	sum := lane.Add(a, b)
	return sum, lane.Add(lost, lane.Add(lane.Sub(a, sum), b))
}

// limitingPower corrects |x| ** y where x is 0 or either is infinite.
//
//lane:inline
func limitingPower(result, x, y lane.Vec, c *logarithmBase) lane.Vec {
	size := lane.Abs(x)
	growth := lane.Mul(lane.Sub(size, c.one), y)
	edge := lane.Either(lane.Equal(size, c.infinity), lane.Equal(lane.Abs(y), c.infinity))
	edge = lane.Both(lane.Either(edge, lane.Equal(size, lane.Zero())), lane.Equal(growth, growth))
	result = lane.Select(edge, lane.Keep(lane.Greater(growth, lane.Zero()), c.infinity), result)
	unit := lane.Either(lane.Equal(x, c.one), lane.Both(lane.Equal(size, c.one), lane.Equal(y, y)))
	return lane.Select(lane.Either(unit, lane.Equal(y, lane.Zero())), c.one, result)
}

// signedPower turns |x| ** y into x ** y.
//
//lane:inline
func signedPower(result, x, y lane.Vec, c *logarithmBase) lane.Vec {
	whole, halved := lane.Floor(y), lane.Mul(y, c.half)
	odd := lane.Both(lane.Equal(whole, y), lane.Greater(halved, lane.Floor(halved)))
	sign := ints.Xor(lane.ToBits(x), lane.ToBits(lane.Abs(x)))
	result = lane.FromBits(ints.Or(lane.ToBits(result), ints.Keep(odd, sign)))
	negative := lane.Both(lane.Greater(lane.Zero(), x), lane.Greater(x, lane.Negative(c.infinity)))
	return lane.Select(lane.Both(negative, lane.Greater(y, whole)), c.nan, result)
}
