// Package expr turns element-wise functions into programs. It holds NumPy's promotion rules, and
// lowers every function to the few primitive operations that each back end defines.
package expr

import "github.com/ndfold/ndfold/pkg/dtype"

// The limits of one expression, as the user writes it.
const (
	MaxCalls    = 1024
	MaxOperands = 256 // arrays and scalars
	MaxArrays   = 64
)

// Op is a primitive operation. Each rounds its own result: none is contracted with another.
//
// float16 and bfloat16 compute in float32: they meet only the primitives that move or compare values,
// Abs and Negative. "Numbers" are integers, floats and complex numbers. Integers wrap. Complex numbers
// order by their real and then their imaginary parts, and are NaN if either part is. A bool operand is
// true if its byte is not 0; a computed bool is 0 or 1.
type Op uint8

// The primitives. Operands have the type of the result, unless a comment says otherwise.
const (
	Load   Op = iota // an element of array Args[0]
	Scalar           // Scalars[Args[0]]

	Cast     // from any other type, as dtype.Scalar.As does
	Abs      // signed integers and floats; a complex operand gives a real result
	Negative // numbers
	Floor    // floats
	Ceil     // floats
	Rint     // floats and complex, as are those down to Log2
	Sqrt
	Sin
	Cos
	Exp
	Exp2
	Log
	Log2
	Not // bool, and the bits of integers

	Add      // numbers
	Subtract // numbers
	Multiply // numbers
	Divide   // floats and complex
	Power    // numbers; a negative integer exponent may give any value
	Maximum  // numbers; NaN if either is
	Minimum  // likewise
	And      // bool, and the bits of integers, as are Or and Xor
	Or
	Xor
	Less // two numbers of one type give a bool, as in those down to NotEqual
	LessEqual
	Equal
	NotEqual

	Where // Args[1] where the bool Args[0] is true, else Args[2]; any type
	OpCount
)

// Arity returns how many earlier steps the operation reads.
func (op Op) Arity() int {
	switch {
	case op < Cast:
		return 0
	case op < Add:
		return 1
	case op < Where:
		return 2
	}
	return 3
}

// Step computes one value from those of earlier steps. Unused Args are 0.
type Step struct {
	Op   Op
	Type dtype.Type // of the result
	Args [3]uint16
}

// Program computes one element: the value of its last step. Every step is used, and each array is
// loaded once. Steps hold no value, shape or address, so their bytes can name a compiled kernel.
type Program struct {
	Steps   []Step
	Scalars []dtype.Scalar
}

// Type returns the type of the result.
func (p *Program) Type() dtype.Type { return p.Steps[len(p.Steps)-1].Type }
