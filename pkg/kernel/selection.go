package kernel

import (
	"math/bits"
	"unsafe"
)

// KeySlack is how many bytes a buffer of keys must have to spare after its last.
const KeySlack = 4 * Slack

// MaxCuts is the most cuts that one Sift takes.
const MaxCuts = 32

// Sieve divides the keys at some cuts, and counts those below each.
type Sieve struct {
	Cuts  [MaxCuts]int64
	Below [MaxCuts]int
	// The first Edges of the Count cuts come in pairs: a key is kept if it is at least the one
	// and below the other. No two pairs may overlap.
	Edges, Count int

	Space [MaxCuts][2 * Slack]byte // for Sift to work in
}

// Hits are keys, of which those that tie are written as one, and the places of their elements.
type Hits struct {
	Keys   unsafe.Pointer
	Places *int64
	Count  int
	// A hunt stops once Count passes Limit, which it may do by up to Overrun.
	Limit int

	Space [MaxSightings + 1][Slack + 8]byte // for Hunt to work in
}

// MaxSightings is how many vectors a hunt tests before it takes out their hits.
const MaxSightings = 64

// Overrun is the lanes of two vectors: one of hits, and the rest of the last that is written.
const Overrun = 2 * Slack / 4

// RowLoops read a run of elements of one size, as keys of at least 4 bytes.
type RowLoops struct {
	// Encode writes n keys, and returns how many are NaN.
	Encode func(keys, src unsafe.Pointer, n int, c *Codec) int
	// Decode turns n keys back into elements. The two may be one buffer.
	Decode func(dst, keys unsafe.Pointer, n int, c *Codec)
	// Sift adds n < 2**31 elements to the sieve's counts, writes the keys that it keeps in
	// order, and returns their number. The codec must ascend.
	Sift func(keys, src unsafe.Pointer, n int, c *Codec, s *Sieve, ahead *Ahead) int
	// Hunt appends to hits, in order, the elements whose keys are from low to high inclusive. Their
	// places count from origin. It returns how many elements it read, which is n unless hits fills up.
	Hunt func(hits *Hits, src unsafe.Pointer, n, origin int, c *Codec, low, high int64, ahead *Ahead) int
	// Deal copies in order the elements whose keys are below and above pivot, and counts both. The
	// codec must ascend. It is nil for elements that are narrower than their keys.
	Deal func(less, greater, src unsafe.Pointer, n int, c *Codec, pivot int64, ahead *Ahead) (int, int)
	// DealPlaces is Deal for their places, as int64 that count from origin.
	DealPlaces func(less, greater, src unsafe.Pointer, n, origin int, c *Codec, pivot int64, ahead *Ahead) (int, int)
	// Fold writes one vector for each depth vectors of the n keys: the least in each lane. depth is
	// a power of two, and at least 4.
	Fold  func(keys, src unsafe.Pointer, n, depth int, c *Codec, ahead *Ahead)
	Lanes int
}

// KeyLoops work on keys of one size that fit in memory.
type KeyLoops struct {
	// Find sets found[i] to the key of rank ranks[i], given that ranks do not descend. It spoils
	// the n keys and as many at spare.
	Find func(keys, spare unsafe.Pointer, n int, ranks []int, found []int64, random *Random, ahead *Ahead)
	// Split moves the keys below pivot to spare and those above it to the front, both in order.
	Split func(keys, spare unsafe.Pointer, n int, pivot int64, ahead *Ahead) (less, greater int)
	// Rank sets ranks[i], a key-sized integer, to how many of the n keys are less than key i.
	Rank func(ranks, keys unsafe.Pointer, n int)
}

// Block is many short slices as keys, one slice a lane. A group is as many slices as a vector
// has lanes: one vector for each of its Rows, and one more of the greatest key.
type Block struct {
	Keys         unsafe.Pointer
	Groups, Rows int
}

// Step is one kind of small network, which works on Widths[step] rows of a group in registers.
type Step int

// The steps. A merge takes two sorted halves, and a clean takes a bitonic sequence.
const (
	Sort3 Step = iota
	Sort4
	Sort6
	Sort8
	Sort10
	Sort12
	Sort16
	Merge8
	Merge16
	Clean4
	Clean8
	Clean16
	StepCount
)

