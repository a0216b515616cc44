//go:build cuda

package cuda

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cuda/device"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/plan"
)

var (
	// Scratch may take this much or an eleventh of the input, which leaves room under the promised
	// 16 MB or tenth for the pieces that are too small to count.
	selectScratchMin = device.NewTunable("select.scratch_min", 14<<20)
	// Slices side by side are copied into rows if the scratch holds so many at once.
	turnSlicesMin = device.NewTunable("select.turn_slices_min", 8)
)

// keyRule is the twin of KeyRule.
type keyRule struct {
	magnitude, limit, truth, direction, turn, bias, top, worst uint64
	isFloat, isBFloat, hasSign, _                              int16
}

var infinityBits = map[dtype.Type]uint64{
	dtype.Float16: 0x7c00, dtype.BFloat16: 0x7f80, dtype.Float32: 0x7f800000, dtype.Float64: 0x7ff << 52,
}

// newKeyRule maps a type's values in order onto the unsigned numbers of its width, with NaN above them all.
func newKeyRule(t dtype.Type, reverse bool) keyRule {
	const all = math.MaxUint64
	ones := uint64(all) >> (64 - 8*t.Size())
	rule := keyRule{magnitude: ones, limit: all, direction: 1, top: ones}
	switch t.Class() {
	case dtype.Boolean:
		rule.limit, rule.truth, rule.top = 0, 1, 1
	case dtype.Signed:
		rule.magnitude, rule.bias, rule.hasSign = all, ones/2+1, 1
	case dtype.Real:
		rule.magnitude, rule.limit, rule.turn, rule.bias, rule.isFloat = ones/2, infinityBits[t], all^1, ones/2+1, 1
		if t == dtype.BFloat16 {
			rule.isBFloat = 1
		}
	}
	if reverse {
		rule.direction, rule.bias, rule.truth = all, rule.top-rule.bias, 0
	}
	if rule.worst = (rule.top - rule.bias) * rule.direction; t.IsInexact() {
		rule.worst = ones
	}
	if t.Size() >= 4 {
		rule.top-- // that is last_key itself
	}
	return rule
}

// selectJob is the twin of Job in kernels/select_job.cuh.
type selectJob struct {
	data                 device.Ptr
	first, count         int
	length               int
	packed               int
	values, indices      device.Ptr
	valueStep, indexStep int
	keys                 keyRule
	within               [1 + manyAxes*(divisorWords+1)]uint64
	across               [1 + manyAxes*(divisorWords+3)]uint64
}

// A selection is a batch of slices on its way to the kernels.
type selection struct {
	q       *device.Queue
	job     selectJob
	input   loader
	size    int  // of an element
	budget  int  // bytes of scratch that are still to be had
	repeats bool // whether the same work follows again in this call

	within, across []stridedAxis
}

// newSelection walks each slice in logical order. Values and indices need not both be given.
func newSelection(q *device.Queue, in *array.View, axes array.Axes, reverse bool, values, indices *array.View) (*selection, error) {
	s := &selection{q: q, size: in.Type.Size()}
	s.budget = max(selectScratchMin.Get(), min(in.Size()*s.size, memoryBehind(in))/11)
	var err error
	if s.input, in, err = loaderOf(q, in, s.size); err != nil {
		return nil, err
	}
	var loop plan.Loop
	loop.Build(in, axes, true, values, indices)
	across, err := stridedAxes(loop.Kept, in, values, indices)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(loop.Reduced, func(a, b plan.Dim) int { return cmp.Compare(a.Index, b.Index) })
	within, err := stridedAxes(loop.Reduced, in)
	if err != nil {
		return nil, err
	}
	s.job.count, s.job.length, s.job.keys = loop.Outputs, loop.Length, newKeyRule(in.Type, reverse)
	s.job.values, s.job.indices = elementAt(values, 0), elementAt(indices, 0)
	s.job.data = elementAt(in, 0)
	s.walk(within, across)
	return s, nil
}

// memoryBehind returns the bytes that a view spans, which a broadcast one has fewer of than elements.
func memoryBehind(v *array.View) (bytes int) {
	if v.Expression == nil {
		low, high := v.Extent()
		return high - low
	}
	for i := range v.Expression.Operands {
		bytes += memoryBehind(&v.Expression.Operands[i])
	}
	return bytes
}

// walk sets the axes within a slice and across slices.
func (s *selection) walk(within, across []stridedAxis) {
	s.within, s.across = within, across
	fillIndexer(s.job.within[:], within, 1)
	fillIndexer(s.job.across[:], across, 3)
	// One run may start anywhere, but several must all start and end on a 16-byte border.
	packed := within[0].stride[0] == 1
	if len(within) > 1 {
		borders := int(s.job.data)/s.size | within[0].n
		for _, axis := range slices.Concat(within[1:], across) {
			borders |= axis.stride[0]
		}
		packed = packed && borders*s.size%16 == 0
	}
	if s.job.packed = 0; packed {
		s.job.packed = 1
	}
}

// inMemoryOrder returns the same slices, walked in the way that is fastest when positions do not matter.
func (s *selection) inMemoryOrder() *selection {
	if len(s.within) == 1 && s.within[0].stride[0] >= 0 {
		return s
	}
	free, axes := *s, slices.Clone(s.within)
	for i := range axes {
		if stride := &axes[i].stride[0]; *stride < 0 {
			free.job.data += device.Ptr((axes[i].n - 1) * *stride * s.size)
			*stride = -*stride
		}
	}
	slices.SortFunc(axes, func(a, b stridedAxis) int { return cmp.Compare(array.Spacing(a.stride[0]), array.Spacing(b.stride[0])) })
	merged := axes[:1]
	for _, outer := range axes[1:] {
		if inner := &merged[len(merged)-1]; outer.stride[0] == inner.n*inner.stride[0] {
			inner.n *= outer.n
		} else {
			merged = append(merged, outer)
		}
	}
	free.walk(merged, s.across)
	return &free
}

