//go:build cuda

package cuda

import (
	"fmt"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/cuda/device"
	"github.com/ndfold/ndfold/pkg/plan"
)

// The operands of an axis, as in kernels/fold.cuh.
const (
	atInput = iota
	atWhere
	atOutput
	atExtra
	keptOperands

	atIndex         = atOutput
	reducedOperands = atIndex + 1
)

// results is the twin of Results.
type results struct {
	output, extra, allNaN device.Ptr
	constant              [2]uint64
	length                int64
	ddof                  float64
	form                  form
	hasInitial, itemSize  uint16
}

// reductionHead is the twin of Reduction, up to its indexers.
type reductionHead struct {
	input, where device.Ptr
	firstIndex   int64
	results      results
	tiling       tiling
}

// A pass is one launch of a reduction kernel.
type pass struct {
	fold                        fold
	input, where, output, extra array.View // where and extra may be left out
	axes                        array.Axes
	// ordered gives the fold each element's logical index. Otherwise it gets the element's offset in a
	// slice of the output, which only a marking's output has.
	ordered bool
	results results // what the views above do not settle
}

func (p *pass) run(q *device.Queue) error {
	input, view, err := loaderOf(q, &p.input, widestItem(&p.input))
	if err != nil {
		return err
	}
	where, err := input.addMask(q, &p.where)
	if err != nil {
		return err
	}
	p.input, p.where = *view, *where
	head := reductionHead{results: p.results}
	shape, err := p.describe(&head)
	if err != nil || shape.slices == 0 {
		return err
	}
	shape.itemSize = packBytes / input.width // an expression's operands may be wider than it is
	shape.sms, shape.wantedBlocks = q.SMs, q.SMs*blocksPerSM.Get()
	chosen := shape.chooseLaunch()
	head.tiling = chosen.tiling
	if chosen.shares > 1 {
		head.tiling.partials = q.Scratch(chosen.tiles * chosen.shares * int(chosen.width.value) * p.fold.stateBytes)
		head.tiling.tickets = q.Counters(chosen.tiles)
	}
	kernel := input.kernel("reduce.cu", fmt.Sprintf("%s<%s, %d, %s, %s>",
		chosen.kernel, p.fold.name, p.fold.stateBytes, input.name, chosen.sizes))
	grid := device.Grid{Blocks: chosen.tiles, BlocksY: chosen.shares, Threads: blockThreads}

	if chosen.kernel == stridedKernel {
		params := struct {
			reductionHead
			kept    [1 + manyAxes*(divisorWords+keptOperands)]uint64
			reduced [1 + manyAxes*(divisorWords+reducedOperands)]uint64
		}{reductionHead: head}
		shape.fillIndexers(params.kept[:], params.reduced[:])
		device.Launch(q, kernel, grid, &params)
		return nil
	}
	params := struct {
		reductionHead
		kept    [1 + fewAxes*(divisorWords+keptOperands)]uint64
		reduced [1 + fewAxes*(divisorWords+reducedOperands)]uint64
	}{reductionHead: head}
	shape.fillIndexers(params.kept[:], params.reduced[:])
	device.Launch(q, kernel, grid, &params)
	return nil
}

// describe plans the pass, and points head at its arrays.
func (p *pass) describe(head *reductionHead) (s passShape, err error) {
	indexed := &p.output
	if p.ordered {
		indexed = nil
	}
	var loop plan.Loop
	loop.Build(&p.input, p.axes, p.ordered, &p.where, &p.output, &p.extra)
	if s.kept, err = stridedAxes(loop.Kept, &p.input, &p.where, &p.output, &p.extra); err != nil {
		return s, err
	}
	if s.reduced, err = stridedAxes(loop.Reduced, &p.input, &p.where, indexed); err != nil {
		return s, err
	}
	for a, dim := range loop.Reduced {
		s.reduced[a].stride[atIndex] += dim.Index
	}
	kept, reduced := walkForwards(s.kept), walkForwards(s.reduced)
	head.input, head.where = elementAt(&p.input, kept[atInput]+reduced[atInput]), elementAt(&p.where, kept[atWhere]+reduced[atWhere])
	head.firstIndex = int64(reduced[atIndex])
	head.results.output = elementAt(&p.output, kept[atOutput])
	if p.extra.Given() {
		head.results.extra = elementAt(&p.extra, kept[atExtra])
	}
	head.results.length, head.results.form = int64(loop.Length), p.fold.form

	s.slices, s.length = loop.Outputs, loop.Length
	s.itemSize, s.stateBytes = p.input.Type.Size(), p.fold.stateBytes
	s.packable = !p.where.Given() && head.input%device.Ptr(s.itemSize) == 0
	return s, nil
}

// walkForwards turns round each axis along which the input runs backwards, and returns each operand's
// offset at the new start.
func walkForwards(axes []stridedAxis) (start [4]int) {
	for a := range axes {
		if axis := &axes[a]; axis.stride[atInput] < 0 {
			for k, stride := range axis.stride {
				start[k] += (axis.n - 1) * stride
				axis.stride[k] = -stride
			}
		}
	}
	return start
}

func (s *passShape) fillIndexers(kept, reduced []uint64) {
	fillIndexer(kept, s.kept, keptOperands)
	fillIndexer(reduced, s.reduced, reducedOperands)
}
