package tile

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
)

// Capacity is the most bytes that a tile may have, in any of the types that it passes through.
const Capacity = 128 << 10

// Buffer holds one tile at a time: a view of users' memory, or a packed copy in its own.
type Buffer struct {
	kernel.Tile
	Type  dtype.Type
	Loops *kernel.Tables // set by the user of the buffer, for each job
	// Streams says that the next block to be read probably follows this one, and is not in cache.
	Streams bool
	ahead   kernel.Ahead

	owned   bool // Data is in spaces, packed
	spaces  *[2][Capacity + 17*kernel.Slack]byte
	next    int
	picked  pickKey
	picking kernel.Picking
	offsets [groupBytes]int
	machine *machine // made for the first expression
}

// NewBuffer returns an empty buffer.
func NewBuffer() *Buffer { return &Buffer{spaces: new([2][Capacity + 17*kernel.Slack]byte)} }

// Len returns the number of elements in the tile.
func (b *Buffer) Len() int { return b.Groups * b.Rows * b.Width }

// Read makes block the tile, with its elements cast to as.
func (b *Buffer) Read(source *Source, block *Block, as dtype.Type) {
	size := source.Type.Size()
	b.Groups, b.Rows, b.Width, b.Type = block.Groups, block.Rows, block.Width, source.Type
	roomy := block.highest()+kernel.Slack <= source.End
	if source.Expression != nil {
		b.readComputed(source, block, size)
	} else if roomy && !source.Swapped && (block.Stride == size || block.Width == 1) {
		b.Data, b.GroupStride, b.RowStride, b.owned = block.Data, block.GroupStride, block.RowStride, false
	} else {
		b.gather(block, source.Swapped, roomy)
	}
	if as != b.Type {
		b.Cast(as)
	}
}

// Hold makes packed elements, which are followed by kernel.Slack readable bytes, the tile.
func (b *Buffer) Hold(data unsafe.Pointer, t dtype.Type, groups, rows, width int) {
	b.Groups, b.Rows, b.Width = groups, rows, width
	b.Fill(data, t)
	b.owned = false
}

// Spare returns memory that the tile is not in, for a packed tile to be passed to Fill.
func (b *Buffer) Spare() unsafe.Pointer {
	b.next ^= 1
	return unsafe.Pointer(&b.spaces[b.next])
}

// Fill replaces the tile's elements with the packed ones at data, which Spare gave.
func (b *Buffer) Fill(data unsafe.Pointer, t dtype.Type) {
	b.Data, b.Type, b.owned = data, t, true
	b.RowStride = b.Width * t.Size()
	b.GroupStride = b.Rows * b.RowStride
}

// Own makes the tile a packed copy, which may be written.
func (b *Buffer) Own() {
	if !b.owned {
		block := b.block()
		b.gather(&block, false, false)
	}
}

func (b *Buffer) block() Block {
	return Block{b.Data, b.Groups, b.Rows, b.Width, b.GroupStride, b.RowStride, b.Type.Size()}
}

// Write casts the tile to t and stores it in dst, which has its shape.
func (b *Buffer) Write(dst *Block, t dtype.Type, swapped bool) {
	if t != b.Type {
		b.Cast(t)
	}
	if swapped {
		block := b.block()
		b.gather(&block, true, true)
	}
	to, from := *dst, b.block()
	if b.Groups*b.Rows > 1 && b.GroupStride == b.Rows*b.RowStride && b.RowStride == b.Width*t.Size() {
		to.collapse()
		from = to.Packed(b.Data, t.Size())
	}
	Move(&to, &from, t.Size())
}
