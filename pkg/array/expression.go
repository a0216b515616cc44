package array

import (
	"math/bits"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/fault"
)

// Expression is an array whose elements are computed from other arrays when they are read.
//
// It is seen through a View like any array, so that every plan and tiling applies to it. That
// view's addresses are imaginary: they start at Nowhere, and the offset from there is a row of bit
// fields, each the position along one run of axes that step as one in every operand. A spare value
// in each field keeps a plan from merging two of them. Offsets and strides both translate by Offset.
type Expression struct {
	expr.Program
	// Operands are the arrays that the program loads, in real memory. Their axes are the fields.
	Operands []View
	Fields   []Field // from the innermost; none if there is one element or no element
	// Version changes whenever the rest does, so that what is derived from it can be kept.
	Version uint64

	lengths [MaxDims]int
	strides []int
}

// Field is Bits bits of an imaginary byte offset, from bit Shift.
type Field struct{ Shift, Bits uint8 }

const imaginaryBits = 56

// Nowhere is the Data of an expression's view. No memory can lie there.
var Nowhere = unsafe.Add(nil, 1<<62)

// Offset translates an imaginary offset or stride into the real one of an operand.
func (e *Expression) Offset(operand *View, imaginary int) (bytes int) {
	for i, field := range e.Fields {
		bytes += imaginary >> (field.Shift % 64) & (1<<(field.Bits%64) - 1) * operand.Strides[i]
	}
	return bytes
}

// Bind points view, whose Shape is set and whose Strides have room, at the expression. Operands
// must broadcast to that shape, and come with their own axes. The axes keep the order in memory
// that the operands agree on.
func (e *Expression) Bind(view *View) error {
	e.Version++
	e.Fields = e.Fields[:0]
	view.Data, view.Type, view.Swapped, view.Expression = Nowhere, e.Type(), false, e
	shape, rank := view.Shape, len(view.Shape)
	var order, innermost [MaxDims]uint8
	long, empty := order[:0], false
	for axis := rank - 1; axis >= 0; axis-- {
		view.Strides[axis], empty = 0, empty || shape[axis] == 0
		if shape[axis] > 1 {
			long = e.insertAxis(long, axis, rank)
		}
	}
	if empty {
		long = nil
	}

	shift, last := bits.TrailingZeros(uint(view.Type.Size())), -1
	for _, axis := range long {
		if last < 0 || !e.continues(int(innermost[last]), e.lengths[last], int(axis), rank) {
			if last >= 0 {
				shift += int(e.Fields[last].Bits)
			}
			last++
			innermost[last], e.lengths[last], e.Fields = axis, 1, append(e.Fields, Field{Shift: uint8(shift)})
		}
		view.Strides[axis] = e.lengths[last] << shift
		over, length := bits.Mul(uint(e.lengths[last]), uint(shape[axis]))
		if over != 0 || shift+bits.Len(length) > imaginaryBits {
			return fault.New(fault.Value, "an expression of shape %s is too large", ShapeString(shape))
		}
		e.lengths[last], e.Fields[last].Bits = int(length), uint8(bits.Len(length))
	}

	fields := len(e.Fields)
	if needed := fields * len(e.Operands); len(e.strides) < needed {
		e.strides = make([]int, needed)
	}
	for k := range e.Operands {
		operand, strides := &e.Operands[k], e.strides[k*fields:][:fields]
		for i := range strides {
			strides[i] = operand.strideOn(int(innermost[i]), rank)
		}
		operand.Shape, operand.Strides = e.lengths[:fields], strides
	}
	return nil
}

// strideOn returns v's stride on one axis of a shape of that rank, to which it broadcasts.
func (v *View) strideOn(axis, rank int) int {
	axis -= rank - len(v.Shape)
	if axis < 0 || v.Shape[axis] == 1 {
		return 0
	}
	return v.Strides[axis]
}

// insertAxis adds an axis to a list that runs from the innermost outwards. As in NumPy, it moves
// inwards past another only if some operand asks for that and none objects.
func (e *Expression) insertAxis(order []uint8, axis, rank int) []uint8 {
	at := len(order)
search:
	for i := at - 1; i >= 0; i-- {
		asked := false
		for k := range e.Operands {
			mine, other := e.Operands[k].strideOn(axis, rank), e.Operands[k].strideOn(int(order[i]), rank)
			if mine == 0 || other == 0 {
				continue
			}
			if asked = Spacing(mine) < Spacing(other); !asked {
				break search
			}
		}
		if asked {
			at = i
		}
	}
	order = order[:len(order)+1]
	for i := len(order) - 1; i > at; i-- {
		order[i] = order[i-1]
	}
	order[at] = uint8(axis)
	return order
}

// continues reports whether, in every operand, a step on axis equals length steps on inner.
func (e *Expression) continues(inner, length, axis, rank int) bool {
	for k := range e.Operands {
		if operand := &e.Operands[k]; operand.strideOn(axis, rank) != length*operand.strideOn(inner, rank) {
			return false
		}
	}
	return true
}
