// Package choose holds the element-wise loops that only move elements.
//
//lane:instances lane=i8,i16,i32,i64
package choose

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

func init() {
	tables := &kernel.Tiers[lane.Tier]
	tables.Where[lane.Size], tables.Repeat[lane.Size] = where, repeat
}

// where is dst[i] = a[i] if condition[i], else b[i].
func where(dst, condition unsafe.Pointer, a, b kernel.Operand, n int) {
	x, y := a.Data, b.Data
	for ; n >= 4*lane.Lanes; n -= 4 * lane.Lanes {
		for k := range 4 { //lane:unroll
			pick(unsafe.Add(dst, k*lane.Bytes), unsafe.Add(condition, k*lane.Lanes), unsafe.Add(x, k*lane.Bytes), unsafe.Add(y, k*lane.Bytes))
		}
		dst, condition, x, y = unsafe.Add(dst, 4*lane.Bytes), unsafe.Add(condition, 4*lane.Lanes), unsafe.Add(x, 4*lane.Bytes&a.Moves), unsafe.Add(y, 4*lane.Bytes&b.Moves)
	}
	for ; n > 0; n -= lane.Lanes {
		pick(dst, condition, x, y)
		dst, condition, x, y = unsafe.Add(dst, lane.Bytes), unsafe.Add(condition, lane.Lanes), unsafe.Add(x, lane.Bytes&a.Moves), unsafe.Add(y, lane.Bytes&b.Moves)
	}
	lane.Leave()
}

//lane:inline
func pick(dst, condition, a, b unsafe.Pointer) {
	lane.Store(dst, lane.Select(lane.LoadFalsehoods(condition), lane.Load(b), lane.Load(a)))
}

// repeat is dst[i*count+k] = src[i*stride]. The excess of one run's last vector is overwritten by the next run.
func repeat(dst, src unsafe.Pointer, stride, n, count int) {
	run := count * lane.Size
	for ; n > 0; n-- {
		copies, to, left := lane.Splat(*(*lane.Elem)(src)), dst, run
		for ; left > 4*lane.Bytes; to, left = unsafe.Add(to, 4*lane.Bytes), left-4*lane.Bytes {
			for k := range 4 { //lane:unroll
				lane.Store(unsafe.Add(to, k*lane.Bytes), copies)
			}
		}
		for k := range 4 { //lane:unroll
			lane.Store(unsafe.Add(to, k*lane.Bytes), copies)
			if left <= (k+1)*lane.Bytes {
				break
			}
		}
		dst = unsafe.Add(dst, run)
		if n > 1 {
			src = unsafe.Add(src, stride)
		}
	}
	lane.Leave()
}
