package ops

import (
	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/fault"
)

func describeEvaluation(c *Call) error {
	if err := c.needTerms(); err != nil {
		return err
	}
	f := &c.formula
	t := f.Type(f.root)
	if c.Out[0].Given() || c.Where.Given() {
		if err := c.addOutAndWhere(t); err != nil {
			return err
		}
	}
	if err := f.bind(&c.Input, f.root); err != nil {
		return err
	}
	c.Context.Device, c.NumResults = c.Input.Device, 1
	c.describeResult(0, t, &c.Input, 0)
	return nil
}

// addOutAndWhere makes the formula's value what out is to hold. As in NumPy, the operands broadcast
// to out. Elements that where leaves out keep their value, or are 0 in a new array.
func (c *Call) addOutAndWhere(t dtype.Type) error {
	f, out := &c.formula, &c.Out[0]
	if out.Given() {
		if !expr.SameKind(t, out.Type) {
			return fault.New(fault.Type, "cannot cast the result from %s to out's %s with casting rule 'same_kind'", t, out.Type)
		}
		f.root = f.Apply(astype, out.Type, f.root)
	}
	if c.Where.Given() {
		if c.Where.Type != dtype.Bool {
			return fault.New(fault.Type, "where must be an array of bool, not of %s", c.Where.Type)
		}
		mask, err := f.operand(&c.Where, expr.Strong)
		if err != nil {
			return err
		}
		before := f.Scalar(dtype.Scalar{Type: t}, expr.Strong)
		if out.Given() {
			f.kept = *out
			before = f.array(&f.kept)
		}
		f.root = f.Apply(where, dtype.None, mask, f.root, before)
	}
	if !out.Given() {
		return nil
	}
	if len(f.arrays) == 0 {
		f.device = out.Device
	}
	if _, fits := (&array.View{Shape: f.shape, Strides: f.value.strides[:]}).Broadcast(out.Shape, &c.space.where); !fits {
		return fault.New(fault.Value, "out has shape %s, but the operands broadcast to %s", array.ShapeString(out.Shape), array.ShapeString(f.shape))
	}
	f.widen(out.Shape)
	return nil
}

func runEvaluation(c *Call, device backend.Backend) error {
	return device.Copy(&c.Context, &c.Out[0], &c.Input)
}

// evaluationNeedsShelter allows an out that is exactly an operand: each element is read before it is written.
func (c *Call) evaluationNeedsShelter() bool {
	out := &c.Out[0]
	for _, i := range c.formula.value.loaded {
		operand := c.formula.arrays[i]
		if !out.MayOverlap(operand) {
			continue
		}
		if !sameElements(out, operand, &c.space.where) {
			return true
		}
		if operand != &c.formula.kept { // which is only written back as it was
			c.Context.Cancel = nil // work left half done would spoil the input for a second try
		}
	}
	return false
}

// sameElements reports whether each element of out lies where v has its own, and apart from all others.
func sameElements(out, v *array.View, space *[array.MaxDims]int) bool {
	wide, _ := v.Broadcast(out.Shape, space)
	if out.Data != v.Data || out.Type.Size() != v.Type.Size() {
		return false
	}
	for axis, n := range out.Shape {
		if n == 1 {
			continue
		}
		stride, inside := out.Strides[axis], out.Type.Size()
		for other, length := range out.Shape {
			if step := max(out.Strides[other], -out.Strides[other]); other != axis && step <= max(stride, -stride) {
				inside += (length - 1) * step
			}
		}
		if wide.Strides[axis] != stride || inside > max(stride, -stride) {
			return false
		}
	}
	return true
}
