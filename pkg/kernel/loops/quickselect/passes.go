package quickselect

import (
	"math/bits"
	"unsafe"

	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

func rankAndLeave(ranks, keys unsafe.Pointer, n int) {
	rank(ranks, keys, n)
	lane.Leave()
}

// rank counts the keys that are less than each key. It also ranks whatever fills the last vectors.
func rank(ranks, keys unsafe.Pointer, n int) {
	for first := 0; first < n; first += rankVectors * lane.Lanes {
		var mine, less [rankVectors]lane.Vec //lane:unroll
		for k := range rankVectors {         //lane:unroll
			mine[k] = lane.Load(at(keys, first+k*lane.Lanes))
		}
		for p, end := keys, at(keys, n); p != end; p = at(p, 1) {
			other := lane.Splat(*(*lane.Elem)(p))
			for k := range rankVectors { //lane:unroll
				less[k] = lane.Sub(less[k], lane.Ones(lane.Greater(mine[k], other)))
			}
		}
		for k := range rankVectors { //lane:unroll
			lane.Store(at(ranks, first+k*lane.Lanes), less[k])
		}
	}
}

// pick returns the greatest key that has at most wanted keys below it, which is the key of that
// rank. Nothing in the lanes past the end can be greater and still qualify.
func pick(keys, ranks unsafe.Pointer, n, wanted int) lane.Elem {
	limit, none := lane.Splat(lane.Elem(wanted)), lane.Splat(least)
	best := none
	for i := 0; i < n; i += lane.Lanes {
		best = lane.Max(best, lane.Select(lane.Greater(lane.Load(at(ranks, i)), limit), none, lane.Load(at(keys, i))))
	}
	return lane.MaxLane(best)
}

// pack appends a set of the lanes of v at p, and returns the new end.
//
//lane:inline
func pack(p unsafe.Pointer, v lane.Vec, set uint) unsafe.Pointer {
	lane.Store(p, lane.Compress(v, set))
	return unsafe.Add(p, bits.OnesCount(set)*lane.Size)
}

func distance(from, to unsafe.Pointer) int { return int((uintptr(to) - uintptr(from)) / lane.Size) }

// keep handles this many vectors in each turn of its loop.
const atOnce = 2

// keep copies to spare the keys from floor to ceiling, and counts them and those below.
func keep(keys, spare unsafe.Pointer, n int, floor, ceiling lane.Elem) (below, kept int) {
	low, high, out := lane.Splat(floor), lane.Splat(ceiling), spare
	// Lanes of 32 bits could not count further than this.
	for ; n > 0; n -= 1 << 30 {
		var count lane.Vec
		part := min(n, 1<<30)
		for end := at(keys, part&-(atOnce*lane.Lanes)); keys != end; keys = at(keys, atOnce*lane.Lanes) {
			for k := range atOnce { //lane:unroll
				v := lane.Load(at(keys, k*lane.Lanes))
				under := lane.Greater(low, v)
				count = lane.Sub(count, lane.Ones(under))
				out = pack(out, v, lane.Bits(lane.Either(under, lane.Greater(v, high)))^lane.AllLanes)
			}
		}
		for k := range atOnce { //lane:unroll
			live := uint(1<<(part&(atOnce*lane.Lanes-1))-1) >> (k * lane.Lanes) & lane.AllLanes
			v := lane.Load(at(keys, k*lane.Lanes))
			under := lane.Bits(lane.Greater(low, v))
			below += bits.OnesCount(under & live)
			out = pack(out, v, live&^(under|lane.Bits(lane.Greater(v, high))))
		}
		below += lane.SumLanes(count)
	}
	return below, distance(spare, out)
}

// split moves the keys below pivot to spare, and those above it to the front.
func split(keys, spare unsafe.Pointer, n int, pivot lane.Elem) (less, greater int) {
	middle, left, right, p := lane.Splat(pivot), spare, keys, keys
	for end := at(keys, n&-lane.Lanes); p != end; p = at(p, lane.Lanes) {
		v := lane.Load(p)
		left = pack(left, v, lane.Bits(lane.Greater(middle, v)))
		right = pack(right, v, lane.Bits(lane.Greater(v, middle)))
	}
	v, live := lane.Load(p), uint(1)<<(n&(lane.Lanes-1))-1
	left = pack(left, v, live&lane.Bits(lane.Greater(middle, v)))
	right = pack(right, v, live&lane.Bits(lane.Greater(v, middle)))
	return distance(spare, left), distance(keys, right)
}
