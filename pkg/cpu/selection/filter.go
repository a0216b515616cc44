package selection

import (
	"math/bits"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
)

// mark is a point in the order of a slice's elements: by key, and among equals by place.
type mark struct {
	key   int64
	place int
}

// filter holds the candidates for the best of a slice, in index order.
type filter struct {
	kernel.Hits
	w              *worker
	work, spare    unsafe.Pointer
	places, others []int64

	k         int
	low, high int64 // the keys that can still be among the best
	codec     kernel.Codec
	starts    []uint32 // of a radix sort's digits
	rank      [1]int
	found     [1]int64
}

// filterBytes is the most scratch for each of k: two candidates, and the keys that bound selects among.
func (c *call) filterBytes() int { return 2*(2*8+c.keySize+16) + 2*foldRatio*c.keySize }

func (f *filter) open(w *worker, use, limit int) error {
	var parts [5]unsafe.Pointer
	capacity := limit + kernel.Overrun
	if err := w.reserve(use, parts[:], capacity*w.keySize, 8*capacity, 8*capacity, 8*capacity, 8*capacity); err != nil {
		return err
	}
	f.w, f.work, f.spare = w, parts[1], parts[2]
	f.places, f.others = unsafe.Slice((*int64)(parts[3]), capacity), unsafe.Slice((*int64)(parts[4]), capacity)
	f.Keys, f.Places, f.Count, f.Limit = parts[0], &f.places[0], 0, limit
	return nil
}

// run keeps the k best of a range of a slice that come after a mark.
//
// A first pass takes the least key of each of many small sets. The kth of those minima is a
// threshold that k keys are sure to reach, and not many more in any order of the input. A second
// pass collects those, and for a small k reads only the blocks that have one.
func (f *filter) run(w *worker, s *slice, from, to, k int, after mark) error {
	if err := f.open(w, filterRoom, 2*k+32); err != nil || from == to {
		return err
	}
	f.k, f.low, f.codec = k, w.codec.Least, w.codec
	if after.place >= 0 {
		return f.resume(s, from, to, after)
	}
	minima, err := f.bound(s, from, to)
	switch {
	case err != nil:
	case minima.count >= sparseBlocks*k*w.rows.Lanes && minima.depth > 1:
		err = f.collectBlocks(s, from, to, &minima)
	default:
		err = f.collect(s, from, to)
	}
	f.tighten(k)
	return err
}

// resume is run for a later instalment. The keys that tie with the mark count only past its place.
func (f *filter) resume(s *slice, from, to int, after mark) error {
	c := &f.w.codec
	tiedLow, tiedHigh := c.Ties(after.key)
	f.high = tiedHigh
	if tiedHigh < c.Most {
		// This wraps the keys up to the mark round to the top, where they are no one's minimum.
		f.low = tiedHigh + 1
		f.codec.Bias += c.Least - f.low
		if _, err := f.bound(s, from, to); err != nil {
			return err
		}
		if err := f.collect(s, from, min(to, after.place+1)); err != nil {
			return err
		}
	}
	f.low = tiedLow
	err := f.collect(s, max(from, after.place+1), to)
	f.tighten(f.k)
	return err
}

// minima are the least keys of sets of depth elements. A block of depth vectors gives one vector.
type minima struct {
	keys         unsafe.Pointer
	count, depth int
}

// bound sets high to a key that at least k of a range's keys from low on do not exceed.
func (f *filter) bound(s *slice, from, to int) (m minima, err error) {
	w, n, lanes := f.w, to-from, f.w.rows.Lanes
	m.count, m.depth = n, 1
	// Depth near the root of n/k balances the two passes; it grows to keep the minima in the budget.
	if ratio := n / f.k; ratio >= foldRatio {
		depth := max(1<<(bits.Len(uint(ratio))/2), 4)
		for depth*4 <= ratio && n/depth*3*w.keySize > w.budget()/4 {
			depth *= 2
		}
		m.depth = min(depth, pieceLength/lanes)
		m.count = ceilDiv(n, m.depth*lanes) * lanes
	}
	f.high = w.codec.Most
	if n <= f.k {
		return minima{depth: 1}, nil
	}
	var parts [3]unsafe.Pointer
	bytes := m.count * w.keySize
	if err := w.reserve(keysRoom, parts[:], bytes, bytes, bytes); err != nil {
		return m, err
	}
	m.keys = parts[0]
	work, shift := m.keys, bits.TrailingZeros(uint(m.depth))
	err = w.scan(s, s.byIndex, from, to, func(run unsafe.Pointer, at, n int) bool {
		if dst := unsafe.Add(m.keys, (at-from)>>shift*w.keySize); m.depth == 1 {
			w.rows.Encode(dst, run, n, &f.codec)
		} else {
			w.rows.Fold(dst, run, n, m.depth, &f.codec, &w.ahead)
		}
		return true
	})
	if m.depth > 1 {
		work = parts[1]
		move(work, m.keys, bytes)
	}
	// The distance from the least key is unsigned, and survives the wrapping in resume.
	distance := uint64(f.find(work, parts[2], m.count, f.k)) - uint64(w.codec.Least)
	if distance < uint64(w.codec.Most)-uint64(f.low) {
		_, f.high = w.codec.Ties(f.low + int64(distance))
	}
	return m, err
}

