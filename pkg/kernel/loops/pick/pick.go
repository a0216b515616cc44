// Package pick gathers elements that lie close together, by byte shuffles: small steps,
// reversal, byte swaps and record fields alike.
//
//lane:instances lane=i8 count=1,2,3,4 tier=vector
package pick

import (
	"math/bits"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i8"
)

// count is how many times 16 bytes a window spans.
const count = 2

func init() {
	kernel.Tiers[lane.Tier].Pick[count] = pick
	kernel.Tiers[lane.Tier].VectorBytes = lane.Bytes
}

func pick(dst, src unsafe.Pointer, n int, picking *kernel.Picking) {
	a, b := lane.Load(unsafe.Pointer(&picking.Patterns[0])), lane.Load(unsafe.Pointer(&picking.Patterns[1]))
	c, d := lane.Load(unsafe.Pointer(&picking.Patterns[2])), lane.Load(unsafe.Pointer(&picking.Patterns[3]))
	size, stride := picking.Size, picking.Stride
	perGroup := 16 >> bits.TrailingZeros(uint(size))
	step, lanes := perGroup*stride, perGroup*(lane.Bytes/16)
	// The last vector overlaps the one before it.
	lastDst, lastSrc := unsafe.Add(dst, (n-lanes)*size), unsafe.Add(src, picking.Offset+(n-lanes)*stride)
	for out, p, advance := dst, unsafe.Add(src, picking.Offset), lanes*stride; uintptr(out) < uintptr(lastDst); out = unsafe.Add(out, lane.Bytes) {
		pickVector(out, p, step, a, b, c, d)
		p = unsafe.Add(p, advance)
	}
	pickVector(lastDst, lastSrc, step, a, b, c, d)
	lane.Leave()
}

//lane:inline
func pickVector(dst, src unsafe.Pointer, step int, a, b, c, d lane.Vec) {
	var patterns [4]lane.Vec //lane:unroll
	patterns[0], patterns[1], patterns[2], patterns[3] = a, b, c, d
	picked := lane.Shuffle(lane.LoadGroups(src, step), a)
	for k := range count - 1 { //lane:unroll
		picked = lane.Or(picked, lane.Shuffle(lane.LoadGroups(unsafe.Add(src, 16*(k+1)), step), patterns[k+1]))
	}
	lane.Store(dst, picked)
}