// Widths holds the number of rows that each step takes.
var Widths = [StepCount]int{3, 4, 6, 8, 10, 12, 16, 8, 16, 4, 8, 16}

// Steps apply a network to each set of rows in offsets, which are in bytes from the start of each
// group of a block.
type Steps [StepCount]func(b *Block, offsets []uint16)

// Form is what a block holds.
type Form int

// The forms.
const (
	Keys     Form = iota
	TiedKeys      // keys that tie have become one key
	Floats        // the elements themselves, with infinity for the greatest key
)

// LaneLoops work on blocks whose keys have the size of the elements.
type LaneLoops struct {
	Lanes int
	Steps Steps
	// Load puts the rows of a tile in a block from row first on, and reports whether it met NaN.
	Load func(b *Block, t *Tile, c *Codec, first int, form Form) bool
	// Unload turns one row of every group into a run of elements.
	Unload func(dst unsafe.Pointer, b *Block, row int, c *Codec)
	// CountNaN writes a run of key-sized integers: the NaNs in each slice. It returns the greatest.
	// Among Floats it replaces them with infinity.
	CountNaN func(dst unsafe.Pointer, b *Block, c *Codec, form Form) int
	// Best puts in order in best the least keys of each slice, and their rows in places. Of equal
	// keys the first wins.
	Best func(best, places, b *Block, ahead *Ahead)
	// Seek replaces each key of a run with the first row of its slice that holds it.
	Seek func(run unsafe.Pointer, b *Block)
}

// SelectionTables are the selection loops of one tier, by the size of an element or a key.
type SelectionTables struct {
	Rows  [9]RowLoops
	Keys  [9]KeyLoops
	Lanes [9]LaneLoops
	// FloatSteps sort float64 as Floats, on a tier where that is faster than sorting their keys.
	FloatSteps Steps
	// Blend is backend.RankRule.Blend on n float64, and reports false if some result may need that
	// function's care for infinities. With a weightStep of 0, one vector of weights serves all.
	Blend func(dst, lows, highs, weights unsafe.Pointer, n, weightStep int, mean bool) bool
}

// Selection holds every tier's selection loops.
var Selection [TierCount]SelectionTables

// Random is the state of a fast generator, for choosing samples.
type Random uint64

// Next returns 64 random bits.
func (r *Random) Next() uint64 {
	*r += 0xa0761d6478bd642f
	high, low := bits.Mul64(uint64(*r), uint64(*r)^0xe7037ed1a0b428db)
	return high ^ low
}

// Scale maps 64 random bits to a number from 0 to n-1.
func Scale(random uint64, n int) int {
	high, _ := bits.Mul64(random, uint64(n))
	return int(high)
}

// Packings hold, for each set of lanes of 4 and of 8 bytes, the shuffle that brings them to the front.
var Packings struct {
	Of32 [256][8]uint32
	Of64 [16][8]uint32
	// The same for a vector of 16 bytes, byte by byte.
	BytesOf32 [16][16]uint8
	BytesOf64 [4][16]uint8
}

// Iota32 and Iota64 hold each lane's number.
var (
	Iota32 = [Slack / 4]int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	Iota64 = [Slack / 8]int64{0, 1, 2, 3, 4, 5, 6, 7}
)

func init() {
	for set := range Packings.Of32 {
		for rest, at := uint(set), 0; rest != 0; rest, at = rest&(rest-1), at+1 {
			lane := uint32(bits.TrailingZeros(rest))
			Packings.Of32[set][at] = lane
			if set < len(Packings.Of64) {
				Packings.Of64[set][2*at], Packings.Of64[set][2*at+1] = 2*lane, 2*lane+1
			}
		}
	}
	for at := range 16 {
		for set := range Packings.BytesOf32 {
			Packings.BytesOf32[set][at] = uint8(4*int(Packings.Of32[set][at/4]) + at%4)
		}
		for set := range Packings.BytesOf64 {
			Packings.BytesOf64[set][at] = uint8(4*int(Packings.Of64[set][at/4]) + at%4)
		}
	}
}
