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
	for ; n >= 4*wide.Lanes; n -= 4 * wide.Lanes {
		for k := range 4 { //lane:unroll
			move(unsafe.Add(dst, k*wide.Bytes), unsafe.Add(src, k*wide.Lanes*lane.Size))
		}
		dst, src = unsafe.Add(dst, 4*wide.Bytes), unsafe.Add(src, 4*wide.Lanes*lane.Size)
	}
	for ; n > 0; n -= wide.Lanes {
		move(dst, src)
		dst, src = unsafe.Add(dst, wide.Bytes), unsafe.Add(src, wide.Lanes*lane.Size)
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
