package tile

import (
	"math/bits"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/pick"      // enters its loops in kernel.Tiers
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/transpose" // likewise
)

// Shuffles work on groups of this many bytes.
const groupBytes = 16

// gather makes the tile a packed native copy of block. Vector loops need a roomy block: one
// whose every element is followed by readable slack.
func (b *Buffer) gather(block *Block, swapped, roomy bool) {
	dst := b.Spare()
	swapped = b.pack(dst, block, swapped, roomy)
	b.Fill(dst, b.Type)
	if swapped {
		b.swap()
	}
}

// pack copies a block of the tile's type to dst, and reports whether its bytes are still swapped.
func (b *Buffer) pack(dst unsafe.Pointer, block *Block, swapped, roomy bool) bool {
	run, size := *block, b.Type.Size()
	run.collapse()
	vectors := roomy && b.Loops.VectorBytes > 0
	switch {
	case vectors && block.Stride != size && run.Stride != size && b.transpose(dst, block):
	case vectors && (swapped || run.Stride != size && size < groupBytes) && b.pick(dst, &run, swapped):
		swapped = false
	default:
		packed := run.Packed(dst, size)
		Move(&packed, &run, size)
	}
	return swapped
}

// swap reverses the bytes of each number in a packed tile.
func (b *Buffer) swap() {
	part, dst := b.Type.Part().Size(), b.Spare()
	run := Run(b.Data, b.Len(), b.Type.Size())
	if b.Loops.VectorBytes == 0 || !b.pick(dst, &run, true) {
		for at := 0; at < b.Len()*b.Type.Size(); at += part {
			// Both spaces have slack, and each store's excess is overwritten by the next.
			*(*uint64)(unsafe.Add(dst, at)) = bits.ReverseBytes64(*(*uint64)(unsafe.Add(b.Data, at))) >> (64 - 8*part)
		}
	}
	b.Fill(dst, b.Type)
}

type pickKey struct{ stride, size, swapped int }

// window returns where the elements that fill one group lie: from the first, and over how many bytes.
func (key pickKey) window() (offset, bytes int) {
	reach := (groupBytes>>bits.TrailingZeros(uint(key.size)) - 1) * key.stride
	return min(reach, 0), max(reach, -reach) + key.size
}

func (key pickKey) describe(picking *kernel.Picking) {
	offset, window := key.window()
	*picking = kernel.Picking{Count: (window + groupBytes - 1) / groupBytes, Size: key.size, Stride: key.stride, Offset: offset}
	for out := range groupBytes {
		from := out/key.size*key.stride + (out%key.size ^ key.swapped) - offset
		for k := range picking.Count {
			index := int8(-1)
			if from/groupBytes == k {
				index = int8(from % groupBytes)
			}
			for at := out; at < kernel.Slack; at += groupBytes {
				picking.Patterns[k][at] = index
			}
		}
	}
}

// pick gathers rows by shuffles, and reports false if their elements lie too far apart.
func (b *Buffer) pick(dst unsafe.Pointer, block *Block, swapped bool) bool {
	key := pickKey{stride: block.Stride, size: b.Type.Size()}
	if swapped {
		key.swapped = b.Type.Part().Size() - 1
	}
	if _, window := key.window(); window > groupBytes*kernel.MaxPatterns || block.Width*key.size < b.Loops.VectorBytes {
		return false
	}
	if key != b.picked {
		b.picked = key
		key.describe(&b.picking)
	}
	for group := range block.Groups {
		for row := range block.Rows {
			b.Loops.Pick[b.picking.Count](unsafe.Add(dst, (group*block.Rows+row)*block.Width*key.size), block.row(group, row), block.Width, &b.picking)
		}
	}
	return true
}

// transpose gathers a block whose rows or groups are neighbours in memory, and reports false
// if they are not, or if picking is cheaper.
func (b *Buffer) transpose(dst unsafe.Pointer, block *Block) bool {
	size := b.Type.Size()
	if size == groupBytes || block.Width*size < b.Loops.VectorBytes {
		return false
	}
	type axis struct{ n, from, to int }
	inner := axis{block.Rows, block.RowStride, block.Width * size}
	outer := axis{block.Groups, block.GroupStride, block.Rows * block.Width * size}
	if inner.n == 1 || inner.from != size {
		inner, outer = outer, inner
	}
	columns, passes := inner.n, outer.n
	if outer.from == inner.n*size {
		columns, passes = inner.n*outer.n, 1
	}
	pickable := max(block.Stride, -block.Stride) <= kernel.MaxPatterns*size
	if inner.n == 1 || inner.from != size || pickable && columns*size < 12 || !pickable && columns*size < 3 {
		return false
	}
	steps := b.aimPast(block, passes*((columns*size+groupBytes-1)/groupBytes))
	for pass := range passes {
		src, base, i := unsafe.Add(block.Data, pass*outer.from), pass*outer.to, 0
		for left := columns * size; left > 0; left -= groupBytes {
			offsets := b.offsets[:min(left, groupBytes)>>bits.TrailingZeros(uint(size))]
			for k := range offsets {
				offsets[k] = base + i*inner.to
				i++
				if i == inner.n {
					base, i = base+outer.to, 0
				}
			}
			for range steps {
				b.ahead.Step()
			}
			b.Loops.Transpose[size](dst, offsets, unsafe.Add(src, columns*size-left), block.Stride, block.Width)
		}
	}
	return true
}

// With fewer sweeps, each would ask for so much that the core stalls.
const fewestSweeps = 5

// aimPast returns how many steps ahead, in each of so many sweeps over a block, fetch the one after it.
// Only the first sweep would otherwise keep memory busy.
func (b *Buffer) aimPast(block *Block, sweeps int) int {
	bytes := block.Width * block.Stride
	if !b.Streams || sweeps < fewestSweeps || block.Stride < 0 || block.Stride > 2*sweeps*groupBytes {
		return 0
	}
	b.ahead.Aim(uintptr(block.Data)+uintptr(bytes), 1, bytes, 0)
	return bytes/(sweeps*kernel.AheadBytes) + 1
}
