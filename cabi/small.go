package main

// #include "ndfold.h"
import "C"

import (
	"runtime/debug"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/ops"
	"github.com/ndfold/ndfold/pkg/plan"
)

// runSmall runs a small reduction or median that has no options, and reports whether it did. It leaves
// everything else to the general path, which is also the one that reports errors.
func runSmall(r *C.ndfold_request, reply *C.ndfold_reply) (done bool) {
	if !isPlain(r) {
		return false
	}
	debug.SetPanicOnFault(true)
	defer func() {
		if !done {
			_ = recover() // the general path meets the same fault
		}
	}()
	input, op, ddof := r.input, ops.Op(r.op), int(r.ddof)
	shortcut := ops.KnownShortcut(op, dtype.Type(input.dtype), ddof)
	if shortcut == nil {
		if configure() != nil {
			return false
		}
		shortcut = ops.LearnShortcut(op, dtype.Type(input.dtype), ddof)
	}
	reply.count = C.int32_t(shortcut.NumResults)
	if result := &reply.results[0]; shortcut.Reduction != nil && isVectorToScalar(r, result) &&
		shortcut.Reduction.ReduceRun(input.data, int(input.shape[0]), int(input.strides[0]), result.array.data) {
		describeResult(result, shortcut.Result, 0, 1)
		return true
	}
	return shortcut.Exists() && runBox(shortcut, r, reply)
}

func isVectorToScalar(r *C.ndfold_request, result *C.ndfold_result) bool {
	return r.input.ndim == 1 && uint64(r.input.shape[0]-1) < plan.MaxBox && !bool(r.keepdims) &&
		(r.axes == nil || *r.axes == 0 || *r.axes == -1) && result.array.data != nil && result.capacity >= 8
}

func runBox(shortcut *ops.Shortcut, r *C.ndfold_request, reply *C.ndfold_reply) bool {
	input := r.input
	shape := dimensions(&input.shape)[:input.ndim]
	first, end := 0, len(shape)
	if r.axes != nil {
		if first = int(*r.axes); first < 0 {
			first += len(shape)
		}
		end = first + 1
		if uint(first) >= uint(len(shape)) {
			return false
		}
	}
	var box plan.Box
	if !box.Set(shape, dimensions(&input.strides)[:len(shape)], first, end) {
		return false
	}
	rank := len(shape)
	if !r.keepdims {
		rank -= end - first
	}
	var outs [2]unsafe.Pointer
	for i := range shortcut.NumResults {
		result := &reply.results[i]
		describeResult(result, shortcut.Result, rank, box.Outer.N*box.Inner.N)
		outs[i] = result.array.data
		if outs[i] == nil || result.capacity < result.size {
			return false
		}
		packAxes(&result.array, shortcut.Result.Size(), shape, first, end)
	}
	return shortcut.Run(input.data, &box, &outs)
}

// isPlain reports whether a request is valid as far as runSmall looks, and uses nothing else.
func isPlain(r *C.ndfold_request) bool {
	if r == nil || r.input == nil {
		return false
	}
	return r.dtype|r.step_count|r.stage|r.source == 0 && uint32(r.op) < uint32(ops.OpCount) &&
		r.out[0] == nil && r.out[1] == nil && r.where == nil && r.initial == nil && r.mean == nil && r.ranks == nil &&
		(r.axes == nil && r.axis_count == 0 || r.axes != nil && r.axis_count == 1) && (r.ddof == 0 || r.ddof == 1) &&
		!bool(r.missing) && isPlainArray(r.input)
}

func isPlainArray(a *C.ndfold_array) bool {
	return a != nil && a.data != nil && a.device == 0 && a.mask == nil && !bool(a.swapped || a.times) &&
		uint32(a.dtype-1) < uint32(dtype.Count-1) && uint32(a.ndim) <= array.MaxDims
}

func describeResult(result *C.ndfold_result, t dtype.Type, rank, elements int) {
	a := &result.array
	result.size, result.wants_zeros, a.times, a.mask = C.int64_t(elements*t.Size()), false, false, nil
	a.dtype, a.ndim, a.device, a.swapped, a.read_only, a.weak = C.int32_t(t), C.int32_t(rank), 0, false, false, false
}

// packAxes lays a result out in C order. The axes of shape from first up to end are reduced.
func packAxes(a *C.ndfold_array, stride int, shape []int, first, end int) {
	keepdims := int(a.ndim) == len(shape)
	for axis, rank := len(shape)-1, int(a.ndim); rank > 0; axis-- {
		n := shape[axis]
		if axis >= first && axis < end {
			n = 1
			if !keepdims {
				continue
			}
		}
		rank--
		a.shape[rank], a.strides[rank] = C.int64_t(n), C.int64_t(stride)
		stride *= n
	}
}
