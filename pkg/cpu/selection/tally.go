package selection

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/kernel"
)

// census starts a slice's counts, where tables follow it: one in the first pass, and later one for
// each rank. A table is the number of keys below a bracket, and then the number with each digit.
type census struct{ length, nans, absent int }

// progress starts a slice's brackets, where a bracket for each rank follows it.
type progress struct {
	census
	settled int // bits of each key
}

// bracket is the keys that have the settled bits of low.
type bracket struct {
	low          int64
	below, count int
}

const wordBytes = 8

// TallyWidths returns the lengths of the last axes of a job's counts and brackets.
func TallyWidths(job *backend.Tally) (counts, brackets int) {
	tables := 1
	if job.Brackets.Given() {
		tables = job.Ranks()
	}
	return int(unsafe.Sizeof(census{}))/wordBytes + tables*(1+1<<job.Bits),
		(int(unsafe.Sizeof(progress{})) + job.Ranks()*int(unsafe.Sizeof(bracket{}))) / wordBytes
}

var errPassesDiffer = fault.New(fault.Value,
	"the chunks changed between two passes: if computing them twice gives different values, persist them first")

// tallyTask is a radix selection, most significant digit first. Unlike a guess from a sample it
// cannot miss, so the number of passes is known before the first.
type tallyTask struct{ *backend.Tally }

// Tally does one stage of a selection in passes.
func (e *Engine) Tally(ctx *backend.Context, job *backend.Tally) error {
	if job.Stage != backend.Partial {
		return e.tally(ctx, job, &job.Input)
	}
	counts, _ := TallyWidths(job)
	clear(unsafe.Slice((*int)(job.Out.Data), job.Out.Size()*counts))
	if job.Input.Size() == 0 {
		return nil
	}
	axis, step := stretches(&job.Input, job.Axes)
	if step == 0 {
		return e.tally(ctx, job, &job.Input)
	}
	part := job.Input
	part.Shape = slices.Clone(part.Shape)
	for from, n := 0, part.Shape[axis]; from < n; from += step {
		part.Data, part.Shape[axis] = unsafe.Add(job.Input.Data, from*part.Strides[axis]), min(step, n-from)
		if err := e.tally(ctx, job, &part); err != nil {
			return err
		}
	}
	return nil
}

// stretches says how to cut slices that lie across memory, so that each cache line is fetched once
// and not once for each slice in it. The step is 0 for other slices.
func stretches(in *array.View, axes array.Axes) (outermost, step int) {
	innermost, outermost := -1, -1
	for axis, n := range in.Shape {
		spacing := array.Spacing(in.Strides[axis])
		if n > 1 && (innermost < 0 || spacing < array.Spacing(in.Strides[innermost])) {
			innermost = axis
		}
		if n > 1 && axes.Has(axis) && (outermost < 0 || spacing > array.Spacing(in.Strides[outermost])) {
			outermost = axis
		}
	}
	if outermost < 0 || axes.Has(innermost) {
		return 0, 0
	}
	return outermost, ceilDiv(pieceLength*in.Shape[outermost], axes.SliceLength(in.Shape))
}

// tally adds the counts of some elements to job.Out, or does a later stage.
func (e *Engine) tally(ctx *backend.Context, job *backend.Tally, in *array.View) error {
	second := &job.Out
	if job.Brackets.Given() {
		second = &job.Brackets
	}
	c := e.open(ctx, in, job.Axes, false, &job.Out, second)
	if len(job.Rules) == 0 {
		c.wish = wish{kth: []int{job.N}, reverse: job.Reverse}
	} else if err := c.wishQuantiles(job.Rules, job.OutStep, job.SkipNaN); err != nil {
		return err
	}
	return c.run(tallyTask{job}, false)
}

func (tallyTask) lanes(*worker, *batch) error { panic("a tally never uses lanes") }

func (t tallyTask) slice(w *worker, s *slice, out [2]unsafe.Pointer) error {
	if t.Stage == backend.Finish {
		return t.finish(w, (*progress)(s.data), out[0])
	}
	var before *progress
	if t.Brackets.Given() {
		before = (*progress)(out[1])
		if before.settled < 1 || before.settled >= 8*w.size {
			return fault.New(fault.Value, "the brackets have %d of %d bits settled, so no pass follows them", before.settled, 8*w.size)
		}
	}
	if t.Stage == backend.Narrow {
		_, brackets := TallyWidths(t.Tally)
		clear(unsafe.Slice((*int)(out[0]), brackets))
		return t.narrow(w, (*census)(s.data), before, (*progress)(out[0]))
	}
	if before == nil {
		return t.countAll(w, s, (*census)(out[0]))
	}
	return t.countWithin(w, s, before, (*census)(out[0]))
}

func (t tallyTask) table(c *census, i int) (below *int, digits []int) {
	width := 1 + 1<<t.Bits
	table := unsafe.Slice((*int)(unsafe.Add(unsafe.Pointer(c), unsafe.Sizeof(*c))), (i+1)*width)[i*width:]
	return &table[0], table[1:]
}

// brackets returns the wished ranks of a slice, and the bracket of each.
func (w *worker) brackets(p *progress) ([]int, []bracket) {
	w.absent = p.absent
	ranks := w.locateAmong(p.length, p.nans)
	return ranks, unsafe.Slice((*bracket)(unsafe.Add(unsafe.Pointer(p), unsafe.Sizeof(*p))), len(ranks))
}

// shift returns how many bits of a key lie below the digit that follows the settled ones.
func (t tallyTask) shift(w *worker, settled int) int {
	return 8*w.keySize - min(settled+t.Bits, 8*w.size)
}

