//go:build cuda

package cuda

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/cuda/device"
	"github.com/ndfold/ndfold/pkg/expr"
)

var (
	// The packs that a thread of an element-wise kernel computes.
	evaluateLoads = device.NewTunable("expression.loads", 2)
	// Positions and offsets up to this are worked out in 32 bits.
	narrowIndexMax = device.NewTunable("expression.narrow_max", math.MaxInt32-packBytes)
)

// mostParameterWords is what the largest kernels leave of the 4 KB that parameters may take.
const mostParameterWords = 48

// A loader is how a kernel reads its input: a struct of kernels/load.cuh or kernels/computed.cuh.
type loader struct {
	name      string
	width     int    // elements in a pack
	source    string // of an expression
	arguments string
}

// kernel names an instance that reads through the loader, whose address must be its first parameter.
func (l *loader) kernel(file, name string) device.Kernel {
	return device.Kernel{File: file, Name: name, Preamble: l.source, Prefix: l.arguments}
}

// widestItem returns the size of the largest elements that stream through a kernel that reads v.
func widestItem(v *array.View) int {
	size := v.Type.Size()
	if v.Expression != nil {
		for i := range v.Expression.Operands {
			if operand := &v.Expression.Operands[i]; len(operand.Strides) == 0 || operand.Strides[0] != 0 {
				size = max(size, operand.Type.Size())
			}
		}
	}
	return size
}

// loaderOf returns the loader for v, with packs as long as elements of itemSize bytes would make them, and the
// view to plan with. That of an expression has no gaps and starts at address 0.
func loaderOf(q *device.Queue, v *array.View, itemSize int) (loader, *array.View, error) {
	width := packBytes / itemSize
	if v.Expression == nil {
		return loader{name: "Direct<" + typeNames[v.Type] + ">", width: width}, v, nil
	}
	l := loader{name: "Computed<Formula>", width: width}
	view, err := l.prepend(q, "Formula", v, width)
	return l, view, err
}

// addMask lets a reduction compute its where, if that is an expression, and returns the view to plan with.
func (l *loader) addMask(q *device.Queue, where *array.View) (*array.View, error) {
	if !where.Given() || where.Expression == nil {
		return where, nil
	}
	return l.prepend(q, "Mask", where, 1)
}

// prepend puts an expression's source and arguments before those that the loader has.
func (l *loader) prepend(q *device.Queue, name string, v *array.View, width int) (*array.View, error) {
	e := v.Expression
	view := &array.View{Shape: v.Shape, Strides: make([]int, len(v.Shape)), Device: v.Device, Type: v.Type}
	array.Pack(view.Strides, view.Shape, v.Strides, v.Type.Size())

	lengths := []int{v.Size()}
	if len(e.Operands) > 0 && len(e.Fields) > 0 {
		lengths = e.Operands[0].Shape
	}
	f := formula{name: name, steps: e.Steps, lies: make([]lie, len(e.Operands)), rank: len(lengths), width: width}
	reach := v.Size()
	for i := range e.Operands {
		operand := &e.Operands[i]
		if err := checkWholeStrides(operand); err != nil {
			return nil, err
		}
		low, high := operand.Extent()
		f.lies[i], reach = lieOf(operand, width), max(reach, (high-low)/operand.Type.Size())
	}
	f.narrowIndex = reach <= narrowIndexMax.Get()

	words := f.arguments(e, lengths, v.Size())
	if f.isInParam = len(l.arguments)/8+len(words) <= mostParameterWords; !f.isInParam {
		words = []uint64{device.Upload(q, words)}
	}
	l.arguments = unsafe.String((*byte)(unsafe.Pointer(&words[0])), 8*len(words)) + l.arguments
	l.source = f.source() + l.source
	return view, nil
}

func checkWholeStrides(v *array.View) error {
	for _, stride := range v.Strides {
		if stride%v.Type.Size() != 0 {
			return partialStride(stride, v.Type)
		}
	}
	return nil
}

// lieOf classifies an operand, whose axes are its expression's fields, for packs of that many elements.
func lieOf(operand *array.View, width int) lie {
	size := operand.Type.Size()
	borders, packed, isDense := int(uintptr(operand.Data)), size, true
	for axis, stride := range operand.Strides {
		isDense, packed = isDense && stride == packed, packed*operand.Shape[axis]
		if axis > 0 {
			borders |= stride
		}
	}
	loadBytes := min(width*size, packBytes)
	switch {
	case isDense && int(uintptr(operand.Data))%loadBytes == 0:
		return dense
	case !slices.ContainsFunc(operand.Strides, func(stride int) bool { return stride != 0 }):
		return evenColumn // of one value, whatever the length of a row
	}
	switch length, stride := operand.Shape[0], operand.Strides[0]; {
	case length < width || stride != 0 && stride != size:
		return scattered
	case stride == 0 && length%width == 0:
		return evenColumn
	case stride == 0:
		return unevenColumn
	case length%width == 0 && borders%loadBytes == 0:
		return evenRows
	}
	return unevenRows
}

// arguments returns the twin of Formula::Arguments.
func (f *formula) arguments(e *array.Expression, lengths []int, count int) []uint64 {
	words := append(make([]uint64, 0, mostParameterWords), uint64(count-1))
	for _, n := range lengths[:max(f.rank-1, 1)] {
		length := divideBy(n)
		if f.narrowIndex {
			length.multiplier = (length.multiplier-1)>>32 + 1
		}
		words = append(words, length.value, length.multiplier, length.shift)
	}
	for _, step := range e.Steps {
		switch step.Op {
		case expr.Scalar:
			words = append(words, e.Scalars[step.Args[0]].Bits[:ceilDiv(step.Type.Size(), 8)]...)
		case expr.Load:
			operand := &e.Operands[step.Args[0]]
			if words = append(words, elementAt(operand, 0)); f.lies[step.Args[0]] == dense {
				continue
			}
			for _, stride := range operand.Strides {
				words = append(words, uint64(stride/step.Type.Size()))
			}
			if len(operand.Strides) == 0 {
				words = append(words, 0)
			}
		}
	}
	return words
}

// evaluationParams is the twin of Evaluation in kernels/evaluate.cu, after the expression's arguments.
type evaluationParams struct {
	_      int64 // the position, which starts at 0
	output device.Ptr
	count  int64
}

// evaluateDense stores an expression in an aligned array that has its type and layout.
func evaluateDense(q *device.Queue, input *loader, output device.Ptr, count int) {
	loads := evaluateLoads.Get()
	kernel := input.kernel("evaluate.cu", fmt.Sprintf("evaluate_dense<%s, %d>", input.name, loads))
	grid := device.Grid{Blocks: ceilDiv(count, blockThreads*loads*input.width), Threads: blockThreads}
	device.Launch(q, kernel, grid, &evaluationParams{output: output, count: int64(count)})
}
