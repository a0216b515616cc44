package ops

import (
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/fault"
)

// chooseTypes sets a reduction's Element and Result by NumPy's rules.
func (c *Call) chooseTypes() error {
	job := &c.reduction
	input, out := job.Input.Type, c.Out[0].Type
	if c.Fresh || c.yieldsStates() {
		out = dtype.None
	}
	job.Element, job.Result = input, input
	if c.Dtype != dtype.None && job.Kind > backend.Std {
		return fault.New(fault.Type, "%s takes no dtype", c.Op)
	}
	switch job.Kind {
	case backend.Sum, backend.Prod:
		job.Result = c.requested(sumType(input), out)
		job.Element = elementType(input, job.Result)
		if job.Result == dtype.Bool && !job.SkipNaN {
			job.Element = input
			job.Kind = backend.Any
			if operations[c.Op].kind == backend.Prod {
				job.Kind = backend.All
			}
		}
	case backend.Mean, backend.Var, backend.Std:
		return c.chooseAverageTypes(out)
	case backend.Ptp:
		if input == dtype.Bool {
			return fault.New(fault.Type, "ptp of bool is not defined, since NumPy cannot subtract bool from bool")
		}
		if out != dtype.None && !expr.SameKind(dtype.Promote(input, out), out) {
			return fault.New(fault.Type, "cannot cast the ptp of %s to out's %s with casting rule 'same_kind'", input, out)
		}
	case backend.ArgMin, backend.ArgMax:
		job.Result = dtype.Int64
		if out != dtype.None && dtype.Promote(out, dtype.Int64) != dtype.Int64 {
			return fault.New(fault.Type, "out is %s, but %s needs an integer type that int64 holds", out, c.Op)
		}
	case backend.Any, backend.All:
		job.Result = dtype.Bool
	case backend.CountNonzero:
		job.Result = dtype.Int64
	}
	return nil
}

func (c *Call) chooseAverageTypes(out dtype.Type) error {
	job := &c.reduction
	input := job.Input.Type
	if job.SkipNaN {
		for _, t := range [...]dtype.Type{c.Dtype, out} {
			if t != dtype.None && !t.IsInexact() {
				return fault.New(fault.Type, "%s of %s needs a floating-point dtype and out, not %s", c.Op, input, t)
			}
		}
	}
	natural := dtype.Float64
	if input.IsInexact() {
		natural = input
	}
	if job.Kind == backend.Mean {
		job.Result = c.requested(natural, out)
		job.Element = elementType(input, job.Result)
		return nil
	}
	natural = natural.Part()
	if job.Kind == backend.Std && out != dtype.None && !out.IsInexact() {
		return fault.New(fault.Type, "out is %s, which cannot hold the result of %s", out, c.Op)
	}
	if c.Mean.Given() && !c.WeakMean && !job.SkipNaN {
		natural = dtype.Promote(natural, c.Mean.Type.Part())
	}
	job.Result = c.requested(natural, out)
	return nil
}

// requested returns dtype= if it was given, and else a type that serves both the natural result
// and out.
func (c *Call) requested(natural, out dtype.Type) dtype.Type {
	switch {
	case c.Dtype != dtype.None:
		return c.Dtype
	case out == dtype.None || out.IsInteger() && natural.IsInteger():
		return natural
	}
	return dtype.Promote(natural, out)
}

func sumType(t dtype.Type) dtype.Type {
	switch t.Class() {
	case dtype.Boolean, dtype.Signed:
		return dtype.Int64
	case dtype.Unsigned:
		return dtype.Uint64
	}
	return t
}

// elementType returns the type that elements must be cast to before they are folded into a
// result. Casts that only round or wrap are left for the end, where they lose less.
func elementType(input, result dtype.Type) dtype.Type {
	switch {
	case result == dtype.Bool, input.IsInexact() && result.IsInteger():
		return result
	case result.Class() == dtype.Real:
		return input.Part()
	}
	return input
}
