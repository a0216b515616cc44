package selection

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/parallel"
)

// Keys descend for the largest elements, so the best are always the least keys.
type topKTask struct {
	k       int
	sorted  bool   // or else in index order
	strides [2]int // of the values and the indices
}

// TopK lists the best elements of each slice.
func (e *Engine) TopK(ctx *backend.Context, job *backend.TopKJob) error {
	c := e.open(ctx, &job.In, array.Axes(1)<<job.Axis, true, &job.Values, &job.Indices)
	// Lanes and instalments sort, so all that might go either way is sorted, whatever the layout and the threads.
	sorted := job.Sorted || job.K <= longestNetwork || job.K > c.instalment(c.budgetWith(parallel.MaxThreads))
	c.topK = topKTask{job.K, sorted, [2]int{job.Values.Strides[job.Axis], job.Indices.Strides[job.Axis]}}
	if c.insertions(job.K) <= insertionsPerLane*c.busyLanes(true) {
		c.useLanes(kernel.TiedKeys)
	}
	return c.run(&c.topK, !job.Smallest)
}

// instalment returns how many of the best a budget allows to be found at once.
func (c *call) instalment(budget int) int {
	return min(max(budget/c.filterBytes(), pieceLength), math.MaxInt32)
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
	w.load(keys, b)
	w.block.Best(best, places, keys, &w.ahead)
	w.writeRows(best, b, 0, t.strides[0], true)
	w.writeRows(places, b, 1, t.strides[1], false)
	return nil
}

// slice lists the best in as many instalments as the memory needs, which is one unless k is huge.
func (t *topKTask) slice(w *worker, s *slice, out [2]unsafe.Pointer) error {
	after := mark{w.codec.Least, -1}
	for done := 0; done < t.k; {
		k := t.k - done
		if k > pieceLength {
			k = min(k, w.instalment(w.budget()))
		}
		best, err := w.findBest(s, k, after)
		if err != nil {
			return err
		}
		if best.Count < k {
			return errChanged
		}
		if t.sorted {
			best.sort()
		}
		after = mark{loadInt(unsafe.Add(best.Keys, (k-1)*w.keySize), w.keySize), int(best.places[k-1])}
		w.rows.Decode(best.Keys, best.Keys, k, &w.codec)
		put(unsafe.Add(out[0], done*t.strides[0]), t.strides[0], best.Keys, k, w.size)
		put(unsafe.Add(out[1], done*t.strides[1]), t.strides[1], unsafe.Pointer(&best.places[0]), k, 8)
		done += k
	}
	return nil
}

// findBest returns in index order the k best after a mark. Threads filter a part each.
func (w *worker) findBest(s *slice, k int, after mark) (*filter, error) {
	// The filters of all threads together must fit the budget.
	chunks := w.chunks(w.n, max(16*pieceLength, 8*k))
	if chunks > 1 {
		chunks = min(chunks, 2*parallel.Threads(), w.budget()/w.filterBytes()/k/2)
	}
	if chunks <= 1 {
		return &w.filter, w.filter.run(w, s, 0, w.n, k, after)
	}
	all, counts := &filter{}, make([]int, chunks)
	if err := all.open(w, mergeRoom, chunks*k); err != nil {
		return nil, err
	}
	err := w.spread(w.n, chunks, func(w *worker, chunk, from, to int) error {
		if err := w.filter.run(w, s, from, to, k, after); err != nil {
			return err
		}
		counts[chunk] = w.filter.Count
		all.copyFrom(&w.filter, chunk*k, 0, w.filter.Count)
		return nil
	})
	for chunk, count := range counts {
		all.copyFrom(all, all.Count, chunk*k, count)
		all.Count += count
	}
	all.tighten(k)
	return all, err
}
