package cpu

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/tile"
)

// fold leaves in the worker's states one part of the elements behind a block of outputs.
func (j *job) fold(w *worker, block *place, part int) error {
	slots, copies := j.tiling.slots(block), j.tiling.copies
	pairs := w.pairing(block.extent[groupSide], copies, block.extent[laneSide])
	if j.tiling.along {
		pairs.width = 1
	}
	states := w.states
	j.reducer.start(states, slots, j.initial(part))
	if copies > 1 {
		states = w.spare
		j.reducer.start(states, slots*copies, nil)
	}
	if j.Center.Given() {
		j.readCenter(w, block, states, pairs)
	}
	for pass := 1; ; pass++ {
		if err := j.pass(w, block, part, states, pass > 1); err != nil {
			return err
		}
		if j.reducer.settle(states, slots*copies, pass < mostPasses) {
			break
		}
	}
	if copies > 1 {
		if j.Kind.Indexed() {
			unjoinIndices(states, pairs)
		}
		j.reducer.merge(w.states, states, pairs)
	}
	return nil
}

// pass steps states through each tile of a part, or until nothing can change them.
func (j *job) pass(w *worker, block *place, part int, states *kernel.States, again bool) error {
	decided, slots, alone := 0, j.tiling.slots(block)*j.tiling.copies, j.tiling.blocks.size == 1
	for i, end := j.partTiles(part); i < end; i++ {
		if err := j.ctx.Err(); err != nil {
			return err
		}
		if j.stopsEarly != nil && int64(part) > j.decidedPart.Load() {
			break
		}
		at := *block
		j.tiling.tiles.move(&at, i)
		j.read(w, &at)
		if j.tiling.joined > 1 {
			j.stepJoined(w.tile, states, again)
		} else {
			j.step(&w.tile.Tile, states, again)
		}
		if j.stopsEarly != nil {
			if decided = j.stopsEarly.decided(states, decided, slots); decided == slots {
				if alone {
					j.decidedPart.Store(int64(part))
				}
				break
			}
		}
	}
	return nil
}

func (j *job) step(t *kernel.Tile, states *kernel.States, again bool) {
	if j.traits.parts == 2 {
		t.Width, t.Pitch = 2*t.Width, 2*t.Pitch
	}
	along := j.tiling.alongRows()
	if !along && t.Pitch == t.Width && t.GroupStride == t.Width*j.traits.work.Size()/max(j.traits.parts, 1) {
		t.Groups, t.Width = 1, t.Groups*t.Width
	}
	j.reducer.step(states, t, along, again)
}

// stepJoined takes several narrow rows as one wide row, and those left over as a shorter one.
func (j *job) stepJoined(buffer *tile.Buffer, states *kernel.States, again bool) {
	if buffer.RowStride != buffer.Width*buffer.Type.Size() {
		buffer.Own()
	}
	t, joined := &buffer.Tile, j.tiling.joined
	narrow := *t
	whole := narrow.Rows / joined
	for rows, left := whole, narrow.Rows; left > 0; rows = 1 {
		*t = narrow
		taken := narrow.Rows - left
		t.Data, t.Index = unsafe.Add(narrow.Data, taken*narrow.RowStride), (narrow.Index+taken)/joined
		t.Rows, t.RowStride = max(rows, 1), joined*narrow.RowStride
		t.Width, t.Pitch = min(left, joined)*narrow.Width, joined*narrow.Width
		left -= t.Rows * joined
		j.step(t, states, again)
		narrow.Doubted = t.Doubted
	}
}

// unjoinIndices turns the indices of wide rows into those of the rows that they were made of.
func unjoinIndices(states *kernel.States, pairs pairing) {
	indices := extremes(states, 0).Index.Ints()
	for run := range pairs.groups * pairs.copies {
		for slot := run * pairs.width; slot < (run+1)*pairs.width; slot++ {
			indices[slot] = indices[slot]*int64(pairs.copies) + int64(run&(pairs.copies-1))
		}
	}
}

func (j *job) readCenter(w *worker, block *place, states *kernel.States, pairs pairing) {
	source, as := tile.SourceOf(&j.Center), dtype.Float64
	if j.traits.parts == 2 {
		as = dtype.Complex128
	}
	j.tiling.outputs(&w.block, j.Center.Data, block, secondOperand)
	w.tile.Read(&source, &w.block, as)
	w.tile.Own()
	j.reducers.spread.center(states, w.tile.Data, pairs)
}
