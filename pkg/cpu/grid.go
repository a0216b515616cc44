package cpu

import (
	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/plan"
)

// The arrays that a job steps through together. The logical index steps like one more.
const (
	inputOperand = iota
	whereOperand
	outOperand
	secondOperand // the second result, or the given mean
	indexOperand
	operandCount
)

// The three sides of a tile. A loop that is none of them gives each tile one of its steps.
const (
	groupSide = iota
	rowSide
	laneSide
	noSide
)

// level is one loop of a plan, cut into count pieces of step.
type level struct {
	n, step, count int
	side           int
	stride         [operandCount]int
}

// operands are the views that a plan was built for, by operand.
type operands [indexOperand]*array.View

func (l *level) set(dim *plan.Dim, side int, views *operands) {
	l.n, l.step, l.count, l.side = dim.N, 1, dim.N, side
	l.stride = [operandCount]int{inputOperand: dim.Stride, indexOperand: dim.Index}
	for i := whereOperand; i < indexOperand && dim.Axis >= 0; i++ {
		if v := views[i]; v.Given() {
			l.stride[i] = v.Strides[dim.Axis]
		}
	}
}

// cut makes the pieces as even as it can, in multiples of granule and no longer than limit.
func (l *level) cut(limit, granule int) {
	if l.n <= limit {
		l.step, l.count = max(l.n, 1), min(l.n, 1)
		return
	}
	most := max(limit/granule, 1) * granule
	l.step = ceilDiv(ceilDiv(l.n, ceilDiv(l.n, most)), granule) * granule
	l.count = ceilDiv(l.n, l.step)
}

// grid numbers the pieces of some levels, the first level fastest.
type grid struct {
	size   int
	used   int
	levels [array.MaxDims]*level
}

func (g *grid) clear() { g.size, g.used = 1, 0 }

func (g *grid) add(l *level) {
	g.size *= l.count
	if l.count > 1 {
		g.levels[g.used] = l
		g.used++
	}
}

// place is where a piece starts in each operand, and how long its sides are.
type place struct {
	offset [operandCount]int
	extent [noSide + 1]int
}

// move takes a place from the grid's first piece to piece i.
func (g *grid) move(at *place, i int) {
	for k, l := range g.levels[:g.used] {
		piece := i
		if k < g.used-1 {
			piece, i = i%l.count, i/l.count
		}
		start := piece * l.step
		at.extent[l.side] = min(l.step, l.n-start)
		for operand, stride := range &l.stride {
			at.offset[operand] += start * stride
		}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
