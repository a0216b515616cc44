package ops

import (
	"math"
	"slices"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/fault"
)

// gaps are the elements of a call's input that have no value, other than NaN: masked ones, and NaT.
//
// The input becomes a term in which each gap is an element that changes nothing, so that the usual
// loops serve. gaps_reduce.go and gaps_select.go hold the recipes.
type gaps struct {
	gone  int  // the term that is true where an element is left out, or expr.Absent
	times bool // the input holds times
}

var (
	unchanged = []expr.Call{{Function: int32(positive)}}
	notATime  = dtype.FromInt(math.MinInt64)
)

func isGappy(v *array.View) bool { return v.Mask != nil || v.Times }

// extras returns the arguments that go with the input.
func (c *Call) extras() [6]*array.View {
	return [...]*array.View{&c.Out[0], &c.Out[1], &c.Initial, &c.Where, &c.Mean, &c.Ranks}
}

func (c *Call) hasGaps() bool {
	for i := 0; c.Formula != nil && i < len(c.Formula.Operands); i++ {
		if isGappy(&c.Formula.Operands[i].View) {
			return true
		}
	}
	extras := c.extras()
	return isGappy(&c.Input) || c.Missing || c.SourceMasked || c.SourceTimes || slices.ContainsFunc(extras[:], isGappy)
}

// describeGappy is Describe for a call that has gaps.
func (c *Call) describeGappy() error {
	g, f := &c.gaps, &c.formula
	if err := c.readGaps(); err != nil {
		return err
	}
	if c.Missing && c.Op == Evaluate {
		f.root = g.gone
	}
	if err := c.describeOperation(); err != nil {
		return err
	}
	if err := c.checkGaps(); err != nil {
		return err
	}
	if c.Where.Given() && c.Op != Evaluate {
		kept := len(c.Formula.Operands) + c.Formula.WhereCall
		if c.Formula.WhereCall == -1 {
			kept, _ = f.operand(&c.Where, expr.Strong) // it is known to broadcast
		}
		g.gone = f.either(g.gone, f.Apply(logicalNot, dtype.None, kept))
	}
	c.WantsZeros = false
	if result := &c.Results[0]; c.Missing && c.Op != Evaluate {
		for axis := range result.Strides {
			result.Strides[axis] /= result.Type.Size()
		}
		c.NumResults, result.Type, result.Times = 1, dtype.Bool, false
	}
	return nil
}

// readGaps makes a formula of the input, and finds the term of its mask.
func (c *Call) readGaps() error {
	g, f := &c.gaps, &c.formula
	*g = gaps{expr.Absent, c.SourceTimes}
	if c.Stage >= backend.Merge && c.Formula == nil {
		// States have no elements, so the terms serve only for their types.
		f.reset()
		f.root = f.Scalar(dtype.Scalar{Type: max(c.Source, dtype.Bool)}, expr.Strong)
	} else {
		if c.Formula == nil {
			f.written = Formula{append(f.written.Operands[:0], Operand{View: c.Input}), unchanged, -1}
			c.Formula = &f.written
		}
		if err := c.readFormula(); err != nil {
			return err
		}
		if err := c.readMasks(); err != nil {
			return err
		}
	}
	if c.Stage == backend.Partial && g.gone != expr.Absent && !c.SourceMasked {
		return fault.New(fault.Value, "a chunk has a mask, but its array was not declared as masked")
	}
	if g.gone == expr.Absent && (c.Missing || c.SourceMasked) {
		g.gone = f.Scalar(dtype.Scalar{Type: dtype.Bool}, expr.Strong)
	}
	if g.times && !c.Op.orders() {
		return errOnlyOrdered(c.Op.String())
	}
	return nil
}

func errOnlyOrdered(name string) error {
	return fault.New(fault.Type, "%s does not take datetime64 or timedelta64: ndfold only orders those", name)
}

// readMasks follows the operands' masks through the formula. As in np.ma, a value is masked if one
// that it came from is.
func (c *Call) readMasks() error {
	g, f := &c.gaps, &c.formula
	masks, times := make([]int, 0, 8), make([]bool, 0, 8)
	for i := range c.Formula.Operands {
		operand, mask := &c.Formula.Operands[i], expr.Absent
		if operand.Mask != nil {
			var err error
			if mask, err = f.operand(operand.Mask, expr.Strong); err != nil {
				return err
			}
		}
		masks, times = append(masks, mask), append(times, operand.Times)
	}
	for _, call := range c.Formula.Calls {
		function, mask := expr.Function(call.Function), expr.Absent
		for _, arg := range call.Args[:function.Arity()] {
			if arg == expr.Absent {
				continue
			}
			if times[arg] && function != positive {
				return errOnlyOrdered(function.String())
			}
			mask = f.either(mask, masks[arg])
		}
		if function == where && mask != expr.Absent {
			none := f.Scalar(dtype.Scalar{Type: dtype.Bool}, expr.Strong)
			chosen := f.Apply(where, dtype.None, int(call.Args[0]), f.either(masks[call.Args[1]], none), f.either(masks[call.Args[2]], none))
			mask = f.either(masks[call.Args[0]], chosen)
		}
		masks, times = append(masks, mask), append(times, times[call.Args[0]])
	}
	g.gone, g.times = masks[len(masks)-1], g.times || times[len(times)-1]
	if c.Formula.WhereCall != -1 {
		g.gone = f.either(g.gone, masks[len(c.Formula.Operands)+c.Formula.WhereCall])
	}
	return nil
}

