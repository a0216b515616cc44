package cpu

import (
	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/tile"
)

// Copy casts src into dst, tile by tile in dst's order.
func (Backend) Copy(ctx *backend.Context, dst, src *array.View) error {
	if dst.Size() == 0 {
		return nil
	}
	j := borrowJob(ctx)
	defer jobs.Put(j)
	// The plan follows dst, so dst stands as the input operand, and src as the output one.
	j.Reduction = &j.marked
	j.Input, j.Out[0], j.input = *dst, *src, tile.SourceOf(src)
	j.views = operands{&j.Input, &absent, &j.Out[0], &absent}
	j.loop.Build(dst, 0, false, src)
	j.tiling.build(&j.loop, &j.views, &demands{slots: kernel.Slots, stateBytes: 1, weight: 1, size: dst.Type.Size(), widest: 16})
	return j.forEach(j.tiling.blocks.size, (*job).copyBlock)
}

var absent array.View

func (j *job) copyBlock(w *worker, block int) error {
	at, dst := j.blockPlace(block), &j.Input
	j.tiling.elements(&w.block, j.Out[0].Data, &at, outOperand)
	w.tile.Read(&j.input, &w.block, dst.Type)
	j.tiling.elements(&w.block, dst.Data, &at, inputOperand)
	w.tile.Write(&w.block, dst.Type, dst.Swapped)
	return j.ctx.Err()
}
