// Package ops holds the public operations. Each checks its arguments, chooses the types of its
// results, and hands a job to the back end of the input's device.
package ops

import (
	"slices"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cpu"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

// Args are a call's arguments as the user gave them. A zero field is one that was not given.
type Args struct {
	Input array.View
	Axes  []int
	Out   [2]array.View
	Where array.View
	// Initial has no dimensions, and is in host memory.
	Initial array.View
	Mean    array.View
	Ddof    float64

	Ranks   array.View // q or kth, in host memory
	N       int        // n or k
	Variant string     // method, mode or ties

	// Formula, if set, is an expression that Describe puts in place of Input.
	Formula *Formula

	// Origin and Extent are a Partial call's position in the whole array, and that array's shape.
	Origin, Extent []int
	// Brackets and DigitBits steer a selection in stages.
	Brackets  array.View
	DigitBits int

	Op     Op
	Stage  backend.Stage
	Source dtype.Type // for Merge and Finish, the type of the elements that the states came from
	Dtype  dtype.Type
	// SourceMasked says that some chunk of the whole array may have a mask, and SourceTimes that
	// the elements behind the states were times.
	SourceMasked, SourceTimes bool
	// Missing asks for the mask of the results, in their place.
	Missing  bool
	AllAxes  bool // axis=None: Axes is ignored
	Keepdims bool
	Reverse  bool
	Sorted   bool
	// These say that q, or mean, was a Python number, which does not widen the result's type.
	WeakRanks, WeakMean bool
	// Fresh says that Out was allocated for this call as Describe asked: it overlaps nothing, and
	// is thrown away on an error.
	Fresh bool
	// Zeroed says that a fresh Out is all zeros.
	Zeroed bool
}

// Result is the array that a call produces, laid out without gaps.
type Result struct {
	Shape, Strides []int
	Type           dtype.Type
	Times          bool

	shape, strides [array.MaxDims]int
}

// Call is one use of an operation: fill Args and Context, call Describe, point Out at memory
// for the results unless the user gave it, and call Run. A Call is large, and made to be reused
// without clearing more than Args.
type Call struct {
	Args
	Context backend.Context
	// Result is set by Describe. An operation with two results gives them one shape.
	Results    [2]Result
	NumResults int
	// WantsZeros says that Run is faster if Zeroed.
	WantsZeros bool

	axes      array.Axes
	reduction backend.Reduction
	marking   backend.Marking
	selection selectionJobs
	formula   formula
	gappy     bool // the call has a mask or times, and gaps describes them
	gaps      gaps
	space     struct {
		shape, where, center [array.MaxDims]int
		out                  [2][array.MaxDims]int
	}
}

// Describe checks the arguments and sets Results. It writes to no array.
func (c *Call) Describe() error {
	if c.Op >= OpCount {
		return fault.New(fault.Value, "unknown operation %d", c.Op)
	}
	c.Results[0].Times, c.Results[1].Times = false, false
	if c.gappy = c.hasGaps(); c.gappy {
		return c.describeGappy()
	}
	if c.Formula != nil {
		if err := c.readFormula(); err != nil {
			return err
		}
	}
	return c.describeOperation()
}

func (c *Call) describeOperation() error {
	c.Context.Device, c.WantsZeros = c.Input.Device, false
	if c.Stage != backend.Whole && operations[c.Op].selects {
		return c.describeTally()
	}
	if err := operations[c.Op].describe(c); err != nil {
		return err
	}
	for i := range c.NumResults {
		if out := &c.Out[i]; out.Given() {
			if want := c.Results[i].Shape; !slices.Equal(out.Shape, want) {
				return fault.New(fault.Value, "out has shape %s, but the result of %s has shape %s",
					array.ShapeString(out.Shape), c.Op, array.ShapeString(want))
			}
			if err := c.checkDevice("out", out); err != nil {
				return err
			}
		}
	}
	return nil
}

// Run computes the results that Describe announced, into Out.
func (c *Call) Run() error {
	if c.Stage != backend.Whole && operations[c.Op].selects {
		return c.runTally()
	}
	device, err := backendOf(c.Input.Device)
	if err != nil {
		return err
	}
	if c.Formula != nil {
		return c.runFormula(device)
	}
	return c.run(device)
}

func (c *Call) run(device backend.Backend) error {
	if !c.Fresh && c.outNeedsShelter() {
		return c.runSheltered(device)
	}
	if !c.Fresh && c.rehearses() {
		if err := c.rehearse(device); err != nil {
			return err
		}
	}
	return c.perform(device)
}

func (c *Call) perform(device backend.Backend) error {
	if c.gappy {
		return c.runGappy(device)
	}
	return operations[c.Op].run(c, device)
}

// GPU is the CUDA back end, in a build that has one.
var GPU backend.Backend

func backendOf(device array.Device) (backend.Backend, error) {
	switch {
	case device == array.CPU:
		return cpu.Backend{}, nil
	case GPU == nil:
		return nil, fault.New(fault.Device, "the array is on %s, but this build of ndfold has no CUDA back end", device)
	}
	return GPU, nil
}

func (c *Call) checkDevice(name string, v *array.View) error {
	if v.Device != c.Input.Device {
		return fault.New(fault.Device, "%s is on %s, but the input is on %s", name, v.Device, c.Input.Device)
	}
	return nil
}

// parseAxes resolves the axis argument for an array of that rank.
func (c *Call) parseAxes(rank int) (err error) {
	if c.AllAxes {
		c.axes = array.AllAxes(rank)
		return nil
	}
	c.axes, err = array.ParseAxes(c.Axes, rank)
	return err
}

// describeResult sets result i to the input's shape less the dropped axes, which stay with
// length 1 under keepdims. Its axes lie in memory in the input's order, so both stream together.
func (c *Call) describeResult(i int, t dtype.Type, input *array.View, dropped array.Axes) {
	result := &c.Results[i]
	like, rank := &c.space.shape, 0
	for axis, n := range input.Shape {
		if dropped.Has(axis) {
			if !c.Keepdims {
				continue
			}
			n = 1
		}
		result.shape[rank], like[rank] = n, input.Strides[axis]
		rank++
	}
	result.Type, result.Shape, result.Strides = t, result.shape[:rank], result.strides[:rank]
	array.Pack(result.Strides, result.Shape, like[:rank], t.Size())
}

// keptOut points view at Out[i] as back ends take it: with the input's rank, and length 1 and
// stride 0 on the reduced axes.
func (c *Call) keptOut(view *array.View, i int, shape []int, keepdims bool) {
	out := &c.Out[i]
	*view = *out
	view.Shape, view.Strides = c.space.shape[:len(shape)], c.space.out[i][:len(shape)]
	next := 0
	for axis, n := range shape {
		if c.axes.Has(axis) {
			view.Shape[axis], view.Strides[axis] = 1, 0
			if !keepdims {
				continue
			}
		} else {
			view.Shape[axis], view.Strides[axis] = n, out.Strides[next]
		}
		next++
	}
}
