package tile

import (
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/kernel"
)

const (
	// Rows with gaps between them are run one at a time from this many bytes, plus that many for
	// each step. Shorter ones are packed, several to a strip.
	longRow, longRowPerStep = 384, 96
	// A band holds at least a cache line of each column of a crosswise operand. All bands share bandsBytes.
	lineBytes, bandBytes, bandsBytes = 64, 16 << 10, 64 << 10
)

// load is one of the arrays that an expression reads.
type load struct {
	view    *array.View
	step    *instruction
	source  Source
	block   Block // its part in the block being evaluated
	held    Block // what its register holds, if it repeats
	repeats bool  // it is broadcast, so one strip's elements may serve the next

	// While bands are cut, these are block and source as they were.
	whole       Block
	wholeSource Source
}

func (l *load) prepare(view *array.View) {
	l.view, l.source, l.repeats, l.held.Data = view, SourceOf(view), slices.Contains(view.Strides, 0), nil
}

// crosswise reports whether a block's columns are contiguous, and not its rows.
func (b *Block) crosswise(size int) bool {
	return b.Rows > 1 && b.RowStride == size && b.Stride != size && b.Stride != 0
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

// next moves to the following part of a block that is cut in parts of those sides, and reports
// whether there is one. The zero cutting comes before the first.
func (at *cutting) next(block *Block, groups, rows, width int) bool {
	at.column += at.width
	if at.column == block.Width {
		at.column, at.row = 0, at.row+at.rows
		if at.row == block.Rows {
			at.row, at.group = 0, at.group+at.groups
		}
	}
	at.groups, at.rows, at.width = min(groups, block.Groups-at.group), min(rows, block.Rows-at.row), min(width, block.Width-at.column)
	return at.groups > 0
}

// evaluate stores a block of the expression in dst. A roomy dst is packed, and followed by slack.
func (m *machine) evaluate(dst, block *Block, swapped, roomy bool) {
	e, start, crosswise := m.expression, imaginary(block.Data), 0
	for i := range m.loads {
		l := &m.loads[i]
		l.block = Block{unsafe.Add(l.view.Data, e.Offset(l.view, start)), block.Groups, block.Rows, block.Width, 0, 0, e.Offset(l.view, block.Stride)}
		if block.Rows*block.Groups > 1 {
			l.block.RowStride, l.block.GroupStride = e.Offset(l.view, block.RowStride), e.Offset(l.view, block.GroupStride)
			if l.block.crosswise(l.step.size) {
				crosswise++
			}
		}
	}
	if crosswise > 0 && crosswise <= bandsBytes/bandBytes && block.Width*m.widest > longestRegister/16 {
		m.inBands(dst, swapped)
	} else {
		m.inStrips(dst, swapped, roomy)
	}
}

// inBands transposes the crosswise operands several rows at a time, and then runs those rows.
func (m *machine) inBands(dst *Block, swapped bool) {
	if m.bands == nil {
		m.bands = new([bandsBytes + kernel.Slack]byte)
	}
	widest := 1
	for i := range m.loads {
		l := &m.loads[i]
		l.whole, l.wholeSource = l.block, l.source
		if l.block.crosswise(l.step.size) {
			widest = max(widest, l.step.size)
		}
	}
	rows := min(dst.Rows, lineBytes/widest)
	width := min(dst.Width, bandBytes/(rows*widest)&-kernel.Granule)
	rows = bandBytes / (width * widest)
	for at := (cutting{}); at.next(dst, 1, rows, width); {
		band := unsafe.Pointer(m.bands)
		for i := range m.loads {
			l := &m.loads[i]
			l.block, l.source = l.whole.cut(&at), l.wholeSource
			if l.whole.crosswise(l.step.size) {
				m.copyTo(band, l, &l.block)
				l.block, l.source.End, l.source.Swapped, l.held.Data = l.block.Packed(band, l.step.size), ^uintptr(0), false, nil
				band = unsafe.Add(band, bandBytes)
			}
		}
		part := dst.cut(&at)
		m.inStrips(&part, swapped, false)
	}
	for i := range m.loads {
		m.loads[i].source = m.loads[i].wholeSource
	}
}

// inStrips runs a block whose loads have their parts.
func (m *machine) inStrips(dst *Block, swapped, roomy bool) {
	size, all := m.result.size, cutting{groups: dst.Groups, rows: dst.Rows, width: dst.Width}
	// Until the end of a packed dst, what a loop writes too much is overwritten, unless dst is also read.
	packed := !swapped && dst.gapless(&all, size)
	overwritten, straight, flat, gapped := packed, !swapped && dst.Stride == size, packed, !packed
	for i := range m.loads {
		l := &m.loads[i]
		gapless, readable := l.block.gapless(&all, l.step.size), l.block.highest()+uintptr(l.step.size+kernel.Slack) <= l.source.End
		overwritten = overwritten && l.block.Data != dst.Data
		straight = straight && readable && !l.source.Swapped && (l.block.Stride == l.step.size || l.block.Stride == 0)
		flat, gapped = flat && gapless && l.block.Stride != 0, gapped || !gapless && l.block.RowStride != 0
	}
	groups, rows, width := 1, 1, min(m.strip, dst.Width)
	switch {
	case straight && flat:
		whole := Run(dst.Data, dst.Groups*dst.Rows*dst.Width, size)
		m.inRows(&whole, false, roomy)
		return
	case straight && (dst.Width >= m.strip || gapped && dst.Width*m.widest >= longRow+longRowPerStep*len(m.work)):
		m.inRows(dst, overwritten && dst.Width*size >= kernel.Slack, roomy)
		return
	case dst.Rows*dst.Groups == 1:
	case m.strip/width >= dst.Rows:
		groups, rows = m.strip/width/dst.Rows, dst.Rows
	default:
		rows = m.strip / width
	}
	left := dst.Groups * dst.Rows * dst.Width * size
	for at := (cutting{}); at.next(dst, groups, rows, width); {
		left -= at.groups * at.rows * at.width * size
		m.run(dst, &at, swapped, roomy || overwritten && left >= kernel.Slack)
	}
}

// inRows runs a block row by row, where every row is fit for the loops.
func (m *machine) inRows(dst *Block, overwritten, roomy bool) {
	for i := range m.loads {
		m.loads[i].held.Data = nil
	}
	for group := range dst.Groups {
		for row := range dst.Rows {
			for i := range m.loads {
				if l := &m.loads[i]; l.block.Stride == 0 {
					m.makeUniform(l.step, l.block.row(group, row))
				} else {
					l.step.Operand = kernel.Operand{Data: l.block.row(group, row), Moves: -1}
				}
			}
			spare := roomy || overwritten && (row < dst.Rows-1 || group < dst.Groups-1)
			if dst.Width <= m.strip {
				m.finish(dst.row(group, row), dst.Width, spare)
			} else {
				m.flat(dst.row(group, row), dst.Width, spare)
			}
		}
	}
}

// run evaluates one strip of any layout.
func (m *machine) run(dst *Block, at *cutting, swapped, roomy bool) {
	n := at.groups * at.rows * at.width
	direct := !swapped && dst.gapless(at, m.result.size)
	for i := range m.loads {
		m.fetch(&m.loads[i], at, n)
	}
	if direct {
		m.finish(dst.corner(at), n, roomy)
		return
	}
	values, part := m.reader.Spare(), dst.cut(at)
	m.finish(values, n, true)
	m.reader.Hold(values, m.result.Type, at.groups, at.rows, at.width)
	m.reader.Write(&part, m.result.Type, swapped)
}

// fetch gives a load its value: the user's memory where that is fit for the loops, and else a copy.
func (m *machine) fetch(l *load, at *cutting, n int) {
	in, data, native := l.step, l.block.corner(at), !l.source.Swapped
	if native && l.block.gapless(at, in.size) && uintptr(data)+uintptr(n*in.size+kernel.Slack) <= l.source.End {
		in.Data, in.Moves, l.held.Data = data, -1, nil
		return
	}
	part := l.block.cut(at)
	if fewer := l.held; l.repeats {
		if fewer.Groups == 1 && part.Rows < fewer.Rows && in.Moves != 0 {
			fewer.Rows = part.Rows
		}
		if part == fewer {
			return
		}
	}
	l.held = part
	part.collapse()
	switch {
	case native && part.Stride == 0 && part.Width == n:
		m.makeUniform(in, data)
		return
	case native && part.Stride == 0:
		for group := range part.Groups {
			m.loops.Repeat[in.size](unsafe.Add(in.register, group*part.Rows*part.Width*in.size), part.row(group, 0), part.RowStride, part.Rows, part.Width)
		}
	default:
		m.copyTo(in.register, l, &l.held)
	}
	in.Data, in.Moves = in.register, -1
}

// copyTo packs a part of a load, in native byte order.
func (m *machine) copyTo(dst unsafe.Pointer, l *load, part *Block) {
	r := m.reader
	r.Type = l.source.Type
	if r.pack(dst, part, l.source.Swapped, part.highest()+kernel.Slack <= l.source.End) {
		r.Hold(dst, r.Type, part.Groups, part.Rows, part.Width)
		r.swap()
		copyRun(Bytes(dst, r.Len()*l.step.size), Bytes(r.Data, r.Len()*l.step.size))
	}
}
