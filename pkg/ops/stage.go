package ops

import (
	"slices"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cpu"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

func (c *Call) yieldsStates() bool { return c.Stage == backend.Partial || c.Stage == backend.Merge }

// readStageInput sets the input of a stage's job. An array of states becomes one "element" of the
// source's type at the start of each state.
func (c *Call) readStageInput(input *array.View) error {
	rank := len(c.Input.Shape)
	*input = c.Input
	switch {
	case c.Stage > backend.Narrow:
		return fault.New(fault.Value, "unknown stage %d", c.Stage)
	case c.Input.Device != array.CPU:
		return fault.New(fault.Device, "partial states exist on the CPU only, and the input is on %s", c.Input.Device)
	case c.Stage == backend.Partial && rank == array.MaxDims:
		return fault.New(fault.Value, "states need an axis of their own, so the input may have at most %d", array.MaxDims-1)
	case c.Stage == backend.Partial:
		return nil
	case rank == 0:
		return fault.New(fault.Value, "the input must hold states, but has no axis for them")
	case c.Source == dtype.None || c.Source >= dtype.Count:
		return fault.New(fault.Type, "states need the element type that they came from")
	case c.Where.Given():
		return fault.New(fault.Value, "where applies to elements, not to states")
	}
	input.Type, input.Shape, input.Strides = c.Source, c.Input.Shape[:rank-1], c.Input.Strides[:rank-1]
	return nil
}

// checkStage checks the input of a reduction that reads or writes states.
func (c *Call) checkStage() error {
	if c.Stage == backend.Narrow {
		return fault.New(fault.Value, "%s has no narrow stage", c.Op)
	}
	if err := c.readStageInput(&c.reduction.Input); err != nil || c.Stage != backend.Partial {
		return err
	}
	job, shape := &c.reduction, c.Input.Shape
	job.Origin, job.Extent = c.Origin, c.Extent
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

// checkStates checks a reduction's arrays of states, once its types have settled their size, and
// describes those that it yields.
func (c *Call) checkStates() error {
	size := cpu.StateBytes(&c.reduction)
	if c.gappy {
		size = c.reductionValues(nil).stateBytes
	}
	if c.Stage != backend.Partial && !holdsStates(&c.Input, dtype.Uint8, size) {
		return errNotStates("the input", size)
	}
	if !c.yieldsStates() {
		return nil
	}
	if c.Out[0].Given() && !holdsStates(&c.Out[0], dtype.Uint8, size) {
		return errNotStates("out", size)
	}
	c.describeStates(c.keptShape(c.reduction.Input.Shape), dtype.Uint8, size)
	return nil
}

func holdsStates(v *array.View, t dtype.Type, width int) bool {
	last := len(v.Shape) - 1
	return v.Type == t && !v.Swapped && v.Device == array.CPU && last >= 0 && v.Shape[last] == width &&
		(v.Strides[last] == t.Size() || width == 1 || v.Size() == 0)
}

func errNotStates(name string, size int) error {
	return fault.New(fault.Value, "%s must hold this reduction's states: uint8 with a contiguous last axis of %d", name, size)
}

// keptShape returns a shape with length 1 on the reduced axes.
func (c *Call) keptShape(shape []int) []int {
	kept := slices.Clone(shape)
	for axis := range kept {
		if c.axes.Has(axis) {
			kept[axis] = 1
		}
	}
	return kept
}

// describeStates announces a state of width words for each slice.
func (c *Call) describeStates(kept []int, word dtype.Type, width int) {
	result := &c.Results[0]
	result.Type, result.Shape, result.Strides = word, append(append(result.shape[:0], kept...), width), result.strides[:len(kept)+1]
	array.Pack(result.Strides, result.Shape, nil, word.Size())
}
