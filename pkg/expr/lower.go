package expr

import (
	"math"

	"github.com/ndfold/ndfold/pkg/dtype"
)

// do applies a primitive to one or two values of any one type: it takes arithmetic on 16-bit floats
// through float32, and turns arithmetic on bool into logic. A unary one has y equal to x.
func (b *Builder) do(op Op, x, y value) value {
	t := b.typeOf(x)
	compares := op >= Less
	switch {
	case t == dtype.Bool:
		return b.onTruths(op, x, y)
	case isHalf(t) && op != Abs && op != Negative && op != Maximum && op != Minimum && !compares:
		wide := b.do(op, b.cast(x, dtype.Float32), b.cast(y, dtype.Float32))
		if op >= Floor && op <= Rint {
			b.nodes[wide].narrow = t
		}
		return b.cast(wide, t)
	case compares:
		t = dtype.Bool
	case op == Abs:
		t = t.Part()
	}
	if op.Arity() == 1 {
		y = 0
	}
	return b.emit(op, t, x, y, 0)
}

func (b *Builder) onTruths(op Op, x, y value) value {
	switch op {
	case Not:
		y = 0
	case Add, Maximum:
		op = Or
	case Multiply, Minimum:
		op = And
	case NotEqual:
		op = Xor
	case Equal:
		return b.not(b.do(Xor, x, y))
	case Less:
		return b.do(And, b.not(x), y)
	case LessEqual:
		return b.do(Or, b.not(x), y)
	}
	return b.emit(op, dtype.Bool, x, y, 0)
}

func (b *Builder) not(x value) value { return b.do(Not, x, x) }

func (b *Builder) truth(holds bool) value {
	if holds {
		return b.number(1, dtype.Bool)
	}
	return b.number(0, dtype.Bool)
}

func (b *Builder) direct(op Op, args arguments) value { return b.do(op, args[0], args[op.Arity()-1]) }

func (b *Builder) itself(_ Op, args arguments) value { return args[0] }

func (b *Builder) square(op Op, args arguments) value { return b.do(op, args[0], args[0]) }

func (b *Builder) abs(op Op, args arguments) value {
	if b.typeOf(args[0]).Class() <= dtype.Unsigned {
		return args[0]
	}
	return b.direct(op, args)
}

func (b *Builder) round(op Op, args arguments) value {
	if !b.typeOf(args[0]).IsInexact() {
		return args[0]
	}
	return b.direct(op, args)
}

func (b *Builder) relu(op Op, args arguments) value {
	return b.do(op, args[0], b.number(0, b.typeOf(args[0])))
}

// reciprocal of an integer is the float's, cast back: that of 0 saturates.
func (b *Builder) reciprocal(op Op, args arguments) value {
	t := b.typeOf(args[0])
	work := t
	if t.IsInteger() {
		work = dtype.Float32
	}
	return b.cast(b.do(op, b.number(1, work), b.cast(args[0], work)), t)
}

// The greatest constant exponent that becomes multiplications.
const mostMultiplied = 16

func (b *Builder) power(op Op, args arguments) value {
	x, y, t := args[0], args[1], b.typeOf(args[0])
	exponent := math.NaN()
	if s := b.known(y); s != nil && s.Imag() == 0 {
		exponent = s.Float()
	}
	small := exponent == math.Trunc(exponent) && math.Abs(exponent) <= mostMultiplied
	switch {
	case t.IsInteger() && exponent < 0:
		if b.err == nil {
			b.err = ErrInvalid
		}
	case exponent == 0:
		return b.number(1, t)
	case exponent == 1 || exponent == 2 || small && t.IsInteger():
		return b.multiplied(x, int(exponent))
	case exponent == -1:
		return b.reciprocal(Divide, args)
	case exponent == 0.5:
		return b.do(Sqrt, x, x)
	case t.Class() == dtype.Real && exponent == 3: // two roundings stay within 1.5 ULP
		return b.cast(b.multiplied(b.cast(x, dtype.Promote(t, dtype.Float32)), 3), t)
	case t.Class() == dtype.Real && small && t != dtype.Float64: // float64 has digits to spare
		product := b.multiplied(b.cast(x, dtype.Float64), int(math.Abs(exponent)))
		if exponent < 0 {
			product = b.reciprocal(Divide, arguments{product})
		}
		return b.cast(product, t)
	case t.Class() == dtype.Signed && b.known(y) == nil:
		negative := b.do(Less, y, b.number(0, t))
		if b.invalid != Absent {
			negative = b.do(Or, b.invalid, negative)
		}
		b.invalid = negative
	}
	return b.do(op, x, y)
}

