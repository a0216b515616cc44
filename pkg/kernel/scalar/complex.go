package scalar

import (
	"math"
	"math/cmplx"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
)

type anyComplex interface{ complex64 | complex128 }

// enterComplex fills the loops of one complex type that package pair lacks.
func enterComplex[T anyComplex](loops *kernel.Elementwise, t dtype.Type) {
	for _, op := range []expr.Op{expr.Negative, expr.Rint} {
		onParts := loops.Unary[op][t.Part()]
		loops.Unary[op][t] = func(dst, src unsafe.Pointer, n int) { onParts(dst, src, 2*n) }
	}
	for _, op := range []expr.Op{expr.Add, expr.Subtract} {
		onParts := loops.Binary[op][t.Part()]
		loops.Binary[op][t] = func(dst unsafe.Pointer, a, b kernel.Operand, n int) {
			// A loop of one lane must alternate between the two parts of a uniform operand.
			a.Moves, b.Moves = a.Moves|15, b.Moves|15
			onParts(dst, a, b, 2*n)
		}
	}
	for op, f := range map[expr.Op]func(complex128) complex128{
		expr.Sqrt: sqrt, expr.Sin: cmplx.Sin, expr.Cos: cmplx.Cos, expr.Exp: exp, expr.Exp2: exp2, expr.Log: log, expr.Log2: log2,
	} {
		loops.Unary[op][t] = func(dst, src unsafe.Pointer, n int) {
			results := unsafe.Slice((*T)(dst), n)
			for i, z := range unsafe.Slice((*T)(src), n) {
				results[i] = T(f(complex128(z)))
			}
		}
	}
	loops.Binary[expr.Power][t] = func(dst unsafe.Pointer, a, b kernel.Operand, n int) {
		results := unsafe.Slice((*T)(dst), n)
		for i := range results {
			results[i] = T(raise(complex128(at[T](a, i)), complex128(at[T](b, i))))
		}
	}
}

// The conversions forbid contraction into FMA.
func multiply(a, b complex128) complex128 {
	return complex(float64(real(a)*real(b))-float64(imag(a)*imag(b)), float64(real(a)*imag(b))+float64(imag(a)*real(b)))
}

func abs(z complex128) float64 {
	if square := float64(real(z)*real(z)) + float64(imag(z)*imag(z)); square > 0x1p-960 && square <= math.MaxFloat64 {
		return math.Sqrt(square)
	}
	return cmplx.Abs(z)
}

// divide is Smith's method, which scales by the divisor's larger part.
func divide(a, b complex128) complex128 {
	x, y := real(b), imag(b)
	switch {
	case b == 0:
		return complex(real(a)/math.Abs(x), imag(a)/math.Abs(x))
	case math.Abs(x) >= math.Abs(y):
		ratio := y / x
		scale := x + float64(y*ratio)
		return complex((real(a)+float64(imag(a)*ratio))/scale, (imag(a)-float64(real(a)*ratio))/scale)
	}
	ratio := x / y
	scale := y + float64(x*ratio)
	return complex((float64(real(a)*ratio)+imag(a))/scale, (float64(imag(a)*ratio)-real(a))/scale)
}

func sqrt(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case math.IsInf(y, 0):
		return complex(math.Inf(1), y)
	case math.IsInf(x, 1):
		return complex(x, y*0)
	case math.IsInf(x, -1):
		return complex(math.Abs(y*0), math.Copysign(x, y))
	case z != z:
		return cmplx.NaN()
	}
	root := cmplx.Sqrt(z)
	return complex(real(root), math.Copysign(imag(root), y))
}

// turn returns the number at that angle whose size is root squared. Taking the root twice keeps
// a part finite where only the size overflows.
func turn(root, angle float64) complex128 {
	switch {
	case angle == 0:
		return complex(root*root, angle)
	case angle-angle != 0 && (root == 0 || math.IsInf(root, 0)):
		return complex(root, root-root)
	}
	sin, cos := math.Sincos(angle)
	return complex(root*cos*root, root*sin*root)
}

func exp(z complex128) complex128 {
	if math.Abs(real(z)) < 700 {
		return cmplx.Exp(z)
	}
	return turn(math.Exp(real(z)/2), imag(z))
}

func exp2(z complex128) complex128 {
	size, angle := math.Exp2(real(z)), imag(z)*math.Ln2
	if angle == 0 {
		return complex(size, angle)
	}
	return turn(math.Exp2(real(z)/2), angle)
}

func log(z complex128) complex128 {
	large, small := max(math.Abs(real(z)), math.Abs(imag(z))), min(math.Abs(real(z)), math.Abs(imag(z)))
	var size float64
	switch {
	case large > 0.7 && large < 1.5: // the size's rounding would swamp its logarithm
		size = math.Log1p((large-1)*(large+1)+small*small) / 2
	case large > 0x1p1000:
		size = math.Log(math.Hypot(large/2, small/2)) + math.Ln2
	case large < 0x1p-1000:
		size = math.Log(math.Hypot(large*0x1p100, small*0x1p100)) - 100*math.Ln2
	default:
		size = math.Log(abs(z))
	}
	return complex(size, cmplx.Phase(z))
}

func log2(z complex128) complex128 {
	z = log(z)
	return complex(real(z)*math.Log2E, imag(z)*math.Log2E)
}

// raise multiplies out a small whole exponent, which keeps exact results exact.
func raise(z, exponent complex128) complex128 {
	times := math.Abs(real(exponent))
	switch {
	case exponent == 0:
		return 1
	case z == 0 && real(exponent) > 0:
		return 0
	case z == 0:
		return cmplx.NaN()
	case imag(exponent) != 0 || times >= 100 || times != math.Trunc(times):
		return exp(multiply(exponent, log(z)))
	}
	left := int(times)
	for ; left%2 == 0; left /= 2 {
		z = multiply(z, z)
	}
	product := z
	for left /= 2; left > 0; left /= 2 {
		z = multiply(z, z)
		if left%2 == 1 {
			product = multiply(product, z)
		}
	}
	if real(exponent) < 0 {
		return divide(1, product)
	}
	return product
}
