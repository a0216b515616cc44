package selection

import (
	"math/bits"
	"unsafe"
)

// mark is a point in the order of a slice's elements: by key, and among equals by place.
type mark struct {
	key   int64
	place int
}

// filter holds the candidates for the best of a slice, in index order.
type filter struct {
	w                 *worker
	keys, work, spare unsafe.Pointer
	places, others    []int64
	count             int
	rank              [1]int
	found             [1]int64
}

func (c *call) candidateBytes() int { return 3*c.keySize + 16 }

func (f *filter) open(w *worker, use, capacity int) error {
	var parts [5]unsafe.Pointer
	keys := capacity * w.keySize
	if err := w.reserve(use, parts[:], keys, keys, keys, 8*capacity, 8*capacity); err != nil {
		return err
	}
	f.w, f.keys, f.work, f.spare, f.count = w, parts[0], parts[1], parts[2], 0
	f.places, f.others = unsafe.Slice((*int64)(parts[3]), capacity), unsafe.Slice((*int64)(parts[4]), capacity)
	return nil
}

// run keeps the k best of a range of a slice that come after a mark and do not exceed threshold.
// Whenever the candidates grow many it drops all but k, and lowers the threshold to beat those.
func (f *filter) run(w *worker, s *slice, from, to, k int, after mark, threshold int64) error {
	limit := 2*k + 64
	if err := f.open(w, filterRoom, min(limit+pieceLength, to-from+1)); err != nil {
		return err
	}
	c := &w.codec
	low, beaten := after.key, false
	visit := func(run unsafe.Pointer, at, n int) bool {
		if beaten = beaten || low > threshold; beaten {
			return false
		}
		f.count += w.rows.Hunt(unsafe.Add(f.keys, f.count*w.keySize), &f.places[f.count], run, n, c, low, threshold, at, &w.ahead)
		if f.count > limit {
			worst, _ := c.Ties(f.tighten(k))
			threshold, beaten = worst-1, worst == c.Least
		}
		return true
	}
	if after.place >= 0 {
		// The keys that tie with the mark count only past its place.
		tiedLow, tiedHigh := c.Ties(after.key)
		if low = tiedHigh + 1; tiedHigh < c.Most {
			if err := w.scan(s, s.byIndex, from, min(to, after.place+1), visit); err != nil {
				return err
			}
		}
		low, from, beaten = tiedLow, max(from, after.place+1), false
	}
	err := w.scan(s, s.byIndex, from, to, visit)
	f.tighten(k)
	return err
}

func (f *filter) copyFrom(src *filter, to, from, count int) {
	size := f.w.keySize
	move(unsafe.Add(f.keys, to*size), unsafe.Add(src.keys, from*size), count*size)
	copy(f.places[to:], src.places[from:from+count])
}

// tighten drops all but the k best, if there are more, and then returns the worst key left.
func (f *filter) tighten(k int) int64 {
	if f.count <= k {
		return 0
	}
	w := f.w
	f.rank[0] = k - 1
	move(f.work, f.keys, f.count*w.keySize)
	w.keys.Find(f.work, f.spare, f.count, f.rank[:], f.found[:], &w.random, &w.ahead)
	if w.keySize == 4 {
		keepBest(unsafe.Slice((*int32)(f.keys), f.count), f.places, k, int32(f.found[0]))
	} else {
		keepBest(unsafe.Slice((*int64)(f.keys), f.count), f.places, k, f.found[0])
	}
	f.count = k
	return f.found[0]
}

// keepBest moves to the front the keys under worst, and the first of those equal to it, k in all.
func keepBest[K int32 | int64](keys []K, places []int64, k int, worst K) {
	ties, kept := k, 0
	for _, key := range keys {
		ties -= oneIf(key < worst)
	}
	for i, key := range keys {
		keys[kept], places[kept] = key, places[i]
		tied := oneIf(key == worst) & oneIf(ties > 0)
		kept, ties = kept+oneIf(key < worst)+tied, ties-tied
	}
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// sort orders the candidates by key, and leaves equal ones in index order.
func (f *filter) sort() {
	if f.w.keySize == 4 {
		sortCandidates[int32](f)
	} else {
		sortCandidates[int64](f)
	}
}

func sortCandidates[K int32 | int64](f *filter) {
	n := f.count
	if n == 1 {
		return
	}
	keys := unsafe.Slice((*K)(f.keys), n)
	if n*f.w.keySize <= rankSortBytes {
		var taken [rankSortBytes / 4]uint8
		f.w.keys.Rank(f.spare, f.keys, n)
		sorted := unsafe.Slice((*K)(f.work), n)
		for i, rank := range unsafe.Slice((*K)(f.spare), n) {
			at := int(rank) + int(taken[rank])
			sorted[at], f.others[at] = keys[i], f.places[i]
			taken[rank]++
		}
		f.swap()
		return
	}

	// A radix sort from the lowest digit, on the bits in which the keys differ.
	least, most, changed := keys[0], keys[0], K(0)
	for _, key := range keys {
		least, most, changed = min(least, key), max(most, key), changed|(key-keys[0])
	}
	low, high := bits.TrailingZeros64(uint64(changed)), bits.Len64(uint64(most)-uint64(least))
	if low >= high {
		return
	}
	digit := ceilDiv(high-low, ceilDiv(high-low, min(bits.Len(uint(n)), widestDigit)))
	var table [1 << widestDigit]int
	for shift := low; shift < high; shift += digit {
		radixPass(unsafe.Slice((*K)(f.work), n), f.others, unsafe.Slice((*K)(f.keys), n), f.places, table[:1<<digit], least, uint(shift))
		f.swap()
	}
}

const widestDigit = 11

func (f *filter) swap() { f.keys, f.work, f.places, f.others = f.work, f.keys, f.others, f.places }

func radixPass[K int32 | int64](sorted []K, sortedPlaces []int64, keys []K, places []int64, starts []int, least K, shift uint) {
	mask := uint64(len(starts) - 1)
	clear(starts)
	for _, key := range keys {
		starts[(uint64(key)-uint64(least))>>(shift&63)&mask]++
	}
	total := 0
	for i, count := range starts {
		starts[i], total = total, total+count
	}
	for i, key := range keys {
		at := &starts[(uint64(key)-uint64(least))>>(shift&63)&mask]
		sorted[*at], sortedPlaces[*at] = key, places[i]
		*at++
	}
}
