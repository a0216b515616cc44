// Package binary holds the element-wise loops that give two numbers' own type.
//
//lane:instances lane=f32,f64 class=dtype.Real Or=Add,Subtract,Multiply,Divide,Maximum,Minimum
//lane:instances lane=i8,i16,i32,i64 class=dtype.Signed Or=Add,Subtract,Multiply,Maximum,Minimum,And,Or,Xor
//lane:instances lane=i8,i16,i32,i64 class=dtype.Unsigned Or=Maximum,Minimum
//lane:instances lane=i8 class=dtype.Boolean Or=And,Or,Xor FlipSign=Truth
package binary

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const class = dtype.Unsigned

func init() { kernel.Tiers[lane.Tier].Binary[expr.Or][dtype.Of(class, lane.Size)] = binary }

// binary is dst[i] = a[i] | b[i], or the operation that an instance puts in place of Or. The
// pointers themselves advance, here and in other loops: from an index, the compiler makes two more
// instructions for each address.
func binary(dst unsafe.Pointer, a, b kernel.Operand, n int) {
	x, y := a.Data, b.Data
	for ; n >= 4*lane.Lanes; n -= 4 * lane.Lanes {
		for k := range 4 { //lane:unroll
			combine(unsafe.Add(dst, k*lane.Bytes), unsafe.Add(x, k*lane.Bytes), unsafe.Add(y, k*lane.Bytes))
		}
		dst, x, y = unsafe.Add(dst, 4*lane.Bytes), unsafe.Add(x, 4*lane.Bytes&a.Moves), unsafe.Add(y, 4*lane.Bytes&b.Moves)
	}
	for ; n > 0; n -= lane.Lanes {
		combine(dst, x, y)
		dst, x, y = unsafe.Add(dst, lane.Bytes), unsafe.Add(x, lane.Bytes&a.Moves), unsafe.Add(y, lane.Bytes&b.Moves)
	}
	lane.Leave()
}

//lane:inline
func combine(dst, a, b unsafe.Pointer) {
	x, y := lane.Load(a), lane.Load(b)
	if class <= dtype.Unsigned {
		x, y = lane.FlipSign(x), lane.FlipSign(y)
	}
	x = lane.Or(x, y)
	if class == dtype.Unsigned {
		x = lane.FlipSign(x)
	}
	lane.Store(dst, x)
}
