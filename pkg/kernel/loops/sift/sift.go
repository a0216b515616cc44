package sift

import (
	"math/bits"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	source "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i16"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

// The loops hold this many vectors of keys in registers.
const (
	atOnce = 4
	stride = atOnce * lane.Lanes
)

// padded is key near the end of a run, where it gives the greatest key in place of what is not there.
//
//lane:inline
func padded(src unsafe.Pointer, i, n int, truth bool, magnitude, invert, bias lane.Vec) lane.Vec {
	if i >= n {
		return lane.Splat(most)
	}
	return lane.Select(lane.Prefix(n-i), key(src, i, truth, magnitude, invert, bias), lane.Splat(most))
}

// cut is a cut in every lane, and the keys that each lane has seen below it.
type cut struct{ at, below lane.Vec }

// The loops look ahead after each stretch of elements.
const (
	stretch     = kernel.AheadBytes / source.Size
	huntStretch = min(stretch, kernel.MaxSightings*lane.Lanes)
)

func sift(keys, src unsafe.Pointer, n int, c *kernel.Codec, s *kernel.Sieve, ahead *kernel.Ahead) int {
	cuts := unsafe.Slice((*cut)(unsafe.Pointer(&s.Space)), s.Count)
	for i := range cuts {
		cuts[i].at, cuts[i].below = splat(s.Cuts[i]), lane.Zero()
	}
	out, i := keys, 0
	for ; s.Edges == 2 && s.Count <= 3 && i <= n-stretch; i += stretch {
		ahead.Step()
		out = siftWindow(out, unsafe.Add(src, i*source.Size), c, (*[3]cut)(unsafe.Pointer(&s.Space)))
	}
	for ; i < n; i += stretch {
		ahead.Step()
		out = siftStretch(out, unsafe.Add(src, i*source.Size), min(n-i, stretch), c, cuts[:s.Edges], cuts[s.Edges:])
	}
	for i := range cuts {
		s.Below[i] += lane.SumLanes(cuts[i].below)
	}
	lane.Leave()
	return int((uintptr(out) - uintptr(keys)) / lane.Size)
}

// siftWindow is siftStretch for the usual cuts, which fit in registers: two edges, and one for NaN.
func siftWindow(out, src unsafe.Pointer, c *kernel.Codec, cuts *[3]cut) unsafe.Pointer {
	magnitude, bias, truth := splat(c.Magnitude), splat(c.Bias), c.Truth
	var at, below [3]lane.Vec //lane:unroll
	for j := range 3 {        //lane:unroll
		at[j], below[j] = cuts[j].at, cuts[j].below
	}
	start := out
	for end := unsafe.Add(src, stretch*source.Size); src != end; src = unsafe.Add(src, stride*source.Size) {
		for k := range atOnce { //lane:unroll
			v := lane.Add(unbiased(src, k*lane.Lanes, truth, magnitude), bias)
			under := lane.Greater(at[0], v)
			below[0], below[2] = lane.Sub(below[0], lane.Ones(under)), lane.Sub(below[2], lane.Ones(lane.Greater(at[2], v)))
			set := lane.Bits(lane.Greater(at[1], v)) ^ lane.Bits(under)
			lane.Store(out, lane.Compress(v, set))
			out = unsafe.Add(out, bits.OnesCount(set)*lane.Size)
		}
	}
	// What is below the upper edge is below the lower one, or kept.
	kept := lane.Keep(lane.Prefix(1), splat(int64(uintptr(out)-uintptr(start))/lane.Size))
	cuts[1].below = lane.Add(below[1], lane.Add(lane.Sub(below[0], cuts[0].below), kept))
	cuts[0].below, cuts[2].below = below[0], below[2]
	return out
}

// A key is kept if it is below an odd number of edges. The greatest key is below none.
func siftStretch(out, src unsafe.Pointer, n int, c *kernel.Codec, edges, others []cut) unsafe.Pointer {
	magnitude, bias, truth := splat(c.Magnitude), splat(c.Bias), c.Truth
	for ; n > 0; n, src = n-stride, unsafe.Add(src, stride*source.Size) {
		var v, inside, under [atOnce]lane.Vec //lane:unroll
		if n >= stride {
			for k := range atOnce { //lane:unroll
				v[k] = lane.Add(unbiased(src, k*lane.Lanes, truth, magnitude), bias)
			}
		} else {
			for k := range atOnce { //lane:unroll
				v[k] = padded(src, k*lane.Lanes, n, truth, magnitude, lane.Zero(), bias)
			}
		}
		for j := range others {
			other := &others[j]
			at, below := other.at, other.below
			for k := range atOnce { //lane:unroll
				below = lane.Sub(below, lane.Ones(lane.Greater(at, v[k])))
			}
			other.below = below
		}
		if len(edges) == 0 {
			continue
		}
		for j := 1; j < len(edges); j += 2 {
			for side := range 2 { //lane:unroll
				edge := &edges[j-side]
				at, below := edge.at, edge.below
				for k := range atOnce { //lane:unroll
					under[k] = lane.Ones(lane.Greater(at, v[k]))
					below, inside[k] = lane.Sub(below, under[k]), lane.Xor(inside[k], under[k])
				}
				edge.below = below
			}
		}
		for k := range atOnce { //lane:unroll
			set := lane.Bits(lane.Greater(lane.Zero(), inside[k]))
			lane.Store(out, lane.Compress(v[k], set))
			out = unsafe.Add(out, bits.OnesCount(set)*lane.Size)
		}
	}
	return out
}

// sighting is a vector of keys that has a hit.
type sighting struct {
	keys  lane.Vec
	first int // the number of its first element
}

// hunt lists the vectors of a stretch that have a hit, and then compresses those. Neither loop has
// a branch that depends on the keys.
func hunt(hits *kernel.Hits, src unsafe.Pointer, n, origin int, c *kernel.Codec, low, high int64, ahead *kernel.Ahead) int {
	// Moving the range to the bottom of the keys lets one comparison test both of its ends.
	offset, keys, places, kept := c.Least-low, hits.Keys, unsafe.Pointer(hits.Places), hits.Count
	list := unsafe.Pointer(&hits.Space)
	for first := 0; first < n; first += huntStretch {
		if first%stretch == 0 {
			ahead.Step()
		}
		magnitude, invert, bias, limit, truth := splat(c.Magnitude), splat(c.Invert), splat(c.Bias+offset), splat(high+offset), c.Truth
		i, end, listed := first, min(first+huntStretch, n), list
		for ; i <= end-stride; i += stride {
			p := unsafe.Add(src, i*source.Size)
			for k := range atOnce { //lane:unroll
				listed = note(listed, key(p, k*lane.Lanes, truth, magnitude, invert, bias), limit, i+k*lane.Lanes)
			}
		}
		for ; i < end; i += lane.Lanes {
			listed = note(listed, key(src, i, truth, magnitude, invert, bias), limit, i)
		}
		for p := list; p != listed; p = unsafe.Add(p, unsafe.Sizeof(sighting{})) {
			v, at := (*sighting)(p).keys, (*sighting)(p).first
			set := lane.Bits(lane.Greater(v, limit)) ^ lane.AllLanes
			if left := n - at; left < lane.Lanes {
				set &= 1<<uint(left) - 1
			}
			lane.Store(unsafe.Add(keys, kept*lane.Size), lane.Compress(v, set))
			storePlaces(unsafe.Add(places, 8*kept), set, i64.Splat(int64(origin+at)))
			kept += bits.OnesCount(set)
			if kept > hits.Limit {
				n = min(at+lane.Lanes, n)
				break
			}
		}
	}
	back, last, nan, minusZero, zero := splat(offset), splat(c.Last), splat(c.NaN), splat(c.Zeros[0]), splat(c.Zeros[1])
	for i := hits.Count; i < kept; i += lane.Lanes {
		p := unsafe.Add(keys, i*lane.Size)
		hits := lane.Sub(lane.Load(p), back)
		lane.Store(p, lane.Select(lane.Greater(hits, last), nan, lane.Select(lane.Equal(hits, minusZero), zero, hits)))
	}
	lane.Leave()
	hits.Count = kept
	return n
}

// storePlaces writes start plus the number of each lane in a set.
//
//lane:inline
func storePlaces(p unsafe.Pointer, set uint, start i64.Vec) {
	lower, upper := lane.Widen(lane.Compress(lane.Iota(), set))
	i64.Store(p, i64.Add(lower, start))
	if lane.Lanes > i64.Lanes {
		i64.Store(unsafe.Add(p, i64.Bytes), i64.Add(upper, start))
	}
}

//lane:inline
func note(listed unsafe.Pointer, v, limit lane.Vec, first int) unsafe.Pointer {
	(*sighting)(listed).keys, (*sighting)(listed).first = v, first
	// The subtraction borrows unless every lane is outside.
	return unsafe.Add(listed, (int(lane.Bits(lane.Greater(v, limit)))-lane.AllLanes)>>63&int(unsafe.Sizeof(sighting{})))
}

func fold(keys, src unsafe.Pointer, n, depth int, c *kernel.Codec, ahead *kernel.Ahead) {
	block, least := depth*lane.Lanes, lane.Splat(most)
	for first := 0; first < n; first += stretch {
		ahead.Step()
		magnitude, invert, bias, truth := splat(c.Magnitude), splat(c.Invert), splat(c.Bias), c.Truth
		for i, end := first, min(first+stretch, n); i < end; {
			var v [atOnce]lane.Vec //lane:unroll
			if p := unsafe.Add(src, i*source.Size); i <= n-stride {
				for k := range atOnce { //lane:unroll
					v[k] = key(p, k*lane.Lanes, truth, magnitude, invert, bias)
				}
			} else {
				for k := range atOnce { //lane:unroll
					v[k] = padded(p, k*lane.Lanes, n-i, truth, magnitude, invert, bias)
				}
			}
			low, high := lane.Min(v[0], v[1]), lane.Min(v[2], v[3])
			low = lane.Min(low, high)
			least = lane.Min(least, low)
			i += stride
			if i&(block-1) == 0 || i >= n {
				lane.Store(keys, least)
				keys, least = unsafe.Add(keys, lane.Bytes), lane.Splat(most)
			}
		}
	}
	lane.Leave()
}
