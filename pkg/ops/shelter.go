package ops

import (
	"slices"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
)

// outNeedsShelter reports whether writing Out as results come could spoil an input, or leave
// Out half written by an error that only the data reveals.
func (c *Call) outNeedsShelter() bool {
	if c.Op == Evaluate {
		return c.evaluationNeedsShelter()
	}
	if c.mayFailLate() && !c.rehearses() {
		return true
	}
	for i := range c.NumResults {
		out := &c.Out[i]
		if out.MayOverlap(&c.Input) || out.MayOverlap(&c.Where) || out.MayOverlap(&c.Mean) ||
			c.gappy && slices.ContainsFunc(c.formula.arrays, out.MayOverlap) {
			return true
		}
		if operations[c.Op].selects && !c.outSuitsSelection(i) {
			return true
		}
	}
	return false
}

func (c *Call) mayFailLate() bool {
	op := &operations[c.Op]
	return op.kind.Indexed() && op.skipNaN && (c.Input.Type.IsInexact() || c.gappy && c.gaps.times) && !c.yieldsStates()
}

// A temporary for an Out of more elements would pass the memory limit.
const mostSheltered = 1 << 19

// rehearses reports whether the call looks for its late error in a first run that writes nothing.
func (c *Call) rehearses() bool {
	return c.mayFailLate() && c.Input.Device == array.CPU && c.Out[0].Size() > mostSheltered
}

func (c *Call) rehearse(device backend.Backend) error {
	data := c.Out[0].Data
	defer func() { c.Out[0].Data = data }()
	c.Out[0].Data = nil
	return c.perform(device)
}

// runSheltered computes into temporaries, and copies them to Out once all went well.
func (c *Call) runSheltered(device backend.Backend) error {
	outs := c.Out
	defer func() { c.Out = outs }()
	for i := range c.NumResults {
		temporary := &c.Out[i]
		if operations[c.Op].selects {
			temporary.Type = c.Results[i].Type
		}
		bytes := max(temporary.Size(), 1) * temporary.Type.Size()
		memory, err := device.Allocate(&c.Context, bytes)
		if err != nil {
			return err
		}
		defer device.Release(&c.Context, memory, bytes)
		temporary.Data, temporary.Swapped, temporary.Strides = memory, false, make([]int, len(temporary.Shape))
		array.Pack(temporary.Strides, temporary.Shape, c.Results[i].Strides, temporary.Type.Size())
	}
	if err := c.perform(device); err != nil {
		return err
	}
	c.Context.Cancel = nil // a copy left half done would spoil the input for a second try
	for i := range c.NumResults {
		if err := device.Copy(&c.Context, &outs[i], &c.Out[i]); err != nil {
			return err
		}
	}
	return nil
}
