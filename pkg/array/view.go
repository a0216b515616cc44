// Package array describes strided views of memory that the caller owns.
package array

import (
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
)

// MaxDims is NumPy's limit on the number of dimensions.
const MaxDims = 64

// Device says where memory lives: CPU, or CUDA(ordinal).
type Device int32

// CPU is host memory.
const CPU Device = 0

// CUDA returns the device of a GPU.
func CUDA(ordinal int) Device { return Device(ordinal + 1) }

// Ordinal returns the CUDA ordinal of a GPU.
func (d Device) Ordinal() int { return int(d) - 1 }

func (d Device) String() string {
	if d == CPU {
		return "cpu"
	}
	return fmt.Sprintf("cuda:%d", d.Ordinal())
}

// View is an array in place. Strides are in bytes and may be negative, zero or no multiple of
// the item size. Every byte between the lowest and the highest element must be readable.
type View struct {
	Data    unsafe.Pointer
	Shape   []int
	Strides []int
	// Expression, if set, computes the elements. Data and Strides are then imaginary.
	Expression *Expression
	// Mask, if set, is a bool array of the same shape that is true at elements to leave out.
	// Operations see to it, and back ends ignore it.
	Mask    *View
	Device  Device
	Type    dtype.Type // None for an argument that was not given
	Swapped bool       // stored in the other byte order
	Times   bool       // int64 that count time, of which the least is NaT and ranks as NaN does
}

// Given reports whether v stands for an array at all.
func (v *View) Given() bool { return v.Type != dtype.None }

// Size returns the number of elements.
func (v *View) Size() int {
	size := 1
	for _, n := range v.Shape {
		size *= n
	}
	return size
}

// Extent returns the byte offsets from Data of the first byte of a non-empty view and of the
// byte after its last.
func (v *View) Extent() (low, high int) {
	high = v.Type.Size()
	for axis, n := range v.Shape {
		reach := (n - 1) * v.Strides[axis]
		low += min(reach, 0)
		high += max(reach, 0)
	}
	return low, high
}

// MayOverlap reports whether the extents of two views meet. other may be an expression.
func (v *View) MayOverlap(other *View) bool {
	if !other.Given() || v.Size() == 0 || other.Size() == 0 {
		return false
	}
	if other.Expression != nil {
		for i := range other.Expression.Operands {
			if v.MayOverlap(&other.Expression.Operands[i]) {
				return true
			}
		}
		return false
	}
	low, high := v.Extent()
	otherLow, otherHigh := other.Extent()
	apart := int(uintptr(other.Data) - uintptr(v.Data))
	return low < apart+otherHigh && apart+otherLow < high
}

// Broadcast returns v stretched to shape by NumPy's rule, keeping its strides in the given
// space, or false if the shapes do not agree.
func (v *View) Broadcast(shape []int, space *[MaxDims]int) (View, bool) {
	added := len(shape) - len(v.Shape)
	if added < 0 {
		return View{}, false
	}
	wide := *v
	wide.Shape, wide.Strides = shape, space[:len(shape)]
	clear(wide.Strides)
	for axis, n := range v.Shape {
		if n == 1 {
			continue
		}
		if n != shape[added+axis] {
			return View{}, false
		}
		wide.Strides[added+axis] = v.Strides[axis]
	}
	return wide, true
}

// Pack fills strides so that an array of this shape has no gaps, and its axes lie in memory in
// the order that the strides in like give them. A nil like means C order.
func Pack(strides, shape, like []int, itemSize int) {
	for axis := range shape {
		stride := itemSize
		for other, n := range shape {
			inner := other > axis
			if like != nil && Spacing(like[other]) != Spacing(like[axis]) {
				inner = Spacing(like[other]) < Spacing(like[axis])
			}
			if inner {
				stride *= max(n, 1)
			}
		}
		strides[axis] = stride
	}
}

// Spacing ranks strides from the innermost axis outwards. A broadcast axis comes last, since
// it offers no run of memory.
func Spacing(stride int) uint { return uint(max(stride, -stride)) - 1 }

// ShapeString writes a shape as Python does.
func ShapeString(shape []int) string {
	lengths := make([]string, len(shape))
	for axis, n := range shape {
		lengths[axis] = strconv.Itoa(n)
	}
	if len(shape) == 1 {
		return "(" + lengths[0] + ",)"
	}
	return "(" + strings.Join(lengths, ", ") + ")"
}
