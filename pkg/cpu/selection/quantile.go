package selection

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
)

type quantileTask struct {
	rules   []backend.RankRule // by ascending Q
	offsets []int              // of each one's results
}

// Quantiles computes medians and quantiles.
func (e *Engine) Quantiles(ctx *backend.Context, job *backend.QuantileJob) error {
	c := e.open(ctx, &job.In, job.Axes, false, &job.Out, &job.Out)
	t := c.wishQuantiles(job.Rules, job.OutStep, job.SkipNaN)
	c.considerNetwork(false, len(t.rules) > 1 || c.across())
	return c.run(t, false)
}

func (c *call) wishQuantiles(rules []backend.RankRule, outStep int, skipNaN bool) *quantileTask {
	t := &c.quantiles
	t.rules, t.offsets = t.rules[:0], t.offsets[:0]
	for i := range rules {
		t.offsets = append(t.offsets, i)
	}
	if len(rules) > 1 {
		slices.SortFunc(t.offsets, func(a, b int) int { return cmp.Compare(rules[a].Q, rules[b].Q) })
	}
	for i, rule := range t.offsets {
		t.rules, t.offsets[i] = append(t.rules, rules[rule]), rule*outStep
	}
	c.wish = wish{rules: t.rules, poisoned: !skipNaN}
	return t
}

func (t *quantileTask) slice(w *worker, s *slice, out [2]unsafe.Pointer) error {
	found, err := w.findRanks(s)
	if err == nil {
		t.store(w, found, out[0])
	}
	return err
}

// store writes a slice's quantiles, given the keys of the worker's places.
func (t *quantileTask) store(w *worker, found []int64, out unsafe.Pointer) {
	result := w.outs[0].Type
	for i := range t.rules {
		key, next, weight := w.codec.NaN, w.codec.NaN, 0.0
		if len(found) > 0 {
			slot := w.places.slots[i]
			if key, weight = found[slot], w.places.weights[i]; weight > 0 {
				next = found[slot+1]
			}
		}
		p := unsafe.Add(out, t.offsets[i])
		if weight == 0 && result == w.in.Type {
			w.storeElement(p, key)
			continue
		}
		value := w.value(key)
		if weight > 0 {
			value = t.rules[i].Blend(value, w.value(next), weight)
		}
		storeFloat(p, result, value)
	}
}

func (c *call) value(key int64) float64 {
	bits := uint64(c.element(key)) & (math.MaxUint64 >> (64 - 8*c.size))
	return dtype.Scalar{Bits: [2]uint64{bits}, Type: c.in.Type}.Float()
}

func storeFloat(p unsafe.Pointer, t dtype.Type, x float64) {
	switch t {
	case dtype.Float64:
		*(*float64)(p) = x
	case dtype.Float32:
		*(*float32)(p) = float32(x)
	default:
		dtype.FromFloat(x).As(t).Store(p)
	}
}

func (t *quantileTask) lanes(w *worker, b *batch) error {
	keys, low, high, err := w.blocks(b, 1)
	if err != nil {
		return err
	}
	if w.sortLanes(keys, b, false) {
		return t.finishGappy(w, b, keys, low, high)
	}
	ranks := w.locate(0)
	for i := range t.rules {
		rank, weight := ranks[w.places.slots[i]], w.places.weights[i]
		if w.unload(keys, rank, b); weight > 0 {
			values := w.keepFloats(w.piece.floats(), b)
			w.unload(keys, rank+1, b)
			t.rules[i].BlendAll(values, w.viewFloats(b), w.places.weights[i:i+1])
			w.writer.Hold(unsafe.Pointer(&values[0]), dtype.Float64, 1, b.rows, b.width)
		}
		w.write(b, 0, t.offsets[i])
	}
	return nil
}

// finishGappy reads the quantiles of a sorted block in which each slice has its own count.
func (t *quantileTask) finishGappy(w *worker, b *batch, keys, low, high *kernel.Block) error {
	var parts [4]unsafe.Pointer
	count := b.slices()
	if err := w.reserve(sampleRoom, parts[:], 8*count, 8*count, 8*count, 8*count); err != nil {
		return err
	}
	lowRows, highRows := unsafe.Slice((*int64)(parts[0]), count), unsafe.Slice((*int64)(parts[1]), count)
	weights, values := unsafe.Slice((*float64)(parts[2]), count), unsafe.Slice((*float64)(parts[3]), count)
	nans := w.nanCounts(keys, count)
	// Each count is placed once, up to the greatest that occurs.
	w.spots = resized(w.spots, int(slices.Max(nans))+1)
	for i := range t.rules {
		for missing := range w.spots {
			w.spots[missing] = spot{-1, -1, 0}
			if missing == 0 || missing < w.n && !w.wish.poisoned {
				rank, weight := t.rules[i].Locate(w.n - missing)
				w.spots[missing] = spot{int64(rank), int64(rank) + int64(math.Ceil(weight)), weight}
			}
		}
		for j, missing := range nans {
			at := &w.spots[missing]
			lowRows[j], highRows[j], weights[j] = at.low, at.high, at.weight
		}
		w.gatherRows(low, keys, lowRows)
		w.gatherRows(high, keys, highRows)
		w.unload(low, 0, b)
		w.keepFloats(values, b)
		w.unload(high, 0, b)
		t.rules[i].BlendAll(values, w.viewFloats(b), weights)
		w.writer.Hold(parts[3], dtype.Float64, 1, b.rows, b.width)
		w.write(b, 0, t.offsets[i])
	}
	return nil
}

// spot is where a quantile lies in a sorted slice. Row -1 stands for NaN.
type spot struct {
	low, high int64
	weight    float64
}

func (p *pieceSpace) floats() []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(&p.places)), pieceLength)
}

// viewFloats returns the writer's tile as float64.
func (w *worker) viewFloats(b *batch) []float64 {
	w.writer.Cast(dtype.Float64)
	return unsafe.Slice((*float64)(w.writer.Data), b.slices())
}

// keepFloats copies the writer's tile to dst as float64.
func (w *worker) keepFloats(dst []float64, b *batch) []float64 {
	return dst[:copy(dst, w.viewFloats(b))]
}
