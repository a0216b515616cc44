package plan

// Span is a loop: N steps of Stride bytes.
type Span struct{ N, Stride int }

// Box is the plan of a small job, found in one look at the axes: a reduced loop between two kept
// ones. Its outputs are in C order.
type Box struct{ Outer, Reduced, Inner Span }

// MaxBox is the most elements that a Box has.
const MaxBox = 4095

// Strides are bounded so that a Box needs no other check against overflow.
const maxBoxStride = 1 << 40

// Set plans the reduction of the axes from first up to end. It reports false for an array that
// is empty or large, or whose layout needs more loops or another order of outputs.
func (b *Box) Set(shape, strides []int, first, end int) bool {
	*b = Box{Span{N: 1}, Span{N: 1}, Span{N: 1}}
	size := 1
	for axis, n := range shape {
		stride, span := strides[axis], &b.Reduced
		size *= n
		if uint(n-1) >= MaxBox || size > MaxBox || uint(stride+maxBoxStride) > 2*maxBoxStride {
			return false
		}
		if axis < first {
			span = &b.Outer
		} else if axis >= end {
			span = &b.Inner
		}
		if n > 1 {
			if span.N > 1 && span.Stride != n*stride {
				return false
			}
			span.N, span.Stride = span.N*n, stride
		}
	}
	return b.Outer.N == 1 || b.Inner.N == 1 || b.Outer.Stride > b.Inner.Stride && b.Inner.Stride > 0
}
