package selection

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
)

// setCodec prepares a codec for an array. Among times it takes NaT round to the top, as it does a NaN.
func setCodec(c *kernel.Codec, v *array.View, keySize int, descending bool) {
	c.Set(v.Type, keySize, descending)
	if v.Times {
		c.Bias, c.Last = ^c.Invert, c.Most-1
	}
}

// openMasked is open for a job with one output, and perhaps counts of absent elements.
func (e *Engine) openMasked(ctx *backend.Context, in *array.View, axes array.Axes, ordered bool, out, absent *array.View) *call {
	if !absent.Given() {
		return e.open(ctx, in, axes, ordered, out, out)
	}
	c := e.open(ctx, in, axes, ordered, out, absent)
	c.masked = true
	return c
}

// recount replaces each slice's count of NaNs with a number from 0 to n, and makes room for their spots.
func (w *worker) recount(b *batch, p *picks, number func(nans, absent int) int) {
	counts, lane, most := w.outBlock(b, 1, 0), p.nans, len(p.spots)-1
	for row := range b.rows {
		for column := range b.width {
			absent := *(*int)(unsafe.Add(counts.Data, row*counts.RowStride+column*counts.Stride))
			count := number(int(loadInt(lane, w.size)), absent)
			storeInt(lane, w.size, int64(count))
			lane, most = unsafe.Add(lane, w.size), max(most, count)
		}
	}
	p.spots = resized(p.spots, most+1)
}

// countMasked counts absent elements as NaNs to skip, and all elements of a slice that a real NaN spoils.
func (w *worker) countMasked(b *batch, p *picks) {
	spoilt := w.n * oneIf(w.wish.poisoned)
	w.recount(b, p, func(nans, absent int) int { return max(nans, absent, spoilt*oneIf(nans > absent)) })
}

// spotMasked numbers the spots by rank, since a negative N makes that depend on both counts.
func (t *nthTask) spotMasked(w *worker, b *batch, p *picks) {
	k := t.kth[0]
	w.recount(b, p, func(nans, absent int) int {
		return 1 + w.wish.rank(k+(w.n-absent)*oneIf(k < 0), w.n-max(nans, absent))
	})
	for i := range p.spots {
		p.spots[i] = w.spotAt(i-1, 0)
	}
}

// mendTask follows a sorted top-k in which masked elements stood in as the worst value. Real elements
// that tie with it should have come before them.
type mendTask struct {
	*backend.TopKJob
	codec kernel.Codec
	worst int64 // the least key that ties with the stand-in
}

// MendTopK gives the results that tie with stand the indices of the true elements of tied, while those last.
func (e *Engine) MendTopK(ctx *backend.Context, job *backend.TopKJob, tied *array.View, stand dtype.Scalar) error {
	t := &mendTask{TopKJob: job}
	setCodec(&t.codec, &job.In, 8, !job.Smallest)
	t.worst, _ = t.codec.Ties(t.key(unsafe.Pointer(&stand.Bits)))
	return e.open(ctx, tied, array.Axes(1)<<job.Axis, true, &job.Values, &job.Indices).run(t, false)
}

func (t *mendTask) key(element unsafe.Pointer) int64 {
	size := t.In.Type.Size()
	return t.codec.Key(loadInt(element, size)<<(64-8*size), 8)
}

func (*mendTask) lanes(*worker, *batch) error { panic("mending never uses lanes") }

func (t *mendTask) slice(w *worker, s *slice, out [2]unsafe.Pointer) error {
	next, stride := t.K, t.Indices.Strides[t.Axis]
	for next > 0 && t.key(unsafe.Add(out[0], (next-1)*t.Values.Strides[t.Axis])) >= t.worst {
		next--
	}
	if next == t.K {
		return nil
	}
	return w.scan(s, s.byIndex, 0, w.n, func(run unsafe.Pointer, at, n int) bool {
		places := w.hunt(w.rows, run, n, at, &w.codec, w.codec.Least+1, w.codec.Most, t.K-next-1)
		count := min(len(places), t.K-next)
		put(unsafe.Add(out[1], next*stride), stride, unsafe.Pointer(&w.piece.places), count, 8)
		next += count
		return next < t.K
	})
}
