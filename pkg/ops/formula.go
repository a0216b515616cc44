package ops

import (
	"strings"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/fault"
)

// The functions that operations add to a formula.
var (
	add        = expr.Named("add")
	astype     = expr.Named("astype")
	divide     = expr.Named("divide")
	equal      = expr.Named("equal")
	exp        = expr.Named("exp")
	isNaN      = expr.Named("isnan")
	less       = expr.Named("less")
	lessEqual  = expr.Named("less_equal")
	log        = expr.Named("log")
	logicalAnd = expr.Named("logical_and")
	logicalNot = expr.Named("logical_not")
	logicalOr  = expr.Named("logical_or")
	maximum    = expr.Named("maximum")
	multiply   = expr.Named("multiply")
	positive   = expr.Named("positive")
	subtract   = expr.Named("subtract")
	where      = expr.Named("where")
)

// Formula is an expression as the user wrote it. Its value is that of the last call.
type Formula struct {
	Operands []Operand
	Calls    []expr.Call
	// WhereCall is the call whose value stands for the argument where, or -1.
	WhereCall int
}

// Operand is an array, or a scalar if it is in host memory and has no dimensions.
type Operand struct {
	array.View
	Weakness expr.Weakness
}

// NewFormula gives the call a formula with room for that many operands.
func (c *Call) NewFormula(operands int, calls []expr.Call) error {
	if operands > expr.MaxOperands || len(calls) > expr.MaxCalls {
		return fault.New(fault.Value, "an expression may have %d operations on %d operands, but this one has %d on %d",
			expr.MaxCalls, expr.MaxOperands, len(calls), operands)
	}
	f := &c.formula.written
	if cap(f.Operands) < operands {
		f.Operands = make([]Operand, operands)
	}
	c.Formula, f.Operands, f.Calls = f, f.Operands[:operands], calls
	return nil
}

// formula is a call's input as terms, to which an operation may add its own.
type formula struct {
	expr.Builder
	written Formula
	arrays  []*array.View
	root    int   // the term of the input
	shape   []int // to which every array broadcasts
	device  array.Device

	value, mask binding
	kept        array.View // out as it was, for the elements that where leaves alone
	lengths     [array.MaxDims]int
}

// binding is the memory behind one view of a term.
type binding struct {
	array.Expression
	loaded  []int // the arrays that it reads
	strides [array.MaxDims]int
}

func (f *formula) reset() {
	f.Reset()
	f.arrays, f.shape, f.device = f.arrays[:0], f.lengths[:0], array.CPU
}

// array adds a term for a view, which must stay where it is.
func (f *formula) array(v *array.View) int {
	f.arrays = append(f.arrays, v)
	return f.Array(len(f.arrays)-1, v.Type)
}

// operand adds a term for a user's array, and widens the shape to hold it.
func (f *formula) operand(v *array.View, weakness expr.Weakness) (int, error) {
	switch {
	case len(v.Shape) == 0 && v.Device == array.CPU:
		return f.Scalar(dtype.Load(v.Type, v.Data, v.Swapped), weakness), nil
	case len(f.arrays) > 0 && v.Device != f.device:
		return 0, fault.New(fault.Device, "one operand is on %s, and another on %s", f.device, v.Device)
	}
	f.device = v.Device
	term := f.array(v)
	if !f.widen(v.Shape) {
		shapes := make([]string, len(f.arrays))
		for i, v := range f.arrays {
			shapes[i] = array.ShapeString(v.Shape)
		}
		return 0, fault.New(fault.Value, "operands could not be broadcast together with shapes %s", strings.Join(shapes, " "))
	}
	return term, nil
}

// widen broadcasts the formula's shape with another, and reports whether they agree.
func (f *formula) widen(shape []int) bool {
	if added := len(shape) - len(f.shape); added > 0 {
		f.shape = f.lengths[:len(shape)]
		for axis := len(shape) - 1; axis >= 0; axis-- {
			if axis < added {
				f.shape[axis] = 1
			} else {
				f.shape[axis] = f.shape[axis-added]
			}
		}
	}
	ours := f.shape[len(f.shape)-len(shape):]
	for axis, n := range shape {
		if ours[axis] == 1 {
			ours[axis] = n
		} else if n != 1 && n != ours[axis] {
			return false
		}
	}
	return true
}

// bind makes view the array of a term's values. A view from an earlier bind is spoilt.
func (f *formula) bind(view *array.View, term int) error { return f.bindIn(&f.value, view, term) }

