//go:build cuda

package cuda

import (
	"fmt"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cuda/device"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/plan"
)

// copyParams is the twin of Copy in kernels/copy.cu.
type copyParams struct {
	input, output device.Ptr
	count         int64
	offsets       [1 + manyAxes*(divisorWords+2)]uint64
}

// Copy enqueues a cast of src into dst.
func (Backend) Copy(ctx *backend.Context, dst, src *array.View) error {
	return run(ctx, src, func(q *device.Queue, src *array.View) error { return copyView(q, dst, src) })
}

// copyView casts src into dst, which has the same shape.
func copyView(q *device.Queue, dst, src *array.View) error {
	const threads, loads = 256, 4
	input, src, err := loaderOf(q, src, widestItem(src))
	if err != nil {
		return err
	}
	var loop plan.Loop
	loop.Build(dst, 0, false, src) // in dst's order: scattered stores cost more than scattered loads
	axes, err := stridedAxes(loop.Kept, src, dst)
	if err != nil || loop.Outputs == 0 {
		return err
	}
	params := copyParams{input: elementAt(src, 0), output: elementAt(dst, 0), count: int64(loop.Outputs)}
	alike := dst.Type == src.Type && len(axes) == 1 && axes[0].stride == [4]int{1, 1}
	if alike && input.source == "" {
		q.Copy(params.output, params.input, loop.Outputs*dst.Type.Size())
		return nil
	}
	if (alike || dst.Type == src.Type && loop.Outputs == 1) && input.source != "" &&
		params.output%device.Ptr(input.width*dst.Type.Size()) == 0 {
		evaluateDense(q, &input, params.output, loop.Outputs)
		return nil
	}
	fillIndexer(params.offsets[:], axes, 2)
	name := fmt.Sprintf("copy_strided<%s, %s, %d>", input.name, typeNames[dst.Type], loads)
	grid := device.Grid{Blocks: ceilDiv(loop.Outputs, threads*loads), Threads: threads}
	device.Launch(q, input.kernel("copy.cu", name), grid, &params)
	return nil
}

// clearView sets every element of v to zero.
func clearView(q *device.Queue, v *array.View) error {
	var loop plan.Loop
	loop.Build(v, 0, false)
	if len(loop.Kept) == 1 && loop.Kept[0].Stride == v.Type.Size() {
		q.Fill(elementAt(v, 0), 0, loop.Outputs*v.Type.Size())
		return nil
	}
	zero := array.View{Data: asData(q.Zeroed(1)), Shape: v.Shape, Strides: make([]int, len(v.Shape)), Type: dtype.Bool}
	return copyView(q, v, &zero)
}

// perSlice returns scratch with an element for each slice of input, shaped like a reduction's Out.
func perSlice(q *device.Queue, t dtype.Type, input *array.View, axes array.Axes) array.View {
	rank := len(input.Shape)
	v := array.View{Shape: make([]int, rank), Strides: make([]int, rank), Device: input.Device, Type: t}
	for axis, n := range input.Shape {
		if v.Shape[axis] = n; axes.Has(axis) {
			v.Shape[axis] = 1
		}
	}
	array.Pack(v.Strides, v.Shape, input.Strides, t.Size())
	for axis := range v.Strides {
		if axes.Has(axis) {
			v.Strides[axis] = 0
		}
	}
	v.Data = asData(q.Scratch(v.Size() * t.Size()))
	return v
}

// asData puts a device address where a view keeps it. The host never follows it.
func asData(p device.Ptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&p)) }
