package tile

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
)

// Box returns the block whose sides, from the innermost, have these lengths and strides.
func Box(data unsafe.Pointer, lengths, strides *[3]int) Block {
	return Block{data, lengths[2], lengths[1], lengths[0], strides[2], strides[1], strides[0]}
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
	inOperand := unsafe.Slice((*int)(b.Spare()), m.strip)
	b.Spare() // dst is the tile's again
	for first := 0; first < len(offsets); first += m.strip {
		n := min(m.strip, len(offsets)-first)
		for i := range m.steps {
			if in := &m.steps[i]; in.Op > expr.Scalar {
				m.compute(in, n)
			} else if in.Op == expr.Load {
				l := &m.loads[in.Args[0]]
				for k, offset := range offsets[first:][:n] {
					inOperand[k] = e.Offset(l.view, start+offset)
				}
				m.reader.Pluck(&l.source, l.view.Data, inOperand[:n])
				in.Data, in.Moves, l.held.Data = in.register, -1, nil
				m.spell(in.Data, kernel.Operand{Data: m.reader.Data, Moves: -1}, in.size, n)
			}
		}
		m.spell(unsafe.Add(dst, first*m.result.size), m.result.Operand, m.result.size, n)
	}
}

func imaginary(data unsafe.Pointer) int { return int(uintptr(data) - uintptr(array.Nowhere)) }
