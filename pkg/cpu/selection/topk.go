package selection

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/parallel"
)

// Keys descend for the largest elements, so the best are always the least keys.
type topKTask struct {
	k       int
	sorted  bool
	strides [2]int // of the values and the indices
}

// TopK lists the best elements of each slice.
func (e *Engine) TopK(ctx *backend.Context, job *backend.TopKJob) error {
	c := e.open(ctx, &job.In, array.Axes(1)<<job.Axis, true, &job.Values, &job.Indices)
	c.topK = topKTask{job.K, job.Sorted, [2]int{job.Values.Strides[job.Axis], job.Indices.Strides[job.Axis]}}
	if c.insertions(job.K) <= insertionsPerLane*c.busyLanes(true) {
		c.useLanes()
	}
	return c.run(&c.topK, !job.Smallest)
}

// insertions returns the steps that an insertion sort of the k best takes.
func (c *call) insertions(k int) int {
	n, k := min(c.n, longestNetwork), min(k, longestNetwork)
	return n*(k+1) - k*k/2
}

func (t *topKTask) lanes(w *worker, b *batch) error {
	keys, best, places, err := w.blocks(b, t.k)
	if err != nil {
		return err
	}
	w.load(keys, b, true)
	w.block.Best(best, places, keys, &w.ahead)
	w.writeRows(best, b, 0, t.strides[0], true)
	w.writeRows(places, b, 1, t.strides[1], false)
	return nil
}

// slice lists the best in as many instalments as the memory needs, which is one unless k is huge.
func (t *topKTask) slice(w *worker, s *slice, out [2]unsafe.Pointer) error {
	most := w.budget() / w.candidateBytes()
	if w.team {
		most /= 2 * parallel.Threads()
	}
	most = max(most/2, pieceLength)
	after := mark{w.codec.Least, -1}
	for done := 0; done < t.k; {
		k := min(t.k-done, most)
		best, err := w.findBest(s, k, done, after)
		if err != nil {
			return err
		}
		// Unsorted results are in index order, but short ones are sorted as across lanes.
		if t.sorted || k < t.k || k <= longestNetwork {
			best.sort()
		}
		after = mark{loadInt(unsafe.Add(best.keys, (k-1)*w.keySize), w.keySize), int(best.places[k-1])}
		w.rows.Decode(best.keys, best.keys, k, &w.codec)
		put(unsafe.Add(out[0], done*t.strides[0]), t.strides[0], best.keys, k, w.size)
		put(unsafe.Add(out[1], done*t.strides[1]), t.strides[1], unsafe.Pointer(&best.places[0]), k, 8)
		done += k
	}
	return nil
}

// findBest returns in index order the k best after a mark, which done elements come before.
func (w *worker) findBest(s *slice, k, done int, after mark) (*filter, error) {
	for misses := range mostMisses {
		threshold, err := w.threshold(s, done+k, w.Margin+float64(misses))
		if err != nil {
			return nil, err
		}
		best, err := w.filterSlice(s, k, after, threshold)
		if err != nil || best.count == k {
			return best, err
		}
	}
	return nil, errChanged
}

// threshold returns a key that count elements do not exceed: surely for a slice that fits in
// memory, and probably for a longer one. Starting from it, sorted input is as fast as any.
func (w *worker) threshold(s *slice, count int, margin float64) (int64, error) {
	w.found, w.places.ranks = resized(w.found, 1), resized(w.places.ranks, 1)
	if w.n*w.keySize <= exactThresholdBytes {
		keys, spare, _, err := w.encode(s)
		if err != nil {
			return 0, err
		}
		w.places.ranks[0] = count - 1
		w.keys.Find(keys, spare, w.n, w.places.ranks, w.found, &w.random, &w.ahead)
	} else {
		// The larger the count, the more a loose threshold costs.
		size := min(2*int(math.Sqrt(float64(w.n)))+count/8, w.n/16, largestSample)
		expected := float64(count) / float64(w.n) * float64(size)
		w.places.ranks[0] = min(int(expected+margin*(math.Sqrt(expected)+1.0/3)), count-1)
		if w.places.ranks[0] >= size {
			return w.codec.Most, nil
		}
		sample, err := w.draw(s, size)
		if err != nil {
			return 0, err
		}
		w.findIn(&sample, w.places.ranks, w.found)
	}
	_, high := w.codec.Ties(w.found[0])
	return high, nil
}

// filterSlice passes the slice through a filter, or its parts through one each.
func (w *worker) filterSlice(s *slice, k int, after mark, threshold int64) (*filter, error) {
	chunks := min(w.chunks(w.n, max(16*pieceLength, 8*k)), 2*parallel.Threads())
	if chunks == 1 {
		return &w.filter, w.filter.run(w, s, 0, w.n, k, after, threshold)
	}
	all, counts := &filter{}, make([]int, chunks)
	if err := all.open(w, mergeRoom, chunks*k); err != nil {
		return nil, err
	}
	err := w.spread(w.n, chunks, func(w *worker, chunk, from, to int) error {
		if err := w.filter.run(w, s, from, to, k, after, threshold); err != nil {
			return err
		}
		counts[chunk] = w.filter.count
		all.copyFrom(&w.filter, chunk*k, 0, w.filter.count)
		return nil
	})
	for chunk, count := range counts {
		all.copyFrom(all, all.count, chunk*k, count)
		all.count += count
	}
	all.tighten(k)
	return all, err
}
