package selection

import (
	"cmp"
	"math"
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
	c := e.openMasked(ctx, &job.In, job.Axes, false, &job.Out, &job.Absent)
	if err := c.wishQuantiles(job.Rules, job.OutStep, job.SkipNaN); err != nil {
		return err
	}
	c.considerNetwork(c.valueForm(), len(job.Rules) > 1 || c.across())
	return c.run(&c.quantiles, false)
}

func (c *call) wishQuantiles(rules []backend.RankRule, outStep int, skipNaN bool) error {
	t := &c.quantiles
	t.rules, t.offsets = resized(t.rules, len(rules)), resized(t.offsets, len(rules))
	for i := range rules {
		t.offsets[i] = i
	}
	if len(rules) > 1 {
		if err := backend.Sort(c.ctx, t.offsets, func(a, b int) int { return cmp.Compare(rules[a].Q, rules[b].Q) }); err != nil {
			return err
		}
	}
	for i, rule := range t.offsets {
		t.rules[i], t.offsets[i] = rules[rule], rule*outStep
	}
	c.wish = wish{rules: t.rules, poisoned: !skipNaN}
	return nil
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
			key, weight = found[slot], w.places.weights[i]
			if weight > 0 {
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
	keys, gappy, err := w.sortLanes(b)
	if err != nil {
		return err
	}
	if gappy != nil {
		return t.finishGappy(w, b, gappy)
	}
	ranks := w.locate(0)
	for i := range t.rules {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		rank, weight := ranks[w.places.slots[i]], w.places.weights[i]
		w.unload(w.writer, unsafe.Pointer(&w.piece.keys), keys, rank, b)
		if weight > 0 {
			w.unload(w.reader, unsafe.Pointer(&w.piece.places), keys, rank+1, b)
			for lane := range w.evenWeights {
				w.evenWeights[lane] = weight
			}
			w.blend(&t.rules[i], w.evenWeights[:], 0)
		}
		w.write(b, t.offsets[i])
	}
	return nil
}

// finishGappy reads the quantiles of a sorted block in which each slice has its own count.
func (t *quantileTask) finishGappy(w *worker, b *batch, picked *picks) error {
	if w.masked {
		w.countMasked(b, picked)
	}
	for i := range t.rules {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		for nans := range picked.spots {
			if nans == 0 || nans < w.n && (!w.wish.poisoned || w.masked) {
				picked.spots[nans] = w.spotAt(t.rules[i].Locate(w.n - nans))
			} else {
				picked.spots[nans] = w.spotAt(-1, 0)
			}
		}
		w.pick(picked)
		w.unload(w.writer, unsafe.Pointer(&w.piece.keys), &picked.low, 0, b)
		if w.outs[0].Type.IsInexact() {
			w.unload(w.reader, unsafe.Pointer(&w.piece.places), &picked.high, 0, b)
			w.blend(&t.rules[i], picked.weights, 1)
		}
		w.write(b, t.offsets[i])
	}
	return nil
}

// blend replaces the writer's tile with the values between it and the reader's, as float64.
func (w *worker) blend(rule *backend.RankRule, weights []float64, weightStep int) {
	w.writer.Cast(dtype.Float64)
	w.reader.Cast(dtype.Float64)
	n, low, high, dst := w.writer.Len(), w.writer.Data, w.reader.Data, w.writer.Spare()
	mean := rule.Rounding == backend.RoundMean
	if !kernel.Selection[w.tier].Blend(dst, low, high, unsafe.Pointer(&weights[0]), n, weightStep, mean) {
		lows, highs, values := unsafe.Slice((*float64)(low), n), unsafe.Slice((*float64)(high), n), unsafe.Slice((*float64)(dst), n)
		for i := range values {
			values[i] = rule.Blend(lows[i], highs[i], weights[i*weightStep])
		}
	}
	w.writer.Fill(dst, dtype.Float64)
}
