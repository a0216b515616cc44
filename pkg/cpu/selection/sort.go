package selection

import (
	"math/bits"
	"slices"
	"unsafe"
)

// sort orders the candidates by key, and leaves equal ones in index order. The filter takes no
// more after that.
func (f *filter) sort() {
	if f.w.keySize == 4 {
		sortCandidates[int32](f)
	} else {
		sortCandidates[int64](f)
	}
}

func sortCandidates[K int32 | int64](f *filter) {
	n := f.Count
	keys, places := unsafe.Slice((*K)(f.Keys), n), f.places[:n]
	rising, falling := true, true
	for i := 1; i < n && (rising || falling); i++ {
		rising, falling = rising && keys[i-1] <= keys[i], falling && keys[i-1] >= keys[i]
	}
	switch {
	case rising:
	case falling:
		reverseStably(keys, places)
	case n*f.w.keySize <= rankSortBytes:
		var taken [rankSortBytes / 4]uint8
		f.w.keys.Rank(f.spare, f.Keys, n)
		sorted := unsafe.Slice((*K)(f.work), n)
		for i, rank := range unsafe.Slice((*K)(f.spare), n) {
			at := int(rank) + int(taken[rank])
			sorted[at], f.others[at] = keys[i], places[i]
			taken[rank]++
		}
		f.Keys, f.places = f.work, f.others
	default:
		radixSort(f, keys)
	}
}

func reverseStably[K int32 | int64](keys []K, places []int64) {
	slices.Reverse(keys)
	slices.Reverse(places)
	for start, end := 0, 1; end <= len(keys); end++ {
		if end == len(keys) || keys[end] != keys[start] {
			slices.Reverse(places[start:end])
			start = end
		}
	}
}

const widestDigit = 12

// radixSort sorts from the lowest digit, on the bits in which the keys differ. What it moves is
// items: 32 of those bits, above the number of a candidate.
func radixSort[K int32 | int64](f *filter, keys []K) {
	least, most, changed := keys[0], keys[0], K(0)
	for _, key := range keys {
		least, most, changed = min(least, key), max(most, key), changed|(key-keys[0])
	}
	n, high := len(keys), bits.Len64(uint64(most)-uint64(least))
	items, moved := unsafe.Slice((*uint64)(f.work), n), unsafe.Slice((*uint64)(f.spare), n)
	for i := range items {
		items[i] = uint64(i)
	}
	for low := bits.TrailingZeros64(uint64(changed)); low < high; low += 32 {
		for i, item := range items {
			items[i] = (uint64(keys[uint32(item)])-uint64(least))>>(low&63)<<32 | item&(1<<32-1)
		}
		width := min(high-low, 32)
		digit := ceilDiv(width, ceilDiv(width, min(bits.Len(uint(n)), widestDigit)))
		f.starts = resized(f.starts, 1<<digit)
		for shift := 32; shift < 32+width; shift += digit {
			radixPass(moved, items, f.starts, uint(shift))
			items, moved = moved, items
		}
	}
	sorted, places, sortedPlaces := unsafe.Slice((*K)(unsafe.Pointer(&moved[0])), n), f.places, f.others[:n]
	for i, item := range items {
		sorted[i], sortedPlaces[i] = keys[uint32(item)], places[uint32(item)]
	}
	f.Keys, f.places = unsafe.Pointer(&sorted[0]), sortedPlaces
}

func radixPass(sorted, items []uint64, starts []uint32, shift uint) {
	mask := uint64(len(starts) - 1)
	clear(starts)
	for _, item := range items {
		starts[item>>(shift&63)&mask]++
	}
	total := uint32(0)
	for i, count := range starts {
		starts[i], total = total, total+count
	}
	for _, item := range items {
		start := &starts[item>>(shift&63)&mask]
		at := *start
		sorted[at], *start = item, at+1
	}
}