func (f *formula) bindIn(e *binding, view *array.View, term int) error {
	if f.Err() == nil {
		e.loaded = f.Finish(term, &e.Program, e.loaded[:0])
	}
	if f.Err() != nil {
		return f.Err()
	}
	e.Operands = e.Operands[:0]
	for _, i := range e.loaded {
		e.Operands = append(e.Operands, *f.arrays[i])
	}
	view.Shape, view.Strides, view.Device = f.shape, e.strides[:len(f.shape)], f.device
	return e.Bind(view)
}

// readFormula turns the user's formula into terms, and Input into the view of its values.
func (c *Call) readFormula() error {
	f := &c.formula
	f.reset()
	for i := range c.Formula.Operands {
		operand := &c.Formula.Operands[i]
		if _, err := f.operand(&operand.View, operand.Weakness); err != nil {
			return err
		}
	}
	if len(f.arrays) > expr.MaxArrays {
		return fault.New(fault.Value, "an expression may read %d arrays, but this one reads %d", expr.MaxArrays, len(f.arrays))
	}
	for i := range c.Formula.Calls {
		f.root = f.Add(&c.Formula.Calls[i])
	}
	switch {
	case c.Stage >= backend.Merge:
		return fault.New(fault.Value, "states cannot come from an expression")
	case c.Formula.WhereCall != -1:
		if c.Op == Evaluate || c.Where.Given() || uint(c.Formula.WhereCall) >= uint(len(c.Formula.Calls)) {
			return fault.New(fault.Value, "where_step must name a step, in a reduction that has no other where")
		}
		if err := f.bindIn(&f.mask, &c.Where, len(c.Formula.Operands)+c.Formula.WhereCall); err != nil {
			return err
		}
	case c.Op == Evaluate:
		return f.Err() // it binds once it has added out and where
	}
	return f.bind(&c.Input, f.root)
}

// needTerms serves an operation that always works on terms: a plain input becomes the only one.
func (c *Call) needTerms() (err error) {
	if c.Stage != backend.Whole || c.Initial.Given() || c.Mean.Given() || c.Dtype != dtype.None {
		return fault.New(fault.Type, "%s takes no stage, initial, mean or dtype", c.Op)
	}
	if f := &c.formula; c.Formula == nil {
		f.reset()
		f.written.Operands = append(f.written.Operands[:0], Operand{View: c.Input})
		f.root, err = f.operand(&f.written.Operands[0].View, expr.Strong)
	}
	return err
}

// runFormula is Run for a call with a formula.
func (c *Call) runFormula(device backend.Backend) error {
	if err := c.checkValues(device); err != nil {
		return err
	}
	return c.run(device)
}

// checkValues looks through the data for an element that has no value, before anything is written.
func (c *Call) checkValues(device backend.Backend) error {
	f := &c.formula
	invalid, possible := f.Invalid()
	if !possible || c.Missing || c.Input.Size() == 0 {
		return nil
	}
	if c.gappy && c.gaps.gone != expr.Absent {
		invalid = f.Apply(logicalAnd, dtype.None, invalid, f.Apply(logicalNot, dtype.None, c.gaps.gone))
	}
	if c.Op == Evaluate && c.Where.Given() {
		invalid = f.Apply(logicalAnd, dtype.None, invalid, f.array(&c.Where))
	}
	if found, err := c.findTrue(device, invalid); err != nil {
		return err
	} else if found {
		return expr.ErrInvalid
	}
	return f.bind(&c.Input, f.root)
}

// findTrue reports whether a term is true anywhere in the formula's shape.
func (c *Call) findTrue(device backend.Backend, term int) (bool, error) {
	found, shape := make([]byte, 1), c.formula.shape
	axes, like := array.AllAxes(len(shape)), array.View{Shape: shape, Strides: make([]int, len(shape)), Device: c.Input.Device}
	err := c.withScratch(device, 1, func(memory unsafe.Pointer) error {
		out := perSlice(memory, dtype.Bool, &like, axes)
		if err := c.reduceTerm(device, term, backend.Any, axes, &out); err != nil {
			return err
		}
		return device.Fetch(&c.Context, found, memory)
	})
	return found[0] != 0, err
}

// reduceTerm folds a term into out, in out's type.
func (c *Call) reduceTerm(device backend.Backend, term int, kind backend.Kind, axes array.Axes, out *array.View) error {
	job := &backend.Reduction{Axes: axes, Out: [2]array.View{*out}, Kind: kind, Result: out.Type}
	if err := c.formula.bind(&job.Input, term); err != nil {
		return err
	}
	job.Element = job.Input.Type
	return device.Reduce(&c.Context, job)
}
