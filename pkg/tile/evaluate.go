package tile

import (
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
)

// load is one of the arrays that an expression reads.
type load struct {
	view    *array.View
	source  Source
	block   Block // its part in the block being evaluated
	held    Block // what its register holds, if it repeats
	repeats bool  // it is broadcast, so one strip's elements may serve the next
}

func (l *load) prepare(view *array.View) {
	l.view, l.source, l.repeats, l.held.Data = view, SourceOf(view), slices.Contains(view.Strides, 0), nil
}

// Box returns the block whose sides, from the innermost, have these lengths and strides.
func Box(data unsafe.Pointer, lengths, strides *[3]int) Block {
	return Block{data, lengths[2], lengths[1], lengths[0], strides[2], strides[1], strides[0]}
}

// cutting is a strip's place in its block, and its sides.
type cutting struct{ group, row, column, groups, rows, width int }

func (b *Block) corner(at *cutting) unsafe.Pointer {
	return unsafe.Add(b.Data, at.group*b.GroupStride+at.row*b.RowStride+at.column*b.Stride)
}

func (b *Block) cut(at *cutting) Block {
	return Block{b.corner(at), at.groups, at.rows, at.width, b.GroupStride, b.RowStride, b.Stride}
}

// gapless reports whether a strip's elements lie one after another.
func (b *Block) gapless(at *cutting, size int) bool {
	return (b.Stride == size || at.width == 1) && (at.rows == 1 || b.RowStride == at.width*size) &&
		(at.groups == 1 || b.GroupStride == at.rows*at.width*size)
}

func (b *Buffer) machineFor(e *array.Expression) *machine {
	if b.machine == nil {
		b.machine = &machine{reader: NewBuffer()}
	}
	b.machine.prepare(e, b.Loops)
	return b.machine
}

// Evaluate stores a block of an expression in dst, which has its shape and type. The block may have
// any size, and its sides should run from the outermost in dst to the innermost.
func (b *Buffer) Evaluate(dst *Block, swapped bool, e *array.Expression, block *Block) {
	b.machineFor(e).evaluate(dst, block, swapped, false)
}

// readComputed is Read for an expression. It evaluates in the operands' order, so that a tile
// that needs transposing is transposed once.
func (b *Buffer) readComputed(source *Source, block *Block, size int) {
	lengths := [3]int{block.Width, block.Rows, block.Groups}
	strides := [3]int{block.Stride, block.RowStride, block.GroupStride}
	order, shuffled := [3]int{0, 1, 2}, false
	for _, i := range [...]int{0, 1, 0} {
		if inner, outer := order[i], order[i+1]; lengths[outer] > 1 && (lengths[inner] == 1 || strides[outer] < strides[inner]) {
			order[i], order[i+1], shuffled = outer, inner, shuffled || lengths[inner] > 1
		}
	}
	sorted := Block{block.Data, lengths[order[2]], lengths[order[1]], lengths[order[0]], strides[order[2]], strides[order[1]], strides[order[0]]}
	sorted.collapse()
	dst := sorted.Packed(b.Spare(), size)
	b.machineFor(source.Expression).evaluate(&dst, &sorted, false, true)
	if !shuffled {
		b.Fill(dst.Data, source.Type)
		return
	}
	for _, side := range order {
		strides[side], size = size, size*lengths[side]
	}
	staged := Box(dst.Data, &lengths, &strides)
	b.Read(&Source{End: ^uintptr(0), Type: source.Type}, &staged, source.Type)
}

// pluckComputed is Pluck for an expression.
func (b *Buffer) pluckComputed(e *array.Expression, dst, data unsafe.Pointer, offsets []int) {
	m, start := b.machineFor(e), imaginary(data)
	real := unsafe.Slice((*int)(b.Spare()), m.strip)
	b.Spare() // dst is the tile's again
	for first := 0; first < len(offsets); first += m.strip {
		n := min(m.strip, len(offsets)-first)
		for i := range m.steps {
			if in := &m.steps[i]; in.Op > expr.Scalar {
				m.compute(in, n)
			} else if in.Op == expr.Load {
				l := &m.loads[in.Args[0]]
				for k, offset := range offsets[first:][:n] {
					real[k] = e.Offset(l.view, start+offset)
				}
				m.reader.Pluck(&l.source, l.view.Data, real[:n])
				in.Data, in.Moves, l.held.Data = in.register, -1, nil
				m.spell(in.Data, kernel.Operand{Data: m.reader.Data, Moves: -1}, in.size, n)
			}
		}
		result := &m.steps[len(m.steps)-1]
		m.spell(unsafe.Add(dst, first*result.size), result.Operand, result.size, n)
	}
}

func imaginary(data unsafe.Pointer) int { return int(uintptr(data) - uintptr(array.Nowhere)) }

