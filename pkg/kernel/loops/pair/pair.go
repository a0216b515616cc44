// Package pair holds the element-wise loops that combine the two parts of complex numbers.
//
//lane:instances lane=f32 ints=i32 op=expr.Abs,expr.Multiply,expr.Divide,expr.Maximum,expr.Minimum,expr.Less,expr.LessEqual,expr.Equal,expr.NotEqual
//lane:instances lane=f64 ints=i64 op=expr.Abs,expr.Multiply,expr.Divide,expr.Maximum,expr.Minimum,expr.Less,expr.LessEqual,expr.Equal,expr.NotEqual
package pair

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	ints "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const op = expr.Multiply

const (
	size   = 2 * lane.Size
	single = 4 / lane.Size // 1 or 0
)

func init() {
	tables, t := &kernel.Tiers[lane.Tier], dtype.Of(dtype.Complex, size)
	if op == expr.Abs {
		tables.Unary[op][t] = func(dst, src unsafe.Pointer, n int) {
			z := kernel.Operand{Data: src, Moves: -1}
			combine(dst, z, z, n)
		}
	} else {
		tables.Binary[op][t] = combine
	}
}

// combine is dst[i] = op(a[i], b[i]). A step takes two vectors, which may be more than the slack,
// so the last elements are copied.
func combine(dst unsafe.Pointer, a, b kernel.Operand, n int) {
	resultSize := size
	if op == expr.Abs {
		resultSize = lane.Size
	} else if op >= expr.Less {
		resultSize = 1
	}
	whole := n & -lane.Lanes
	combineWhole(dst, a, b, whole)
	if whole < n {
		var x, y [2 * lane.Bytes]byte
		copy(x[:], unsafe.Slice((*byte)(a.At(whole*size)), (n-whole)*size))
		copy(y[:], unsafe.Slice((*byte)(b.At(whole*size)), (n-whole)*size))
		combineWhole(unsafe.Pointer(&x), kernel.Operand{Data: unsafe.Pointer(&x)}, kernel.Operand{Data: unsafe.Pointer(&y)}, lane.Lanes)
		copy(unsafe.Slice((*byte)(unsafe.Add(dst, whole*resultSize)), (n-whole)*resultSize), x[:])
	}
}

func combineWhole(dst unsafe.Pointer, a, b kernel.Operand, n int) {
	// Beyond these, a sum of squares may lose digits or overflow, and is scaled.
	const small, scale = 0x1p-100*single + 0x1p-960*(1-single), 0x1p100*single + 0x1p600*(1-single)
	least, infinity, up, down := lane.Splat(small), lane.Splat(lane.Elem(math.Inf(1))), lane.Splat(scale), lane.Splat(1/scale)
	one := lane.Splat(1)
	for i := 0; i < n; i += lane.Lanes {
		x, y := parts(a.At(i * size))
		u, v := parts(b.At(i * size))
		switch op {
		case expr.Abs:
			lane.Store(unsafe.Add(dst, i*lane.Size), modulus(x, y, least, infinity, up, down, one))
			continue
		case expr.Equal:
			lane.StoreTruths(unsafe.Add(dst, i), lane.Both(lane.Equal(x, u), lane.Equal(y, v)))
			continue
		case expr.NotEqual:
			lane.StoreTruths(unsafe.Add(dst, i), lane.Either(lane.NotEqual(x, u), lane.NotEqual(y, v)))
			continue
		case expr.Less:
			lane.StoreTruths(unsafe.Add(dst, i), precedes(x, y, u, v, lane.Less(y, v)))
			continue
		case expr.LessEqual:
			lane.StoreTruths(unsafe.Add(dst, i), precedes(x, y, u, v, lane.LessEqual(y, v)))
			continue
		case expr.Multiply:
			x, y = lane.Sub(lane.Mul(x, u), lane.Mul(y, v)), lane.Add(lane.Mul(x, v), lane.Mul(y, u))
		case expr.Divide:
			x, y = quotient(x, y, u, v)
		default:
			first := precedes(x, y, u, v, lane.LessEqual(y, v))
			if op == expr.Maximum {
				first = precedes(u, v, x, y, lane.LessEqual(v, y))
			}
			first = lane.Either(first, lane.Either(lane.IsNaN(x), lane.IsNaN(y)))
			x, y = lane.Select(first, x, u), lane.Select(first, y, v)
		}
		low, high := ints.Interleave(lane.ToBits(x), lane.ToBits(y))
		ints.Store(unsafe.Add(dst, i*size), low)
		ints.Store(unsafe.Add(dst, i*size+lane.Bytes), high)
	}
	lane.Leave()
}

// parts reads a vector of real parts and one of imaginary parts. For a complex result, their lanes
// are in the order that one Interleave undoes.
//
//lane:inline
func parts(p unsafe.Pointer) (re, im lane.Vec) {
	first, second := ints.Load(p), ints.Load(unsafe.Add(p, lane.Bytes))
	if op == expr.Abs || op >= expr.Less {
		first, second = ints.LoadGroups(p, 32), ints.LoadGroups(unsafe.Add(p, min(lane.Bytes, 16)), 32)
	}
	for range 8 / lane.Size { //lane:unroll
		first, second = ints.Interleave(first, second)
	}
	return lane.FromBits(first), lane.FromBits(second)
}

// precedes orders x+yi and u+vi, with onTie for equal real parts. It is false if any part is NaN.
//
//lane:inline
func precedes(x, y, u, v lane.Vec, onTie lane.Mask) lane.Mask {
	numbers := lane.Both(lane.Equal(y, y), lane.Equal(v, v))
	return lane.Either(lane.Both(lane.Less(x, u), numbers), lane.Both(lane.Equal(x, u), onTie))
}

//lane:inline
func modulus(x, y, least, infinity, up, down, one lane.Vec) lane.Vec {
	square := lane.MulAdd(x, x, lane.Mul(y, y))
	fits := lane.Both(lane.Greater(square, least), lane.Greater(infinity, square))
	if lane.Count(fits) == lane.Lanes {
		return lane.Sqrt(square)
	}
	infinite := lane.Either(lane.Equal(lane.Abs(x), infinity), lane.Equal(lane.Abs(y), infinity))
	factor := lane.Select(fits, one, lane.Select(lane.Greater(square, one), down, up))
	x, y = lane.Mul(x, factor), lane.Mul(y, factor)
	return lane.Select(infinite, infinity, lane.Div(lane.Sqrt(lane.MulAdd(x, x, lane.Mul(y, y))), factor))
}

// quotient is (x+yi) / (u+vi) by Smith's method. Where v is the larger, both are first turned by a right angle.
//
//lane:inline
func quotient(x, y, u, v lane.Vec) (re, im lane.Vec) {
	turned := lane.Greater(lane.Abs(v), lane.Abs(u))
	x, y = lane.Select(turned, y, x), lane.Select(turned, lane.Negative(x), y)
	u, v = lane.Select(turned, v, u), lane.Select(turned, lane.Negative(u), v)
	divisor := lane.Either(lane.NotEqual(u, lane.Zero()), lane.IsNaN(v))
	slope := lane.Keep(divisor, lane.Div(v, u))
	scale := lane.Keep(divisor, lane.Add(u, lane.Mul(v, slope)))
	re, im = lane.Add(x, lane.Keep(divisor, lane.Mul(y, slope))), lane.Sub(y, lane.Keep(divisor, lane.Mul(x, slope)))
	return lane.Div(re, scale), lane.Div(im, scale)
}
