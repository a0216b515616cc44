package ops

import (
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
)

// At most this many slices are under way at once on the CPU, which bounds the temporaries.
const batchSlices = 1 << 17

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
			count *= n
			if axis < 0 || array.Spacing(r.batch.Strides[other]) > array.Spacing(r.batch.Strides[axis]) {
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
	axis += len(v.Shape)
	if axis >= 0 && v.Shape[axis] > 1 {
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
