package kernel

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
)

// An element-wise loop computes n > 0 elements, each from its own operands alone: its neighbours
// and its place never change its bits. It may run up to Slack bytes past the end of any array,
// but writes nothing past a multiple of Granule elements. dst may be the very memory of an operand
// of its element size. The same holds for a Cast.
const Granule = 64

// UniformBytes is how many bytes of copies stand for an operand that is the same everywhere.
const UniformBytes = 4 * Slack

// Operand is an array, or one value for all elements.
type Operand struct {
	Data unsafe.Pointer
	// Moves is -1 for an array, and 0 for UniformBytes of copies. The elements from byte i on
	// are at Data + i&Moves.
	Moves int
}

// The element-wise loops, by arity.
type (
	Unary   = Cast
	Binary  func(dst unsafe.Pointer, a, b Operand, n int)
	Ternary func(dst, condition unsafe.Pointer, a, b Operand, n int)
)

// At returns the elements from byte i on.
func (o Operand) At(i int) unsafe.Pointer { return unsafe.Add(o.Data, i&o.Moves) }

// Elementwise are the loops behind the primitives of package expr, by the type of their operands.
// An unsigned type has no entry where the signed type's loop serves.
type Elementwise struct {
	Unary  [expr.OpCount][dtype.Count]Unary
	Binary [expr.OpCount][dtype.Count]Binary
	Where  [17]Ternary // by size
	// Repeat writes each of n elements, stride bytes apart, count times over. It is by size.
	Repeat [17]func(dst, src unsafe.Pointer, stride, n, count int)
}

// Constants of the element-wise words.
var (
	Signs  [9][Slack]uint8 // by lane size, the top bit of each lane
	Truths [256]uint64     // the bits of a byte as eight bools
)

func init() {
	for size := 1; size < len(Signs); size *= 2 {
		for top := size - 1; top < Slack; top += size {
			Signs[size][top] = 0x80
		}
	}
	for set := range Truths {
		for bit := range 8 {
			Truths[set] |= uint64(set>>bit&1) << (8 * bit)
		}
	}
}