func (t tallyTask) countAll(w *worker, s *slice, out *census) error {
	_, digits := t.table(out, 0)
	keys, shift := unsafe.Pointer(&w.piece.keys), t.shift(w, 0)
	return w.scan(s, s.byMemory, 0, w.n, func(run unsafe.Pointer, _, n int) bool {
		out.length += n
		out.nans += w.rows.Encode(keys, run, n, &w.codec)
		w.countDigits([]digitTable{{w.codec.Least, digits}}, keys, n, shift)
		return true
	})
}

// digitTable is where the keys of one bracket are counted.
type digitTable struct {
	low    int64
	digits []int
}

// countWithin counts the digits of the keys in each bracket. Ranks that share a bracket use the
// table of the first.
func (t tallyTask) countWithin(w *worker, s *slice, before *progress, out *census) error {
	out.length += w.n
	_, brackets := w.brackets(before)
	var tables []digitTable
	var belows []*int
	for i, b := range brackets {
		if i == 0 || b.low != brackets[i-1].low {
			below, digits := t.table(out, i)
			tables, belows = append(tables, digitTable{b.low, digits}), append(belows, below)
		}
	}
	keys, shift, width := unsafe.Pointer(&w.piece.keys), t.shift(w, before.settled), int64(1)<<(8*w.keySize-before.settled)
	for group := range slices.Chunk(tables, kernel.MaxCuts/2) {
		sieve := &w.sieve
		sieve.Count, sieve.Edges = 2*len(group), 2*len(group)
		clear(sieve.Below[:])
		for i, table := range group {
			sieve.Cuts[2*i], sieve.Cuts[2*i+1] = table.low, min(table.low+(width-1), w.codec.Most-1)+1
		}
		err := w.scan(s, s.byMemory, 0, w.n, func(run unsafe.Pointer, _, n int) bool {
			w.countDigits(group, keys, w.rows.Sift(keys, run, n, &w.codec, sieve, &w.ahead), shift)
			return true
		})
		if err != nil {
			return err
		}
		for i, table := range group {
			*belows[i] += sieve.Below[2*i]
			// No cut lies above the greatest key, so it is never kept.
			if table.low+(width-1) == w.codec.Most {
				table.digits[(width-1)>>shift] += w.n - sieve.Below[2*i+1]
			}
		}
		belows = belows[len(group):]
	}
	return nil
}

func (w *worker) countDigits(tables []digitTable, keys unsafe.Pointer, n, shift int) {
	if w.keySize == 4 {
		countDigits(tables, unsafe.Slice((*int32)(keys), n), uint(shift))
	} else {
		countDigits(tables, unsafe.Slice((*int64)(keys), n), uint(shift))
	}
}

// countDigits takes keys that each lie in the bracket of some table.
func countDigits[K int32 | int64](tables []digitTable, keys []K, shift uint) {
	if len(tables) == 1 {
		low, digits := tables[0].low, tables[0].digits
		for _, key := range keys {
			digits[uint64(int64(key)-low)>>(shift%64)]++
		}
		return
	}
	for _, key := range keys {
		at, exact := slices.BinarySearchFunc(tables, int64(key), func(t digitTable, key int64) int { return cmp.Compare(t.low, key) })
		if !exact {
			at--
		}
		tables[at].digits[uint64(int64(key)-tables[at].low)>>shift]++
	}
}

// narrow gives each rank the part of its bracket that holds it.
func (t tallyTask) narrow(w *worker, counts *census, before, after *progress) error {
	var wider []bracket
	if before == nil {
		after.census = *counts
		if err := t.checkLength(counts.length); err != nil {
			return err
		}
	} else if counts.length != before.length {
		return errPassesDiffer
	} else {
		*after = *before
		_, wider = w.brackets(before)
	}
	shift := t.shift(w, after.settled)
	after.settled = 8*w.keySize - shift
	ranks, narrower := w.brackets(after)
	for i := 0; i < len(ranks); {
		whole := bracket{w.codec.Least, 0, counts.length}
		if before != nil {
			whole = wider[i]
		}
		below, digits := t.table(counts, i)
		through := *below
		for digit, count := range digits {
			for ; i < len(ranks) && ranks[i] < through+count; i++ {
				narrower[i] = bracket{whole.low + int64(digit)<<shift, through, count}
			}
			through += count
		}
		if *below != whole.below || through != whole.below+whole.count || i < len(ranks) && (before == nil || wider[i] == whole) {
			return errPassesDiffer
		}
	}
	return nil
}

// checkLength makes the checks that had to wait until the chunks were counted.
func (t tallyTask) checkLength(length int) error {
	switch {
	case len(t.Rules) == 0 && (t.N < -length || t.N >= length):
		return fault.New(fault.Value, "n = %d is out of range for a slice of %d elements", t.N, length)
	case t.NeedsElement && length == 0:
		return fault.New(fault.Value, "the chunks hold an empty slice: there are no elements to rank")
	}
	return nil
}

func (t tallyTask) finish(w *worker, p *progress, out unsafe.Pointer) error {
	if p.settled != 8*w.size {
		return fault.New(fault.Value, "the brackets have %d of %d bits settled: they need more passes", p.settled, 8*w.size)
	}
	_, brackets := w.brackets(p)
	w.found = w.found[:0]
	for _, b := range brackets {
		// The key of a positive 16-bit float has a bit set below those that were counted.
		if b.low >= w.codec.Zeros[0] {
			b.low |= w.codec.Zeros[1] & (1<<(8*(w.keySize-w.size)) - 1)
		}
		w.found = append(w.found, b.low)
	}
	switch {
	case len(t.Rules) > 0:
		w.quantiles.store(w, w.found, out)
	case len(w.found) > 0:
		w.storeElement(out, w.found[0])
	default:
		w.storeElement(out, w.codec.NaN)
	}
	return nil
}