// find returns the kth least of n keys, counting from 1.
func (f *filter) find(keys, spare unsafe.Pointer, n, k int) int64 {
	f.rank[0] = k - 1
	f.w.keys.Find(keys, spare, n, f.rank[:], f.found[:], &f.w.random, &f.w.ahead)
	return f.found[0]
}

// collectBlocks collects from the blocks that have a minimum within the threshold.
func (f *filter) collectBlocks(s *slice, from, to int, m *minima) error {
	w := f.w
	loops, block, done := &kernel.Selection[w.tier].Rows[w.keySize], m.depth*w.rows.Lanes, from
	f.codec.Set(dtype.Of(dtype.Signed, w.keySize), w.keySize, false)
	for first := 0; first < m.count && f.low <= f.high; first += pieceLength {
		keys := unsafe.Add(m.keys, first*w.keySize)
		for _, place := range w.hunt(loops, keys, min(m.count-first, pieceLength), first, &f.codec, f.low, f.high, pieceLength) {
			start := from + int(place)&-w.rows.Lanes*m.depth
			if start < done || loadInt(unsafe.Add(m.keys, int(place)*w.keySize), w.keySize) > f.high {
				continue
			}
			done = min(start+block, to)
			if err := f.collect(s, start, done); err != nil {
				return err
			}
		}
	}
	return nil
}

// collect adds the candidates of a range. Whenever they grow many, it drops all but k and lowers
// the threshold to beat those.
func (f *filter) collect(s *slice, from, to int) error {
	w, c := f.w, &f.w.codec
	return w.scan(s, s.byIndex, from, to, func(run unsafe.Pointer, at, n int) bool {
		for done := 0; done < n && f.low <= f.high; {
			done += w.rows.Hunt(&f.Hits, unsafe.Add(run, done*w.size), n-done, at+done, c, f.low, f.high, &w.ahead)
			if f.Count <= f.Limit {
				break
			}
			if worst, _ := c.Ties(f.tighten(f.k)); worst > c.Least {
				f.high = worst - 1
			} else {
				f.low, f.high = c.Most, c.Least
			}
		}
		return f.low <= f.high
	})
}

func (f *filter) copyFrom(src *filter, to, from, count int) {
	size := f.w.keySize
	move(unsafe.Add(f.Keys, to*size), unsafe.Add(src.Keys, from*size), count*size)
	copy(f.places[to:], src.places[from:from+count])
}

// tighten drops all but the k best, if there are more, and then returns the worst key left.
func (f *filter) tighten(k int) int64 {
	if f.Count <= k {
		return 0
	}
	w := f.w
	move(f.work, f.Keys, f.Count*w.keySize)
	worst := f.find(f.work, f.spare, f.Count, k)
	if w.keySize == 4 {
		keepBest(unsafe.Slice((*int32)(f.Keys), f.Count), f.places, k, int32(worst))
	} else {
		keepBest(unsafe.Slice((*int64)(f.Keys), f.Count), f.places, k, worst)
	}
	f.Count = k
	return worst
}

// keepBest moves to the front the keys under worst, and the first of those equal to it, k in all.
func keepBest[K int32 | int64](keys []K, places []int64, k int, worst K) {
	kept := 0
	for i, key := range keys {
		keys[kept], places[kept] = key, places[i]
		kept += oneIf(key <= worst)
	}
	// The last of the ties go, and the keys after them close up.
	keys, places = keys[:kept], places[:kept]
	from := kept
	for excess := kept - k; excess > 0; excess -= oneIf(keys[from] == worst) {
		from--
	}
	for i, to := from, from; to < k; i++ {
		keys[to], places[to] = keys[i], places[i]
		to += oneIf(keys[i] < worst)
	}
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
