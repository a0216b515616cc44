package cpu

import (
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/plan"
	"github.com/ndfold/ndfold/pkg/tile"
)

// The sizes that shape a tiling. None depends on the thread count or on an address, which is
// what makes results repeatable.
const (
	// A lane side is cut in whole vectors of any tier and type.
	laneGranule = 64
	// Loops take rows eight at a time.
	rowGranule = 8
	// The hardware follows this many rows that are read side by side.
	mostStreams = 16
	// Memory is slow to deliver shorter pieces of a row.
	shortestRunBytes = 2048
	// A copy stays in the first-level cache, unless that would leave too short runs to stream.
	copyBytes, streamedCopyBytes = 16 << 10, 64 << 10
	// States stay in the first-level cache when slices are so short that states are most of the traffic.
	shortSlice, shortSliceStateBytes = 32, 16 << 10
)

// demands are what a job's loops need of its tiles.
type demands struct {
	slots         int  // the most states at once
	stateBytes    int  // of one state
	weight        int  // how much dearer its states are to merge than in a vector loop
	perState      int  // the fewest elements behind each state of a part
	size          int  // of an input element
	widest        int  // the widest type that a tile passes through, or 0 if it is never converted
	wholeRows     int  // the longest slice that a loop takes whole
	shortestAlong int  // the shortest row worth a loop along it, or 0 if there is no such loop
	join          bool // rows may be joined
	ordered       bool // across rows, elements must come in logical order
	acrossOnly    bool
}

// tiling cuts a plan into blocks of outputs, and the elements behind each block into tiles.
type tiling struct {
	along        bool // lanes run along a reduced loop; otherwise each lane is an output
	whole        bool // each block is one tile, for a loop that takes whole slices
	seamless     bool // the spanned rows of neighbouring groups lie end to end, and are read as one
	joined       int  // this many rows count as one wide row; 1 for none
	copies       int  // the states behind each output: one for each joined row, or each spanned column
	worthMerging int  // the most parts whose states see enough elements to repay their merge
	first        place
	blocks       grid
	tiles        grid
	sides        [noSide]level
	outer        [array.MaxDims]level
}

// build chooses the loop that gets the lanes, and then the sizes of the tiles.
func (t *tiling) build(loop *plan.Loop, views *operands, need *demands) {
	kept, reduced := loop.Kept, loop.Reduced
	lane := &plan.Unit
	t.along, t.joined = false, 1
	switch at, isReduced := chooseLanes(loop, need); {
	case !isReduced && at < len(kept):
		toFront(kept, at)
		lane, kept = &kept[0], kept[1:]
	case isReduced && need.shortestAlong > 0:
		toFront(reduced, at)
		lane, reduced, t.along = &reduced[0], reduced[1:], true
	case isReduced:
		toFront(reduced, at)
	}
	if need.ordered && !t.along && len(reduced) > 1 {
		slices.SortFunc(reduced, byIndex)
	}
	t.sides[laneSide].set(lane, laneSide, views)
	t.sides[rowSide].set(firstOf(reduced), rowSide, views)
	t.sides[groupSide].set(firstOf(kept), groupSide, views)
	if !t.along && len(reduced) > 0 && (lane == &plan.Unit || joinable(loop, need) && lane.N == loop.Kept[0].N) && need.join {
		for t.joined*lane.N < joinedWidth && t.joined*rowGranule*2 <= reduced[0].N {
			t.joined *= 2
		}
	}
	t.copies = t.joined
	if t.along && spannable(lane, reduced, need) {
		t.copies = lane.N
	}
	t.worthMerging = max(loop.Length/(t.copies*need.perState), 1)
	group, columns := &t.sides[groupSide], &t.sides[laneSide]
	t.seamless = t.along && t.copies > 1
	for _, operand := range [...]int{inputOperand, whereOperand} {
		t.seamless = t.seamless && group.stride[operand] == columns.n*columns.stride[operand]
	}
	t.whole = !t.along && t.copies == 1 && len(reduced) <= 1 && loop.Length > 0 && loop.Length <= need.wholeRows &&
		(loop.Length <= mostStreams || lane.Stride != need.size)
	t.size(loop, need)

	t.blocks.clear()
	t.tiles.clear()
	if t.along {
		t.tiles.add(&t.sides[laneSide])
	} else {
		t.blocks.add(&t.sides[laneSide])
	}
	t.tiles.add(&t.sides[rowSide])
	t.blocks.add(&t.sides[groupSide])
	used := 0
	for g, dims := range [...][]plan.Dim{kept, reduced} {
		for i := 1; i < len(dims); i++ {
			t.outer[used].set(&dims[i], noSide, views)
			[...]*grid{&t.blocks, &t.tiles}[g].add(&t.outer[used])
			used++
		}
	}
	for side := range t.sides {
		t.first.extent[side] = t.sides[side].step
	}
}

// inLogicalOrder reports whether every element of a tile has a lower index than those of later tiles.
func (t *tiling) inLogicalOrder(loop *plan.Loop) bool {
	splitsRows := t.along && t.sides[laneSide].count > 1 && t.sides[rowSide].step > 1
	return !splitsRows && slices.IsSortedFunc(loop.Reduced, byIndex)
}

func byIndex(a, b plan.Dim) int { return a.Index - b.Index }

