// Package pick gathers elements that lie close together, by byte shuffles: small steps,
// reversal, byte swaps and record fields alike.
//
//lane:instances lane=i8 tier=x86
package pick

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i8"
)

const maxPatterns = 4

func init() {
	kernel.Tiers[lane.Tier].Pick = pick
	kernel.Tiers[lane.Tier].VectorBytes = lane.Bytes
}

func pick(dst, src unsafe.Pointer, n int, picking *kernel.Picking) {
	var patterns [maxPatterns]lane.Vec //lane:unroll
	for k := range maxPatterns {       //lane:unroll
		patterns[k] = lane.Load(unsafe.Pointer(&picking.Patterns[k]))
	}
	count, size, stride := picking.Count, picking.Size, picking.Stride
	step, lanes := 16/size*stride, lane.Bytes/size
	src = unsafe.Add(src, picking.Offset)
	for i := 0; i < n; i += lanes {
		at := min(i, n-lanes)
		p, picked := unsafe.Add(src, at*stride), lane.Zero()
		for k := range maxPatterns { //lane:unroll
			if picked = lane.Or(picked, lane.Shuffle(lane.LoadGroups(unsafe.Add(p, 16*k), step), patterns[k])); count == k+1 {
				break
			}
		}
		lane.Store(unsafe.Add(dst, at*size), picked)
	}
	lane.Leave()
}
