package main

// #include "ndfold.h"
import "C"

import (
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/ops"
	"github.com/ndfold/ndfold/pkg/tile"
)

// runSmallStep runs one element-wise function on scalars and on small C-contiguous arrays of one
// shape. It leaves everything else to the general path, which is also the one that reports errors.
func runSmallStep(r *C.ndfold_request, reply *C.ndfold_reply) (status C.int32_t, done bool) {
	if !isPlainStep(r) || configure() != nil {
		return 0, false
	}
	debug.SetPanicOnFault(true)
	defer func() {
		if !done {
			_ = recover() // the general path meets the same fault
		}
	}()
	key := ops.StepKey{Call: *(*expr.Call)(unsafe.Pointer(r.steps)), Tier: kernel.Active()}
	operands := unsafe.Slice(r.operands, r.operand_count)
	like, n := readStepOperands(&key, operands)
	if n == 0 {
		return 0, false
	}
	steps := ops.StepsPool.Get().(*ops.Steps)
	defer ops.StepsPool.Put(steps)
	step := steps.Find(&key)
	if n > step.Longest {
		return 0, false
	}
	out := r.out[0]
	reply.count = 1
	if out == nil {
		result := &reply.results[0]
		describeResult(result, step.Result, int(like.ndim), n)
		packAxes(&result.array, step.Result.Size(), shapeOf(like), 0, 0)
		out = &result.array
		if out.data == nil || result.capacity < result.size {
			return C.NDFOLD_NEEDS_ROOM, true
		}
	} else if !suitsAsOut(out, step.Result, like, n, operands) {
		return 0, false
	}
	for load, operand := range step.Loaded {
		step.Point(load, operands[operand].data)
	}
	step.Run(out.data, n)
	return C.NDFOLD_OK, true
}

// isPlainStep is isPlain for runSmallStep.
func isPlainStep(r *C.ndfold_request) bool {
	return r != nil && r.step_count == 1 && r.op == C.NDFOLD_EVALUATE && r.steps != nil && r.operands != nil &&
		uint32(r.operand_count-1) < ops.MaxStepOperands && r.dtype|r.stage|r.source|r.where_step|r.axis_count == 0 &&
		r.out[1] == nil && r.where == nil && r.initial == nil && r.mean == nil && r.ranks == nil && !bool(r.missing)
}

// readStepOperands fills the key, and returns one of the arrays and its size, or 0 if an operand is unfit.
func readStepOperands(key *ops.StepKey, operands []*C.ndfold_array) (like *C.ndfold_array, n int) {
	for i, a := range operands {
		if !isPlainArray(a) {
			return nil, 0
		}
		t := dtype.Type(a.dtype)
		if a.ndim == 0 {
			key.Operands[i], key.Bits[i] = ops.StepOperand{Type: t, Weakness: weaknessOf(a)}, dtype.Load(t, a.data, false).Bits
			continue
		}
		if like == nil {
			like = a
		}
		if n = packedSize(a, like); n == 0 || !tile.Roomy(uintptr(a.data)+uintptr(n*t.Size()-1)) {
			return nil, 0
		}
		key.Operands[i] = ops.StepOperand{Type: t, IsArray: true}
	}
	return like, n
}

func shapeOf(a *C.ndfold_array) []int { return dimensions(&a.shape)[:a.ndim] }

// packedSize returns the size of an array that is C-contiguous, has like's shape and is not huge, or 0.
func packedSize(a, like *C.ndfold_array) int {
	const huge = 1 << 24
	shape, size, n := shapeOf(a), dtype.Type(a.dtype).Size(), 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if uint(shape[axis]-1) >= huge || n >= huge || shape[axis] > 1 && int(a.strides[axis]) != n*size {
			return 0
		}
		n *= shape[axis]
	}
	if a != like && !slices.Equal(shape, shapeOf(like)) {
		return 0
	}
	return n
}

// suitsAsOut reports whether out needs no cast, and is either exactly an operand or apart from it.
func suitsAsOut(out *C.ndfold_array, t dtype.Type, like *C.ndfold_array, n int, operands []*C.ndfold_array) bool {
	if !isPlainArray(out) || bool(out.read_only) || dtype.Type(out.dtype) != t || packedSize(out, like) == 0 {
		return false
	}
	for _, a := range operands {
		from, to, size := uintptr(a.data), uintptr(out.data), dtype.Type(a.dtype).Size()
		if a.ndim > 0 && from < to+uintptr(n*t.Size()) && to < from+uintptr(n*size) && (from != to || size != t.Size()) {
			return false
		}
	}
	return true
}
