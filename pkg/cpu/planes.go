package cpu

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/tile"
)

// planeOf returns a plane as slots of one type.
func planeOf[T any](p *kernel.Plane) []T {
	var slot T
	return unsafe.Slice((*T)(p.At(0)), unsafe.Sizeof(*p)/unsafe.Sizeof(slot))
}

// planeSizes returns count planes of 8 bytes for each part.
func planeSizes(count, parts int) []int { return uniformPlanes[parts][:count] }

var uniformPlanes = [3][len(kernel.States{})]int{1: {8, 8, 8, 8, 8, 8, 8}, 2: {16, 16, 16, 16, 16, 16, 16}}

// clearPlanes zeroes n slots of 8 bytes, and the rest of their last vector, in each plane.
func clearPlanes(planes []kernel.Plane, n int) {
	for i := range planes {
		if n <= kernel.Slack/8 {
			*(*[kernel.Slack / 8]float64)(planes[i][:]) = [kernel.Slack / 8]float64{}
		} else {
			clear(planes[i][:n+kernel.Slack/8])
		}
	}
}

// repeat fills n elements of size bytes at p with copies of the first, and may fill up a last word.
func repeat(p unsafe.Pointer, size, n int) {
	if size <= 8 && size*n <= 4*kernel.Slack {
		word := *(*uint64)(p) << (64 - 8*size) >> (64 - 8*size) * everyLane[size]
		for at := 0; n > 1 && at < size*n; at += 8 {
			*(*uint64)(unsafe.Add(p, at)) = word
		}
		return
	}
	bytes := tile.Bytes(p, size*n)
	for done := size; done < len(bytes); done *= 2 {
		copy(bytes[done:], bytes[:done])
	}
}

// everyLane has a one in each element of a word, by their size.
var everyLane = [9]uint64{1: 0x0101010101010101, 2: 0x0001000100010001, 4: 0x0000000100000001, 8: 1}
