package selection

import (
	"sync/atomic"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
)

type nthTask struct {
	kth   [1]int
	index bool
}

// Nth picks one element of each slice.
func (e *Engine) Nth(ctx *backend.Context, job *backend.NthJob) error {
	c := e.openMasked(ctx, &job.In, job.Axes, job.Index, &job.Out, &job.Absent)
	c.nth = nthTask{[1]int{job.N}, job.Index}
	c.wish = wish{kth: c.nth.kth[:], reverse: job.Reverse}
	form := kernel.TiedKeys
	if !job.Index {
		form = c.valueForm()
	}
	c.considerNetwork(form, c.across())
	return c.run(&c.nth, false)
}

func (t *nthTask) slice(w *worker, s *slice, out [2]unsafe.Pointer) error {
	found, err := w.findRanks(s)
	if err != nil {
		return err
	}
	key := w.codec.NaN
	if len(found) > 0 {
		key = found[0]
	}
	if t.index {
		*(*int64)(out[0]), err = w.firstIndex(s, key)
	} else {
		w.storeElement(out[0], key)
	}
	return err
}

// firstIndex returns the first place in a slice whose element ties with a key.
func (w *worker) firstIndex(s *slice, key int64) (int64, error) {
	low, high := w.codec.Ties(key)
	chunks := w.chunks(w.n, 16*pieceLength)
	if chunks == 1 {
		return w.seek(s, low, high, 0, w.n, int64(w.n-1))
	}
	var first atomic.Int64
	first.Store(int64(w.n - 1))
	err := w.spread(w.n, chunks, func(w *worker, _, from, to int) error {
		known := first.Load()
		place, err := w.seek(s, low, high, from, min(to, int(known)), known)
		for place < known && !first.CompareAndSwap(known, place) {
			known = first.Load()
		}
		return err
	})
	return first.Load(), err
}

// seek returns the first place in a range whose key is from low to high, or else otherwise.
func (w *worker) seek(s *slice, low, high int64, from, to int, otherwise int64) (int64, error) {
	err := w.scan(s, s.byIndex, from, to, func(run unsafe.Pointer, at, n int) bool {
		hits := w.hunt(w.rows, run, n, at, &w.codec, low, high, 0)
		if len(hits) > 0 {
			otherwise = hits[0]
		}
		return len(hits) == 0
	})
	return otherwise, err
}

func (t *nthTask) lanes(w *worker, b *batch) error {
	keys, gappy, err := w.sortLanes(b)
	if err != nil {
		return err
	}
	source, row := keys, w.wish.rank(t.kth[0], w.n)
	if gappy != nil {
		if w.masked {
			t.spotMasked(w, b, gappy)
		} else {
			for nans := range gappy.spots {
				gappy.spots[nans] = w.spotAt(w.wish.rank(t.kth[0], w.n-nans), 0)
			}
		}
		w.pick(gappy)
		source, row = &gappy.low, 0
	}
	if run := unsafe.Pointer(&w.piece.keys); t.index {
		w.block.Unload(run, source, row, &verbatim)
		w.load(keys, b)
		w.block.Seek(run, keys)
		w.writer.Hold(run, dtype.Of(dtype.Signed, w.size), 1, b.rows, b.width)
	} else {
		w.unload(w.writer, run, source, row, b)
	}
	w.write(b, 0)
	return nil
}
