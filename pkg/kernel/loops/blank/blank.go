// Package blank overwrites the elements that a mask leaves out.
//
//lane:instances lane=i8,i16,i32,i64
package blank

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

func init() { kernel.Tiers[lane.Tier].Blank[lane.Size] = blank }

func blank(data unsafe.Pointer, keep, n int, fillBits int64) {
	fill := lane.Splat(lane.Elem(fillBits))
	for i := 0; i < n; i += lane.Lanes {
		p := unsafe.Add(data, i*lane.Size)
		lane.Store(p, lane.Select(lane.Equal(lane.Load(unsafe.Add(p, keep)), lane.Zero()), fill, lane.Load(p)))
	}
	lane.Leave()
}
