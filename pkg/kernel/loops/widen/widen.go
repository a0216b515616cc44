// Package widen casts each narrow type to its term, which holds it exactly.
//
//lane:instances lane=b8,i8,u8,i16,u16 term=i32
//lane:instances lane=i32,u32 term=i64
//lane:instances lane=bf16 term=f32
package widen

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	term "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i8"
)

func init() { kernel.Tiers[lane.Tier].Cast[lane.Type][term.Type] = widen }

func widen(dst, src unsafe.Pointer, n int) {
	for i := 0; i < n; i += term.Lanes {
		term.Store(unsafe.Add(dst, i*term.Size), lane.LoadTerm(unsafe.Add(src, i*lane.Size)))
	}
	lane.Leave()
}
