// Package unary holds the element-wise loops that are one instruction on one number.
//
//lane:instances lane=f32,f64 Abs=Abs,Negative,Floor,Ceil,Rint,Sqrt
//lane:instances lane=i8,i16,i32,i64 Abs=Abs,Negative,Not
package unary

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
)

func init() { kernel.Tiers[lane.Tier].Unary[expr.Abs][lane.Type] = unary }

// unary is dst[i] = |src[i]|, or another operation in place of that.
func unary(dst, src unsafe.Pointer, n int) {
	for ; n >= 4*lane.Lanes; n -= 4 * lane.Lanes {
		for k := range 4 { //lane:unroll
			one(unsafe.Add(dst, k*lane.Bytes), unsafe.Add(src, k*lane.Bytes))
		}
		dst, src = unsafe.Add(dst, 4*lane.Bytes), unsafe.Add(src, 4*lane.Bytes)
	}
	for ; n > 0; n -= lane.Lanes {
		one(dst, src)
		dst, src = unsafe.Add(dst, lane.Bytes), unsafe.Add(src, lane.Bytes)
	}
	lane.Leave()
}

//lane:inline
func one(dst, src unsafe.Pointer) {
	x := lane.Load(src)
	lane.Store(dst, lane.Abs(x))
}