func firstOf(dims []plan.Dim) *plan.Dim {
	if len(dims) == 0 {
		return &plan.Unit
	}
	return &dims[0]
}

func toFront(dims []plan.Dim, at int) {
	for ; at > 0; at-- {
		dims[at], dims[at-1] = dims[at-1], dims[at]
	}
}

// size gives each side the least that its loop needs, then spends the budget from the innermost side outwards.
func (t *tiling) size(loop *plan.Loop, need *demands) {
	group, row, lane := &t.sides[groupSide], &t.sides[rowSide], &t.sides[laneSide]
	elements := group.n * row.n * lane.n
	if elements <= copyBytes/16 && group.n*lane.n*t.joined <= need.slots {
		for side := range t.sides {
			t.sides[side].cut(elements, 1)
		}
		return
	}
	order := [noSide]*level{lane, row, group}
	slices.SortStableFunc(order[:], func(a, b *level) int {
		return int(int64(min(array.Spacing(a.stride[inputOperand]), 1<<62)) - int64(min(array.Spacing(b.stride[inputOperand]), 1<<62)))
	})
	budget, slots := t.mostElements(loop, need, order[0]), t.mostSlots(loop, need)
	granule := [noSide]int{groupSide: 1, rowSide: rowGranule * t.joined, laneSide: laneGranule}
	if t.alongRows() {
		granule[rowSide] = 1
	} else if t.along {
		granule[laneSide] = lane.n
	} else if t.whole {
		granule[rowSide] = row.n
	}
	for side := range t.sides {
		t.sides[side].step = max(min(t.sides[side].n, granule[side]), 1)
	}
	for _, l := range order {
		limit := budget / (group.step * row.step * lane.step / l.step)
		switch {
		case l == group && t.along:
			limit = min(limit, slots)
		case l == group:
			limit = min(limit, slots/lane.step)
		case l == lane && !t.along:
			limit = min(limit, slots/group.step)
		}
		l.cut(max(limit, l.step), granule[l.side])
	}
}

// mostElements returns the size of a tile, given which of its sides is innermost in memory.
func (t *tiling) mostElements(loop *plan.Loop, need *demands, inner *level) int {
	row, lane := &t.sides[rowSide], &t.sides[laneSide]
	gathered := lane.n > 1 && lane.stride[inputOperand] != need.size || t.joined > 1 && row.stride[inputOperand] != lane.n*need.size
	elements := tile.Capacity / need.size
	if gathered || need.widest != 0 {
		bytes, runBytes := copyBytes, inner.n*need.size
		if !t.along && t.joined == 1 && runBytes > copyBytes/rowGranule || inner != lane && runBytes > copyBytes/laneGranule {
			bytes = streamedCopyBytes
		}
		elements = min(bytes/max(need.widest, need.size), tile.Capacity/8)
	}
	return min(elements, max(loop.Outputs*loop.Length/leastChunks, chunkElements(need.size)))
}

// mostSlots returns how many outputs a block may have.
func (t *tiling) mostSlots(loop *plan.Loop, need *demands) int {
	slots := need.slots / t.copies
	if loop.Length <= shortSlice && !t.whole {
		slots = min(slots, max(shortSliceStateBytes/need.stateBytes, 4*laneGranule))
	}
	if t.worthMerging < leastChunks && loop.Outputs*loop.Length > chunkElements(need.size) {
		// Slices this short are hardly split, so the threads must find their chunks among the outputs.
		shortest := shortestRunBytes / min(need.weight, 2) / need.size / max(t.slotsPerRun(loop), 1)
		slots = min(slots, max(ceilDiv(loop.Outputs, leastChunks/t.worthMerging), shortest, 1))
	}
	return slots
}

// slotsPerRun returns how many contiguous elements belong to one output.
func (t *tiling) slotsPerRun(loop *plan.Loop) int {
	if t.along {
		return t.sides[laneSide].n
	}
	return min(loop.Length, 1)
}

// alongRows reports whether the loops fold each row into one state.
func (t *tiling) alongRows() bool { return t.along && t.copies == 1 }

// slots returns the number of outputs in a block.
func (t *tiling) slots(at *place) int {
	if t.along {
		return at.extent[groupSide]
	}
	return at.extent[groupSide] * at.extent[laneSide]
}

// elements sets block to the tile at a place, in one operand.
func (t *tiling) elements(block *tile.Block, data unsafe.Pointer, at *place, operand int) {
	block.Data = unsafe.Add(data, at.offset[operand])
	block.Groups, block.Rows, block.Width = at.extent[groupSide], at.extent[rowSide], at.extent[laneSide]
	block.GroupStride, block.RowStride, block.Stride =
		t.sides[groupSide].stride[operand], t.sides[rowSide].stride[operand], t.sides[laneSide].stride[operand]
}

// inputs is elements for an operand that is read.
func (t *tiling) inputs(block *tile.Block, data unsafe.Pointer, at *place, operand int) {
	t.elements(block, data, at, operand)
	if t.seamless {
		block.Groups, block.Width = 1, block.Groups*block.Width
	}
}

// outputs sets block to the outputs of the block at a place, in one operand.
func (t *tiling) outputs(block *tile.Block, data unsafe.Pointer, at *place, operand int) {
	t.elements(block, data, at, operand)
	block.Rows = 1
	if t.along || block.Width == 1 {
		block.Groups, block.Width, block.Stride = 1, block.Groups, block.GroupStride
	}
}
