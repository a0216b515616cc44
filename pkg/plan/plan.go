// Package plan puts an array's axes in canonical form: the fewest loops, innermost first.
package plan

import "github.com/ndfold/ndfold/pkg/array"

// Dim is one loop: an axis, or several that step through memory as one.
type Dim struct {
	N      int
	Stride int // bytes from one input element to the next
	Index  int // step of the flat logical index, for a reduced loop of an ordered plan
	Axis   int // the innermost axis it stands for, or -1 for Unit
}

// Unit is a loop of one step, to stand in where a plan has none.
var Unit = Dim{N: 1, Axis: -1}

// StrideIn returns the loop's stride in one of the views that the plan was built for.
func (d Dim) StrideIn(v *array.View) int {
	if d.Axis < 0 {
		return 0
	}
	return v.Strides[d.Axis]
}

// Loop is the canonical form of a job. Axes of length 1 are gone, so either list may be empty.
type Loop struct {
	Kept, Reduced []Dim // each from the innermost in memory to the outermost
	Outputs       int   // the product of the kept lengths
	Length        int   // the product of the reduced lengths

	kept, reduced [array.MaxDims]Dim
}

// Build plans a pass over input that reduces axes. Neighbouring axes merge only where they
// also would in each of the others, which are views of input's rank. An ordered plan keeps
// the flat index over the reduced axes, in C order, in Dim.Index.
func (l *Loop) Build(input *array.View, axes array.Axes, ordered bool, others ...*array.View) {
	kept, reduced := 0, 0
	l.Outputs, l.Length = 1, 1
	for axis := len(input.Shape) - 1; axis >= 0; axis-- {
		dim := Dim{N: input.Shape[axis], Stride: input.Strides[axis], Axis: axis}
		switch {
		case dim.N == 1:
		case axes.Has(axis):
			if ordered {
				dim.Index = l.Length
			}
			l.Length *= dim.N
			reduced++
			insert(l.reduced[:reduced], dim)
		default:
			l.Outputs *= dim.N
			kept++
			insert(l.kept[:kept], dim)
		}
	}
	if kept > 1 {
		kept = merge(l.kept[:kept], others)
	}
	if reduced > 1 {
		reduced = merge(l.reduced[:reduced], others)
	}
	l.Kept, l.Reduced = l.kept[:kept], l.reduced[:reduced]
}

// insert sorts dim into dims, whose last place is free.
func insert(dims []Dim, dim Dim) {
	at := len(dims) - 1
	for ; at > 0 && array.Spacing(dims[at-1].Stride) > array.Spacing(dim.Stride); at-- {
		dims[at] = dims[at-1]
	}
	dims[at] = dim
}

// merge joins each loop that continues the one before it, and returns how many are left.
func merge(dims []Dim, others []*array.View) int {
	last := 0
	for _, outer := range dims[1:] {
		if inner := &dims[last]; continues(inner, &outer, others) {
			inner.N *= outer.N
		} else {
			last++
			dims[last] = outer
		}
	}
	return last + 1
}

func continues(inner, outer *Dim, others []*array.View) bool {
	if outer.Stride != inner.Stride*inner.N || outer.Index != inner.Index*inner.N {
		return false
	}
	for _, v := range others {
		if v.Given() && v.Strides[outer.Axis] != v.Strides[inner.Axis]*inner.N {
			return false
		}
	}
	return true
}
