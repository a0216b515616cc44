package sift

import (
	"math/bits"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

// Both loops hold this many vectors of keys in registers.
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

// A key is kept if it is below an odd number of edges. The greatest key is below none.
func sift(keys, src unsafe.Pointer, n int, c *kernel.Codec, s *kernel.Sieve) int {
	var cuts [kernel.MaxCuts]struct{ cut, below lane.Vec }
	for i, cut := range s.Cuts[:s.Count] {
		cuts[i].cut = splat(cut)
	}
	edges, others := cuts[:s.Edges], cuts[s.Edges:s.Count]
	magnitude, invert, bias, truth := splat(c.Magnitude), splat(c.Invert), splat(c.Bias), c.Truth
	out := keys
	for i := 0; i < n; i += stride {
		var v, inside, under [atOnce]lane.Vec //lane:unroll
		if i <= n-stride {
			for k := range atOnce { //lane:unroll
				v[k] = key(src, i+k*lane.Lanes, truth, magnitude, invert, bias)
			}
		} else {
			for k := range atOnce { //lane:unroll
				v[k] = padded(src, i+k*lane.Lanes, n, truth, magnitude, invert, bias)
			}
		}
		for j := range others {
			other := &others[j]
			cut, below := other.cut, other.below
			for k := range atOnce { //lane:unroll
				below = lane.Sub(below, lane.Ones(lane.Greater(cut, v[k])))
			}
			other.below = below
		}
		if len(edges) == 0 {
			continue
		}
		for j := range edges {
			edge := &edges[j]
			cut, below := edge.cut, edge.below
			for k := range atOnce { //lane:unroll
				under[k] = lane.Ones(lane.Greater(cut, v[k]))
				below, inside[k] = lane.Sub(below, under[k]), lane.Xor(inside[k], under[k])
			}
			edge.below = below
		}
		for k := range atOnce { //lane:unroll
			set := lane.Bits(lane.Greater(lane.Zero(), inside[k]))
			lane.Store(out, lane.Compress(v[k], set))
			out = unsafe.Add(out, bits.OnesCount(set)*lane.Size)
		}
	}
	for i := range s.Count {
		s.Below[i] += lane.SumLanes(cuts[i].below)
	}
	lane.Leave()
	return int(uintptr(out)-uintptr(keys)) / lane.Size
}

func hunt(keys unsafe.Pointer, places *int64, src unsafe.Pointer, n int, c *kernel.Codec, low, high int64, origin int) int {
	// Moving the range to the bottom of the keys lets one comparison test both of its ends.
	offset := c.Least - low
	magnitude, invert, bias, limit, truth := splat(c.Magnitude), splat(c.Invert), splat(c.Bias+offset), splat(high+offset), c.Truth
	back, last, nan, minusZero, zero := splat(offset), splat(c.Last), splat(c.NaN), splat(c.Zeros[0]), splat(c.Zeros[1])
	kept := 0
	for i := 0; i < n; i += stride {
		var v [atOnce]lane.Vec //lane:unroll
		live := ^uint(0)
		if i <= n-stride {
			for k := range atOnce { //lane:unroll
				v[k] = key(src, i+k*lane.Lanes, truth, magnitude, invert, bias)
			}
			outside := lane.Greater(v[0], limit)
			for k := range atOnce - 1 { //lane:unroll
				outside = lane.Both(outside, lane.Greater(v[k+1], limit))
			}
			if lane.Bits(outside) == lane.AllLanes {
				continue
			}
		} else {
			live = 1<<uint(n-i) - 1
			for k := range atOnce { //lane:unroll
				v[k] = padded(src, i+k*lane.Lanes, n, truth, magnitude, invert, bias)
			}
		}
		for k := range atOnce { //lane:unroll
			set := live >> (k * lane.Lanes) & lane.AllLanes &^ lane.Bits(lane.Greater(v[k], limit))
			hits := lane.Sub(lane.Compress(v[k], set), back)
			hits = lane.Select(lane.Greater(hits, last), nan, lane.Select(lane.Equal(hits, minusZero), zero, hits))
			lane.Store(unsafe.Add(keys, kept*lane.Size), hits)
			first, second := lane.Widen(lane.Compress(lane.Iota(), set))
			start, p := i64.Splat(int64(origin+i+k*lane.Lanes)), unsafe.Add(unsafe.Pointer(places), 8*kept)
			i64.Store(p, i64.Add(first, start))
			if lane.Lanes > i64.Lanes {
				i64.Store(unsafe.Add(p, i64.Bytes), i64.Add(second, start))
			}
			kept += bits.OnesCount(set)
		}
	}
	lane.Leave()
	return kept
}
