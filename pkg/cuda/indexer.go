//go:build cuda

package cuda

import (
	"math/bits"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/cuda/device"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/plan"
)

// The capacities of an Indexer of kernels/index.cuh.
const (
	fewAxes  = 4
	manyAxes = 32
)

// typeNames holds each element type's name in kernels/types.cuh.
var typeNames = [dtype.Count]string{
	dtype.Bool: "bool8",
	dtype.Int8: "i8", dtype.Int16: "i16", dtype.Int32: "i32", dtype.Int64: "i64",
	dtype.Uint8: "u8", dtype.Uint16: "u16", dtype.Uint32: "u32", dtype.Uint64: "u64",
	dtype.Float16: "f16", dtype.BFloat16: "bf16", dtype.Float32: "f32", dtype.Float64: "f64",
	dtype.Complex64: "c64", dtype.Complex128: "c128",
}

// divisor is the twin of Divisor.
type divisor struct{ value, multiplier, shift uint64 }

const divisorWords = 3

// divideBy prepares a division by the round-up method of Granlund and Montgomery.
func divideBy(n int) divisor {
	if n <= 1 {
		return divisor{value: 1}
	}
	shift := bits.Len64(uint64(n - 1))
	multiplier, _ := bits.Div64(1<<shift-uint64(n), 0, uint64(n))
	return divisor{uint64(n), multiplier + 1, uint64(shift)}
}

// A stridedAxis is one loop over up to four arrays, with its stride in each, in elements.
type stridedAxis struct {
	n      int
	stride [4]int
}

// stridedAxes restates a plan's loops for the given views. A view that is nil or not given stands
// still. There is always at least one loop.
func stridedAxes(dims []plan.Dim, views ...*array.View) ([]stridedAxis, error) {
	if len(dims) > manyAxes {
		return nil, tooManyAxes(len(dims))
	}
	axes := make([]stridedAxis, max(len(dims), 1))
	axes[0].n = 1
	for a, dim := range dims {
		axes[a].n = dim.N
		for k, v := range views {
			if v == nil || !v.Given() {
				continue
			}
			stride, size := dim.StrideIn(v), v.Type.Size()
			if stride%size != 0 {
				return nil, partialStride(stride, v.Type)
			}
			axes[a].stride[k] = stride / size
		}
	}
	return axes, nil
}

func partialStride(stride int, t dtype.Type) error {
	return fault.New(fault.Value, "a GPU needs strides of whole elements, not %d bytes for %s", stride, t)
}

func tooManyAxes(n int) error {
	return fault.New(fault.Value, "a GPU can walk %d axes that do not merge into fewer, and this layout has %d", manyAxes, n)
}

// fillIndexer writes an Indexer over the first operands of each axis. Its twin is an array of
// 1 + capacity*(divisorWords+operands) words.
func fillIndexer(words []uint64, axes []stridedAxis, operands int) {
	words[0], words = uint64(len(axes)), words[1:]
	for _, axis := range axes {
		length := divideBy(axis.n)
		words[0], words[1], words[2] = length.value, length.multiplier, length.shift
		for k, stride := range axis.stride[:operands] {
			words[divisorWords+k] = uint64(stride)
		}
		words = words[divisorWords+operands:]
	}
}

// elementAt returns the address of the element at an offset from a view's first, or 0 if it is not given.
func elementAt(v *array.View, offset int) device.Ptr {
	if !v.Given() {
		return 0
	}
	return device.Ptr(uintptr(v.Data)) + device.Ptr(offset*v.Type.Size())
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, multiple int) int { return ceilDiv(a, multiple) * multiple }

// powerAtMost and powerAtLeast round to a power of two, and give at least 1.
func powerAtMost(n int) int  { return 1 << (bits.Len(uint(max(n, 1))) - 1) }
func powerAtLeast(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }
