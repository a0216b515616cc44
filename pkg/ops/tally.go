package ops

import (
	"slices"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cpu"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

// describeTally checks one stage of a selection in passes.
func (c *Call) describeTally() error {
	switch {
	case c.Op < Median || c.Op > NthElement:
		return fault.New(fault.Type, "%s has no stages", c.Op)
	case c.Stage == backend.Merge:
		return fault.New(fault.Value, "%s has no merge stage: add its counts", c.Op)
	case c.Out[0].Given():
		return fault.New(fault.Type, "the stages of %s take no out", c.Op)
	case c.DigitBits < 1 || c.DigitBits > backend.MostDigitBits:
		return fault.New(fault.Value, "digit_bits must be from 1 to %d, not %d", backend.MostDigitBits, c.DigitBits)
	}
	job := &c.selection.tally
	*job = backend.Tally{Stage: c.Stage, Bits: c.DigitBits, N: c.N, Reverse: c.Reverse, SkipNaN: operations[c.Op].skipNaN}
	if err := c.readStageInput(&job.Input); err != nil {
		return err
	}
	if err := c.parseAxes(len(job.Input.Shape)); err != nil {
		return err
	}
	job.Axes = c.axes
	if err := c.describeAsWhole(job); err != nil {
		return err
	}
	return c.describeTallyArrays(job)
}

// describeAsWhole lets the operation check its arguments and describe its result, on slices of
// one element: their true length is known only once all chunks have been counted.
func (c *Call) describeAsWhole(job *backend.Tally) error {
	given := c.Args
	defer func() { c.Args = given }()
	c.Input, c.Stage, c.N = job.Input, backend.Whole, 0
	c.Input.Shape = c.keptShape(job.Input.Shape)
	if err := operations[c.Op].describe(c); err != nil || c.Op == NthElement {
		return err
	}
	job.Rules = c.selection.quantiles.Rules
	if len(job.Rules) == 0 {
		return fault.New(fault.Value, "the stages of %s need at least one q", c.Op)
	}
	job.NeedsElement = c.Op == Quantile || c.Op == Percentile || !c.Results[0].Type.IsInexact()
	return nil
}

func (c *Call) describeTallyArrays(job *backend.Tally) error {
	kept := c.keptShape(job.Input.Shape)
	job.Brackets = c.Brackets
	counts, brackets := cpu.TallyWidths(job)
	if c.Brackets.Given() {
		if err := checkWords("brackets", &c.Brackets, kept, brackets); err != nil {
			return err
		}
		job.Brackets.Shape, job.Brackets.Strides = kept, slices.Clone(c.Brackets.Strides[:len(kept)])
		for axis := range kept {
			if c.axes.Has(axis) {
				job.Brackets.Strides[axis] = 0
			}
		}
	}
	switch c.Stage {
	case backend.Partial:
		c.describeStates(kept, dtype.Int64, counts)
		return nil
	case backend.Narrow:
		c.describeStates(kept, dtype.Int64, brackets)
		return checkWords("counts", &c.Input, kept, counts)
	}
	return checkWords("brackets", &c.Input, kept, brackets)
}

func checkWords(name string, v *array.View, kept []int, width int) error {
	shape := append(slices.Clone(kept), width)
	if !slices.Equal(v.Shape, shape) || !holdsStates(v, dtype.Int64, width) {
		return fault.New(fault.Value, "%s must be int64 of shape %s in host memory, with a contiguous last axis", name, array.ShapeString(shape))
	}
	return nil
}

func (c *Call) runTally() error {
	job := &c.selection.tally
	if c.Out[0].Size() == 0 {
		return nil
	}
	if c.Stage == backend.Finish {
		job.OutStep = c.firstQuantileOut(&job.Out, job.Input.Shape)
	} else {
		c.keptOut(&job.Out, 0, job.Input.Shape, true)
	}
	if c.gappy {
		return c.runGappyTally(job)
	}
	return cpu.Backend{}.Tally(&c.Context, job)
}
