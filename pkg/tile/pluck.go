package tile

import "unsafe"

// Pluck makes the tile one row of the elements that lie at the given offsets from data.
func (b *Buffer) Pluck(source *Source, data unsafe.Pointer, offsets []int) {
	dst := b.Spare()
	switch size := source.Type.Size(); {
	case source.Expression != nil:
		b.pluckComputed(source.Expression, dst, data, offsets)
	case size == 1:
		pluck[uint8](dst, data, offsets)
	case size == 2:
		pluck[uint16](dst, data, offsets)
	case size == 4:
		pluck[uint32](dst, data, offsets)
	case size == 8:
		pluck[uint64](dst, data, offsets)
	default:
		pluck[[2]uint64](dst, data, offsets)
	}
	b.Groups, b.Rows, b.Width = 1, 1, len(offsets)
	b.Fill(dst, source.Type)
	if source.Swapped {
		b.swap()
	}
}

func pluck[T any](dst, data unsafe.Pointer, offsets []int) {
	row := unsafe.Slice((*T)(dst), len(offsets))
	for i, offset := range offsets {
		row[i] = *(*T)(unsafe.Add(data, offset))
	}
}
