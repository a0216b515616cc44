package selection

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/tile"
)

// busyLanes returns how many lanes the job's slices could fill, or 0 if they should not go one a
// lane. An indexed job must be able to count a slice in a lane.
func (c *call) busyLanes(indexed bool) int {
	if c.loop.Outputs < fewestLaneSlices || c.n > longestNetwork || indexed && c.size == 1 && c.n > 127 {
		return 0
	}
	return min(kernel.Selection[c.tier].Lanes[c.size].Lanes, c.loop.Outputs)
}

func (c *call) useLanes() { c.block, c.keySize = &kernel.Selection[c.tier].Lanes[c.size], c.size }

// considerNetwork sends the slices through a network if that is the fastest way to the wish.
func (c *call) considerNetwork(indexed, favoured bool) {
	longest := networkPerLane * c.busyLanes(indexed)
	if favoured {
		longest *= 2
	}
	if c.n > longest {
		return
	}
	c.useLanes()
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
	blocks := &w.laneBlocks
	for i, rows := range [...]int{w.n, rows, rows} {
		blocks[i] = kernel.Block{Keys: parts[i], Groups: groups, Rows: rows}
	}
	return &blocks[0], &blocks[1], &blocks[2], err
}

// load reads a batch into a block, and reports whether there may be a NaN in it.
func (w *worker) load(keys *kernel.Block, b *batch, tied bool) (gaps bool) {
	dims, t := w.byIndex, &w.reader.Tile
	most := max(2*blockBytes/(b.slices()*w.size), 1)
	for row := 0; row < w.n; {
		part := tile.Block{
			Data: unsafe.Add(b.in, offset(dims, row)), Groups: min(dims[0].N-row%dims[0].N, most), GroupStride: dims[0].Stride,
			Rows: b.rows, RowStride: w.batches.outer.Stride, Width: b.width, Stride: w.batches.inner.Stride,
		}
		if w.reader.Read(&w.source, &part, w.source.Type); b.rows > 1 {
			w.reader.Own()
		}
		t.Groups, t.Rows, t.RowStride, t.Width = 1, t.Groups, t.GroupStride, b.slices()
		gaps = w.block.Load(keys, t, &w.codec, row, tied) || gaps
		row += part.Groups
	}
	return gaps
}

// sortLanes loads a batch, and puts right at least the rows that the wish needs.
func (w *worker) sortLanes(keys *kernel.Block, b *batch, tied bool) (gaps bool) {
	if gaps = w.load(keys, b, tied); gaps {
		w.networks[0].apply(w, keys)
	} else {
		w.networks[1].apply(w, keys)
	}
	return gaps
}

// nanCounts returns the number of NaNs in each of the slices of a block.
func (w *worker) nanCounts(keys *kernel.Block, slices int) []int64 {
	counts := unsafe.Pointer(&w.piece.keys)
	w.block.CountNaN(counts, keys, &w.codec)
	nans := w.piece.places[:slices]
	w.writer.Hold(counts, dtype.Of(dtype.Signed, w.size), 1, 1, slices)
	to := tile.Run(unsafe.Pointer(&nans[0]), slices, 8)
	w.writer.Write(&to, dtype.Int64, false)
	return nans
}

// gatherRows copies into the first row of dst a row of each slice of keys, or NaN for row -1.
func (w *worker) gatherRows(dst, keys *kernel.Block, rows []int64) {
	switch w.size {
	case 2:
		gatherRows(dst, keys, rows, w.block.Lanes, int16(w.codec.NaN))
	case 4:
		gatherRows(dst, keys, rows, w.block.Lanes, int32(w.codec.NaN))
	default:
		gatherRows(dst, keys, rows, w.block.Lanes, w.codec.NaN)
	}
}

func gatherRows[T int16 | int32 | int64](dst, keys *kernel.Block, rows []int64, lanes int, nan T) {
	size := int(unsafe.Sizeof(nan))
	to, from, pitch := dst.Keys, keys.Keys, lanes*size
	for len(rows) > 0 {
		group := rows[:min(lanes, len(rows))]
		for lane, row := range group {
			key := *(*T)(unsafe.Add(from, int(max(row, 0))*pitch+lane*size))
			if row < 0 {
				key = nan
			}
			*(*T)(unsafe.Add(to, lane*size)) = key
		}
		rows, to, from = rows[len(group):], unsafe.Add(to, (dst.Rows+1)*pitch), unsafe.Add(from, (keys.Rows+1)*pitch)
	}
}

// unload makes one row of a block, as elements, the writer's tile.
func (w *worker) unload(keys *kernel.Block, row int, b *batch) {
	run := unsafe.Pointer(&w.piece.keys)
	w.block.Unload(run, keys, row, &w.codec)
	w.writer.Hold(run, w.in.Type, 1, b.rows, b.width)
}

// write stores the writer's tile in output i, offset bytes on.
func (w *worker) write(b *batch, i, offset int) {
	to := w.outBlock(b, i, offset)
	w.writer.Write(&to, w.outs[i].Type, false)
}

var verbatim kernel.Codec

// writeRows stores a whole block in output i, its rows stride bytes apart: keys as elements, or
// else integers as they are.
func (w *worker) writeRows(block *kernel.Block, b *batch, i, stride int, asElements bool) {
	codec, t := &w.codec, w.in.Type
	if !asElements {
		codec, t = &verbatim, dtype.Of(dtype.Signed, w.size)
	}
	run := unsafe.Pointer(&w.piece.keys)
	for row := range block.Rows {
		w.block.Unload(run, block, row, codec)
		w.writer.Hold(run, t, 1, b.rows, b.width)
		w.write(b, i, row*stride)
	}
}
