package selection

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/parallel"
)

// findByHistogram counts every value of an 8- or 16-bit type, which gives all ranks in one pass.
func (w *worker) findByHistogram(s *slice) ([]int64, error) {
	bins, shift := 1<<(8*w.size), 32-8*w.size
	chunks := min(w.chunks(w.n, 4*bins), parallel.Threads())
	var parts [1]unsafe.Pointer
	if err := w.reserve(keysRoom, parts[:], chunks*bins*8); err != nil {
		return nil, err
	}
	// The bins are the elements' own bits, so that counting needs no keys.
	tables := unsafe.Slice((*int)(parts[0]), chunks*bins)
	err := w.spread(w.n, chunks, func(w *worker, chunk, from, to int) error {
		counts := tables[chunk*bins:][:bins]
		clear(counts)
		return w.scan(s, s.byMemory, from, to, func(run unsafe.Pointer, _, n int) bool {
			if w.size == 1 {
				tally((*[1 << 8]int)(counts)[:], unsafe.Slice((*uint8)(run), n))
			} else {
				tally((*[1 << 16]int)(counts)[:], unsafe.Slice((*uint16)(run), n))
			}
			return true
		})
	})
	if err != nil {
		return nil, err
	}
	counts := tables[:bins]
	for i, count := range tables[bins:] {
		counts[i&(bins-1)] += count
	}
	if w.codec.Truth {
		counts[1] = w.n - counts[0]
		clear(counts[2:])
	}

	// Keys that agree in their upper bits stand for one element.
	elementAt := func(step int) int64 { return w.element(w.codec.Least + int64(step)<<shift) }
	keyAt := func(step int) int64 { return w.codec.Key(elementAt(step)<<shift, w.keySize) }
	nans := 0
	for step := bins - 1; keyAt(step) > w.codec.Last; step-- {
		nans += counts[int(elementAt(step))&(bins-1)]
	}
	ranks := w.locate(nans)
	w.found = w.found[:0]
	for step, through := 0, 0; len(w.found) < len(ranks); step++ {
		through += counts[int(elementAt(step))&(bins-1)]
		for len(w.found) < len(ranks) && ranks[len(w.found)] < through {
			w.found = append(w.found, keyAt(step))
		}
	}
	return w.found, nil
}

func tally[T uint8 | uint16](counts []int, run []T) {
	for _, x := range run {
		counts[x]++
	}
}
