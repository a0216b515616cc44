// Package compare holds the element-wise comparisons.
//
//lane:instances lane=f32,f64 class=dtype.Real Less=Less,LessEqual,Equal,NotEqual
//lane:instances lane=i8,i16,i32,i64 class=dtype.Signed Less=Less,LessEqual,Equal,NotEqual
//lane:instances lane=i8,i16,i32,i64 class=dtype.Unsigned Less=Less,LessEqual
package compare

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const class = dtype.Unsigned

func init() { kernel.Tiers[lane.Tier].Binary[expr.Less][dtype.Of(class, lane.Size)] = compare }

// compare is dst[i] = a[i] < b[i], or another comparison in place of that.
func compare(dst unsafe.Pointer, a, b kernel.Operand, n int) {
	x, y := a.Data, b.Data
	for ; n >= 4*lane.Lanes; n -= 4 * lane.Lanes {
		for k := range 4 { //lane:unroll
			judge(unsafe.Add(dst, k*lane.Lanes), unsafe.Add(x, k*lane.Bytes), unsafe.Add(y, k*lane.Bytes))
		}
		dst, x, y = unsafe.Add(dst, 4*lane.Lanes), unsafe.Add(x, 4*lane.Bytes&a.Moves), unsafe.Add(y, 4*lane.Bytes&b.Moves)
	}
	for ; n > 0; n -= lane.Lanes {
		judge(dst, x, y)
		dst, x, y = unsafe.Add(dst, lane.Lanes), unsafe.Add(x, lane.Bytes&a.Moves), unsafe.Add(y, lane.Bytes&b.Moves)
	}
	lane.Leave()
}

//lane:inline
func judge(dst, a, b unsafe.Pointer) {
	x, y := lane.Load(a), lane.Load(b)
	if class == dtype.Unsigned {
		x, y = lane.FlipSign(x), lane.FlipSign(y)
	}
	lane.StoreTruths(dst, lane.Less(x, y))
}
