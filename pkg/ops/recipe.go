package ops

import (
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cpu"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
)

// recipe is an operation made of several jobs on the terms of a call's formula. What one job finds
// for each slice is an array to the terms that follow.
//
// In stages, a recipe's state is those of its folds, one after another.
type recipe struct {
	*Call
	device      backend.Backend
	batch       array.View    // the shape that is under way, with the input's order of axes
	views       []*array.View // cut down to each batch
	temporaries []*array.View
	steps       []func() error
	states      *array.View
	stateBytes  int
}

// newRecipe starts a recipe on an array of elements, or on one that stands for their states.
func (c *Call) newRecipe(device backend.Backend, input *array.View) *recipe {
	r := &recipe{Call: c, device: device, views: slices.Clone(c.formula.arrays)}
	r.batch = array.View{Shape: input.Shape, Strides: slices.Clone(input.Strides), Device: input.Device}
	if c.Stage >= backend.Merge {
		r.states = r.track(*input)
	}
	return r
}

// track returns a copy of a view that follows the batches.
func (r *recipe) track(v array.View) *array.View {
	v.Shape, v.Strides = slices.Clone(v.Shape), slices.Clone(v.Strides)
	r.views = append(r.views, &v)
	return &v
}

// output returns Out[i], which has one element or state for each slice.
func (r *recipe) output(i int) *array.View {
	var out array.View
	if r.yieldsStates() {
		i = 0
	}
	if r.Out[i].Given() {
		r.keptOut(&out, i, r.batch.Shape, r.Keepdims || r.yieldsStates())
	}
	return r.track(out)
}

// temporary returns room for one element for each slice, and its term.
func (r *recipe) temporary(t dtype.Type) (*array.View, int) {
	if r.yieldsStates() {
		return r.output(0), r.constant(dtype.Scalar{Type: t})
	}
	v := &array.View{Type: t}
	r.temporaries = append(r.temporaries, v)
	return v, r.formula.array(v)
}

func (r *recipe) number(x float64) int        { return r.formula.Scalar(dtype.FromFloat(x), expr.Weak) }
func (r *recipe) integer(n int) int           { return r.constant(dtype.FromInt(int64(n))) }
func (r *recipe) constant(s dtype.Scalar) int { return r.formula.Scalar(s, expr.Strong) }

func (r *recipe) apply(f expr.Function, terms ...int) int {
	return r.formula.Apply(f, dtype.None, terms...)
}

func (r *recipe) then(step func() error) { r.steps = append(r.steps, step) }

// onlyIf makes the steps that add adds run only on a batch where a term is true for some slice.
func (r *recipe) onlyIf(term int, add func()) {
	outer := r.steps
	r.steps = nil
	add()
	inner := r.steps
	r.steps = outer
	r.then(func() error {
		found, err := r.anywhere(term, r.keptShape(r.batch.Shape))
		if !found || err != nil {
			return err
		}
		return runSteps(inner)
	})
}

// bind makes view the elements of a term in the batch.
func (r *recipe) bind(view *array.View, term int) error {
	f := &r.formula
	f.shape = r.batch.Shape
	if err := f.bind(view, term); err != nil {
		return err
	}
	// An array that is only loaded can be read in place.
	if len(f.value.Steps) == 1 && len(f.value.loaded) == 1 {
		if loaded := f.arrays[f.value.loaded[0]]; slices.Equal(loaded.Shape, view.Shape) {
			*view = *loaded
		}
	}
	return nil
}

// fold reduces a term to a temporary of type t.
func (r *recipe) fold(kind backend.Kind, term int, t dtype.Type) int {
	out, result := r.temporary(t)
	r.foldInto(backend.Reduction{Kind: kind, Element: r.formula.Type(term), Result: t}, term, expr.Absent, out)
	return result
}

// foldInto runs a job, which lacks only its arrays, on the elements of a term where another is true.
func (r *recipe) foldInto(job backend.Reduction, term, kept int, outs ...*array.View) {
	job.Axes, job.Stage, job.Origin, job.Extent = r.axes, r.Stage, r.reduction.Origin, r.reduction.Extent
	job.Input, job.Where, job.Out = array.View{Type: r.formula.Type(term)}, array.View{}, [2]array.View{}
	offset := r.stateBytes
	if r.Stage != backend.Whole {
		r.stateBytes += cpu.StateBytes(&job)
	}
	r.then(func() error {
		if r.states != nil {
			job.Input.Data, job.Input.Shape, job.Input.Strides = unsafe.Add(r.states.Data, offset), r.states.Shape, r.states.Strides
		} else if err := r.bind(&job.Input, term); err != nil {
			return err
		} else if kept != expr.Absent {
			if err := r.formula.bindIn(&r.formula.mask, &job.Where, kept); err != nil {
				return err
			}
		}
		job.Out[0] = *outs[0]
		if r.yieldsStates() {
			job.Out[0].Data = unsafe.Add(job.Out[0].Data, offset)
		} else if len(outs) > 1 {
			job.Out[1] = *outs[1]
		}
		return r.device.Reduce(&r.Context, &job)
	})
}

// store evaluates a term into out, to whose shape its arrays broadcast.
func (r *recipe) store(out *array.View, term int) {
	if !r.yieldsStates() {
		r.then(func() error { return r.storeNow(out, term) })
	}
}

func (r *recipe) storeNow(out *array.View, term int) error {
	var values array.View
	r.formula.shape = out.Shape
	if err := r.formula.bind(&values, term); err != nil {
		return err
	}
	return r.device.Copy(&r.Context, out, &values)
}
