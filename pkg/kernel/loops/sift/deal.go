package sift

import (
	"math/bits"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	source "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i16"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

// sides returns the sets of the first live lanes that are below and above middle.
//
//lane:inline
func sides(v, middle lane.Vec, live int) (under, over uint) {
	under, over = lane.Bits(lane.Greater(middle, v)), lane.Bits(lane.Greater(v, middle))
	if live < lane.Lanes {
		return under & (1<<uint(live) - 1), over & (1<<uint(live) - 1)
	}
	return under, over
}

func deal(less, greater, src unsafe.Pointer, n int, c *kernel.Codec, pivot int64, ahead *kernel.Ahead) (int, int) {
	left, right := less, greater
	for first := 0; first < n; first += stretch {
		ahead.Step()
		magnitude, bias, middle := splat(c.Magnitude), splat(c.Bias), splat(pivot)
		for i, end := first, min(first+stretch, n); i < end; i += lane.Lanes {
			x := source.LoadKey(unsafe.Add(src, i*source.Size))
			under, over := sides(lane.Add(unbiased(src, i, false, magnitude), bias), middle, n-i)
			lane.Store(left, lane.Compress(x, under))
			lane.Store(right, lane.Compress(x, over))
			left, right = unsafe.Add(left, bits.OnesCount(under)*lane.Size), unsafe.Add(right, bits.OnesCount(over)*lane.Size)
		}
	}
	lane.Leave()
	return int((uintptr(left) - uintptr(less)) / lane.Size), int((uintptr(right) - uintptr(greater)) / lane.Size)
}

func dealPlaces(less, greater, src unsafe.Pointer, n, origin int, c *kernel.Codec, pivot int64, ahead *kernel.Ahead) (int, int) {
	left, right := less, greater
	for first := 0; first < n; first += stretch {
		ahead.Step()
		magnitude, bias, middle, truth := splat(c.Magnitude), splat(c.Bias), splat(pivot), c.Truth
		start, step := i64.Splat(int64(origin+first)), i64.Splat(lane.Lanes)
		for i, end := first, min(first+stretch, n); i < end; i += lane.Lanes {
			under, over := sides(lane.Add(unbiased(src, i, truth, magnitude), bias), middle, n-i)
			storePlaces(left, under, start)
			storePlaces(right, over, start)
			left, right = unsafe.Add(left, 8*bits.OnesCount(under)), unsafe.Add(right, 8*bits.OnesCount(over))
			start = i64.Add(start, step)
		}
	}
	lane.Leave()
	return int((uintptr(left) - uintptr(less)) / 8), int((uintptr(right) - uintptr(greater)) / 8)
}
