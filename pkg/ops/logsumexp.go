package ops

import (
	"math"
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/fault"
)

// At most this many slices are under way at once, which bounds the temporaries.
const logSumExpSlices = 1 << 17

func describeLogSumExp(c *Call) error {
	if err := c.needTerms(); err != nil {
		return err
	}
	if c.Where.Given() {
		return fault.New(fault.Type, "%s takes no where", c.Op)
	}
	if err := c.parseAxes(len(c.Input.Shape)); err != nil {
		return err
	}
	t := c.Input.Type
	if !t.IsInexact() {
		t = dtype.Float64
	}
	c.NumResults = 1
	c.describeResult(0, t, &c.Input, c.axes)
	return nil
}

// logSumExp is a formula of three reductions, whose results are arrays to the terms that follow.
type logSumExp struct {
	*Call
	device backend.Backend
	inputs []*array.View
	memory unsafe.Pointer
	pitch  int // of the temporaries
	folds  []fold
	result int
}

type fold struct {
	kind backend.Kind
	term int
	out  *array.View
}

func runLogSumExp(c *Call, device backend.Backend) error {
	f, out := &c.formula, array.View{}
	c.keptOut(&out, 0, c.Input.Shape, c.Keepdims)
	if out.Size() == 0 {
		return nil
	}
	l := &logSumExp{Call: c, device: device, inputs: slices.Clone(f.arrays)}
	work := dtype.Promote(c.Results[0].Type, dtype.Float32)
	switch x := f.Apply(astype, work, f.root); {
	case c.Input.Size() == 0:
		l.result = l.number(math.Inf(-1))
	case work.Class() == dtype.Complex:
		l.buildComplex(x, work)
	default:
		l.buildReal(x, work)
	}
	l.result = f.Apply(astype, c.Results[0].Type, l.result)
	l.pitch = 16 * min(out.Size(), logSumExpSlices)
	bytes := l.pitch * max(len(l.folds), 1)
	memory, err := device.Allocate(&c.Context, bytes)
	if err != nil {
		return err
	}
	defer device.Release(&c.Context, memory, bytes)
	l.memory = memory
	return l.split(slices.Clone(c.Input.Shape), out)
}

func (l *logSumExp) number(x float64) int { return l.formula.Scalar(dtype.FromFloat(x), expr.Weak) }

func (l *logSumExp) apply(f expr.Function, terms ...int) int {
	return l.formula.Apply(f, dtype.None, terms...)
}

func (l *logSumExp) fold(kind backend.Kind, term int, t dtype.Type) int {
	out := &array.View{Type: t}
	l.folds = append(l.folds, fold{kind, term, out})
	return l.formula.array(out)
}

// buildReal keeps the greatest elements out of the sum, so that log1p can keep the digits of a small rest.
func (l *logSumExp) buildReal(x int, work dtype.Type) {
	peak, one := l.fold(backend.Max, x, work), l.number(1)
	ties := l.fold(backend.CountNonzero, l.apply(equal, x, peak), dtype.Int64)
	below := l.apply(where, l.apply(less, x, peak), l.apply(exp, l.apply(subtract, x, peak)), l.number(0))
	rest := l.apply(add, l.fold(backend.Sum, below, work), l.apply(subtract, ties, one))
	// log1p(rest) is the logarithm of the rounded sum, corrected by what that rounding dropped.
	sum := l.apply(add, rest, one)
	dropped := l.apply(subtract, rest, l.apply(subtract, sum, one))
	l.result = l.apply(add, peak, l.apply(add, l.apply(log, sum), l.apply(divide, dropped, sum)))
}

func (l *logSumExp) buildComplex(z int, work dtype.Type) {
	peak, zero := l.fold(backend.Max, l.formula.Apply(astype, work.Part(), z), work.Part()), l.number(0)
	shift := l.apply(where, l.apply(equal, l.apply(multiply, peak, zero), zero), peak, zero)
	l.result = l.apply(add, shift, l.apply(log, l.fold(backend.Sum, l.apply(exp, l.apply(subtract, z, shift)), work)))
}

// split halves the outputs along their outermost axis until few enough are left.
func (l *logSumExp) split(shape []int, out array.View) error {
	if out.Size() <= logSumExpSlices {
		return l.finish(shape, &out)
	}
	axis := slices.IndexFunc(out.Shape, func(n int) bool { return n > 1 })
	for other, n := range out.Shape {
		if n > 1 && array.Spacing(out.Strides[other]) > array.Spacing(out.Strides[axis]) {
			axis = other
		}
	}
	whole := make([]array.View, len(l.inputs))
	for i, v := range l.inputs {
		whole[i] = *v
	}
	for _, part := range [...][2]int{{0, shape[axis] / 2}, {shape[axis] / 2, shape[axis]}} {
		for i, v := range l.inputs {
			*v = narrowed(whole[i], axis-len(shape), part)
		}
		half := slices.Clone(shape)
		half[axis] = part[1] - part[0]
		if err := l.split(half, narrowed(out, axis-len(shape), part)); err != nil {
			return err
		}
	}
	return nil
}

// narrowed returns a range of v along an axis that counts from the end, unless v broadcasts on it.
func narrowed(v array.View, axis int, part [2]int) array.View {
	if axis += len(v.Shape); axis >= 0 && v.Shape[axis] > 1 {
		v.Data, v.Shape = unsafe.Add(v.Data, part[0]*v.Strides[axis]), slices.Clone(v.Shape)
		v.Shape[axis] = part[1] - part[0]
	}
	return v
}

func (l *logSumExp) finish(shape []int, out *array.View) error {
	f := &l.formula
	f.shape = shape
	for i, fold := range l.folds {
		*fold.out = perSlice(unsafe.Add(l.memory, i*l.pitch), fold.out.Type, out, l.axes)
		if err := l.reduceTerm(l.device, fold.term, fold.kind, l.axes, fold.out); err != nil {
			return err
		}
	}
	var result array.View
	f.shape = out.Shape
	if err := f.bind(&result, l.result); err != nil {
		return err
	}
	return l.device.Copy(&l.Context, out, &result)
}

// perSlice lays out memory as a reduction's Out, with its axes in the order of like's.
func perSlice(memory unsafe.Pointer, t dtype.Type, like *array.View, axes array.Axes) array.View {
	v := array.View{Data: memory, Shape: slices.Clone(like.Shape), Strides: make([]int, len(like.Shape)), Device: like.Device, Type: t}
	for axis := range v.Shape {
		if axes.Has(axis) {
			v.Shape[axis] = 1
		}
	}
	array.Pack(v.Strides, v.Shape, like.Strides, t.Size())
	for axis := range v.Shape {
		if axes.Has(axis) {
			v.Strides[axis] = 0
		}
	}
	return v
}
