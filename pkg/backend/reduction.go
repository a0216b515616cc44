package backend

import (
	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

// Kind names a reduction.
type Kind uint8

// The reductions.
const (
	Sum Kind = iota
	Prod
	Mean
	Var
	Std
	Min
	Max
	MinMax
	Ptp
	ArgMin
	ArgMax
	Any
	All
	CountNonzero
	KindCount
)

// Indexed reports whether the result is an index, which needs an ordered plan.
func (k Kind) Indexed() bool { return k == ArgMin || k == ArgMax }

// NeedsElement reports whether the reduction has no value for an empty slice.
func (k Kind) NeedsElement() bool { return k >= Min && k <= ArgMax }

// Stage says which part of a reduction a job is. States are opaque pointer-free bytes: a uint8
// array with one more, contiguous axis, whose length depends on the reduction and its types.
type Stage uint8

// The stages.
const (
	Whole   Stage = iota // elements to results
	Partial              // elements to states
	Merge                // states to states
	Finish               // states to results
	Narrow               // only in a Tally: counts to brackets
)

// MostStateBytes is the size of the largest state of any reduction, with that of its mask.
const MostStateBytes = 120

// Reduction folds each slice of Input into one element of Out.
type Reduction struct {
	Input array.View
	Axes  array.Axes
	// Out has Input's rank, with length 1 and stride 0 on Axes. Only MinMax fills Out[1].
	// Its type and byte order may be any. On the CPU, nil Data asks only whether the job fails.
	Out [2]array.View
	// Where, if given, is bool and has Input's shape. Elements where it is false are left out.
	Where array.View
	// Center, if given, replaces the mean in Var and Std. It has Input's shape, stride 0 on
	// Axes, and any type.
	Center array.View
	// Initial, if given, has type Result and counts as one more element of each slice.
	Initial dtype.Scalar
	// Ddof makes the divisor of a variance max(n-Ddof, 0); under SkipNaN a divisor of 0 gives NaN.
	Ddof float64

	// Origin and Extent place a Partial job's Input inside the whole array, for indices.
	Origin, Extent []int

	Kind    Kind
	Stage   Stage
	SkipNaN bool // set only when Input's type can hold NaN
	// Element is the type that elements are cast to before they are folded. It differs from
	// Input's only where dtype= loses information that the result would show. Sums and
	// products then accumulate in 64 bits: as integers if Result is one, else as floats.
	Element dtype.Type
	// Result is the type that the answer is rounded to, before a cast to Out's type.
	Result dtype.Type
}

// ErrAllNaN is what ArgMin and ArgMax return under SkipNaN for a slice with nothing else in it.
// They may have written part of Out by then.
var ErrAllNaN = fault.New(fault.Value, "All-NaN slice encountered")

// Marking writes 1 where each slice of Input has its extreme, and 0 elsewhere. NaN counts as
// the extreme in both directions. Input is not empty.
type Marking struct {
	Input   array.View
	Axes    array.Axes
	Out     array.View // of Input's shape, in any type and byte order
	Kind    Kind       // ArgMin or ArgMax
	Zeroed  bool       // Out is all zeros already
	AllTies bool       // mark every element equal to the extreme, not only the first
}
