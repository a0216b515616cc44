package tile

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	_ "github.com/ndfold/ndfold/pkg/kernel/scalar" // enters the element-wise loops in kernel.Tiers
)

// A strip is long enough to hide the cost of a step, and short enough that all registers stay in
// the first-level cache.
const (
	longestRegister = 4 << 10
	allRegisters    = 16 << 10
	shortestStrip   = 2 * kernel.Granule
)

// A value that is the same throughout a strip lies before its register, where a loop that writes
// the register cannot spoil it.
const uniformPitch = kernel.UniformBytes + kernel.Slack

// machine runs an expression's program on a strip of elements, one step at a time.
type machine struct {
	expression *array.Expression
	version    uint64
	loops      *kernel.Tables

	steps  []instruction
	loads  []load
	strip  int // the most elements at once
	memory []byte
	free   []int
	reader *Buffer
}

type instruction struct {
	expr.Step
	kernel.Operand // the step's value on the current strip
	register       unsafe.Pointer
	unary          kernel.Unary
	binary         kernel.Binary
	size           int
	slot, lastUse  int
}

// prepare finds each step's loop and gives it a register, unless that is done already.
func (m *machine) prepare(e *array.Expression, loops *kernel.Tables) {
	if m.expression == e && m.version == e.Version && m.loops == loops {
		return
	}
	m.expression, m.version, m.loops, m.reader.Loops = e, e.Version, loops, loops
	if cap(m.steps) < len(e.Steps) || cap(m.loads) < len(e.Operands) {
		m.steps, m.loads = make([]instruction, 2*len(e.Steps)), make([]load, 2*len(e.Operands))
	}
	m.steps, m.loads = m.steps[:len(e.Steps)], m.loads[:len(e.Operands)]
	widest := 1
	for i, step := range e.Steps {
		in := &m.steps[i]
		in.Step, in.size, in.lastUse = step, step.Type.Size(), len(e.Steps)
		widest = max(widest, in.size)
		for _, arg := range step.Args[:step.Op.Arity()] {
			m.steps[arg].lastUse = i
		}
		if step.Op == expr.Load {
			m.loads[step.Args[0]].prepare(&e.Operands[step.Args[0]])
		} else if step.Op != expr.Scalar {
			m.findLoop(in)
		}
	}
	registers := m.assignRegisters()
	m.strip = max(int(min(allRegisters/uint32(registers), longestRegister)/uint32(widest))&-kernel.Granule, shortestStrip)
	m.placeRegisters(registers, m.strip*widest+kernel.Slack+uniformPitch)
}

func (m *machine) findLoop(in *instruction) {
	t := m.steps[in.Args[0]].Type
	in.unary, in.binary = m.loops.Unary[in.Op][t], m.loops.Binary[in.Op][t]
	switch {
	case in.Op == expr.Cast:
		in.unary = m.loops.Cast[t][in.Type]
	case in.unary == nil && in.binary == nil && t.Class() == dtype.Unsigned:
		t = dtype.Of(dtype.Signed, t.Size())
		in.unary, in.binary = m.loops.Unary[in.Op][t], m.loops.Binary[in.Op][t]
	}
}

// assignRegisters numbers the registers, reusing that of a value that is no longer needed, and
// returns how many there are.
func (m *machine) assignRegisters() (registers int) {
	m.free = m.free[:0]
	for i := range m.steps {
		in := &m.steps[i]
		if in.Op == expr.Scalar {
			continue
		}
		// A loop may overwrite an operand only if that is as wide as its result.
		m.release(i, in.size)
		if last := len(m.free) - 1; last >= 0 && !m.keepsRegister(in) {
			in.slot, m.free = m.free[last], m.free[:last]
		} else {
			in.slot = registers
			registers++
		}
		m.release(i, 0)
	}
	return max(registers, 1)
}

// release frees the registers of the values that step i is the last to read: those of one size, or all.
func (m *machine) release(i, size int) {
	in := &m.steps[i]
	for _, arg := range in.Args[:in.Op.Arity()] {
		if from := &m.steps[arg]; from.lastUse == i && (size == 0 || from.size == size) && !m.keepsRegister(from) {
			m.free, from.lastUse = append(m.free, from.slot), -1
		}
	}
}

// keepsRegister reports whether a step's value may outlast a strip.
func (m *machine) keepsRegister(in *instruction) bool {
	return in.Op == expr.Scalar || in.Op == expr.Load && m.loads[in.Args[0]].repeats
}

func (m *machine) placeRegisters(registers, pitch int) {
	scalars := m.expression.Scalars
	if needed := registers*pitch + len(scalars)*uniformPitch + 2*kernel.Slack; len(m.memory) < needed {
		m.memory = make([]byte, max(needed, 2*allRegisters))
	}
	base := unsafe.Pointer(unsafe.SliceData(m.memory))
	base = unsafe.Add(base, -uintptr(base)%kernel.Slack)
	for i := range m.steps {
		in := &m.steps[i]
		if in.Op == expr.Scalar {
			in.register = unsafe.Add(base, registers*pitch+(int(in.Args[0])+1)*uniformPitch)
			m.makeUniform(in, unsafe.Pointer(&scalars[in.Args[0]].Bits))
		} else {
			in.register = unsafe.Add(base, in.slot*pitch+uniformPitch)
		}
	}
}

// makeUniform gives a step one value for the whole strip.
func (m *machine) makeUniform(in *instruction, element unsafe.Pointer) {
	in.Data, in.Moves = unsafe.Add(in.register, -uniformPitch), 0
	m.loops.Repeat[in.size](in.Data, element, 0, 1, int(kernel.UniformBytes/uint32(in.size)))
}

// compute runs a step on n elements of the strip into its register, or on one if they are all alike.
func (m *machine) compute(in *instruction, n int) {
	if !m.varies(in) {
		m.apply(in, in.register, 0, 1)
		m.makeUniform(in, in.register)
		return
	}
	m.apply(in, in.register, 0, n)
	in.Data, in.Moves = in.register, -1
}

func (m *machine) varies(in *instruction) bool {
	a := m.steps[in.Args[0]].Moves
	switch {
	case in.Op < expr.Add:
		return a != 0
	case in.Op == expr.Where:
		a |= m.steps[in.Args[2]].Moves
	}
	return a|m.steps[in.Args[1]].Moves != 0
}

// apply runs a step on n elements of the strip, from element first, into dst.
func (m *machine) apply(in *instruction, dst unsafe.Pointer, first, n int) {
	a, b := &m.steps[in.Args[0]], &m.steps[in.Args[1]]
	switch {
	case in.Op < expr.Add:
		in.unary(dst, a.from(first).Data, n)
	case in.Op < expr.Where:
		in.binary(dst, a.from(first), b.from(first), n)
	case a.Moves != 0:
		m.loops.Where[in.size](dst, a.from(first).Data, b.from(first), m.steps[in.Args[2]].from(first), n)
	default:
		if *(*uint8)(a.Data) == 0 {
			b = &m.steps[in.Args[2]]
		}
		m.spell(dst, b.from(first), in.size, n)
	}
}

func (in *instruction) from(first int) kernel.Operand {
	return kernel.Operand{Data: in.At(first * in.size), Moves: in.Moves}
}

// spell writes out n elements of a value, under the rules of a loop.
func (m *machine) spell(dst unsafe.Pointer, value kernel.Operand, size, n int) {
	if value.Moves == 0 {
		m.loops.Repeat[size](dst, value.Data, 0, 1, n)
	} else {
		copy(Bytes(dst, n*size), Bytes(value.Data, n*size))
	}
}
