package quickselect

import (
	"math/bits"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

func rankAndLeave(ranks, keys unsafe.Pointer, n int) {
	rank(ranks, keys, n)
	lane.Leave()
}

func splitAndLeave(keys, spare unsafe.Pointer, n int, pivot int64, ahead *kernel.Ahead) (less, greater int) {
	less, greater = split(keys, spare, n, lane.Elem(pivot), ahead)
	lane.Leave()
	return less, greater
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

// A pass takes atOnce vectors in each turn of its loop, and looks ahead after each stretch of keys.
const (
	atOnce  = 2
	stretch = kernel.AheadBytes / lane.Size
)

// keep copies to spare the keys from floor to ceiling, and counts them and those below.
func keep(keys, spare unsafe.Pointer, n int, floor, ceiling lane.Elem, ahead *kernel.Ahead) (below, kept int) {
	out := spare
	for whole := n & -(atOnce * lane.Lanes); whole > 0; whole -= stretch {
		ahead.Step()
		low, high, count := lane.Splat(floor), lane.Splat(ceiling), lane.Zero()
		for end := at(keys, min(whole, stretch)); keys != end; keys = at(keys, atOnce*lane.Lanes) {
			for k := range atOnce { //lane:unroll
				v := lane.Load(unsafe.Add(keys, k*lane.Bytes))
				under := lane.Greater(low, v)
				count = lane.Sub(count, lane.Ones(under))
				out = pack(out, v, lane.Bits(lane.Either(under, lane.Greater(v, high)))^lane.AllLanes)
			}
		}
		below += lane.SumLanes(count)
	}
	for k := range atOnce { //lane:unroll
		live := uint(1<<(n&(atOnce*lane.Lanes-1))-1) >> (k * lane.Lanes) & lane.AllLanes
		v := lane.Load(unsafe.Add(keys, k*lane.Bytes))
		under := lane.Bits(lane.Greater(lane.Splat(floor), v))
		below += bits.OnesCount(under & live)
		out = pack(out, v, live&^(under|lane.Bits(lane.Greater(v, lane.Splat(ceiling)))))
	}
	return below, distance(spare, out)
}

// split moves the keys below pivot to spare, and those above it to the front.
func split(keys, spare unsafe.Pointer, n int, pivot lane.Elem, ahead *kernel.Ahead) (less, greater int) {
	left, right, p := spare, keys, keys
	for whole := n & -lane.Lanes; whole > 0; whole -= stretch {
		ahead.Step()
		middle := lane.Splat(pivot)
		for end := at(p, min(whole, stretch)); p != end; p = unsafe.Add(p, lane.Bytes) {
			v := lane.Load(p)
			left = pack(left, v, lane.Bits(lane.Greater(middle, v)))
			right = pack(right, v, lane.Bits(lane.Greater(v, middle)))
		}
	}
	v, middle, live := lane.Load(p), lane.Splat(pivot), uint(1)<<(n&(lane.Lanes-1))-1
	left = pack(left, v, live&lane.Bits(lane.Greater(middle, v)))
	right = pack(right, v, live&lane.Bits(lane.Greater(v, middle)))
	return distance(spare, left), distance(keys, right)
}
