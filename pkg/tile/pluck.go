package tile

import "unsafe"

// Pluck makes the tile one row of the elements that lie at the given offsets from data.
func (b *Buffer) Pluck(source *Source, data unsafe.Pointer, offsets []int) {
	dst := b.Spare()
	switch source.Type.Size() {
	case 1:
		pluck[uint8](dst, data, offsets)
	case 2:
		pluck[uint16](dst, data, offsets)
	case 4:
		pluck[uint32](dst, data, offsets)
	case 8:
		pluck[uint64](dst, data, offsets)
	default:
		pluck[[2]uint64](dst, data, offsets)
	}
	b.Groups, b.Rows, b.Width = 1, 1, len(offsets)
	if b.Fill(dst, source.Type); source.Swapped {
		b.swap()
	}
}

func pluck[T any](dst, data unsafe.Pointer, offsets []int) {
	row := unsafe.Slice((*T)(dst), len(offsets))
	for i, offset := range offsets {
		row[i] = *(*T)(unsafe.Add(data, offset))
	}
}
