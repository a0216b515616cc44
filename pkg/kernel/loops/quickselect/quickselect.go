// Package quickselect finds ranks among keys in memory. Each round ranks a small random sample,
// takes from it two pivots that probably enclose the ranks, and keeps what lies between them.
// Ranks that are far apart are split at one pivot instead. Since the sample is random, the
// expected time is linear for every input.
//
//lane:instances lane=i32,i64
package quickselect

import (
	"math/bits"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const (
	least = -1 << (8*lane.Size - 1)
	most  = -(least + 1)

	// rank compares a key with this many vectors at once.
	rankVectors = 4
	sampleSize  = max(rankVectors*lane.Lanes, 16)
	// Up to this many keys, ranking them all costs less than another round.
	fewKeys = sampleSize * 3 / 2
	// From this many keys on, a sample of twice the size pays for itself.
	manyKeys = 64 * sampleSize
)

// search holds a sample: some keys, and how many of them are less than each.
type search struct {
	keys, ranks [2 * sampleSize]lane.Elem
	size        int
	random      *kernel.Random
	ahead       *kernel.Ahead
}

func init() {
	kernel.Selection[lane.Tier].Keys[lane.Size] = kernel.KeyLoops{Find: find, Split: splitAndLeave, Rank: rankAndLeave}
}

func at(keys unsafe.Pointer, i int) unsafe.Pointer { return unsafe.Add(keys, i*lane.Size) }

func find(keys, spare unsafe.Pointer, n int, ranks []int, found []int64, random *kernel.Random, ahead *kernel.Ahead) {
	if n <= fewKeys {
		finish(keys, spare, n, 0, ranks, found)
	} else {
		var s search
		s.random, s.ahead = random, ahead
		narrow(keys, spare, n, 0, ranks, found, &s)
	}
	lane.Leave()
}

func finish(keys, spare unsafe.Pointer, n, base int, ranks []int, found []int64) {
	rank(spare, keys, n)
	for i, wanted := range ranks {
		found[i] = int64(pick(keys, spare, n, wanted-base))
	}
}

// narrow works on the n keys whose ranks start at base.
func narrow(keys, spare unsafe.Pointer, n, base int, ranks []int, found []int64, s *search) {
	for n > fewKeys {
		size := s.draw(keys, n)
		first, last := ranks[0]-base, ranks[len(ranks)-1]-base
		low, high := first*size/n, last*size/n
		if high-low < size/4 {
			floor, ceiling, below, kept := enclose(keys, spare, n, first, last, low, high, s)
			if floor == ceiling {
				fill(found, floor)
				return
			}
			if kept < n {
				keys, spare, n, base = spare, keys, kept, base+below
				continue
			}
		}
		pivot := s.pivot((low + high) / 2)
		less, greater := split(keys, spare, n, pivot, s.ahead)
		left := countBelow(ranks, base+less)
		right := left + countBelow(ranks[left:], base+n-greater)
		fill(found[left:right], pivot)
		if left > 0 {
			narrow(spare, at(keys, greater), less, base, ranks[:left], found[:left], s)
		}
		if right == len(ranks) {
			return
		}
		n, base, ranks, found = greater, base+n-greater, ranks[right:], found[right:]
	}
	finish(keys, spare, n, base, ranks, found)
}

// enclose keeps in spare a range of keys that holds the ranks first to last, which are expected
// at low and high in the sample. It starts narrow, misses about one time in five, and then moves on.
func enclose(keys, spare unsafe.Pointer, n, first, last, low, high int, s *search) (floor, ceiling lane.Elem, below, kept int) {
	margin := min(1+min(high, s.size-low)/3, bits.Len(uint(s.size))-3)
	low, high = low-margin, high+margin
	floor, ceiling = s.pivot(low), s.pivot(high)
	for {
		below, kept = keep(keys, spare, n, floor, ceiling, s.ahead)
		switch {
		case first < below:
			if last < below {
				ceiling = floor - 1
			}
			low -= 2*margin + 1
			floor = min(s.pivot(low), ceiling)
		case last >= below+kept:
			if first >= below+kept {
				floor = ceiling + 1
			}
			high += 2*margin + 1
			ceiling = max(s.pivot(high), floor)
		default:
			return floor, ceiling, below, kept
		}
	}
}

func fill(found []int64, key lane.Elem) {
	for i := range found {
		found[i] = int64(key)
	}
}

func countBelow(ranks []int, limit int) (count int) {
	for count < len(ranks) && ranks[count] < limit {
		count++
	}
	return count
}

// draw ranks a sample and returns its size. A random start and step make the places independent
// in pairs, which is all that the margins rely on.
func (s *search) draw(keys unsafe.Pointer, n int) int {
	s.size = sampleSize
	if n >= manyKeys {
		s.size *= 2
	}
	place, step := s.random.Next(), s.random.Next()
	for i := 0; i < s.size; i += 8 {
		part := (*[8]lane.Elem)(at(unsafe.Pointer(&s.keys), i))
		for k := range 8 { //lane:unroll
			part[k], place = *(*lane.Elem)(at(keys, kernel.Scale(place, n))), place+step
		}
	}
	s.ahead.Step()
	rank(unsafe.Pointer(&s.ranks), unsafe.Pointer(&s.keys), s.size)
	return s.size
}

// pivot returns the sample's key of a rank, and the limits of all keys beyond its ends.
func (s *search) pivot(wanted int) lane.Elem {
	if wanted >= s.size {
		return most
	}
	return pick(unsafe.Pointer(&s.keys), unsafe.Pointer(&s.ranks), s.size, wanted)
}
