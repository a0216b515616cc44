package expr

import (
	"fmt"
	"math"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

// weakClass returns Signed, Real or Complex for a Python int, float or complex, and otherwise 0.
func (b *Builder) weakClass(v value) dtype.Class {
	switch n := &b.nodes[v]; {
	case n.weakness == Strong || n.Type == dtype.Bool:
		return 0
	case n.weakness == WeakHuge:
		return dtype.Signed
	default:
		return max(n.Type.Class(), dtype.Signed)
	}
}

// promote returns the type in which NumPy combines values. A Python number counts only if it is
// of a higher kind than every array.
func (b *Builder) promote(values ...value) dtype.Type {
	t, weak := dtype.Bool, dtype.Class(0)
	// Promotion is not associative, and NumPy starts from the highest class.
	for _, v := range values {
		if v != Absent && b.weakClass(v) == 0 && b.typeOf(v).Class() > t.Class() {
			t = b.typeOf(v)
		}
	}
	for _, v := range values {
		if v == Absent {
			continue
		}
		if class := b.weakClass(v); class != 0 {
			weak = max(weak, class)
		} else if b.typeOf(v) != t {
			t = dtype.Promote(t, b.typeOf(v))
		}
	}
	switch {
	case weak <= t.Class() || weak == dtype.Signed && t != dtype.Bool:
		return t
	case t.Class() == dtype.Real:
		return dtype.Promote(t, dtype.Complex64)
	case weak == dtype.Signed:
		if len(values) == 1 && b.typeOf(values[0]) == dtype.Uint64 {
			return dtype.Uint64
		}
		return dtype.Int64
	case weak == dtype.Real:
		return dtype.Float64
	}
	return dtype.Complex128
}

// beyond returns -1 or 1 for a Python int that lies below or above the range of t, and otherwise 0.
func (b *Builder) beyond(v value, t dtype.Type) int {
	if !t.IsInteger() || b.weakClass(v) != dtype.Signed {
		return 0
	}
	s := b.known(v)
	least, greatest := t.Limits()
	switch negative := s.Float() < 0; {
	case b.nodes[v].weakness == WeakHuge:
		return int(math.Copysign(1, s.Float()))
	case negative && s.Int() < least:
		return -1
	case !negative && uint64(s.Int()) > greatest:
		return 1
	}
	return 0
}

// convert is cast, but refuses a Python int that t cannot hold.
func (b *Builder) convert(v value, t dtype.Type) value {
	if b.nodes[v].weakness == Strong {
		return b.cast(v, t)
	}
	switch s := b.known(v); {
	case b.beyond(v, t) != 0:
		b.fail(fault.Overflow, "Python integer %s out of bounds for %s", wholeText(s), t)
	case b.nodes[v].weakness == WeakHuge && t.IsInexact() && math.IsInf(s.Float(), 0):
		b.fail(fault.Overflow, "a Python integer is too large to convert to %s", t)
	}
	return b.constant(b.known(v).As(t))
}

func wholeText(s *dtype.Scalar) string {
	switch s.Type.Class() {
	case dtype.Signed:
		return fmt.Sprint(s.Int())
	case dtype.Unsigned:
		return fmt.Sprint(uint64(s.Int()))
	}
	return fmt.Sprint(s.Float())
}

// settle gives a Python number the type that it has alone.
func (b *Builder) settle(v value) value {
	if b.nodes[v].weakness == Strong {
		return v
	}
	return b.convert(v, b.promote(v))
}

func isHalf(t dtype.Type) bool { return t == dtype.Float16 || t == dtype.BFloat16 }

func (b *Builder) cast(v value, t dtype.Type) value {
	n := b.nodes[v]
	switch {
	case n.Type == t:
		return v
	case n.Op == Scalar:
		return b.constant(b.known(v).As(t))
	case n.Op == Cast && b.nodes[n.Args[0]].narrow == n.Type: // that cast rounded nothing
		return b.cast(value(n.Args[0]), t)
	case n.Op == Cast && b.nodes[n.Args[0]].Type.Size() == 1 && isHalf(n.Type) && t == dtype.Float32:
		return b.cast(value(n.Args[0]), t)
	}
	cast := b.emit(Cast, t, v, 0, 0)
	if isHalf(n.Type) && t == dtype.Float32 {
		b.nodes[cast].narrow = n.Type
	}
	return cast
}
