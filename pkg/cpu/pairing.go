package cpu

import (
	"iter"

	"github.com/ndfold/ndfold/pkg/kernel"
)

// pairing says which states merge: each group has copies runs of width states in the source,
// and one such run in the destination.
type pairing struct {
	groups, copies, width int
	scratch               *kernel.Tile
}

func (w *worker) pairing(groups, copies, width int) pairing {
	return pairing{groups, copies, width, &w.merging}
}

// all yields each destination slot with each of its source slots, in order.
func (p pairing) all() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		from := 0
		for group := range p.groups {
			for range p.copies {
				for to := group * p.width; to < (group+1)*p.width; to++ {
					if !yield(to, from) {
						return
					}
					from++
				}
			}
		}
	}
}

// tile shows the source's states in one plane as a tile, for a loop that merges them as it would
// fold elements of that size.
func (p pairing) tile(src *kernel.Plane, size int) (t *kernel.Tile, along bool) {
	t = p.scratch
	*t = kernel.Tile{Data: src.At(0), Groups: p.groups, Rows: p.copies, Width: p.width, Pitch: p.width}
	t.RowStride, t.GroupStride = p.width*size, p.copies*p.width*size
	along = p.width == 1
	if along {
		t.Rows, t.Width = 1, p.copies
	}
	return t, along
}

// byParts returns the pairing of real states, where each output has that many.
func (p pairing) byParts(parts int) pairing {
	p.width *= parts
	return p
}
