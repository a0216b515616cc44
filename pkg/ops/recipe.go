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

// At most this many slices are under way at once on the CPU, which bounds the temporaries.
const batchSlices = 1 << 17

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
func (r *recipe) whole(n int) int             { return r.constant(dtype.FromInt(int64(n))) }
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
		if job.Out[0] = *outs[0]; r.yieldsStates() {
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

// run does the steps, on one batch after another.
func (r *recipe) run() error {
	count := (array.AllAxes(len(r.batch.Shape)) &^ r.axes).SliceLength(r.batch.Shape)
	if count == 0 {
		return nil
	}
	defer func(shape []int) { r.formula.shape = shape }(r.formula.shape)
	if len(r.temporaries) == 0 {
		return r.runBatch(nil, 0)
	}
	pitch, most := 0, r.slicesAtOnce()
	for _, v := range r.temporaries {
		pitch = max(pitch, v.Type.Size()*min(count, most))
	}
	pitch = (pitch + 15) &^ 15
	return r.withScratch(r.device, pitch*len(r.temporaries), func(memory unsafe.Pointer) error { return r.split(memory, pitch, most) })
}

// slicesAtOnce is the size of a batch. A GPU spends too much of a small one on launches, so there the
// temporaries may take a sixteenth of the largest operand.
func (r *recipe) slicesAtOnce() int {
	most := batchSlices
	for _, v := range r.views {
		if v.Device != array.CPU && v.Size() > 0 {
			low, high := v.Extent()
			most = max(most, (high-low)/16/(16*len(r.temporaries)))
		}
	}
	return most
}

// Host memory up to this size comes from Go's heap, which spares a small call the page faults.
const mostHeapScratch = 64 << 10

// withScratch lends memory on the device to some work.
func (c *Call) withScratch(device backend.Backend, bytes int, work func(unsafe.Pointer) error) error {
	if c.Input.Device == array.CPU && bytes <= mostHeapScratch {
		return work(unsafe.Pointer(&make([]uint64, bytes/8+1)[0]))
	}
	memory, err := device.Allocate(&c.Context, bytes)
	if err != nil {
		return err
	}
	defer device.Release(&c.Context, memory, bytes)
	return work(memory)
}

// split halves the batch along its outermost kept axis until few enough slices are left.
func (r *recipe) split(memory unsafe.Pointer, pitch, most int) error {
	shape, axis, count := r.batch.Shape, -1, 1
	for other, n := range shape {
		if n > 1 && !r.axes.Has(other) {
			if count *= n; axis < 0 || array.Spacing(r.batch.Strides[other]) > array.Spacing(r.batch.Strides[axis]) {
				axis = other
			}
		}
	}
	if count <= most {
		return r.runBatch(memory, pitch)
	}
	views := append(r.views, &r.batch)
	whole := make([]array.View, len(views))
	for i, v := range views {
		whole[i] = *v
	}
	defer func() {
		for i, v := range views {
			*v = whole[i]
		}
	}()
	for _, part := range [...][2]int{{0, shape[axis] / 2}, {shape[axis] / 2, shape[axis]}} {
		for i, v := range views {
			*v = narrowed(whole[i], axis-len(shape), part)
		}
		if err := r.split(memory, pitch, most); err != nil {
			return err
		}
	}
	return nil
}

func (r *recipe) runBatch(memory unsafe.Pointer, pitch int) error {
	for i, v := range r.temporaries {
		*v = perSlice(unsafe.Add(memory, i*pitch), v.Type, &r.batch, r.axes)
	}
	return runSteps(r.steps)
}

func runSteps(steps []func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// narrowed returns a range of v along an axis that counts from the end, unless v broadcasts on it.
func narrowed(v array.View, axis int, part [2]int) array.View {
	if axis += len(v.Shape); axis >= 0 && v.Shape[axis] > 1 {
		if v.Data != nil {
			v.Data = unsafe.Add(v.Data, part[0]*v.Strides[axis])
		}
		v.Shape = slices.Clone(v.Shape)
		v.Shape[axis] = part[1] - part[0]
	}
	return v
}

// perSlice lays out memory as a reduction's Out, with its axes in the order of like's.
func perSlice(memory unsafe.Pointer, t dtype.Type, like *array.View, axes array.Axes) array.View {
	v := array.View{Data: memory, Shape: slices.Clone(like.Shape), Strides: make([]int, len(like.Shape)), Device: like.Device, Type: t}
	for axis := range v.Shape {
		if axes.Has(axis) {
			v.Shape[axis] = 1
		}
	}
	array.Pack(v.Strides, v.Shape, like.Strides, t.Size())
	for axis := range v.Shape {
		if axes.Has(axis) {
			v.Strides[axis] = 0
		}
	}
	return v
}
