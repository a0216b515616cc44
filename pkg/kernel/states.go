package kernel

import "unsafe"

// Slots is the most real outputs whose states are worked on at once.
const Slots = 4096

// Plane is one field of every state. Its padding leaves room for a last vector, and keeps the
// planes in different cache sets.
type Plane [Slots + 72]float64

// At returns the address of a slot of 8 bytes.
func (p *Plane) At(slot int) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(p), 8*slot) }

// Ints returns the plane as integers.
func (p *Plane) Ints() *[len(Plane{})]int64 { return (*[len(Plane{})]int64)(unsafe.Pointer(p)) }

// States is room for the states of any reduction. Each of the types below is a view of it.
type States [7]Plane

// Sums are running totals: int64, or float64 with the rounding error that they have lost.
type Sums struct{ Total, Lost, Count Plane }

// Spreads are sums of deviations from a pivot, and of their squares. Once settled, Sum is the
// mean's offset from the pivot, and Squares is taken about the mean. Where Shrunk is 1, elements
// are scaled by Shrink first, so that squares do not overflow. Only precise loops use the last
// three planes.
type Spreads struct{ Count, Pivot, Sum, Squares, SumLost, SquaresLost, Shrunk Plane }

// Shrink makes the square of any difference of two floats finite.
const Shrink = 0x1p-600

// Products are float64 mantissas, each with an int64 power of two.
type Products struct{ Mantissa, Exponent Plane }

// Extremes are the greatest keys so far, at the elements' width, and their first indices.
type Extremes struct{ Key, Index Plane }

// View returns the planes of s from the given one on, as one of the state types.
func View[T Sums | Spreads | Products | Extremes](s *States, plane int) *T {
	return (*T)(unsafe.Pointer(&s[plane]))
}
