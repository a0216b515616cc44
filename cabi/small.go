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
	if !isPlain(r) || !configured.Load() {
		return false
	}
	input := r.input
	shape := dimensions(&input.shape)[:input.ndim]
	first, end := 0, len(shape)
	if r.axes != nil {
		if first = int(*r.axes); first < 0 {
			first += len(shape)
		}
		if end = first + 1; uint(first) >= uint(len(shape)) {
			return false
		}
	}
	var box plan.Box
	if !box.Set(shape, dimensions(&input.strides)[:len(shape)], first, end) {
		return false
	}
	debug.SetPanicOnFault(true)
	defer func() {
		if !done {
			_ = recover() // the general path meets the same fault
		}
	}()
	shortcut := ops.ShortcutFor(ops.Op(r.op), dtype.Type(input.dtype), int(r.ddof))
	if !shortcut.Exists() {
		return false
	}
	var outs [2]unsafe.Pointer
	bytes := box.Outer.N * box.Inner.N * shortcut.Result.Size()
	for i := range shortcut.NumResults {
		result := &reply.results[i]
		if outs[i] = result.array.data; outs[i] == nil || int(result.capacity) < bytes {
			return false
		}
		describePacked(result, shortcut.Result, bytes, shape, first, end, bool(r.keepdims))
	}
	reply.count = C.int32_t(shortcut.NumResults)
	return shortcut.Run(input.data, &box, &outs)
}

// isPlain reports whether a request is valid as far as runSmall looks, and uses nothing else.
func isPlain(r *C.ndfold_request) bool {
	if r == nil || r.input == nil {
		return false
	}
	a := r.input
	return r.dtype|r.stage|r.source|a.device == 0 && uint32(r.op) < uint32(ops.OpCount) &&
		r.out[0] == nil && r.out[1] == nil && r.where == nil && r.initial == nil && r.mean == nil && r.ranks == nil &&
		(r.axes == nil && r.axis_count == 0 || r.axes != nil && r.axis_count == 1) && (r.ddof == 0 || r.ddof == 1) &&
		a.data != nil && !bool(a.swapped) && uint32(a.dtype-1) < uint32(dtype.Count-1) && uint32(a.ndim) <= array.MaxDims
}

// describePacked describes a result in C order, whose input loses the axes from first up to end.
func describePacked(result *C.ndfold_result, t dtype.Type, bytes int, shape []int, first, end int, keepdims bool) {
	a, rank := &result.array, len(shape)
	if !keepdims {
		rank -= end - first
	}
	result.size, result.wants_zeros = C.int64_t(bytes), false
	a.dtype, a.ndim, a.device, a.swapped, a.read_only, a.weak = C.int32_t(t), C.int32_t(rank), 0, false, false, false
	for axis, stride := len(shape)-1, t.Size(); rank > 0; axis-- {
		n := shape[axis]
		if axis >= first && axis < end {
			if n = 1; !keepdims {
				continue
			}
		}
		rank--
		a.shape[rank], a.strides[rank] = C.int64_t(n), C.int64_t(stride)
		stride *= n
	}
}
