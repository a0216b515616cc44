package main

// #include "ndfold.h"
import "C"

import (
	"sync/atomic"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/ops"
)

// readRequest fills the call's arguments, which borrow the request's memory.
func readRequest(call *ops.Call, r *C.ndfold_request) error {
	if err := checkRequest(r); err != nil {
		return err
	}
	call.Args = ops.Args{}
	call.Op, call.Dtype, call.Ddof, call.N = ops.Op(r.op), dtype.Type(r.dtype), float64(r.ddof), int(r.n)
	call.Keepdims, call.Reverse, call.Sorted, call.Missing = bool(r.keepdims), bool(r.reverse), bool(r.sorted), bool(r.missing)
	call.Axes, call.AllAxes = borrowInts(r.axes, int(r.axis_count)), r.axes == nil
	call.Variant = borrowString(r.variant)
	call.Fresh = r.out[0] == nil && r.out[1] == nil
	call.Context = backend.Context{Cancel: (*atomic.Uint32)(unsafe.Pointer(r.cancel)), Stream: uintptr(r.stream)}
	if r.step_count != 0 {
		if err := readFormula(call, r); err != nil {
			return err
		}
	} else if err := readView(&call.Input, r.input, "the input"); err != nil {
		return err
	}
	if r.stage != C.NDFOLD_WHOLE {
		rank := len(call.Input.Shape)
		call.Stage, call.Source = backend.Stage(r.stage), dtype.Type(r.source)
		call.SourceMasked, call.SourceTimes = bool(r.source_masked), bool(r.source_times)
		call.Origin, call.Extent = borrowInts(r.origin, rank), borrowInts(r.extent, rank)
		call.DigitBits = int(r.digit_bits)
		if r.brackets != nil {
			if err := readView(&call.Brackets, r.brackets, "brackets"); err != nil {
				return err
			}
		}
	}
	if call.Fresh && r.where == nil && r.initial == nil && r.mean == nil && r.ranks == nil {
		return nil
	}
	return readOptionalViews(call, r)
}

func checkRequest(r *C.ndfold_request) error {
	switch {
	case r == nil || r.input == nil && r.step_count == 0:
		return fault.New(fault.Value, "the request has no input")
	case uint32(r.op) >= uint32(ops.OpCount):
		return fault.New(fault.Value, "unknown operation %d", r.op)
	case uint32(r.stage) > uint32(backend.Narrow):
		return fault.New(fault.Value, "unknown stage %d", r.stage)
	case uint32(r.dtype) >= uint32(dtype.Count):
		return fault.New(fault.Type, "unknown dtype %d", r.dtype)
	case uint32(r.source) >= uint32(dtype.Count):
		return fault.New(fault.Type, "unknown source dtype %d", r.source)
	case uint32(r.axis_count) > array.MaxDims || r.axes == nil && r.axis_count != 0:
		return fault.New(fault.Value, "axis_count is %d, which does not fit axes", r.axis_count)
	}
	return nil
}

func readOptionalViews(call *ops.Call, r *C.ndfold_request) error {
	for _, out := range r.out {
		if out != nil && out.read_only {
			return fault.New(fault.Value, "out is read-only")
		}
	}
	call.WeakRanks = r.ranks != nil && bool(r.ranks.weak)
	call.WeakMean = r.mean != nil && bool(r.mean.weak)
	for _, operand := range [...]struct {
		view       *array.View
		descriptor *C.ndfold_array
		name       string
	}{
		{&call.Out[0], r.out[0], "out"},
		{&call.Out[1], r.out[1], "out"},
		{&call.Where, r.where, "where"},
		{&call.Initial, r.initial, "initial"},
		{&call.Mean, r.mean, "mean"},
		{&call.Ranks, r.ranks, "ranks"},
	} {
		if operand.descriptor == nil {
			continue
		}
		if err := readView(operand.view, operand.descriptor, operand.name); err != nil {
			return err
		}
	}
	return nil
}

func readView(view *array.View, a *C.ndfold_array, name string) error {
	switch {
	case a.dtype <= 0 || a.dtype >= C.int32_t(dtype.Count):
		return fault.New(fault.Type, "%s has the unknown dtype %d", name, a.dtype)
	case a.ndim < 0 || a.ndim > array.MaxDims:
		return fault.New(fault.Value, "%s has %d dimensions, not 0 to %d", name, a.ndim, array.MaxDims)
	}
	view.Data, view.Type, view.Device, view.Swapped = a.data, dtype.Type(a.dtype), array.Device(a.device), bool(a.swapped)
	view.Shape, view.Strides = dimensions(&a.shape)[:a.ndim], dimensions(&a.strides)[:a.ndim]
	view.Times, view.Mask = bool(a.times), nil
	if a.mask != nil {
		if a.mask.mask != nil {
			return fault.New(fault.Value, "the mask of %s has a mask itself", name)
		}
		view.Mask = new(array.View)
		if err := readView(view.Mask, a.mask, "a mask"); err != nil {
			return err
		}
	}
	return view.Check(name)
}

func writeView(a *C.ndfold_array, view *array.View) {
	a.dtype, a.ndim, a.device = C.int32_t(view.Type), C.int32_t(len(view.Shape)), C.int32_t(view.Device)
	a.swapped, a.read_only, a.weak, a.times, a.mask = false, false, false, C.bool(view.Times), nil
	for axis, n := range view.Shape {
		a.shape[axis], a.strides[axis] = C.int64_t(n), C.int64_t(view.Strides[axis])
	}
}

func dimensions(values *[array.MaxDims]C.int64_t) *[array.MaxDims]int {
	return (*[array.MaxDims]int)(unsafe.Pointer(values))
}
