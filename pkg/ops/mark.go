package ops

import (
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

func marking(name string, kind backend.Kind) operation {
	return operation{name: name, describe: describeMarking, run: runMarking, kind: kind}
}

func describeMarking(c *Call) error {
	if c.Stage != backend.Whole || c.Where.Given() || c.Initial.Given() || c.Mean.Given() {
		return fault.New(fault.Type, "%s takes only axis, dtype, ties and out", c.Op)
	}
	if c.Variant != "" && c.Variant != "first" && c.Variant != "all" {
		return fault.New(fault.Value, "ties must be 'first' or 'all', not %q", c.Variant)
	}
	if err := c.parseAxes(len(c.Input.Shape)); err != nil {
		return err
	}
	if c.axes.SliceLength(c.Input.Shape) == 0 {
		return fault.New(fault.Value, "%s of an empty slice: there is no element to mark", c.Op)
	}
	c.NumResults, c.WantsZeros = 1, c.Variant != "all"
	c.describeResult(0, max(c.Dtype, dtype.Bool), &c.Input, 0)
	return nil
}

func runMarking(c *Call, device backend.Backend) error {
	if c.Input.Size() == 0 {
		return nil
	}
	c.marking = backend.Marking{Input: c.Input, Axes: c.axes, Out: c.Out[0], Kind: operations[c.Op].kind, Zeroed: c.Zeroed, AllTies: c.Variant == "all"}
	return device.Mark(&c.Context, &c.marking)
}
