package tile

import (
	"math/bits"
	"slices"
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
	work   []*instruction // the steps before the last that compute something
	result *instruction
	loads  []load
	widest int // of any step's elements
	strip  int // the most elements at once
	memory []byte
	tail   unsafe.Pointer // room for one Granule of results
	free   []int
	reader *Buffer
	bands  *[bandsBytes + kernel.Slack]byte // made for the first crosswise operand
}

type instruction struct {
	expr.Step
	kernel.Operand // the step's value on the current strip
	register       unsafe.Pointer
	a, b, c        *instruction // its arguments; the last is repeated if it has under three
	unary          kernel.Unary
	binary         kernel.Binary
	size           int
	slot, lastUse  int
}

// prepare readies the machine for an expression, unless that is done already.
func (m *machine) prepare(e *array.Expression, loops *kernel.Tables) {
	if m.expression == e && m.version == e.Version && m.loops == loops {
		return
	}
	m.expression, m.version, m.reader.Loops = e, e.Version, loops
	m.loads = slices.Grow(m.loads[:0], len(e.Operands))[:len(e.Operands)]
	for i := range m.loads {
		m.loads[i].prepare(&e.Operands[i])
	}
	m.compile(&e.Program, loops)
}

// compile finds each step's loop and gives it a register.
func (m *machine) compile(p *expr.Program, loops *kernel.Tables) {
	m.steps = slices.Grow(m.steps[:0], len(p.Steps))[:len(p.Steps)]
	m.loops, m.work, m.result, m.widest = loops, m.work[:0], &m.steps[len(m.steps)-1], 1
	for i, step := range p.Steps {
		in := &m.steps[i]
		in.Step, in.size, in.lastUse = step, step.Type.Size(), len(p.Steps)
		m.widest = max(m.widest, in.size)
		if step.Op == expr.Load {
			m.loads[step.Args[0]].step = in
		}
		if step.Op <= expr.Scalar {
			continue
		}
		last := step.Op.Arity() - 1
		in.a, in.b, in.c = &m.steps[step.Args[0]], &m.steps[step.Args[min(1, last)]], &m.steps[step.Args[last]]
		in.a.lastUse, in.b.lastUse, in.c.lastUse = i, i, i
		m.findLoop(in)
		if in != m.result {
			m.work = append(m.work, in)
		}
	}
	registers := m.assignRegisters()
	m.strip = max(int(min(allRegisters/uint32(registers), longestRegister)/uint32(m.widest))&-kernel.Granule, shortestStrip)
	m.placeRegisters(registers, m.strip*m.widest+kernel.Slack+uniformPitch, p.Scalars)
}

func (m *machine) findLoop(in *instruction) {
	t := in.a.Type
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
	for ; registers < len(m.loads); registers++ { // all are fetched before the first step
		m.loads[registers].step.slot = registers
	}
	for i := range m.steps {
		in := &m.steps[i]
		if in.Op <= expr.Scalar {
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

func (m *machine) placeRegisters(registers, pitch int, scalars []dtype.Scalar) {
	used := registers*pitch + len(scalars)*uniformPitch
	if needed := used + kernel.Granule*m.widest + 2*kernel.Slack; len(m.memory) < needed {
		m.memory = make([]byte, needed)
	}
	base := unsafe.Pointer(unsafe.SliceData(m.memory))
	base = unsafe.Add(base, -uintptr(base)%kernel.Slack)
	m.tail = unsafe.Add(base, used)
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
	m.loops.Repeat[in.size](in.Data, element, 0, 1, kernel.UniformBytes>>bits.TrailingZeros(uint(in.size)))
}

// compute runs a step on n elements of the strip into its register, or on one if they are all alike.
func (m *machine) compute(in *instruction, n int) {
	if !in.varies() {
		m.apply(in, in.register, 0, 1)
		m.makeUniform(in, in.register)
		return
	}
	switch {
	case in.binary != nil:
		in.binary(in.register, in.a.Operand, in.b.Operand, n)
	case in.unary != nil:
		in.unary(in.register, in.a.Data, n)
	default:
		m.apply(in, in.register, 0, n)
	}
	in.Data, in.Moves = in.register, -1
}

// varies reports whether a computed step differs from element to element.
func (in *instruction) varies() bool { return in.a.Moves|in.b.Moves|in.c.Moves != 0 }

// apply runs a step on n elements of the strip, from element first, into dst.
func (m *machine) apply(in *instruction, dst unsafe.Pointer, first, n int) {
	switch a, b := in.a.from(first), in.b.from(first); {
	case in.Op < expr.Add:
		in.unary(dst, a.Data, n)
	case in.Op < expr.Where:
		in.binary(dst, a, b, n)
	case a.Moves != 0:
		m.loops.Where[in.size](dst, a.Data, b, in.c.from(first), n)
	case *(*uint8)(a.Data) != 0:
		m.spell(dst, b, in.size, n)
	default:
		m.spell(dst, in.c.from(first), in.size, n)
	}
}

// finish runs the steps on a strip whose loads have their values. Unless dst is roomy, nothing is
// written past its n elements.
func (m *machine) finish(dst unsafe.Pointer, n int, roomy bool) {
	for _, in := range m.work {
		m.compute(in, n)
	}
	in, whole := m.result, n&-kernel.Granule
	if roomy {
		whole = n
	}
	if in.Op > expr.Scalar && in.varies() {
		if whole > 0 {
			m.apply(in, dst, 0, whole)
		}
		if whole < n {
			m.apply(in, m.tail, whole, n-whole)
		}
	} else {
		if in.Op > expr.Scalar {
			m.compute(in, n)
		}
		if whole > 0 {
			m.spell(dst, in.Operand, in.size, whole)
		}
		if whole < n {
			m.spell(m.tail, in.from(whole), in.size, n-whole)
		}
	}
	if bytes := (n - whole) * in.size; bytes > 0 {
		copy(Bytes(unsafe.Add(dst, whole*in.size), bytes), Bytes(m.tail, bytes))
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
		copyRun(Bytes(dst, n*size), Bytes(value.Data, n*size))
	}
}