// either returns the term that is true where one of two is. Each may be absent.
func (f *formula) either(a, b int) int {
	if a == expr.Absent || b == expr.Absent || a == b {
		return max(a, b)
	}
	return f.Apply(logicalOr, dtype.None, a, b)
}

// checkGaps follows the operation's own checks, and says which results are times.
func (c *Call) checkGaps() error {
	g := &c.gaps
	switch {
	case c.Input.Device != array.CPU:
		return fault.New(fault.Device, "masks, datetime64 and timedelta64 work on the CPU only")
	case c.Missing && (c.Op != Evaluate && c.Out[0].Given() || c.Stage != backend.Whole && (c.Stage != backend.Finish || !c.SourceMasked)):
		return fault.New(fault.Value, "missing takes no out, and of the stages only the finish of a masked source")
	}
	if kind := operations[c.Op].kind; g.times && !kind.Indexed() && (c.Stage == backend.Whole || c.Stage == backend.Finish) {
		c.Results[0].Times, c.Results[1].Times = c.Op != ArgNthElement && c.Op != ArgPartition, kind == backend.MinMax
	}
	names, times := [...]string{"out", "out", "initial", "where", "mean", "q or kth"}, [6]bool{c.Results[0].Times, c.Results[1].Times, g.times}
	for i, v := range c.extras() {
		switch {
		case v.Mask != nil:
			return fault.New(fault.Type, "%s cannot have a mask", names[i])
		case v.Times && !times[i]:
			return fault.New(fault.Type, "%s cannot be datetime64 or timedelta64 in this call", names[i])
		case v.Given() && times[i] && !v.Times:
			return fault.New(fault.Type, "%s must be datetime64 or timedelta64, like the input, not %s", names[i], v.Type)
		}
	}
	return nil
}

// orders reports whether the operation does nothing with elements but compare them.
func (op Op) orders() bool {
	kind := operations[op].kind
	return kind.NeedsElement() && kind != backend.Ptp || op >= NthElement && op <= ArgPartition
}

func (c *Call) runGappy(device backend.Backend) error {
	switch op := &operations[c.Op]; {
	case c.Op == Evaluate || c.Op == LogSumExp && !c.Missing:
		return op.run(c, device)
	case op.selects:
		return c.runGappySelection(device)
	case c.Op == IsMin || c.Op == IsMax:
		return c.gappyMarking(device).run()
	case c.Op == LogSumExp:
		return c.emptySlices(device, &c.Input).run()
	}
	return c.runGappyReduction(device)
}

// filled returns a term with a stand-in for each element that is left out.
func (r *recipe) filled(x int, stand dtype.Scalar) int { return r.replace(x, r.gaps.gone, stand) }

func (r *recipe) replace(x, gone int, stand dtype.Scalar) int {
	if gone == expr.Absent {
		return x
	}
	return r.apply(where, gone, r.constant(stand.As(r.formula.Type(x))), x)
}

// isNaN returns the term that is true where the input is NaN or NaT.
func (r *recipe) isNaN() int {
	if r.gaps.times {
		return r.apply(equal, r.formula.root, r.constant(notATime))
	}
	return r.apply(isNaN, r.formula.root)
}

// matches returns the term that is true where an element of x is not left out, and ties with a value.
func (r *recipe) matches(x, value int) int {
	tied := r.apply(equal, x, value)
	if r.formula.Type(x).IsInexact() {
		tied = r.apply(logicalOr, tied, r.apply(logicalAnd, r.apply(isNaN, x), r.apply(isNaN, value)))
	}
	if r.gaps.gone == expr.Absent {
		return tied
	}
	return r.apply(logicalAnd, tied, r.apply(logicalNot, r.gaps.gone))
}

// anywhere reports whether a term is true somewhere in that shape.
func (r *recipe) anywhere(term int, shape []int) (bool, error) {
	r.formula.shape = shape
	return r.findTrue(r.device, term)
}

// limit returns the greatest or the least value of a type.
func limit(t dtype.Type, greatest bool) dtype.Scalar {
	if t.IsInexact() {
		infinity := math.Float64bits(math.Inf(-1))
		if greatest {
			infinity = math.Float64bits(math.Inf(1))
		}
		return dtype.Scalar{Bits: [2]uint64{infinity, infinity}, Type: dtype.Complex128}.As(t)
	}
	least, most := t.Limits()
	if greatest {
		return dtype.FromInt(int64(most)).As(t)
	}
	return dtype.FromInt(least).As(t)
}
