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
	i, end := 0, n*lane.Size
	for ; i+4*lane.Bytes <= end; i += 4 * lane.Bytes {
		to, from := unsafe.Add(dst, i), unsafe.Add(src, i)
		for k := range 4 { //lane:unroll
			x := lane.Load(unsafe.Add(from, k*lane.Bytes))
			lane.Store(unsafe.Add(to, k*lane.Bytes), lane.Abs(x))
		}
	}
	for ; i < end; i += lane.Bytes {
		x := lane.Load(unsafe.Add(src, i))
		lane.Store(unsafe.Add(dst, i), lane.Abs(x))
	}
	lane.Leave()
}
