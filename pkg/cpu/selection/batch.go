package selection

import (
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/plan"
	"github.com/ndfold/ndfold/pkg/tile"
)

// batch is a box of neighbouring slices: rows along the second kept loop, and width along the first.
type batch struct {
	in          unsafe.Pointer
	out         [2]unsafe.Pointer
	rows, width int
}

func (b *batch) slices() int { return b.rows * b.width }

// batching cuts a job's slices into batches.
type batching struct {
	inner, outer     plan.Dim // the first two kept loops
	rest             []plan.Dim
	rows, width      int // of a full batch
	perRow, perPlane int // batches along inner, and along outer
	count            int
	cached           bool // a slice is brought into the cache while the one before it is worked on
	held             bool // a batch is transposed before its slices are read
}

// across reports whether neighbouring slices lie closer in memory than a slice's own elements.
func (c *call) across() bool {
	return len(c.loop.Kept) > 0 && array.Spacing(c.loop.Kept[0].Stride) < array.Spacing(c.byMemory[0].Stride)
}

func (p *batching) plan(c *call) {
	kept := c.loop.Kept
	*p = batching{inner: plan.Unit, outer: plan.Unit, rows: 1, width: 1, perRow: 1, perPlane: 1, count: 1}
	if len(kept) == 0 {
		return
	}
	p.inner = kept[0]
	if len(kept) > 1 {
		p.outer, p.rest = kept[1], kept[2:]
	}
	bytes, slices := c.n*c.size, 1
	switch {
	case c.block != nil:
		least := kernel.Slack
		if c.across() {
			least = streamBytes
		}
		slices = min(max(blockBytes/c.n, least)&-kernel.Slack/c.size, pieceLength/2)
	case c.across() && p.inner.Stride == c.size && len(c.byMemory) == 1 && c.n*c.loop.Outputs > pieceLength:
		slices = max(min(min(heldBytes, c.budget()/2)/bytes, heldRowBytes/c.size), 1)
		p.held = slices > 1
	default:
		slices = max(chunkElements/c.n, 1)
	}
	p.cached = !p.held && bytes <= cachedBytes && len(c.byMemory) == 1 && c.byMemory[0].Stride == c.size
	p.width = min(slices, p.inner.N)
	if c.block != nil {
		p.rows = min(slices/p.width, p.outer.N)
	}
	p.perRow, p.perPlane = ceilDiv(p.inner.N, p.width), ceilDiv(p.outer.N, p.rows)
	p.count = p.perRow * p.perPlane
	for _, dim := range p.rest {
		p.count *= dim.N
	}
}

// find sets b to the batch of that number.
func (c *call) find(b *batch, number int) {
	p := &c.batches
	*b = batch{c.in.Data, [2]unsafe.Pointer{c.outs[0].Data, c.outs[1].Data}, p.rows, p.width}
	if number == 0 {
		return
	}
	column, row := number%p.perRow*p.width, number/p.perRow%p.perPlane*p.rows
	b.width, b.rows = min(p.width, p.inner.N-column), min(p.rows, p.outer.N-row)
	c.advance(b, &p.inner, column)
	c.advance(b, &p.outer, row)
	number /= p.perRow * p.perPlane
	for i := range p.rest {
		c.advance(b, &p.rest[i], number%p.rest[i].N)
		number /= p.rest[i].N
	}
}

func (c *call) advance(b *batch, dim *plan.Dim, steps int) {
	b.in = unsafe.Add(b.in, steps*dim.Stride)
	for i, out := range c.outs {
		b.out[i] = unsafe.Add(b.out[i], steps*dim.StrideIn(out))
	}
}

func (w *worker) doBatches(first, end int) (err error) {
	for number := first; number < end && err == nil; number++ {
		w.find(&w.batch, number)
		if err = w.ctx.Err(); err != nil {
			break
		}
		if w.block != nil {
			w.aimPast(&w.batch)
			err = w.task.lanes(w, &w.batch)
		} else {
			err = w.doSlices(&w.batch)
		}
	}
	return err
}

