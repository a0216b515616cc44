package selection

import "github.com/ndfold/ndfold/pkg/parallel"

// The borders between methods, measured on a Zen 3 core with AVX2.
const (
	// A network beats quickselect up to this many elements for each lane in use, and up to twice
	// as many where quickselect would have to transpose, or to find several ranks.
	networkPerLane = 32
	// A group of this many rows still fits the first cache with AVX-512.
	longestNetwork = 512
	// Fewer slices than this do not repay the setting up of lanes.
	fewestLaneSlices = 4
	// Insertion across lanes costs a step for each pair of an element and a place. It beats the
	// threshold filter up to this many steps for each lane.
	insertionsPerLane = 400

	// A block of short slices should fit the first cache, but memory is slow to deliver rows
	// under streamBytes long.
	blockBytes  = 16 << 10
	streamBytes = 512
	// Slices that lie side by side are transposed this many bytes of each row at a time, or fewer
	// to keep them all within heldBytes.
	heldRowBytes = 128
	heldBytes    = 2 << 20

	// Quickselect copies a slice of up to this many bytes of keys. With its spare it stays in the
	// second cache.
	memoryBytes = 128 << 10
	// Top-k takes minima of a slice that is this many times k long, and else selects among all its keys.
	foldRatio = 16
	// Top-k reads blocks one by one if there are this many for each of k.
	sparseBlocks = 3
	// Up to this many, counting the keys below each one sorts faster than a radix sort.
	rankSortBytes = 768
	// Up to this size the whole of the next slice is prefetched; beyond it, this far into the current one.
	cachedBytes = 160 << 10
	aheadBytes  = 4 << 10
	// A slice is read in pieces of at most this many elements.
	pieceLength = 4096
	// More than this many ranks of an 8- or 16-bit type are found sooner by a histogram.
	bracketRanks = 6
	// A larger sample would save less than it costs, at any length.
	largestSample = 1 << 18

	// Waking threads pays from this many elements on.
	threadedElements = 16 << 10
	chunkElements    = 8 << 10
	chunksPerThread  = 16
	// Threads share a slice of at least teamLength if there are under teamSlices for each.
	teamLength = 128 << 10
	teamSlices = 4

	// Scratch up to this size is kept for the next call, which saves its page faults.
	keptRoom = 8 << 20
)

// Margin is the usual Engine.Margin, with which about 3 guesses in 1,000 miss.
const Margin = 3

// budget returns the bytes of scratch that the work on one slice may take: 7% of the slice,
// which leaves room in the limit of 10%.
func (c *call) budget() int {
	if c.team {
		return c.budgetWith(1)
	}
	return c.budgetWith(parallel.Threads())
}

// budgetWith is budget where that many threads each take whole slices.
func (c *call) budgetWith(threads int) int {
	const allSlices, eachSlice = 8 << 20, 512 << 10 // at least
	return max(c.n/100*7*c.size, allSlices/min(threads, c.loop.Outputs), eachSlice)
}
