package expr

import "github.com/ndfold/ndfold/pkg/dtype"

// Function is an element-wise function as users know it. The values are part of the C ABI.
type Function uint8

// MaxArgs is the most arguments that a function has.
const MaxArgs = 5

// Absent stands for an argument that was left out. Only the bounds of clip may be.
const Absent = -1

// Call applies a function to operands and to the results of earlier calls, which are numbered
// on from the operands. It is laid out as ndfold_step is.
type Call struct {
	Function int32
	Dtype    int32 // the result's type for astype, and otherwise NumPy's dtype=, or 0
	Args     [MaxArgs]int32
}

type function struct {
	name  string
	arity int
	// loop turns the arguments' promoted type into the one that the function computes in, or
	// None if it has no meaning. Without it, lower gets the arguments as they came.
	loop  func(dtype.Type) dtype.Type
	lower func(b *Builder, op Op, args arguments) value
	op    Op
}

type arguments = [MaxArgs]value

// astype is the first function.
const astype = 0

var functions = [...]function{
	{"astype", 1, nil, nil, Cast},
	{"abs", 1, same, (*Builder).abs, Abs},
	{"positive", 1, same, (*Builder).itself, Cast},
	{"negative", 1, notBool, (*Builder).direct, Negative},
	{"reciprocal", 1, number, (*Builder).reciprocal, Divide},
	{"square", 1, number, (*Builder).square, Multiply},
	{"floor", 1, notComplex, (*Builder).round, Floor},
	{"ceil", 1, notComplex, (*Builder).round, Ceil},
	{"rint", 1, inexact, (*Builder).direct, Rint},
	{"relu", 1, same, (*Builder).relu, Maximum},
	{"sqrt", 1, inexact, (*Builder).direct, Sqrt},
	{"sin", 1, inexact, (*Builder).direct, Sin},
	{"cos", 1, inexact, (*Builder).direct, Cos},
	{"exp", 1, inexact, (*Builder).direct, Exp},
	{"exp2", 1, inexact, (*Builder).direct, Exp2},
	{"log", 1, inexact, (*Builder).direct, Log},
	{"log2", 1, inexact, (*Builder).direct, Log2},
	{"add", 2, same, (*Builder).direct, Add},
	{"subtract", 2, notBool, (*Builder).direct, Subtract},
	{"multiply", 2, same, (*Builder).direct, Multiply},
	{"divide", 2, quotient, (*Builder).direct, Divide},
	{"power", 2, number, (*Builder).power, Power},
	{"maximum", 2, same, (*Builder).direct, Maximum},
	{"minimum", 2, same, (*Builder).direct, Minimum},
	{"bitwise_and", 2, whole, (*Builder).direct, And},
	{"bitwise_or", 2, whole, (*Builder).direct, Or},
	{"bitwise_xor", 2, whole, (*Builder).direct, Xor},
	{"invert", 1, whole, (*Builder).direct, Not},
	{"isnan", 1, nil, (*Builder).isNaN, NotEqual},
	{"logical_not", 1, nil, (*Builder).logical, Not},
	{"logical_and", 2, nil, (*Builder).logical, And},
	{"logical_or", 2, nil, (*Builder).logical, Or},
	{"less", 2, nil, (*Builder).compare, Less},
	{"less_equal", 2, nil, (*Builder).compare, LessEqual},
	{"greater", 2, nil, (*Builder).compareSwapped, Less},
	{"greater_equal", 2, nil, (*Builder).compareSwapped, LessEqual},
	{"equal", 2, nil, (*Builder).compare, Equal},
	{"not_equal", 2, nil, (*Builder).compare, NotEqual},
	{"isclose", 5, nil, (*Builder).isClose, LessEqual},
	{"where", 3, nil, (*Builder).where, Where},
	{"clip", 3, same, (*Builder).clip, Maximum},
}

// FunctionCount is one past the last function.
const FunctionCount = Function(len(functions))

// String returns the function's name in Python.
func (f Function) String() string { return functions[f].name }

// Arity returns how many of a call's Args the function reads.
func (f Function) Arity() int { return functions[f].arity }

// Named returns the function of that name, which must exist.
func Named(name string) Function {
	f := Function(0)
	for functions[f].name != name {
		f++
	}
	return f
}

func same(t dtype.Type) dtype.Type       { return t }
func number(t dtype.Type) dtype.Type     { return max(t, dtype.Int8) }
func notBool(t dtype.Type) dtype.Type    { return unless(t == dtype.Bool, t) }
func notComplex(t dtype.Type) dtype.Type { return unless(t.Class() == dtype.Complex, t) }
func whole(t dtype.Type) dtype.Type      { return unless(t.IsInexact(), t) }

func unless(refused bool, t dtype.Type) dtype.Type {
	if refused {
		return dtype.None
	}
	return t
}

// inexact returns the narrowest floating-point type that holds t.
func inexact(t dtype.Type) dtype.Type {
	if t.IsInexact() {
		return t
	}
	return dtype.Promote(t, dtype.Float16)
}

func quotient(t dtype.Type) dtype.Type {
	if t.IsInexact() {
		return t
	}
	return dtype.Float64
}

// SameKind reports whether NumPy lets from be cast to to without being told: it never descends a class.
func SameKind(from, to dtype.Type) bool { return from.Class() <= to.Class() }
