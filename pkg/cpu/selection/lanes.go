package selection

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/tile"
)

// busyLanes returns how many lanes the job's slices could fill, or 0 if they should not go one a
// lane. An indexed or masked job must be able to count a slice in a lane.
func (c *call) busyLanes(indexed bool) int {
	if c.loop.Outputs < fewestLaneSlices || c.n > longestNetwork || (indexed || c.masked) && c.size == 1 && c.n > 127 {
		return 0
	}
	return min(kernel.Selection[c.tier].Lanes[c.size].Lanes, c.loop.Outputs)
}

func (c *call) useLanes(form kernel.Form) {
	tables := &kernel.Selection[c.tier]
	c.block, c.keySize, c.form = &tables.Lanes[c.size], c.size, form
	c.steps = &c.block.Steps
	if form == kernel.Floats {
		c.steps = &tables.FloatSteps
	}
}

// valueForm returns the fastest form for a job that gives values, and need not keep the sign of a zero.
func (c *call) valueForm() kernel.Form {
	if c.in.Type == dtype.Float64 && kernel.Selection[c.tier].FloatSteps[0] != nil {
		return kernel.Floats
	}
	return kernel.Keys
}

// considerNetwork sends the slices through a network if that is the fastest way to the wish.
func (c *call) considerNetwork(form kernel.Form, favoured bool) {
	longest := networkPerLane * c.busyLanes(form == kernel.TiedKeys)
	if favoured {
		longest *= 2
	}
	if form == kernel.Floats {
		longest += longest / 4
	}
	if c.n > longest {
		return
	}
	c.useLanes(form)
	c.own.join(c)
	pitch := c.block.Lanes * c.size
	c.networks[0].build(c.n, pitch, nil)
	c.networks[1].build(c.n, pitch, c.own.locate(0))
}

// blocks returns room for a batch's keys, and for two more blocks of that many rows.
func (w *worker) blocks(b *batch, rows int) (keys, first, second *kernel.Block, err error) {
	var parts [3]unsafe.Pointer
	groups := ceilDiv(b.slices(), w.block.Lanes)
	row := groups * w.block.Lanes * w.size
	err = w.reserve(keysRoom, parts[:], row*(w.n+1), row*(rows+1), row*(rows+1))
	keys, first, second = &w.laneBlocks[0], &w.laneBlocks[1], &w.laneBlocks[2]
	keys.Keys, keys.Groups, keys.Rows = parts[0], groups, w.n
	first.Keys, first.Groups, first.Rows = parts[1], groups, rows
	second.Keys, second.Groups, second.Rows = parts[2], groups, rows
	return keys, first, second, err
}

// load reads a batch into a block, and reports whether there may be a NaN in it.
func (w *worker) load(keys *kernel.Block, b *batch) (gaps bool) {
	dims, t := w.byIndex, &w.reader.Tile
	most := max(2*blockBytes/(b.slices()*w.size), 1)
	for row := 0; row < w.n; {
		part := tile.Block{
			Data: unsafe.Add(b.in, offset(dims, row)), Groups: min(dims[0].N-row%dims[0].N, most), GroupStride: dims[0].Stride,
			Rows: b.rows, RowStride: w.batches.outer.Stride, Width: b.width, Stride: w.batches.inner.Stride,
		}
		w.reader.Read(&w.source, &part, w.source.Type)
		if b.rows > 1 {
			w.reader.Own()
		}
		t.Groups, t.Rows, t.RowStride, t.Width = 1, t.Groups, t.GroupStride, b.slices()
		gaps = w.block.Load(keys, t, &w.codec, row, w.form) || gaps
		row += part.Groups
	}
	return gaps
}

// sortLanes loads a batch, and puts right at least the rows that the wish needs. If there may be
// NaN in it, it returns picks that lack only their spots.
func (w *worker) sortLanes(b *batch) (keys *kernel.Block, gappy *picks, err error) {
	if keys, _, _, err = w.blocks(b, 0); err != nil {
		return nil, nil, err
	}
	if !w.load(keys, b) && !w.masked {
		w.networks[1].apply(w, keys)
		return keys, nil, nil
	}
	if gappy, err = w.countNaN(keys); err == nil {
		w.networks[0].apply(w, keys)
	}
	return keys, gappy, err
}

// spot is where a wanted value lies in a sorted slice: a weight between two rows, given in bytes.
type spot struct {
	low, high int
	weight    float64
}

// picks are, for each slice of a sorted block, what depends on its count of NaNs.
type picks struct {
	sorted    *kernel.Block
	low, high kernel.Block // of one row, which makes their keys a run
	nans      unsafe.Pointer
	weights   []float64
	spots     []spot // by that count
}

