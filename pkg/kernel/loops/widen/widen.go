// Package widen holds the casts that are one load, or a load of int32 and its conversion to float32.
//
//lane:instances lane=b8,i8,u8,i16,u16 wide=i32
//lane:instances lane=i32,u32 wide=i64
//lane:instances lane=bf16 wide=f32
//lane:instances lane=r64 wide=f64
//lane:instances lane=i8,u8 wide=i16 LoadTerm=LoadShort
//lane:instances lane=i8,i16 wide=i64 LoadTerm=LoadWide
//lane:instances lane=i8,u8,i16,u16,i32,f32 wide=f64 LoadTerm=LoadReal
//lane:instances lane=b8,i8,u8,i16,u16 wide=f32 converts=1
//lane:instances lane=i32 wide=f32 converts=1 LoadTerm=Load
package widen

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	wide "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i8"
)

const converts = 0

func init() { kernel.Tiers[lane.Tier].Cast[lane.Type][wide.Type] = widen }

func widen(dst, src unsafe.Pointer, n int) {
	i := 0
	for ; i+4*wide.Lanes <= n; i += 4 * wide.Lanes {
		to, from := unsafe.Add(dst, i*wide.Size), unsafe.Add(src, i*lane.Size)
		for k := range 4 { //lane:unroll
			move(unsafe.Add(to, k*wide.Bytes), unsafe.Add(from, k*wide.Lanes*lane.Size))
		}
	}
	for ; i < n; i += wide.Lanes {
		move(unsafe.Add(dst, i*wide.Size), unsafe.Add(src, i*lane.Size))
	}
	lane.Leave()
}

//lane:inline
func move(dst, src unsafe.Pointer) {
	x := lane.LoadTerm(src)
	if converts == 1 { //lane:unroll
		f32.Store(dst, f32.FromInts(x))
	}
	if converts == 0 { //lane:unroll
		wide.Store(dst, x)
	}
}
