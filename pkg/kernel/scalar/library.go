package scalar

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
)

// enterLibrary gives Go's own functions to the primitives that have no vector loop.
func enterLibrary[T float32 | float64](loops *kernel.Elementwise, t dtype.Type) {
	for op, f := range map[expr.Op]func(float64) float64{
		expr.Sin: math.Sin, expr.Cos: math.Cos, expr.Exp: math.Exp, expr.Exp2: math.Exp2, expr.Log: math.Log, expr.Log2: math.Log2,
	} {
		if loops.Unary[op][t] == nil {
			loops.Unary[op][t] = func(dst, src unsafe.Pointer, n int) {
				results := unsafe.Slice((*T)(dst), n)
				for i, x := range unsafe.Slice((*T)(src), n) {
					results[i] = T(f(float64(x)))
				}
			}
		}
	}
	if loops.Binary[expr.Power][t] == nil {
		loops.Binary[expr.Power][t] = func(dst unsafe.Pointer, a, b kernel.Operand, n int) {
			results := unsafe.Slice((*T)(dst), n)
			for i := range results {
				results[i] = T(math.Pow(float64(at[T](a, i)), float64(at[T](b, i))))
			}
		}
	}
}
