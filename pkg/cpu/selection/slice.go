package selection

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/plan"
	"github.com/ndfold/ndfold/pkg/tile"
)

// slice is the elements that one result is selected from.
type slice struct {
	data              unsafe.Pointer
	source            tile.Source
	byMemory, byIndex []plan.Dim
}

// offset returns the bytes from a slice's first element to the one at a position.
func offset(dims []plan.Dim, position int) (bytes int) {
	last := len(dims) - 1
	for i := range last {
		bytes += position % dims[i].N * dims[i].Stride
		position /= dims[i].N
	}
	return bytes + position*dims[last].Stride
}

// read returns as a native run the next piece of the positions from up to to, in the order of dims.
func (w *worker) read(s *slice, dims []plan.Dim, from, to int) (run unsafe.Pointer, n int) {
	block := tile.Run(unsafe.Add(s.data, offset(dims, from)), min(to-from, pieceLength), dims[0].Stride)
	if len(dims) > 1 {
		left := dims[0].N - from%dims[0].N
		if left == dims[0].N && block.Width >= 2*left {
			block.Rows, block.RowStride = min(block.Width/left, dims[1].N-from/left%dims[1].N), dims[1].Stride
		}
		block.Width = min(block.Width, left)
	}
	w.reader.Read(&s.source, &block, s.source.Type)
	if block.Rows > 1 {
		w.reader.Own()
	}
	return w.reader.Data, block.Rows * block.Width
}

// scan passes each piece of a range of positions to visit, until that returns false.
func (w *worker) scan(s *slice, dims []plan.Dim, from, to int, visit func(run unsafe.Pointer, at, n int) bool) error {
	if !w.batches.cached && !w.batches.held && len(dims) == 1 && dims[0].Stride == w.size {
		w.aim(uintptr(s.data)+uintptr(from*w.size+aheadBytes), 1, max((to-from)*w.size-aheadBytes, 0), 0)
	}
	for from < to {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		run, n := w.read(s, dims, from, to)
		if !visit(run, from, n) {
			break
		}
		from += n
	}
	return nil
}

// hunt returns the places in a piece of the keys from low to high. It may stop once it has more than limit.
func (w *worker) hunt(loops *kernel.RowLoops, run unsafe.Pointer, n, origin int, c *kernel.Codec, low, high int64, limit int) []int64 {
	w.hits.Keys, w.hits.Places, w.hits.Count, w.hits.Limit = unsafe.Pointer(&w.piece.keys), &w.piece.places[0], 0, limit
	loops.Hunt(&w.hits, run, n, origin, c, low, high, &w.ahead)
	return w.piece.places[:w.hits.Count]
}

// encode copies a slice that fits in memory as keys, and counts its NaNs.
func (w *worker) encode(s *slice) (keys, spare unsafe.Pointer, nans int, err error) {
	var parts [2]unsafe.Pointer
	if err := w.reserve(keysRoom, parts[:], w.n*w.keySize, w.n*w.keySize); err != nil {
		return nil, nil, 0, err
	}
	for from := 0; from < w.n; {
		run, n := w.read(s, s.byMemory, from, w.n)
		nans += w.rows.Encode(unsafe.Add(parts[0], from*w.keySize), run, n, &w.codec)
		from += n
	}
	return parts[0], parts[1], nans, nil
}

// sample is the keys of some elements of a slice, one from a random place in each of equal stretches.
type sample struct {
	keys, work, spare unsafe.Pointer
	size, nans        int
}

func (w *worker) draw(s *slice, size int) (sample, error) {
	var parts [3]unsafe.Pointer
	if err := w.reserve(sampleRoom, parts[:], size*w.keySize, size*w.keySize, size*w.keySize); err != nil {
		return sample{}, err
	}
	chunks := w.chunks(size, pieceLength/4)
	if chunks == 1 {
		return sample{parts[0], parts[1], parts[2], size, w.drawPart(s, parts[0], size, 0, size)}, nil
	}
	keys, nans := parts[0], make([]int, chunks)
	err := w.spread(size, chunks, func(w *worker, chunk, from, to int) error {
		nans[chunk] = w.drawPart(s, keys, size, from, to)
		return nil
	})
	drawn := sample{parts[0], parts[1], parts[2], size, 0}
	for _, count := range nans {
		drawn.nans += count
	}
	return drawn, err
}

// drawPart fills a range of a sample, and counts its NaNs.
func (w *worker) drawPart(s *slice, keys unsafe.Pointer, size, from, to int) (nans int) {
	// The first stretches take what is left over.
	stretch, longer, random := w.n/size, w.n%size, w.random
	for ; from < to; from += pieceLength {
		offsets := w.piece.offsets()[:min(to-from, pieceLength)]
		for i := range offsets {
			start, end := (from+i)*stretch+min(from+i, longer), (from+i+1)*stretch+min(from+i+1, longer)
			offsets[i] = offset(s.byMemory, start+kernel.Scale(random.Next(), end-start))
		}
		w.reader.Pluck(&s.source, s.data, offsets)
		piece := unsafe.Pointer(&w.piece.keys)
		nans += w.rows.Encode(piece, w.reader.Data, len(offsets), &w.codec)
		move(unsafe.Add(keys, from*w.keySize), piece, len(offsets)*w.keySize)
	}
	w.random = random
	return nans
}

func (p *pieceSpace) offsets() []int {
	return unsafe.Slice((*int)(unsafe.Pointer(&p.places)), pieceLength)
}

// findIn finds ranks of a sample, and leaves it as it was.
func (w *worker) findIn(s *sample, ranks []int, found []int64) {
	move(s.work, s.keys, s.size*w.keySize)
	w.keys.Find(s.work, s.spare, s.size, ranks, found, &w.random, &w.ahead)
}

func move(dst, src unsafe.Pointer, bytes int) { copy(tile.Bytes(dst, bytes), tile.Bytes(src, bytes)) }

// put writes n packed elements of a size to places stride bytes apart.
func put(dst unsafe.Pointer, stride int, src unsafe.Pointer, n, size int) {
	if stride == size {
		move(dst, src, n*size)
		return
	}
	to, from := tile.Run(dst, n, stride), tile.Run(src, n, size)
	tile.Move(&to, &from, size)
}

// loadInt reads a signed integer of that size.
func loadInt(p unsafe.Pointer, size int) int64 {
	switch size {
	case 1:
		return int64(*(*int8)(p))
	case 2:
		return int64(*(*int16)(p))
	case 4:
		return int64(*(*int32)(p))
	}
	return *(*int64)(p)
}

// storeInt writes the low bytes of x.
func storeInt(p unsafe.Pointer, size int, x int64) {
	switch size {
	case 1:
		*(*int8)(p) = int8(x)
	case 2:
		*(*int16)(p) = int16(x)
	case 4:
		*(*int32)(p) = int32(x)
	default:
		*(*int64)(p) = x
	}
}
