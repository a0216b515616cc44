package ops

import (
	"maps"
	"slices"
	"strings"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

// method is one of NumPy's ways to place a quantile: a rule that lacks only Q, and whose
// Offset grows by slope times Q.
type method struct {
	rule  backend.RankRule
	slope float64
}

// plotting is the family of Hyndman and Fan whose positions are (k - alpha) / (n + 1 - alpha - beta).
func plotting(alpha, beta float64) method {
	return method{backend.RankRule{Offset: alpha, Shift: 1}, 1 - alpha - beta}
}

var methods = map[string]method{
	"inverted_cdf":              {rule: backend.RankRule{Shift: 1, Rounding: backend.RoundUp}},
	"averaged_inverted_cdf":     {rule: backend.RankRule{Shift: 1, Rounding: backend.RoundAveraged}},
	"closest_observation":       {rule: backend.RankRule{Offset: -1, Shift: 0.5, Rounding: backend.RoundClosest}},
	"interpolated_inverted_cdf": plotting(0, 1),
	"hazen":                     plotting(0.5, 0.5),
	"weibull":                   plotting(0, 0),
	"linear":                    linear,
	"median_unbiased":           plotting(1.0/3, 1.0/3),
	"normal_unbiased":           plotting(3.0/8, 3.0/8),
	"lower":                     {rule: backend.RankRule{Less: 1, Rounding: backend.RoundDown}},
	"higher":                    {rule: backend.RankRule{Less: 1, Rounding: backend.RoundUp}},
	"midpoint":                  {rule: backend.RankRule{Less: 1, Rounding: backend.RoundMidpoint}},
	"nearest":                   {rule: backend.RankRule{Less: 1, Rounding: backend.RoundNearest}},
}

var linear = method{rule: backend.RankRule{Less: 1}}

func (m *method) interpolates() bool {
	r := m.rule.Rounding
	return r == backend.RoundLinear || r == backend.RoundMidpoint || r == backend.RoundAveraged
}

func nanSelection(name string, describe func(*Call) error) operation {
	op := selection(name, describe, runQuantiles)
	op.skipNaN = true
	return op
}

// averageType is the type of a value between two elements.
func averageType(t dtype.Type) dtype.Type {
	if t.IsInexact() {
		return t
	}
	return dtype.Float64
}

func describeMedian(c *Call) error {
	if err := c.checkSelection(); err != nil {
		return err
	}
	if c.Ranks.Given() {
		return fault.New(fault.Type, "%s takes no q", c.Op)
	}
	job := &c.selection.quantiles
	job.Rules = append(job.Rules[:0], backend.RankRule{Q: 0.5, Less: 1, Rounding: backend.RoundMean})
	c.describeResult(0, averageType(c.Input.Type), &c.Input, c.axes)
	return nil
}

func describeQuantile(c *Call) error   { return c.describeQuantiles(1) }
func describePercentile(c *Call) error { return c.describeQuantiles(100) }

// describeQuantiles takes a q that runs from 0 to whole.
func (c *Call) describeQuantiles(whole float64) error {
	if err := c.checkSelection(); err != nil {
		return err
	}
	if err := c.checkRanks("q", 2); err != nil {
		return err
	}
	chosen, known := methods[c.Variant]
	if c.Variant == "" {
		chosen = linear
	} else if !known {
		return fault.New(fault.Value, "%q is not a valid method; use one of %s",
			c.Variant, strings.Join(slices.Sorted(maps.Keys(methods)), ", "))
	}
	if err := c.parseQuantiles(&chosen, whole); err != nil {
		return err
	}
	result := c.Input.Type
	// With the linear method an integer q, which is 0 or 1, falls on an element.
	if chosen.interpolates() && (chosen != linear || whole != 1 || c.Ranks.Type.IsInexact()) {
		if result == dtype.Bool {
			return fault.New(fault.Type, "%s cannot interpolate between bool values: cast them, or use a method such as 'lower'", c.Op)
		}
		if out := c.Out[0].Type; !c.Fresh && out != dtype.None && !out.IsInexact() {
			return fault.New(fault.Type, "out is %s, which cannot hold the result of %s", out, c.Op)
		}
		result = averageType(result)
		if !c.WeakRanks {
			result = dtype.Promote(c.Input.Type, averageType(c.Ranks.Type))
		}
	}
	if c.axes.SliceLength(c.Input.Shape) == 0 {
		if !operations[c.Op].skipNaN {
			return fault.New(fault.Value, "%s of an empty slice: there are no elements to rank", c.Op)
		}
		result = averageType(result)
	}
	c.describeResult(0, result, &c.Input, c.axes)
	return c.prependQuantileAxes()
}

func (c *Call) parseQuantiles(chosen *method, whole float64) error {
	if c.Ranks.Type.Class() == dtype.Complex {
		return fault.New(fault.Type, "q must be real, not %s", c.Ranks.Type)
	}
	job := &c.selection.quantiles
	job.Rules = slices.Grow(job.Rules[:0], c.Ranks.Size())
	for i := range c.Ranks.Size() {
		rule, q := chosen.rule, c.rankAt(i).Float()
		if !(q >= 0 && q <= whole) {
			return fault.New(fault.Value, "q of %s must be in the range [0, %v], but is %v", c.Op, whole, q)
		}
		rule.Q = q / whole
		rule.Offset += float64(rule.Q * chosen.slope)
		job.Rules = append(job.Rules, rule)
	}
	return nil
}

// prependQuantileAxes puts q's axes before the result's, and outermost in memory.
func (c *Call) prependQuantileAxes() error {
	result, leading := &c.Results[0], c.Ranks.Shape
	if rank := len(leading) + len(result.Shape); rank > array.MaxDims {
		return fault.New(fault.Value, "the result would have %d dimensions, but the most is %d", rank, array.MaxDims)
	}
	stride := result.Type.Size()
	for _, n := range result.Shape {
		stride *= max(n, 1)
	}
	for _, n := range slices.Backward(leading) {
		result.Shape, result.Strides = slices.Insert(result.Shape, 0, n), slices.Insert(result.Strides, 0, stride)
		stride *= max(n, 1)
	}
	return nil
}

// firstQuantileOut is keptOut for the results of the first q. It returns the bytes to those of the next.
func (c *Call) firstQuantileOut(view *array.View, shape []int) (step int) {
	strides := c.Out[0].Strides
	if leading := len(c.Ranks.Shape); leading > 0 {
		step, c.Out[0].Strides = strides[leading-1], strides[leading:]
	}
	c.keptOut(view, 0, shape, c.Keepdims)
	c.Out[0].Strides = strides
	return step
}

func runQuantiles(c *Call, device backend.Backend) error {
	job, out := &c.selection.quantiles, c.Out[0]
	if out.Size() == 0 {
		return nil
	}
	job.In, job.Axes, job.SkipNaN, job.Absent.Type = c.Input, c.axes, operations[c.Op].skipNaN, dtype.None
	job.OutStep = c.firstQuantileOut(&job.Out, c.Input.Shape)
	if c.Input.Size() > 0 {
		return device.Quantiles(&c.Context, job)
	}
	// The mean of an empty slice is the NaN that is wanted.
	c.reduction = backend.Reduction{Input: c.Input, Axes: c.axes, Kind: backend.Mean, Element: c.Input.Type, Result: out.Type}
	for i := range job.Rules {
		c.reduction.Out[0] = job.Out
		c.reduction.Out[0].Data = unsafe.Add(out.Data, i*job.OutStep)
		if err := device.Reduce(&c.Context, &c.reduction); err != nil {
			return err
		}
	}
	return nil
}
