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
	i := 0
	for ; i+4*lane.Lanes <= n; i += 4 * lane.Lanes {
		at, flags := i*lane.Size, unsafe.Add(condition, i)
		to, x, y := unsafe.Add(dst, at), unsafe.Add(a.Data, at&a.Moves), unsafe.Add(b.Data, at&b.Moves)
		for k := range 4 { //lane:unroll
			pick(unsafe.Add(to, k*lane.Bytes), unsafe.Add(flags, k*lane.Lanes), unsafe.Add(x, k*lane.Bytes), unsafe.Add(y, k*lane.Bytes))
		}
	}
	for ; i < n; i += lane.Lanes {
		pick(unsafe.Add(dst, i*lane.Size), unsafe.Add(condition, i), a.At(i*lane.Size), b.At(i*lane.Size))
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
	for i := range n {
		copies, to := lane.Splat(*(*lane.Elem)(unsafe.Add(src, i*stride))), unsafe.Add(dst, i*run)
		lane.Store(to, copies)
		for at := lane.Bytes; at < run; at += lane.Bytes {
			lane.Store(unsafe.Add(to, at), copies)
		}
	}
	lane.Leave()
}
