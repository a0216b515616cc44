// Package tile is the one way between users' memory and the vector loops. It turns a box of any
// layout into a contiguous native tile, in place when it already is one, and writes results back.
package tile

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
)

// Block is a box of elements anywhere in memory, with strides in bytes.
type Block struct {
	Data                           unsafe.Pointer
	Groups, Rows, Width            int
	GroupStride, RowStride, Stride int
}

// Run returns the block of n elements that lie stride bytes apart.
func Run(data unsafe.Pointer, n, stride int) Block {
	return Block{Data: data, Groups: 1, Rows: 1, Width: n, Stride: stride}
}

// Packed returns a block of b's shape at data, with no gaps between its elements.
func (b *Block) Packed(data unsafe.Pointer, size int) Block {
	return Block{data, b.Groups, b.Rows, b.Width, b.Rows * b.Width * size, b.Width * size, size}
}

// collapse makes the rows as long as the strides allow, without changing the elements' order.
func (b *Block) collapse() {
	for range 2 {
		if b.Width == 1 {
			b.Stride = b.RowStride
		} else if b.Rows > 1 && b.RowStride != b.Width*b.Stride {
			return
		}
		b.Width, b.Rows, b.RowStride, b.Groups = b.Width*b.Rows, b.Groups, b.GroupStride, 1
	}
}

func (b *Block) row(group, row int) unsafe.Pointer {
	return unsafe.Add(b.Data, group*b.GroupStride+row*b.RowStride)
}

// highest returns the address of the element that lies last in memory.
func (b *Block) highest() uintptr {
	return uintptr(b.Data) + uintptr(max((b.Groups-1)*b.GroupStride, 0)+max((b.Rows-1)*b.RowStride, 0)+max((b.Width-1)*b.Stride, 0))
}

// Source is what reading needs to know of an array besides a block.
type Source struct {
	Expression *array.Expression // if set, blocks have imaginary addresses
	End        uintptr           // the first address that may be unreadable
	Type       dtype.Type
	Swapped    bool
}

// No system maps memory in smaller pieces than this.
const pageBytes = 4096

// SourceOf describes a view that is not empty.
func SourceOf(v *array.View) Source {
	_, high := v.Extent()
	return Source{v.Expression, (uintptr(v.Data) + uintptr(high) + pageBytes - 1) &^ (pageBytes - 1), v.Type, v.Swapped}
}

// Source describes a native array of which the block is the whole.
func (b *Block) Source(t dtype.Type) Source {
	return Source{End: (b.highest() + uintptr(t.Size()) + pageBytes - 1) &^ (pageBytes - 1), Type: t}
}

// Roomy reports whether a loop may read its slack from an element on, whatever follows the array.
func Roomy(element uintptr) bool { return element%pageBytes <= pageBytes-kernel.Slack }

// Move copies elements of size bytes, one at a time, between two blocks of one shape.
func Move(dst, src *Block, size int) {
	switch runs := dst.Stride == size && src.Stride == size; {
	case runs && src.Width*size > 16 && src.Width > 4:
		for group := range src.Groups {
			for row := range src.Rows {
				copyRun(Bytes(dst.row(group, row), src.Width*size), Bytes(src.row(group, row), src.Width*size))
			}
		}
	case runs && src.Width*size <= 16 && src.Width > 1 && src.Width&(src.Width-1) == 0:
		to, from := dst.rowsAsElements(), src.rowsAsElements()
		Move(&to, &from, src.Width*size)
	case size == 1:
		move[uint8](dst, src)
	case size == 2:
		move[uint16](dst, src)
	case size == 4:
		move[uint32](dst, src)
	case size == 8:
		move[uint64](dst, src)
	default:
		move[[2]uint64](dst, src)
	}
}

func (b *Block) rowsAsElements() Block {
	return Block{b.Data, 1, b.Groups, b.Rows, 0, b.GroupStride, b.RowStride}
}

// copyRun stays under the size from which Go uses REP MOVSB, which is slower than vectors on AMD.
func copyRun(dst, src []byte) {
	const piece = 1920
	for len(src) > piece {
		copy(dst, src[:piece])
		dst, src = dst[piece:], src[piece:]
	}
	copy(dst, src)
}

// Rows of fewer elements are moved column by column.
const shortRow = 12

func move[T any](dst, src *Block) {
	for group := range src.Groups {
		if src.Width < shortRow && src.Rows > src.Width {
			for column := range src.Width {
				to, from := unsafe.Add(dst.row(group, 0), column*dst.Stride), unsafe.Add(src.row(group, 0), column*src.Stride)
				moveRun[T](to, from, dst.RowStride, src.RowStride, src.Rows)
			}
			continue
		}
		for row := range src.Rows {
			moveRun[T](dst.row(group, row), src.row(group, row), dst.Stride, src.Stride, src.Width)
		}
	}
}

func moveRun[T any](dst, src unsafe.Pointer, dstStride, srcStride, n int) {
	dstThird, srcThird := 3*dstStride, 3*srcStride
	for ; n > 4; n -= 4 {
		*(*T)(dst) = *(*T)(src)
		*(*T)(unsafe.Add(dst, dstStride)) = *(*T)(unsafe.Add(src, srcStride))
		*(*T)(unsafe.Add(dst, 2*dstStride)) = *(*T)(unsafe.Add(src, 2*srcStride))
		*(*T)(unsafe.Add(dst, dstThird)) = *(*T)(unsafe.Add(src, srcThird))
		dst, src = unsafe.Add(dst, 4*dstStride), unsafe.Add(src, 4*srcStride)
	}
	for to, from := 0, 0; n > 0; n, to, from = n-1, to+dstStride, from+srcStride {
		*(*T)(unsafe.Add(dst, to)) = *(*T)(unsafe.Add(src, from))
	}
}

// Bytes returns the n bytes at p.
func Bytes(p unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(p), n) }
