package expr

import (
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

// Weakness says whether a scalar is a Python number, whose type gives way to an array's.
type Weakness uint8

// The weaknesses. The values are part of the C ABI.
const (
	Strong   Weakness = iota
	Weak              // a Python int, float or complex
	WeakHuge          // a Python int beyond 64 bits, given as the nearest float64
)

// value is the number of a node.
type value int32

type node struct {
	Step
	weakness Weakness
	// narrow is a 16-bit float type that holds this float32 value exactly, or None.
	narrow dtype.Type
	placed uint16 // 1 + its place in the program being finished, or 0
}

// Builder lowers calls to primitives. Its terms are numbered in the order that they are added.
// Its memory is reused after Reset, so a small expression allocates nothing.
type Builder struct {
	terms   []value
	nodes   []node
	scalars []dtype.Scalar
	invalid value // a bool that is true where an integer has a negative exponent, or Absent
	err     error
}

// Reset forgets every term.
func (b *Builder) Reset() {
	b.terms, b.nodes, b.scalars, b.invalid, b.err = b.terms[:0], b.nodes[:0], b.scalars[:0], Absent, nil
}

// Err returns the first error. After one, terms mean nothing.
func (b *Builder) Err() error { return b.err }

// Type returns the type of a term.
func (b *Builder) Type(term int) dtype.Type { return b.typeOf(b.terms[term]) }

// Array adds a term that loads array number index.
func (b *Builder) Array(index int, t dtype.Type) int {
	return b.name(b.push(Step{Load, t, [3]uint16{uint16(index)}}))
}

// Scalar adds a term that is the same everywhere.
func (b *Builder) Scalar(s dtype.Scalar, weakness Weakness) int {
	v := b.constant(s)
	b.nodes[v].weakness = weakness
	return b.name(v)
}

// Apply adds the term that a function gives for earlier ones.
func (b *Builder) Apply(f Function, as dtype.Type, terms ...int) int {
	call := Call{Function: int32(f), Dtype: int32(as)}
	for i, term := range terms {
		call.Args[i] = int32(term)
	}
	return b.Add(&call)
}

// Add is Apply for a call from outside, which it checks.
func (b *Builder) Add(call *Call) int {
	switch {
	case b.err != nil:
	case uint32(call.Function) >= uint32(FunctionCount):
		b.fail(fault.Value, "unknown element-wise function %d", call.Function)
	case uint32(call.Dtype) >= uint32(dtype.Count):
		b.fail(fault.Type, "unknown dtype %d", call.Dtype)
	default:
		return b.name(b.lower(call))
	}
	return b.name(0)
}

func (b *Builder) lower(call *Call) value {
	f, as := &functions[call.Function], dtype.Type(call.Dtype)
	var args arguments
	for i, term := range call.Args[:f.arity] {
		switch {
		case term == Absent && i > 0 && f.name == "clip":
			args[i] = Absent
		case term < 0 || int(term) >= len(b.terms):
			return b.fail(fault.Value, "argument %d of %s is neither an operand nor an earlier step", i, f.name)
		default:
			args[i] = b.terms[term]
		}
	}
	switch {
	case call.Function == astype && as == dtype.None:
		return b.fail(fault.Type, "astype needs a dtype")
	case call.Function == astype:
		return b.cast(b.settle(args[0]), as)
	case f.loop == nil:
		result := f.lower(b, f.op, args)
		if as != dtype.None && as != b.typeOf(result) {
			return b.fail(fault.Type, "%s gives %s, so dtype cannot be %s", f.name, b.typeOf(result), as)
		}
		return result
	}
	given := args[:f.arity]
	t := b.loopType(f, given, as)
	if b.err != nil {
		return 0
	}
	for i, arg := range given {
		switch {
		case arg == Absent:
		case f.name == "clip" && (i == 1 && b.beyond(arg, t) < 0 || i == 2 && b.beyond(arg, t) > 0): // it clips nothing
			given[i] = Absent
		default:
			given[i] = b.convert(arg, t)
		}
	}
	return f.lower(b, f.op, args)
}

// loopType returns the type that a function computes in.
func (b *Builder) loopType(f *function, args []value, as dtype.Type) dtype.Type {
	promoted := b.promote(args...)
	if as == dtype.None {
		if as = f.loop(promoted); as == dtype.None {
			b.fail(fault.Type, "%s is not defined for %s", f.name, promoted)
		}
		return as
	}
	if f.op == Abs && promoted.Class() == dtype.Complex && as.Class() == dtype.Real && as.Size() >= 4 {
		return dtype.Of(dtype.Complex, 2*as.Size())
	}
	if f.loop(as) != as || f.op == Abs && as.Class() == dtype.Complex {
		b.fail(fault.Type, "%s has no result of dtype %s", f.name, as)
	}
	for _, arg := range args {
		if arg != Absent && !SameKind(b.typeOf(arg), as) && (b.weakClass(arg) != dtype.Signed || !as.IsInteger()) {
			b.fail(fault.Type, "cannot cast an input of %s from %s to %s with casting rule 'same_kind'", f.name, b.typeOf(arg), as)
		}
	}
	return as
}

// Invalid adds a bool term that is true wherever the expression has no value, which only the
// data can tell. It reports false if there can be no such place.
func (b *Builder) Invalid() (int, bool) {
	if b.invalid == Absent {
		return 0, false
	}
	return b.name(b.invalid), true
}

// ErrInvalid is the error for an expression in which Invalid is true somewhere.
var ErrInvalid = fault.New(fault.Value, "integers to negative integer powers are not allowed")

// Finish writes the program that computes a term, and adds to arrays the number of each array
// that it loads. The program's Load steps count in that list.
func (b *Builder) Finish(term int, p *Program, arrays []int) []int {
	root := b.settle(b.terms[term])
	for i := range b.nodes {
		b.nodes[i].placed = 0
	}
	p.Steps, p.Scalars = p.Steps[:0], p.Scalars[:0]
	return b.place(root, p, arrays)
}

// place puts each step just before its first use, which keeps few values alive at once.
func (b *Builder) place(v value, p *Program, arrays []int) []int {
	step := b.nodes[v].Step
	switch step.Op {
	case Load:
		arrays = append(arrays, int(step.Args[0]))
		step.Args[0] = uint16(len(arrays) - 1)
	case Scalar:
		p.Scalars = append(p.Scalars, b.scalars[step.Args[0]])
		step.Args[0] = uint16(len(p.Scalars) - 1)
	}
	for i, arg := range step.Args[:step.Op.Arity()] {
		if b.nodes[arg].placed == 0 {
			arrays = b.place(value(arg), p, arrays)
		}
		step.Args[i] = b.nodes[arg].placed - 1
	}
	p.Steps = append(p.Steps, step)
	b.nodes[v].placed = uint16(len(p.Steps))
	return arrays
}

func (b *Builder) fail(kind fault.Kind, format string, args ...any) value {
	if b.err == nil {
		b.err = fault.New(kind, format, args...)
	}
	return 0
}

func (b *Builder) name(v value) int {
	b.terms = append(b.terms, v)
	return len(b.terms) - 1
}

func (b *Builder) typeOf(v value) dtype.Type { return b.nodes[v].Type }

func (b *Builder) push(step Step) value {
	b.nodes = append(b.nodes, node{Step: step})
	return value(len(b.nodes) - 1)
}

// A repeated step is looked for among this many before it, which keeps building linear.
const repeatWindow = 64

// emit adds a primitive, unless it was added lately.
func (b *Builder) emit(op Op, t dtype.Type, x, y, z value) value {
	step := Step{op, t, [3]uint16{uint16(x), uint16(y), uint16(z)}}
	for v := len(b.nodes) - 1; v > max(int(max(x, y, z)), len(b.nodes)-repeatWindow); v-- {
		if b.nodes[v].Step == step {
			return value(v)
		}
	}
	return b.push(step)
}

func (b *Builder) constant(s dtype.Scalar) value {
	b.scalars = append(b.scalars, s)
	return b.push(Step{Scalar, s.Type, [3]uint16{uint16(len(b.scalars) - 1)}})
}

// number returns x as a constant of type t.
func (b *Builder) number(x float64, t dtype.Type) value { return b.constant(dtype.FromFloat(x).As(t)) }

// known returns the value of a constant, or nil.
func (b *Builder) known(v value) *dtype.Scalar {
	if b.nodes[v].Op != Scalar {
		return nil
	}
	return &b.scalars[b.nodes[v].Args[0]]
}