func (s *selection) length() int { return s.job.length }

func (s *selection) keySize() int { return max(s.size, 4) }

// batchSize is the number of keys in a Batch of kernels/select_reader.cuh.
func (s *selection) batchSize() int { return 64 / s.keySize() }

// sideBySide reports whether neighbouring slices are closer in memory than a slice's own elements.
func (s *selection) sideBySide() bool {
	return s.job.count > 1 && array.Spacing(s.across[0].stride[0]) < array.Spacing(s.within[0].stride[0])
}

// kernel names an instance for this width of element.
func (s *selection) kernel(file, name string, more ...any) device.Kernel {
	instance := fmt.Sprintf("ndfold::%s<ndfold::u%d", name, 8*s.size)
	for _, argument := range more {
		instance += fmt.Sprint(", ", argument)
	}
	return s.input.kernel(file, instance+">")
}

// inBatches calls work for as many slices at a time as `share` bytes of the budget allow, with the same
// scratch each time: perSlice bytes for each slice of the largest batch.
func (s *selection) inBatches(perSlice, share int, work func(batch *selection, scratch device.Ptr)) {
	const maxBatch = 1 << 30 // a slice may take a whole block
	count := min(max(share/max(perSlice, 1), 1), s.job.count, maxBatch)
	count = ceilDiv(s.job.count, ceilDiv(s.job.count, count)) // so that the last batch is no runt
	var scratch device.Ptr
	if bytes := count * perSlice; bytes > 0 && !s.repeats {
		scratch = s.q.Scratch(bytes)
	} else if bytes > 0 {
		scratch = s.q.Allocate(bytes) // Scratch would pile up until the call ends
		defer s.q.Free(scratch)
	}
	batch := *s
	batch.budget -= count * perSlice
	batch.repeats = s.repeats || count < s.job.count
	for done := 0; done < s.job.count; done += count {
		batch.job.first, batch.job.count = s.job.first+done, min(count, s.job.count-done)
		work(&batch, scratch)
	}
}

// rowsParams is the twin of RowsParams.
type rowsParams struct {
	job   selectJob
	rows  device.Ptr
	pitch int
}

// asRows returns a batch that reads its slices from rows in scratch, and writes where it did.
func (s *selection) asRows(rows device.Ptr, length, pitch int) *selection {
	copied, across := *s, slices.Clone(s.across)
	for a, stride := 0, pitch; a < len(across); a++ {
		across[a].stride[0] = stride
		stride *= across[a].n
	}
	copied.input = loader{}
	copied.job.length, copied.job.data = length, rows-device.Ptr(s.job.first*pitch*s.size)
	copied.walk([]stridedAxis{{n: length, stride: [4]int{1}}}, across)
	return &copied
}

// inRows calls work for all the slices. Those that lie side by side are first copied into rows, a batch
// at a time, since a block that read one alone would use little of each cache line, in every pass.
func (s *selection) inRows(work func(*selection)) {
	const tileSlices, tilePositions, threads = 32, 128, 256 // as in turn_slices
	pitch, share := roundUp(s.length(), 16/s.size), s.budget/4*3
	tiles := ceilDiv(s.length(), tilePositions)
	if !s.sideBySide() || len(s.within) > 1 || tiles > math.MaxUint16 ||
		min(share/(pitch*s.size), s.job.count) < turnSlicesMin.Get() {
		work(s)
		return
	}
	s.inBatches(pitch*s.size, share, func(batch *selection, rows device.Ptr) {
		grid := device.Grid{Blocks: ceilDiv(batch.job.count, tileSlices), BlocksY: tiles, Threads: threads}
		device.Launch(s.q, s.kernel("select_copy.cu", "turn_slices"), grid, &rowsParams{batch.job, rows, pitch})
		work(batch.asRows(rows, s.length(), pitch))
	})
}

// The twins of Ranks::Nans and Ranks::Result.
type (
	nanPolicy  int32
	resultKind int32
)

const (
	nansLast nanPolicy = iota
	nansSpread
	nansSkipped
)

const (
	resultElement resultKind = iota
	resultKey
	resultKeyToFind
	resultHalf
	resultBFloat
	resultSingle
	resultTwice
)

// maxRules is the most ranks that one search takes: two threads of a block serve each.
const maxRules = 128

// ranks is the twin of Ranks.
type ranks struct {
	few        [8]backend.RankRule
	many, keys device.Ptr
	count      int
	nans       nanPolicy
	result     resultKind
}

func (s *selection) ranksBy(rules []backend.RankRule, result resultKind) ranks {
	wanted := ranks{count: len(rules), nans: nansLast, result: result}
	if copy(wanted.few[:], rules) < len(rules) {
		wanted.many = device.Upload(s.q, rules)
	}
	return wanted
}

// ranksAt asks for the elements at fixed places of the sorted slice.
func (s *selection) ranksAt(places []int, result resultKind) ranks {
	rules := make([]backend.RankRule, len(places))
	for i, place := range places {
		rules[i] = backend.RankRule{Offset: float64(place), Rounding: backend.RoundDown}
	}
	return s.ranksBy(rules, result)
}
