package ops

import (
	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

func (c *Call) yieldsStates() bool { return c.Stage == backend.Partial || c.Stage == backend.Merge }

// checkStage checks a call that reads or writes states. An array of states becomes the job's
// Input with one "element" of the source's type at the start of each state.
func (c *Call) checkStage() error {
	job := &c.reduction
	rank := len(c.Input.Shape)
	switch {
	case c.Stage > backend.Finish:
		return fault.New(fault.Value, "unknown stage %d", c.Stage)
	case c.Input.Device != array.CPU:
		return fault.New(fault.Device, "partial states exist on the CPU only, and the input is on %s", c.Input.Device)
	case c.yieldsStates() && c.Out[0].Given() && !holdsStates(&c.Out[0]):
		return errNotStates("out")
	case c.Stage == backend.Partial:
		return c.checkPlacement()
	case !holdsStates(&c.Input):
		return errNotStates("the input")
	case c.Source == dtype.None || c.Source >= dtype.Count:
		return fault.New(fault.Type, "states need the element type that they came from")
	case c.Where.Given():
		return fault.New(fault.Value, "where applies to elements, not to states")
	}
	job.Input.Type, job.Input.Shape, job.Input.Strides = c.Source, c.Input.Shape[:rank-1], c.Input.Strides[:rank-1]
	return nil
}

func (c *Call) checkPlacement() error {
	job, shape := &c.reduction, c.Input.Shape
	job.Origin, job.Extent = c.Origin, c.Extent
	if len(shape) == array.MaxDims {
		return fault.New(fault.Value, "states need an axis of their own, so the input may have at most %d", array.MaxDims-1)
	}
	if len(c.Origin) == 0 && len(c.Extent) == 0 {
		job.Origin, job.Extent = make([]int, len(shape)), shape
	}
	fits := len(job.Origin) == len(shape) && len(job.Extent) == len(shape)
	for axis := 0; fits && axis < len(shape); axis++ {
		fits = job.Origin[axis] >= 0 && job.Origin[axis] <= job.Extent[axis]-shape[axis]
	}
	if !fits {
		return fault.New(fault.Value, "a chunk of shape %s at %s does not lie in an array of shape %s",
			array.ShapeString(shape), array.ShapeString(c.Origin), array.ShapeString(c.Extent))
	}
	return nil
}

func holdsStates(v *array.View) bool {
	last := len(v.Shape) - 1
	return v.Type == dtype.Uint8 && last >= 0 && v.Shape[last] == backend.StateBytes && (v.Strides[last] == 1 || v.Size() == 0)
}

func errNotStates(name string) error {
	return fault.New(fault.Value, "%s must hold states: uint8 with a contiguous last axis of %d", name, backend.StateBytes)
}

// describeStates announces one state for each slice, with the reduced axes kept.
func (c *Call) describeStates() {
	result, shape := &c.Results[0], c.reduction.Input.Shape
	rank := len(shape)
	for axis, n := range shape {
		if result.shape[axis] = n; c.axes.Has(axis) {
			result.shape[axis] = 1
		}
	}
	result.shape[rank] = backend.StateBytes
	result.Type, result.Shape, result.Strides = dtype.Uint8, result.shape[:rank+1], result.strides[:rank+1]
	array.Pack(result.Strides, result.Shape, nil, 1)
}