// evaluate cuts a block into strips. A roomy dst is packed, and followed by slack.
func (m *machine) evaluate(dst, block *Block, swapped, roomy bool) {
	e, start, width := m.expression, imaginary(block.Data), m.strip
	for i := range m.loads {
		l := &m.loads[i]
		l.block.Data, l.block.Stride = unsafe.Add(l.view.Data, e.Offset(l.view, start)), e.Offset(l.view, block.Stride)
		if block.Rows*block.Groups > 1 {
			l.block.RowStride, l.block.GroupStride = e.Offset(l.view, block.RowStride), e.Offset(l.view, block.GroupStride)
			if size := l.source.Type.Size(); block.Rows > 1 && l.block.RowStride == size && l.block.Stride != size && l.block.Stride != 0 {
				width = kernel.Granule // it lies crosswise, and is transposed several rows at a time
			}
		}
	}
	width = min(width, block.Width)
	rows, groups := 1, 1
	if block.Rows*block.Groups > 1 {
		if rows = m.strip / width; rows >= block.Rows {
			rows, groups = block.Rows, rows/block.Rows
		} else if rows > kernel.Granule {
			rows &= -kernel.Granule
		}
	}
	// An overrun is harmless only where strips follow one another in dst.
	roomy = roomy && (width == block.Width || rows == 1)
	var at cutting
	for ; at.group < block.Groups; at.group += groups {
		at.groups = min(groups, block.Groups-at.group)
		for at.row = 0; at.row < block.Rows; at.row += rows {
			at.rows = min(rows, block.Rows-at.row)
			for at.column = 0; at.column < block.Width; at.column += width {
				at.width = min(width, block.Width-at.column)
				m.run(dst, &at, swapped, roomy)
			}
		}
	}
}

// run evaluates one strip.
func (m *machine) run(dst *Block, at *cutting, swapped, roomy bool) {
	n, result := at.groups*at.rows*at.width, &m.steps[len(m.steps)-1]
	direct := !swapped && dst.gapless(at, result.size)
	for i := range m.steps {
		switch in := &m.steps[i]; {
		case in.Op == expr.Load:
			m.fetch(in, at, n)
		case in.Op == expr.Scalar:
		case in == result && direct && (roomy || n >= shortestStrip) && m.varies(in):
			m.computeInto(dst.corner(at), in, n, roomy)
			return
		default:
			m.compute(in, n)
		}
	}
	if result.Moves == 0 {
		filled := m.reader.Spare()
		m.spell(filled, result.Operand, result.size, n)
		m.store(dst, at, filled, direct, swapped)
	} else {
		m.store(dst, at, result.Data, direct, swapped)
	}
}

// computeInto runs the last step straight into dst, but for a tail whose last vector would overrun.
func (m *machine) computeInto(dst unsafe.Pointer, in *instruction, n int, roomy bool) {
	whole := n & -kernel.Granule
	if roomy {
		whole = n
	}
	if m.apply(in, dst, 0, whole); whole < n {
		tail, bytes := m.reader.Spare(), (n-whole)*in.size
		m.apply(in, tail, whole, n-whole)
		copy(Bytes(unsafe.Add(dst, whole*in.size), bytes), Bytes(tail, bytes))
	}
}

func (m *machine) store(dst *Block, at *cutting, values unsafe.Pointer, direct, swapped bool) {
	t := m.expression.Type()
	if direct {
		bytes := at.groups * at.rows * at.width * t.Size()
		copy(Bytes(dst.corner(at), bytes), Bytes(values, bytes))
		return
	}
	part := dst.cut(at)
	m.reader.Hold(values, t, at.groups, at.rows, at.width)
	m.reader.Write(&part, t, swapped)
}

// fetch gives a Load its value: the user's memory where that is fit for the loops, and else a copy.
func (m *machine) fetch(in *instruction, at *cutting, n int) {
	l := &m.loads[in.Args[0]]
	data, native := l.block.corner(at), !l.source.Swapped
	if native && l.block.gapless(at, in.size) && uintptr(data)+uintptr(n*in.size+kernel.Slack) <= l.source.End {
		in.Data, in.Moves, l.held.Data = data, -1, nil
		return
	}
	part := l.block.cut(at)
	if l.repeats && part == l.held {
		return
	}
	l.held = part
	switch part.collapse(); {
	case native && part.Stride == 0 && part.Width == n:
		m.makeUniform(in, data)
		return
	case native && part.Stride == 0:
		for group := range part.Groups {
			m.loops.Repeat[in.size](unsafe.Add(in.register, group*part.Rows*part.Width*in.size), part.row(group, 0), part.RowStride, part.Rows, part.Width)
		}
	default:
		part = l.held
		m.reader.Read(&l.source, &part, in.Type)
		packed := part.Packed(in.register, in.size)
		m.reader.Write(&packed, in.Type, false)
	}
	in.Data, in.Moves = in.register, -1
}
