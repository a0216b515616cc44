package ops

import (
	"math"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
)

// reductionValues returns the recipe for a reduction's values. In stages, its state follows that of the mask.
func (c *Call) reductionValues(device backend.Backend) *recipe {
	r := c.newRecipe(device, &c.reduction.Input)
	if c.SourceMasked {
		r.stateBytes = c.emptySlices(device, &c.reduction.Input).stateBytes
	}
	r.addReduction()
	return r
}

func (c *Call) runGappyReduction(device backend.Backend) error {
	if c.Missing || c.SourceMasked && c.yieldsStates() {
		if err := c.emptySlices(device, &c.reduction.Input).run(); err != nil || c.Missing {
			return err
		}
	}
	return c.reductionValues(device).run()
}

// emptySlices finds the slices that have no element left.
func (c *Call) emptySlices(device backend.Backend, input *array.View) *recipe {
	r := c.newRecipe(device, input)
	if c.Initial.Given() {
		r.store(r.output(0), r.constant(dtype.Scalar{Type: dtype.Bool}))
	} else {
		r.foldInto(backend.Reduction{Kind: backend.All, Element: dtype.Bool, Result: dtype.Bool}, c.gaps.gone, expr.Absent, r.output(0))
	}
	return r
}

func (r *recipe) addReduction() {
	job, x := r.reduction, r.formula.root
	outs := []*array.View{r.output(0)}
	if job.Kind == backend.MinMax {
		outs = append(outs, r.output(1))
	}
	switch kind := job.Kind; {
	case kind.Indexed():
		r.addArgExtreme(outs[0])
	case job.SkipNaN:
		r.foldInto(job, r.filled(x, dtype.FromFloat(math.NaN())), expr.Absent, outs...)
	case kind == backend.Ptp:
		least, first := r.temporary(job.Result)
		greatest, last := r.temporary(job.Result)
		r.addExtreme(backend.Min, least)
		r.addExtreme(backend.Max, greatest)
		r.store(outs[0], r.apply(subtract, last, first))
	case kind == backend.MinMax:
		r.addExtreme(backend.Min, outs[0])
		r.addExtreme(backend.Max, outs[1])
	case kind.NeedsElement():
		r.addExtreme(kind, outs[0])
	case averages(kind):
		r.foldInto(job, x, r.apply(logicalNot, r.gaps.gone), outs...)
	case kind == backend.Prod || kind == backend.All:
		r.foldInto(job, r.filled(x, dtype.FromInt(1)), expr.Absent, outs...)
	default:
		r.foldInto(job, r.filled(x, dtype.FromInt(0)), expr.Absent, outs...)
	}
}

// ordered returns the input as numbers that order as they should in a search for one end, and what
// was added to them. NaT is the least int64, and taking away 1 makes it the greatest.
func (r *recipe) ordered(greatest bool) (term, shift int) {
	if r.gaps.times && greatest != operations[r.Op].skipNaN {
		return r.apply(add, r.formula.root, r.integer(-1)), -1
	}
	return r.formula.root, 0
}

func (r *recipe) addExtreme(kind backend.Kind, out *array.View) {
	job := r.reduction
	x, shift := r.ordered(kind == backend.Max)
	job.Kind, x = kind, r.filled(x, limit(job.Element, kind == backend.Min))
	if shift == 0 {
		r.foldInto(job, x, expr.Absent, out)
		return
	}
	if r.Initial.Given() {
		job.Initial = dtype.FromInt(job.Initial.Int() + int64(shift))
	}
	shifted, term := r.temporary(job.Result)
	r.foldInto(job, x, expr.Absent, shifted)
	r.store(out, r.apply(subtract, term, r.integer(shift)))
}

// addArgExtreme lets the worst value stand in. That wins only if all of a slice ties with it, at
// index 0, and then the answer is the first real element.
func (r *recipe) addArgExtreme(out *array.View) {
	kind, t, gone := r.reduction.Kind, r.reduction.Element, r.gaps.gone
	skips := r.reduction.SkipNaN || r.gaps.times && operations[r.Op].skipNaN
	if skips {
		gone = r.formula.either(gone, r.isNaN())
		r.refuseAllNaN(gone)
	}
	x, _ := r.ordered(kind == backend.ArgMax)
	index := r.fold(kind, r.replace(x, gone, limit(t, kind == backend.ArgMin)), dtype.Int64)
	if gone != expr.Absent {
		index = r.apply(maximum, index, r.fold(backend.ArgMin, gone, dtype.Int64))
	}
	if r.Out[0].Data != nil { // else it is a rehearsal
		r.store(out, index)
	}
}

// refuseAllNaN fails if a slice has elements left, and skips them all.
func (r *recipe) refuseAllNaN(skipped int) {
	spoilt := r.fold(backend.All, skipped, dtype.Bool)
	if r.gaps.gone != expr.Absent {
		spoilt = r.apply(logicalAnd, spoilt, r.apply(logicalNot, r.fold(backend.All, r.gaps.gone, dtype.Bool)))
	}
	if r.yieldsStates() {
		return
	}
	r.then(func() error {
		found, err := r.anywhere(spoilt, r.keptShape(r.batch.Shape))
		if found {
			return backend.ErrAllNaN
		}
		return err
	})
}

// gappyMarking marks the elements that match their slice's extreme, or the first of them.
func (c *Call) gappyMarking(device backend.Backend) *recipe {
	r := c.newRecipe(device, &c.Input)
	out, kind := r.track(c.Out[0]), backend.Max
	if c.Missing {
		r.store(out, r.fold(backend.All, c.gaps.gone, dtype.Bool))
		return r
	}
	if c.Op == IsMin {
		kind = backend.Min
	}
	x, _ := r.ordered(kind == backend.Max)
	t := r.formula.Type(x)
	tied := r.matches(x, r.fold(kind, r.filled(x, limit(t, kind == backend.Min)), t))
	if c.Variant == "all" {
		r.store(out, tied)
		return r
	}
	r.then(func() error {
		job := backend.Marking{Axes: c.axes, Out: *out, Kind: backend.ArgMax}
		if err := r.bind(&job.Input, tied); err != nil {
			return err
		}
		return device.Mark(&c.Context, &job)
	})
	if c.gaps.gone != expr.Absent {
		// A slice with no element left got a mark on its first.
		firsts := r.track(*out)
		firsts.Shape = c.keptShape(firsts.Shape)
		r.store(firsts, r.replace(r.formula.array(firsts), r.fold(backend.All, c.gaps.gone, dtype.Bool), dtype.FromInt(0)))
	}
	return r
}
