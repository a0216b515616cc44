// Package transpose turns short rows into columns, so that each row gets a lane.
//
//lane:instances lane=i16 stages=3 bytewise=false,true tier=vector
//lane:instances lane=i32 stages=2 tier=vector
//lane:instances lane=i64 stages=1 tier=vector
package transpose

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const (
	stages = 2
	// Bytes have no interleave, so a lane of 16 bits takes one byte from each of two rows.
	bytewise = false
)

// side is the number of lanes in 16 bytes.
const side = 1 << stages

func init() {
	if bytewise {
		kernel.Tiers[lane.Tier].Transpose[1] = transpose
	} else {
		kernel.Tiers[lane.Tier].Transpose[lane.Size] = transpose
	}
}

func transpose(dst unsafe.Pointer, offsets []int, src unsafe.Pointer, stride, n int) {
	perLane := 1
	if bytewise {
		perLane = 2
	}
	rows, groupStep, lowByte := perLane*lane.Lanes, perLane*side*stride, lane.Splat(0xff)
	for parity := range min(perLane, len(offsets)) {
		for i := 0; i < n; i += rows {
			at := min(i, n-rows)
			p := unsafe.Add(src, at*stride)
			var v, next [side]lane.Vec //lane:unroll
			for k := range side {      //lane:unroll
				v[k] = lane.LoadGroups(p, groupStep)
				if bytewise {
					second := lane.LoadGroups(unsafe.Add(p, stride), groupStep)
					if parity == 0 {
						v[k] = lane.Or(lane.And(v[k], lowByte), lane.ShiftLeft(second, 8))
					} else {
						v[k] = lane.Or(lane.ShiftRight(v[k], 8), lane.AndNot(second, lowByte))
					}
				}
				p = unsafe.Add(p, perLane*stride)
			}
			for range stages { //lane:unroll
				for k := range side / 2 { //lane:unroll
					next[2*k], next[2*k+1] = lane.Interleave(v[k], v[k+side/2])
				}
				for k := range side { //lane:unroll
					v[k] = next[k]
				}
			}
			out := unsafe.Add(dst, at*lane.Size/perLane)
			for k := range side { //lane:unroll
				column := k*perLane + parity
				if uint(column) >= uint(len(offsets)) {
					break
				}
				lane.Store(unsafe.Add(out, offsets[column]), v[k])
			}
		}
	}
	lane.Leave()
}