func (b *Builder) multiplied(x value, times int) value {
	if times == 1 {
		return x
	}
	half := b.multiplied(x, times/2)
	square := b.do(Multiply, half, half)
	if times%2 == 0 {
		return square
	}
	return b.do(Multiply, square, x)
}

func (b *Builder) clip(_ Op, args arguments) value {
	x := args[0]
	for i, op := range [...]Op{Maximum, Minimum} {
		if bound := args[1+i]; bound != Absent {
			x = b.do(op, x, bound)
		}
	}
	return x
}

func (b *Builder) isNaN(op Op, args arguments) value {
	x := b.settle(args[0])
	if !b.typeOf(x).IsInexact() {
		return b.truth(false)
	}
	return b.do(op, x, x)
}

func (b *Builder) logical(op Op, args arguments) value {
	x, y := args[0], args[op.Arity()-1]
	switch t := b.typeOf(x); {
	case t == dtype.Bool || b.known(x) != nil || b.known(y) != nil:
	case op == Not:
		return b.do(Equal, x, b.number(0, t))
	case op == Or && t.IsInteger() && b.typeOf(y) == t:
		return b.cast(b.do(Or, x, y), dtype.Bool)
	}
	return b.do(op, b.cast(x, dtype.Bool), b.cast(y, dtype.Bool))
}

func (b *Builder) where(op Op, args arguments) value {
	t := b.promote(args[1], args[2])
	return b.emit(op, t, b.cast(args[0], dtype.Bool), b.convert(args[1], t), b.convert(args[2], t))
}

func (b *Builder) compareSwapped(op Op, args arguments) value {
	return b.compare(op, arguments{args[1], args[0]})
}

// compare is exact between any two integers, even where no type holds both.
func (b *Builder) compare(op Op, args arguments) value {
	x, y := args[0], args[1]
	if b.weakClass(x) == dtype.Signed && b.weakClass(y) == dtype.Signed {
		x = b.settle(x)
	}
	t := b.promote(x, y)
	if order := b.beyond(x, t) - b.beyond(y, t); order != 0 {
		return b.truth(op == NotEqual || op != Equal && order < 0)
	}
	if t != dtype.Float64 || !b.typeOf(x).IsInteger() || !b.typeOf(y).IsInteger() {
		return b.do(op, b.convert(x, t), b.convert(y, t))
	}
	signed := x
	if b.typeOf(x) == dtype.Uint64 {
		signed = y
	}
	negative := b.do(Less, signed, b.number(0, b.typeOf(signed)))
	unsigned := b.do(op, b.cast(x, dtype.Uint64), b.cast(y, dtype.Uint64))
	if op == NotEqual || op != Equal && signed == x {
		return b.do(Or, negative, unsigned)
	}
	return b.do(And, b.not(negative), unsigned)
}

// promoted applies a primitive as an operator would.
func (b *Builder) promoted(op Op, x, y value) value {
	t := b.promote(x, y)
	return b.do(op, b.convert(x, t), b.convert(y, t))
}

// isClose takes NumPy's steps in NumPy's types, so that it agrees at the very border.
func (b *Builder) isClose(op Op, args arguments) value {
	x, y, relative, absolute, equalNaN := args[0], args[1], args[2], args[3], b.cast(args[4], dtype.Bool)
	weak := b.weakClass(y) != 0
	y = b.convert(y, quotient(b.typeOf(y)))
	limit := b.promoted(Add, absolute, b.promoted(Multiply, relative, b.do(Abs, y, y)))
	finite := b.do(Equal, b.do(Subtract, y, y), b.number(0, b.typeOf(y)))
	isNaN := b.do(NotEqual, y, y)
	if weak {
		b.nodes[y].weakness = Weak
	}
	apart := b.promoted(Subtract, x, y)
	apart = b.do(Abs, apart, apart)
	if weak && b.weakClass(relative) != 0 && b.weakClass(absolute) != 0 {
		limit = b.cast(limit, b.typeOf(apart))
	}
	near := b.do(Or, b.do(And, b.promoted(op, apart, limit), finite), b.promoted(Equal, x, y))
	if s := b.known(equalNaN); s != nil && s.Int() == 0 {
		return near
	}
	return b.do(Or, near, b.do(And, equalNaN, b.do(And, b.isNaN(NotEqual, arguments{x}), isNaN)))
}
