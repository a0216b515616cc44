package cpu

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
)

// reduceWhole finishes a block that is one tile of whole slices, where it can straight into the
// output. If it reports false, the block needs states after all.
func (j *job) reduceWhole(w *worker, at *place) bool {
	j.read(w, at)
	t, out, as := w.tile, &j.Out[0], j.traits.wholeType
	j.tiling.outputs(&w.block, out.Data, at, outOperand)
	if j.marking == nil && as == j.Result && as == out.Type && !out.Swapped && out.Data != nil &&
		w.block.Stride == as.Size() && t.Width*j.traits.work.Size() >= kernel.Slack {
		return j.traits.whole.whole(&t.Tile, kernel.Results{Data: w.block.Data, GroupStride: w.block.GroupStride})
	}
	values, ok := j.traits.wholeIn(w.states, &t.Tile)
	switch {
	case !ok:
	case j.marking != nil:
		j.markFirst(w, at)
	case out.Data != nil:
		j.write(w, at, 0, values, as)
	}
	return ok
}

// wholeIn packs the results of whole slices in the plane where states have their indices.
func (needs *traits) wholeIn(s *kernel.States, t *kernel.Tile) (values unsafe.Pointer, ok bool) {
	values = extremes(s, 0).Index.At(0)
	return values, needs.whole.whole(t, kernel.Results{Data: values, GroupStride: t.Width * needs.wholeType.Size()})
}
