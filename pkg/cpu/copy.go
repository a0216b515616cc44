package cpu

import (
	"sync"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/parallel"
	"github.com/ndfold/ndfold/pkg/plan"
	"github.com/ndfold/ndfold/pkg/tile"
)

const (
	// The least work worth handing to another thread, in bytes that pass through a simple step.
	leastCopyWork = 256 << 10
	// A job stays on its caller's thread up to this much work.
	soloWork = 3 * leastCopyWork
	// An elementary function costs about this many simple steps, with and without a vector loop.
	mathWork, scalarWork = 20, 120
	// A piece is at most this much work, so that a cancelled call ends soon.
	mostCopyWork    = 16 << 20
	piecesPerThread = 8
	// The side of a piece in which some operand lies crosswise, so that both directions stream.
	crosswiseSide = 256
)

// copying is one element-wise job. It is cut into pieces: boxes of its three innermost loops.
type copying struct {
	ctx      *backend.Context
	dst, src *array.View
	loops    *kernel.Tables
	loop     plan.Loop
	steps    [array.MaxDims]int // a piece's length on each loop
	pieces   int
	queue    parallel.Queue
	own      *tile.Buffer

	// A source of another type than dst, or one that is no expression, becomes this one.
	cast        array.Expression
	castView    array.View
	castStrides [array.MaxDims]int
}

var copyings = sync.Pool{New: func() any { return &copying{own: tile.NewBuffer()} }}

// Copy evaluates src into dst, in dst's order.
func (Backend) Copy(ctx *backend.Context, dst, src *array.View) error {
	c := copyings.Get().(*copying)
	c.ctx, c.dst, c.src, c.loops = ctx, dst, src, &kernel.Tiers[kernel.Active()]
	err := c.run()
	copyings.Put(c)
	return err
}

func (c *copying) run() error {
	if c.src.Expression == nil || c.src.Type != c.dst.Type {
		if err := c.addCast(); err != nil {
			return err
		}
	}
	c.loop.Build(c.dst, 0, false, c.src)
	if c.loop.Outputs == 0 {
		return nil
	}
	c.cut()
	if c.pieces > 1 {
		return c.queue.Run(c, c.pieces)
	}
	c.copyPiece(c.own, 0)
	return nil
}

// addCast replaces src with an expression of dst's type.
func (c *copying) addCast() error {
	e, from := &c.cast, c.src.Expression
	c.castView = *c.src
	if from == nil {
		e.Steps, e.Scalars = append(e.Steps[:0], expr.Step{Op: expr.Load, Type: c.src.Type}), nil
		e.Operands, c.castView.Strides = append(e.Operands[:0], *c.src), c.castStrides[:len(c.src.Shape)]
	} else {
		e.Steps, e.Scalars = append(e.Steps[:0], from.Steps...), from.Scalars
		e.Operands, e.Fields = append(e.Operands[:0], from.Operands...), append(e.Fields[:0], from.Fields...)
	}
	if c.src.Type != c.dst.Type {
		e.Steps = append(e.Steps, expr.Step{Op: expr.Cast, Type: c.dst.Type, Args: [3]uint16{uint16(len(e.Steps) - 1)}})
	}
	c.src, c.castView.Expression = &c.castView, e
	e.Version++
	if from != nil {
		return nil
	}
	return e.Bind(c.src)
}

// cut chooses the pieces. Results do not depend on them, so they may follow the thread count.
func (c *copying) cut() {
	dims, e := c.loop.Kept, c.src.Expression
	work := workOf(&e.Program)
	size := min(max(leastCopyWork/work, c.loop.Outputs/(piecesPerThread*parallel.Threads()), 1), mostCopyWork/work)
	if c.loop.Outputs <= soloWork/work {
		size = c.loop.Outputs
	}
	widest := size
	if at := crosswise(dims, c.src); at > 0 {
		toFront(dims[1:], at-1)
		widest = max(crosswiseSide, size/dims[1].N)
	}
	c.pieces = 1
	for i, dim := range dims {
		limit := min(size, widest)
		widest = size
		if i >= 3 {
			limit = 1
		}
		c.steps[i] = dim.N
		if dim.N > limit {
			count := ceilDiv(dim.N, max(limit, 1))
			if c.steps[i] = ceilDiv(dim.N, count); c.steps[i] > kernel.Granule {
				c.steps[i] = ceilDiv(c.steps[i], kernel.Granule) * kernel.Granule
			}
			c.pieces *= ceilDiv(dim.N, c.steps[i])
		}
		if i < len(dims)-1 {
			size /= c.steps[i]
		}
	}
}

// workOf estimates the cost of one element.
func workOf(p *expr.Program) int {
	work := 0
	for _, step := range p.Steps {
		weight := 1
		switch {
		case step.Op == expr.Scalar:
			weight = 0
		case step.Op == expr.Divide || step.Op == expr.Sqrt && step.Type.Parts() == 1:
			weight = 4
		case step.Op >= expr.Sqrt && step.Op <= expr.Log2 || step.Op == expr.Power:
			weight = mathWork
			if step.Type.Class() != dtype.Real {
				weight = scalarWork
			}
		}
		work += weight * step.Type.Size()
	}
	return max(work, 1)
}

// SoloElements returns the most elements of a program that are not worth sharing between threads.
func SoloElements(p *expr.Program) int { return soloWork / workOf(p) }

// crosswise returns a loop other than the innermost along which some operand is contiguous, or 0.
func crosswise(dims []plan.Dim, src *array.View) int {
	e := src.Expression
	for at := 1; at < len(dims); at++ {
		for k := range e.Operands {
			operand := &e.Operands[k]
			if e.Offset(operand, dims[at].StrideIn(src)) == operand.Type.Size() && e.Offset(operand, dims[0].StrideIn(src)) != 0 {
				return at
			}
		}
	}
	return 0
}

// Work takes pieces.
func (c *copying) Work(share *parallel.Share) error {
	w := borrowWorker(c.loops)
	defer workers.Put(w)
	for piece, ok := share.Next(); ok; piece, ok = share.Next() {
		if err := c.ctx.Err(); err != nil {
			return err
		}
		c.copyPiece(w.tile, piece)
	}
	return nil
}

func (c *copying) copyPiece(buffer *tile.Buffer, piece int) {
	to, from := c.dst.Data, c.src.Data
	lengths, toStrides, fromStrides := [3]int{1, 1, 1}, [3]int{}, [3]int{}
	for i := range c.loop.Kept {
		dim, start := &c.loop.Kept[i], 0
		if c.steps[i] < dim.N {
			count := ceilDiv(dim.N, c.steps[i])
			start, piece = piece%count*c.steps[i], piece/count
		}
		stride := dim.StrideIn(c.src)
		to, from = unsafe.Add(to, start*dim.Stride), unsafe.Add(from, start*stride)
		if i < len(lengths) {
			lengths[i], toStrides[i], fromStrides[i] = min(c.steps[i], dim.N-start), dim.Stride, stride
		}
	}
	dst, src := tile.Box(to, &lengths, &toStrides), tile.Box(from, &lengths, &fromStrides)
	buffer.Loops = c.loops
	buffer.Evaluate(&dst, c.dst.Swapped, c.src.Expression, &src)
}
