package ops

import (
	"math"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

func reduction(name string, kind backend.Kind) operation {
	return operation{name: name, describe: describeReduction, run: runReduction, kind: kind}
}

func nanReduction(name string, kind backend.Kind) operation {
	op := reduction(name, kind)
	op.skipNaN = true
	return op
}

func describeReduction(c *Call) error {
	op, job := &operations[c.Op], &c.reduction
	job.Input, job.Kind, job.Stage, job.Ddof = c.Input, op.kind, c.Stage, c.Ddof
	job.Where.Type, job.Center.Type, job.Out[1].Type, job.Initial = dtype.None, dtype.None, dtype.None, dtype.Scalar{}
	if c.Stage != backend.Whole {
		if err := c.checkStage(); err != nil {
			return err
		}
	}
	job.SkipNaN = op.skipNaN && job.Input.Type.IsInexact()
	if err := c.parseReductionAxes(); err != nil {
		return err
	}
	if err := c.chooseTypes(); err != nil {
		return err
	}
	if c.Where.Given() || c.Mean.Given() || c.Initial.Given() {
		if err := c.checkOptions(); err != nil {
			return err
		}
	}
	c.NumResults = 1
	if c.Stage != backend.Whole {
		if err := c.checkStates(); err != nil || c.yieldsStates() {
			return err
		}
	}
	if job.Kind.NeedsElement() && !c.Initial.Given() && c.axes.SliceLength(job.Input.Shape) == 0 {
		return fault.New(fault.Value, "%s of an empty slice: a zero-size reduction with no identity", c.Op)
	}
	c.describeResult(0, job.Result, &job.Input, c.axes)
	if job.Kind == backend.MinMax {
		c.NumResults = 2
		c.describeResult(1, job.Result, &job.Input, c.axes)
	}
	return nil
}

func runReduction(c *Call, device backend.Backend) error {
	job := &c.reduction
	for i := range c.NumResults {
		c.keptOut(&job.Out[i], i, job.Input.Shape, c.Keepdims || c.yieldsStates())
	}
	return device.Reduce(&c.Context, job)
}

func averages(kind backend.Kind) bool { return kind >= backend.Mean && kind <= backend.Std }

func takesInitial(kind backend.Kind) bool {
	return kind == backend.Sum || kind == backend.Prod || kind == backend.Min || kind == backend.Max || kind == backend.MinMax
}

func (c *Call) parseReductionAxes() error {
	job := &c.reduction
	rank := len(job.Input.Shape)
	// NumPy lets axis 0 or -1 stand for a 0-d array, except in its means and variances.
	if rank == 0 && len(c.Axes) == 1 && (c.Axes[0] == 0 || c.Axes[0] == -1) && (!averages(job.Kind) || job.SkipNaN) {
		c.axes, job.Axes = 0, 0
		return nil
	}
	err := c.parseAxes(rank)
	job.Axes = c.axes
	return err
}

func (c *Call) checkOptions() (err error) {
	job := &c.reduction
	if c.Where.Given() {
		switch {
		case job.Kind.Indexed():
			return fault.New(fault.Type, "%s takes no where", c.Op)
		case c.Where.Type != dtype.Bool:
			return fault.New(fault.Type, "where must be an array of bool, not of %s", c.Where.Type)
		case job.Kind.NeedsElement() && !c.Initial.Given():
			return fault.New(fault.Value, "%s has no identity, so to use a where mask one has to specify 'initial'", c.Op)
		}
		if job.Where, err = c.broadcast("where", &c.Where, job.Input.Shape, &c.space.where); err != nil {
			return err
		}
	}
	if c.Mean.Given() {
		if err := c.checkMean(); err != nil {
			return err
		}
	}
	if c.Initial.Given() {
		return c.checkInitial()
	}
	return nil
}

func (c *Call) broadcast(name string, v *array.View, shape []int, space *[array.MaxDims]int) (array.View, error) {
	wide, ok := v.Broadcast(shape, space)
	if !ok {
		return wide, fault.New(fault.Value, "%s has shape %s, which does not broadcast to %s",
			name, array.ShapeString(v.Shape), array.ShapeString(shape))
	}
	return wide, c.checkDevice(name, v)
}

func (c *Call) checkMean() (err error) {
	job := &c.reduction
	if job.Kind != backend.Var && job.Kind != backend.Std {
		return fault.New(fault.Type, "%s takes no mean", c.Op)
	}
	if c.Mean.Type.Class() == dtype.Complex && job.Element.Class() != dtype.Complex {
		return fault.New(fault.Type, "mean is %s, but the input is real", c.Mean.Type)
	}
	kept := c.space.shape[:len(job.Input.Shape)]
	for axis, n := range job.Input.Shape {
		kept[axis] = n
		if c.axes.Has(axis) {
			kept[axis] = 1
		}
	}
	job.Center, err = c.broadcast("mean", &c.Mean, kept, &c.space.center)
	job.Center.Shape = job.Input.Shape
	return err
}

// checkInitial refuses a starting value that the result's type cannot hold.
func (c *Call) checkInitial() error {
	job := &c.reduction
	switch {
	case !takesInitial(operations[c.Op].kind):
		return fault.New(fault.Type, "%s takes no initial", c.Op)
	case len(c.Initial.Shape) != 0 || c.Initial.Device != array.CPU:
		return fault.New(fault.Value, "initial must be a scalar in host memory")
	}
	initial := dtype.Load(c.Initial.Type, c.Initial.Data, c.Initial.Swapped)
	job.Initial = initial.As(job.Result)
	switch value := math.Trunc(initial.Float()); {
	case initial.Type.Class() == dtype.Complex && job.Result.Class() != dtype.Complex && job.Result != dtype.Bool:
		return fault.New(fault.Type, "initial is complex, but the result is %s", job.Result)
	case !job.Result.IsInteger():
	case value != value:
		return fault.New(fault.Value, "initial is NaN, which %s cannot hold", job.Result)
	case job.Initial.Float() != value:
		return fault.New(fault.Overflow, "initial value %v is out of bounds for %s", value, job.Result)
	}
	return nil
}