// countNaN prepares the worker's picks, with room for a spot for each count that occurs.
func (w *worker) countNaN(sorted *kernel.Block) (*picks, error) {
	var parts [4]unsafe.Pointer
	count, p := sorted.Groups*w.block.Lanes, &w.picks
	if err := w.reserve(pickRoom, parts[:], count*w.size, count*w.size, count*w.size, 8*count); err != nil {
		return nil, err
	}
	p.sorted, p.nans, p.weights = sorted, parts[2], unsafe.Slice((*float64)(parts[3]), count)
	p.low, p.high = kernel.Block{Keys: parts[0], Groups: sorted.Groups}, kernel.Block{Keys: parts[1], Groups: sorted.Groups}
	p.spots = resized(p.spots, w.block.CountNaN(p.nans, sorted, &w.codec, w.form)+1)
	return p, nil
}

// spotAt returns the spot of a rank. A negative one gives the row past the end, where pick puts NaN.
func (w *worker) spotAt(rank int, weight float64) spot {
	if rank < 0 {
		rank = w.n
	}
	pitch := w.block.Lanes * w.size
	return spot{rank * pitch, (rank + oneIf(weight > 0)) * pitch, weight}
}

// pick fills low, high and weights from the spots.
func (w *worker) pick(p *picks) {
	nan := w.codec.NaN
	if w.form == kernel.Floats {
		nan = w.element(nan)
	}
	switch w.size {
	case 1:
		pick(p, w.block.Lanes, int8(nan))
	case 2:
		pick(p, w.block.Lanes, int16(nan))
	case 4:
		pick(p, w.block.Lanes, int32(nan))
	default:
		pick(p, w.block.Lanes, nan)
	}
}

func pick[K int8 | int16 | int32 | int64](p *picks, lanes int, nan K) {
	count, keys, spots := len(p.weights), p.sorted.Keys, p.spots
	lows, highs, weights := unsafe.Slice((*K)(p.low.Keys), count), unsafe.Slice((*K)(p.high.Keys), count), p.weights
	size := int(unsafe.Sizeof(lows[0]))
	skip := p.sorted.Rows * lanes * size
	for i, nans := range unsafe.Slice((*K)(p.nans), count) {
		*(*K)(unsafe.Add(keys, skip)) = nan
		at := &spots[nans]
		lows[i], highs[i], weights[i] = *(*K)(unsafe.Add(keys, at.low)), *(*K)(unsafe.Add(keys, at.high)), at.weight
		keys = unsafe.Add(keys, size)
		if (i+1)&(lanes-1) == 0 {
			keys = unsafe.Add(keys, skip)
		}
	}
}

// unload makes one row of a block, as elements at run, the tile of a buffer.
func (w *worker) unload(to *tile.Buffer, run unsafe.Pointer, keys *kernel.Block, row int, b *batch) {
	codec := &w.codec
	if w.form == kernel.Floats {
		codec = &verbatim
	}
	w.block.Unload(run, keys, row, codec)
	to.Hold(run, w.in.Type, 1, b.rows, b.width)
}

// write stores the writer's tile in the first output, offset bytes on.
func (w *worker) write(b *batch, offset int) {
	to := w.outBlock(b, 0, offset)
	w.writer.Write(&to, w.outs[0].Type, false)
}

var verbatim kernel.Codec

// writeRows stores a whole block in output i, its rows stride bytes apart: keys as elements, or
// else integers as they are.
func (w *worker) writeRows(block *kernel.Block, b *batch, i, stride int, asElements bool) {
	codec, t, out := &w.codec, w.in.Type, w.outs[i].Type
	if !asElements {
		codec, t = &verbatim, dtype.Of(dtype.Signed, w.size)
	}
	space, bytes := unsafe.Pointer(w.piece), b.slices()*w.size
	source := tile.Source{End: uintptr(space) + unsafe.Sizeof(*w.piece), Type: t}
	most := min(pieceLength*8*2/bytes, tile.Capacity/(b.slices()*out.Size()))
	for first := 0; first < block.Rows; first += most {
		rows := min(most, block.Rows-first)
		for row := range rows {
			w.block.Unload(unsafe.Add(space, row*bytes), block, first+row, codec)
		}
		to := w.outBlock(b, i, first*stride)
		if stride == out.Size() && rows*w.size >= kernel.Slack/2 {
			// Each slice's results lie together, and are enough for the reader to transpose.
			from := tile.Block{Data: space, Groups: b.rows, GroupStride: b.width * w.size, Rows: b.width, RowStride: w.size, Width: rows, Stride: bytes}
			w.writer.Read(&source, &from, t)
			to = tile.Block{Data: to.Data, Groups: to.Rows, GroupStride: to.RowStride, Rows: to.Width, RowStride: to.Stride, Width: rows, Stride: stride}
		} else {
			w.writer.Hold(space, t, rows, b.rows, b.width)
			to.Groups, to.GroupStride = rows, stride
		}
		w.writer.Write(&to, out, false)
	}
}
