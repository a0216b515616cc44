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
		switch {
		case !bool(a.weak):
			operand.Weakness = expr.Strong
		case bool(a.huge) && operand.Type == dtype.Float64:
			operand.Weakness = expr.WeakHuge
		default:
			operand.Weakness = expr.Weak
		}
	}
	return nil
}
