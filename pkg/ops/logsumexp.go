package ops

import (
	"math"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

func describeLogSumExp(c *Call) error {
	if err := c.needTerms(); err != nil {
		return err
	}
	if c.Where.Given() {
		return fault.New(fault.Type, "%s takes no where", c.Op)
	}
	if err := c.parseAxes(len(c.Input.Shape)); err != nil {
		return err
	}
	t := c.Input.Type
	if !t.IsInexact() {
		t = dtype.Float64
	}
	c.NumResults = 1
	c.describeResult(0, t, &c.Input, c.axes)
	return nil
}

// logSumExp is a recipe of a few reductions.
type logSumExp struct{ *recipe }

func runLogSumExp(c *Call, device backend.Backend) error {
	f, l := &c.formula, logSumExp{c.newRecipe(device, &c.Input)}
	work := dtype.Promote(c.Results[0].Type, dtype.Float32)
	x, out := f.Apply(astype, work, f.root), l.output(0)
	if c.gappy {
		x = l.filled(x, dtype.FromFloat(math.Inf(-1)))
	}
	deliver := func(result int) { l.store(out, f.Apply(astype, c.Results[0].Type, result)) }
	switch {
	case c.Input.Size() == 0:
		deliver(l.number(math.Inf(-1)))
	case work.Class() == dtype.Complex:
		deliver(l.buildComplex(x, work))
	case c.Input.Device == array.CPU:
		l.buildQuick(x, work, deliver)
	default: // a GPU would have to wait to know whether the quick way was enough
		deliver(l.keepingDigits(x, l.fold(backend.Max, x, work), work))
	}
	return l.run()
}

// buildQuick takes two passes, and two more only if some slice's result is too near zero for that.
func (l logSumExp) buildQuick(x int, work dtype.Type, deliver func(result int)) {
	peak, zero := l.fold(backend.Max, x, work), l.number(0)
	sum := l.fold(backend.Sum, l.apply(exp, l.apply(subtract, x, peak)), work)
	isFinite := l.apply(equal, l.apply(multiply, peak, zero), zero)
	quick := l.apply(where, isFinite, l.apply(add, peak, l.apply(log, sum)), peak)
	deliver(quick)
	nearZero := l.apply(logicalAnd, l.apply(less, sum, l.number(1.25)), l.apply(less, l.apply(multiply, peak, peak), l.number(1.0/16)))
	l.onlyIf(nearZero, func() { deliver(l.apply(where, nearZero, l.keepingDigits(x, peak, work), quick)) })
}

// keepingDigits leaves the greatest elements out of the sum, so that log1p can keep the digits of a small rest.
func (l logSumExp) keepingDigits(x, peak int, work dtype.Type) int {
	one := l.number(1)
	ties := l.fold(backend.CountNonzero, l.apply(equal, x, peak), dtype.Int64)
	below := l.apply(where, l.apply(less, x, peak), l.apply(exp, l.apply(subtract, x, peak)), l.number(0))
	rest := l.apply(add, l.fold(backend.Sum, below, work), l.apply(subtract, ties, one))
	// log1p(rest) is the logarithm of the rounded sum, corrected by what that rounding dropped.
	sum := l.apply(add, rest, one)
	dropped := l.apply(subtract, rest, l.apply(subtract, sum, one))
	return l.apply(add, peak, l.apply(add, l.apply(log, sum), l.apply(divide, dropped, sum)))
}

func (l logSumExp) buildComplex(z int, work dtype.Type) int {
	peak, zero := l.fold(backend.Max, l.formula.Apply(astype, work.Part(), z), work.Part()), l.number(0)
	shift := l.apply(where, l.apply(equal, l.apply(multiply, peak, zero), zero), peak, zero)
	return l.apply(add, shift, l.apply(log, l.fold(backend.Sum, l.apply(exp, l.apply(subtract, z, shift)), work)))
}
