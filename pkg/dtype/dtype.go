// Package dtype describes the 15 element types: their sizes, promotion and scalar conversions.
package dtype

// Type is an element type. The values are part of the C ABI.
type Type uint8

// The element types. None marks an argument that was not given.
const (
	None Type = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	BFloat16
	Float32
	Float64
	Complex64
	Complex128
	Count // one past the last type
)

// Class groups the types that differ only in size, in the order that promotion climbs.
type Class uint8

// The classes.
const (
	Boolean Class = iota + 1
	Unsigned
	Signed
	Real
	Complex
)

var table = [Count]struct {
	name  string
	class Class
	size  uint8
}{
	None:       {"none", 0, 0},
	Bool:       {"bool", Boolean, 1},
	Int8:       {"int8", Signed, 1},
	Int16:      {"int16", Signed, 2},
	Int32:      {"int32", Signed, 4},
	Int64:      {"int64", Signed, 8},
	Uint8:      {"uint8", Unsigned, 1},
	Uint16:     {"uint16", Unsigned, 2},
	Uint32:     {"uint32", Unsigned, 4},
	Uint64:     {"uint64", Unsigned, 8},
	Float16:    {"float16", Real, 2},
	BFloat16:   {"bfloat16", Real, 2},
	Float32:    {"float32", Real, 4},
	Float64:    {"float64", Real, 8},
	Complex64:  {"complex64", Complex, 8},
	Complex128: {"complex128", Complex, 16},
}

// String returns NumPy's name for t.
func (t Type) String() string { return table[t].name }

// Size returns the bytes in one element.
func (t Type) Size() int { return int(table[t].size) }

// Class returns the class of t.
func (t Type) Class() Class { return table[t].class }

// IsInteger reports whether t is a signed or unsigned integer type.
func (t Type) IsInteger() bool { return t.Class() == Signed || t.Class() == Unsigned }

// IsInexact reports whether t is a real or complex floating-point type, and so can hold NaN.
func (t Type) IsInexact() bool { return t.Class() >= Real }

// Part returns the type of a complex type's two parts, and any other type unchanged.
func (t Type) Part() Type {
	switch t {
	case Complex64:
		return Float32
	case Complex128:
		return Float64
	}
	return t
}

// Parts returns 2 for a complex type and 1 for any other.
func (t Type) Parts() int {
	if t.Class() == Complex {
		return 2
	}
	return 1
}

// Of returns the narrowest type of a class that has at least size bytes, or None.
func Of(class Class, size int) Type {
	for t := Bool; t < Count; t++ {
		if t.Class() == class && t.Size() >= size {
			return t
		}
	}
	return None
}

// Promote returns the type in which NumPy combines a and b. bfloat16 follows float16's rules,
// and the two meet in float32.
func Promote(a, b Type) Type {
	if a.Class() < b.Class() {
		a, b = b, a
	}
	if a == b || b == Bool {
		return a
	}
	needed := b.Part().Size()
	if b.IsInteger() && a.Class() != b.Class() {
		needed *= 2
	}
	switch {
	case a.Class() == Signed && needed > 8:
		return Float64
	case a.Class() == Real && b.Class() == Real && a.Size() == b.Size():
		return Float32
	case needed <= a.Part().Size():
		return a
	}
	return Of(a.Class(), min(needed, 8)*a.Parts())
}
