// Package sift reads runs of elements as keys, and keeps or counts those in given ranges. Elements
// of 1 and 2 bytes become keys of 4, since x86 can compress no narrower lanes.
//
//lane:instances source=i8,i16,i32 lane=i32
//lane:instances source=i64 lane=i64
package sift

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	source "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i16"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const (
	most = 1<<(8*lane.Size-1) - 1
	// An element lies this far up in its key.
	shift = 8 * (lane.Size - source.Size)
)

func init() {
	kernel.Selection[lane.Tier].Rows[source.Size] = kernel.RowLoops{
		Encode: encode, Decode: decode, Sift: sift, Hunt: hunt, Fold: fold, DealPlaces: dealPlaces, Lanes: lane.Lanes,
	}
	if shift == 0 {
		kernel.Selection[lane.Tier].Rows[source.Size].Deal = deal
	}
}

func splat(x int64) lane.Vec { return lane.Splat(lane.Elem(x)) }

// key reads the keys of a vector's worth of elements, from element i on.
//
//lane:inline
func key(src unsafe.Pointer, i int, truth bool, magnitude, invert, bias lane.Vec) lane.Vec {
	return lane.Add(lane.Xor(unbiased(src, i, truth, magnitude), invert), bias)
}

//lane:inline
func unbiased(src unsafe.Pointer, i int, truth bool, magnitude lane.Vec) lane.Vec {
	x := source.LoadKey(unsafe.Add(src, i*source.Size))
	if source.Size == 1 && truth {
		x = lane.ShiftLeft(lane.Add(lane.Splat(1), lane.Ones(lane.Equal(x, lane.Zero()))), shift)
	}
	return lane.Xor(x, lane.Keep(lane.Greater(lane.Zero(), x), magnitude))
}

func encode(keys, src unsafe.Pointer, n int, c *kernel.Codec) int {
	magnitude, invert, bias, last, truth := splat(c.Magnitude), splat(c.Invert), splat(c.Bias), splat(c.Last), c.Truth
	var nans lane.Vec
	i := 0
	for ; i < n-lane.Lanes; i += lane.Lanes {
		k := key(src, i, truth, magnitude, invert, bias)
		lane.Store(unsafe.Add(keys, i*lane.Size), k)
		nans = lane.Sub(nans, lane.Ones(lane.Greater(k, last)))
	}
	k := key(src, i, truth, magnitude, invert, bias)
	lane.Store(unsafe.Add(keys, i*lane.Size), k)
	count := lane.SumLanes(nans) + lane.Count(lane.Both(lane.Greater(k, last), lane.Prefix(n-i)))
	lane.Leave()
	return count
}

func decode(dst, keys unsafe.Pointer, n int, c *kernel.Codec) {
	if shift > 0 {
		magnitude, invert, bias := lane.Elem(c.Magnitude), lane.Elem(c.Invert), lane.Elem(c.Bias)
		for i, k := range unsafe.Slice((*lane.Elem)(keys), n) {
			x := (k - bias) ^ invert
			*(*source.Elem)(unsafe.Add(dst, i*source.Size)) = source.Elem((x ^ x>>(8*lane.Size-1)&magnitude) >> shift)
		}
		return
	}
	magnitude, invert, bias := splat(c.Magnitude), splat(c.Invert), splat(c.Bias)
	for i := 0; i < n; i += lane.Lanes {
		x := lane.Xor(lane.Sub(lane.Load(unsafe.Add(keys, i*lane.Size)), bias), invert)
		lane.Store(unsafe.Add(dst, i*lane.Size), lane.Xor(x, lane.Keep(lane.Greater(lane.Zero(), x), magnitude)))
	}
	lane.Leave()
}