func (w *worker) doSlices(b *batch) error {
	s := &w.current
	*s = slice{b.in, w.source, w.byMemory, w.byIndex}
	step := w.batches.inner.Stride
	if w.batches.held {
		if err := w.hold(s, b.width); err != nil {
			return err
		}
		step = w.n * w.size
		w.aimPast(b)
	}
	for i := 1; ; i++ {
		if next := uintptr(s.data) + uintptr(step); w.batches.cached {
			w.aim(next, 1, w.n*w.size, 0)
		}
		if err := w.ctx.Err(); err != nil {
			return err
		}
		if w.masked {
			w.absent = *(*int)(b.out[1])
		}
		if err := w.task.slice(w, s, b.out); err != nil || i == b.width {
			return err
		}
		s.data = unsafe.Add(s.data, step)
		w.advance(b, &w.batches.inner, 1)
	}
}

// hold transposes count slices, of which s is the first, and points s at the copy.
func (w *worker) hold(s *slice, count int) error {
	var held [1]unsafe.Pointer
	bytes := w.n * w.size
	if err := w.reserve(heldRoom, held[:], count*bytes); err != nil {
		return err
	}
	stride, step := w.byMemory[0].Stride, blockBytes/(count*w.size)&-kernel.Slack
	for from := 0; from < w.n; from += step {
		part := tile.Block{
			Data: unsafe.Add(s.data, from*stride), Groups: 1,
			Rows: count, RowStride: w.size, Width: min(step, w.n-from), Stride: stride,
		}
		w.reader.Read(&s.source, &part, s.source.Type)
		part.Data, part.RowStride, part.Stride = unsafe.Add(held[0], from*w.size), bytes, w.size
		w.reader.Write(&part, s.source.Type, false)
	}
	w.heldDim[0] = plan.Dim{N: w.n, Stride: w.size}
	source := tile.Source{End: uintptr(held[0]) + uintptr(count*bytes+kernel.KeySlack), Type: s.source.Type}
	*s = slice{held[0], source, w.heldDim[:], w.heldDim[:]}
	return nil
}

// outBlock returns the places in output i of one result of each slice of a batch, offset bytes on.
func (c *call) outBlock(b *batch, i, offset int) tile.Block {
	return tile.Block{
		Data: unsafe.Add(b.out[i], offset), Groups: 1,
		Rows: b.rows, RowStride: c.batches.outer.StrideIn(c.outs[i]),
		Width: b.width, Stride: c.batches.inner.StrideIn(c.outs[i]),
	}
}

// aim says what memory the worker will read next. For an expression, that is in the first operand
// that is laid out as its values are.
func (w *worker) aim(start uintptr, rows, width, stride int) {
	if e := w.source.Expression; e != nil {
		i := slices.IndexFunc(e.Operands, func(v array.View) bool { return len(v.Strides) > 0 && v.Strides[0] == w.size })
		if i < 0 {
			return
		}
		operand := &e.Operands[i]
		start, stride = uintptr(operand.Data)+uintptr(e.Offset(operand, int(start-uintptr(array.Nowhere)))), e.Offset(operand, stride)
	}
	if w.tier != kernel.Plain {
		w.ahead.Aim(start, rows, width, stride)
	}
}

// aimPast aims at the batch that probably follows one, if its slices lie side by side or end to end.
func (w *worker) aimPast(b *batch) {
	step, stride := w.batches.inner.Stride, w.byMemory[0].Stride
	next := uintptr(b.in) + uintptr(b.width*step)
	switch {
	case w.batches.perRow == 1 || step <= 0:
	case step <= w.n*w.size && !w.across():
		w.aim(next, 1, b.width*step, 0)
	case step <= 2*w.size:
		w.aim(next, w.byMemory[0].N, b.width*step, stride)
	}
}
