// Package network holds the small sorting networks from which larger ones are put together. Each
// lane sorts a slice of its own.
//
//lane:instances lane=i8,i16,i32,i64 step=kernel.Sort4 levels=2 sorted=0
//lane:instances lane=i8,i16,i32,i64 step=kernel.Sort8 levels=3 sorted=0
//lane:instances lane=i8,i16,i32,i64 step=kernel.Sort16 levels=4 sorted=0
//lane:instances lane=i8,i16,i32,i64 step=kernel.Merge8 levels=3 sorted=2
//lane:instances lane=i8,i16,i32,i64 step=kernel.Merge16 levels=4 sorted=3
//lane:instances lane=i8,i16,i32,i64 step=kernel.Clean4 levels=2 sorted=2
//lane:instances lane=i8,i16,i32,i64 step=kernel.Clean8 levels=3 sorted=3
//lane:instances lane=i8,i16,i32,i64 step=kernel.Clean16 levels=4 sorted=4
package network

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const (
	step   = kernel.Sort8
	levels = 3
	// The rows come in sorted runs of 1<<sorted. A clean has no runs to merge, and says so with levels.
	sorted = 0

	width  = 1 << levels
	cleans = sorted / levels * levels
)

func init() { kernel.Selection[lane.Tier].Lanes[lane.Size].Steps[step] = apply }

func apply(group unsafe.Pointer, offsets []uint16) {
	for ; len(offsets) >= width; offsets = offsets[width:] {
		var v [width]lane.Vec  //lane:unroll
		for i := range width { //lane:unroll
			v[i] = lane.Load(unsafe.Add(group, offsets[i]))
		}
		// Batcher's odd-even merge of runs of 1<<(sorted+m): first across the two runs, and then
		// between neighbours at each smaller distance 1<<(sorted+m-1-d).
		for m := range levels - sorted { //lane:unroll
			for r := range width >> (sorted + m + 1) { //lane:unroll
				for i := range 1 << (sorted + m) { //lane:unroll
					v[2*r<<(sorted+m)+i], v[(2*r+1)<<(sorted+m)+i] = lane.Sort2(v[2*r<<(sorted+m)+i], v[(2*r+1)<<(sorted+m)+i])
				}
				for d := range sorted + m { //lane:unroll
					for pair := range 2<<d - 1 { //lane:unroll
						for i := range 1 << (sorted + m - 1 - d) { //lane:unroll
							v[(4*r<<d+2*pair+1)<<(sorted+m-1-d)+i], v[(4*r<<d+2*pair+2)<<(sorted+m-1-d)+i] =
								lane.Sort2(v[(4*r<<d+2*pair+1)<<(sorted+m-1-d)+i], v[(4*r<<d+2*pair+2)<<(sorted+m-1-d)+i])
						}
					}
				}
			}
		}
		// Bitonic half-cleaners, at each distance width>>(d+1).
		for d := range cleans { //lane:unroll
			for pair := range 1 << d { //lane:unroll
				for i := range width >> (d + 1) { //lane:unroll
					v[2*pair*width>>(d+1)+i], v[(2*pair+1)*width>>(d+1)+i] = lane.Sort2(v[2*pair*width>>(d+1)+i], v[(2*pair+1)*width>>(d+1)+i])
				}
			}
		}
		for i := range width { //lane:unroll
			lane.Store(unsafe.Add(group, offsets[i]), v[i])
		}
	}
}
