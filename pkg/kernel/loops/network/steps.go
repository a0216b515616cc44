// Package network holds the small sorting networks from which larger ones are put together. Each
// lane sorts a slice of its own.
//
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Sort3 width=3 levels=2 sorted=0
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Sort4 width=4 levels=2 sorted=0
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Sort6 width=6 levels=3 sorted=0
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Sort8 width=8 levels=3 sorted=0
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Sort10 width=10 levels=4 sorted=0
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Sort12 width=12 levels=4 sorted=0
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Sort16 width=16 levels=4 sorted=0
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Merge8 width=8 levels=3 sorted=2
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Merge16 width=16 levels=4 sorted=3
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Clean4 width=4 levels=2 sorted=2
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Clean8 width=8 levels=3 sorted=3
//lane:instances lane=i8,i16,i32,i64,f64 step=kernel.Clean16 width=16 levels=4 sorted=4
package network

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const (
	step   = kernel.Sort8
	width  = 8
	levels = 3 // enough for width
	// The rows come in sorted runs of 1<<sorted. A clean has no runs to merge, and says so with levels.
	sorted = 0

	cleans = sorted / levels * levels
)

func init() {
	if lane.Type != dtype.Float64 {
		kernel.Selection[lane.Tier].Lanes[lane.Size].Steps[step] = apply
	} else if lane.Tier == kernel.AVX2 || lane.Tier == kernel.NEON { // which have no minimum of int64
		kernel.Selection[lane.Tier].FloatSteps[step] = apply
	}
}

func apply(b *kernel.Block, offsets []uint16) {
	pitch := (b.Rows + 1) * lane.Bytes
	for group, end := b.Keys, unsafe.Add(b.Keys, b.Groups*pitch); group != end; group = unsafe.Add(group, pitch) {
		for at := 0; at < len(offsets); at += width {
			rows := (*[width]uint16)(unsafe.Pointer(&offsets[at]))
			var v [width]lane.Vec  //lane:unroll
			for i := range width { //lane:unroll
				v[i] = lane.Load(unsafe.Add(group, rows[i]))
			}
			// Batcher's odd-even merge of runs of 1<<m: first across each two runs, and then between
			// neighbours at each smaller distance. Rows past width are left out.
			for m := range levels { //lane:unroll
				for d := range m + 1 { //lane:unroll
					for i := range max(width-1<<(m-d), 0) { //lane:unroll
						if m >= sorted && i>>(m-d)&1 == min(d, 1) && i>>(m+1) == (i+1<<(m-d))>>(m+1) { //lane:unroll
							v[i], v[i+1<<(m-d)] = lane.Sort2(v[i], v[i+1<<(m-d)])
						}
					}
				}
			}
			// Bitonic half-cleaners.
			for d := range cleans { //lane:unroll
				for i := range width { //lane:unroll
					if i&(width>>(d+1)) == 0 { //lane:unroll
						v[i], v[i+width>>(d+1)] = lane.Sort2(v[i], v[i+width>>(d+1)])
					}
				}
			}
			for i := range width { //lane:unroll
				lane.Store(unsafe.Add(group, rows[i]), v[i])
			}
		}
	}
	lane.Leave()
}
