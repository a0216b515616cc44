package main

// #include "ndfold.h"
import "C"

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/ops"
)

// readFormula gives the call the request's expression.
func readFormula(call *ops.Call, r *C.ndfold_request) error {
	if r.step_count < 0 || r.operand_count < 1 || r.steps == nil || r.operands == nil {
		return fault.New(fault.Value, "an expression needs steps and operands")
	}
	if err := call.NewFormula(int(r.operand_count), unsafe.Slice((*expr.Call)(unsafe.Pointer(r.steps)), r.step_count)); err != nil {
		return err
	}
	call.Formula.WhereCall = int(r.where_step) - 1
	for i, a := range unsafe.Slice(r.operands, r.operand_count) {
		if a == nil {
			return fault.New(fault.Value, "operand %d is missing", i)
		}
		operand := &call.Formula.Operands[i]
		if err := readView(&operand.View, a, "an operand"); err != nil {
			return err
		}
		operand.Weakness = weaknessOf(a)
	}
	return nil
}

func weaknessOf(a *C.ndfold_array) expr.Weakness {
	switch {
	case !bool(a.weak):
		return expr.Strong
	case bool(a.huge) && dtype.Type(a.dtype) == dtype.Float64:
		return expr.WeakHuge
	}
	return expr.Weak
}
