package tests

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/ops"
	"github.com/ndfold/ndfold/pkg/parallel"
)

func withoutNaN(x []float64) []float64 { return slices.DeleteFunc(slices.Clone(x), math.IsNaN) }

func sumOf(x []float64) (sum float64) {
	for _, term := range x {
		sum += term
	}
	return sum
}

func meanOf(x []float64) float64 { return sumOf(x) / float64(len(x)) }

func varianceOf(x []float64) float64 {
	mean, squares := meanOf(x), make([]float64, len(x))
	for i := range x {
		squares[i] = (x[i] - mean) * (x[i] - mean)
	}
	return meanOf(squares)
}

func firstAt(x []float64, value float64) float64 {
	return float64(slices.IndexFunc(x, func(y float64) bool { return y == value || y != y && value != value }))
}

func nonzero(x []float64) float64 {
	return float64(len(slices.DeleteFunc(slices.Clone(x), func(y float64) bool { return y == 0 })))
}

func medianOf(x []float64) float64 {
	sorted := slices.Sorted(slices.Values(x))
	return 0*sorted[0] + (sorted[len(x)/2]+sorted[(len(x)-1)/2])/2 // NaN sorts first
}

// definitions are the scalar loops that the operations must equal.
var definitions = map[ops.Op]func([]float64) float64{
	ops.Sum:          sumOf,
	ops.Mean:         meanOf,
	ops.Var:          varianceOf,
	ops.Min:          slices.Min[[]float64],
	ops.Max:          slices.Max[[]float64],
	ops.ArgMin:       func(x []float64) float64 { return firstAt(x, slices.Min(x)) },
	ops.ArgMax:       func(x []float64) float64 { return firstAt(x, slices.Max(x)) },
	ops.CountNonzero: nonzero,
	ops.Any:          func(x []float64) float64 { return min(nonzero(x), 1) },
	ops.All:          func(x []float64) float64 { return math.Floor(nonzero(x) / float64(len(x))) },
	ops.NanSum:       func(x []float64) float64 { return sumOf(withoutNaN(x)) },
	ops.NanMean:      func(x []float64) float64 { return meanOf(withoutNaN(x)) },
	ops.NanStd:       func(x []float64) float64 { return math.Sqrt(varianceOf(withoutNaN(x))) },
	ops.NanMax: func(x []float64) float64 {
		if x = withoutNaN(x); len(x) == 0 {
			return math.NaN()
		}
		return slices.Max(x)
	},
	ops.Median: medianOf,
}

func drawAxes(t *rapid.T, rank int) []int {
	return rapid.SliceOfNDistinct(rapid.IntRange(0, rank-1), 1, rank, rapid.ID).Draw(t, "axes")
}

func TestReductionsEqualTheirDefinitions(t *testing.T) {
	most := 40_000
	if testing.Short() {
		most = 6000
	}
	onEveryTier(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			of, shape := drawType(t, dtype.Float64), drawShape(t, most)
			if of == dtype.Uint64 {
				of = dtype.Int64 // the definitions are in float64, which cannot hold wrapped negatives
			}
			input := drawView(t, of, shape, wholeNumbers(rapid.SampledFrom([]float64{0, 0.001, 0.5}).Draw(t, "NaN rate")))
			axes := drawAxes(t, len(shape))
			kept, spans := slices.Clone(shape), slices.Repeat([]int{1}, len(shape))
			for _, axis := range axes {
				kept[axis], spans[axis] = 1, shape[axis]
			}
			var groups [][]float64
			for outer := range indices(kept) {
				slice, values := *input, []float64{}
				slice.Data = unsafe.Add(input.Data, offsetOf(input.Strides, outer))
				for inner := range indices(spans) {
					values = append(values, elementAt(&slice, inner).Float())
				}
				groups = append(groups, values)
			}
			for op := range ops.OpCount {
				if definition := definitions[op]; definition != nil {
					result, err := run(t, ops.Args{Op: op, Input: *input, Axes: axes, Keepdims: true})
					if err != nil {
						t.Fatal(op, err)
					}
					checkResults(t, op, result, groups, definition)
				}
			}
		})
	})
}

func checkResults(t *rapid.T, op ops.Op, result *array.View, groups [][]float64, definition func([]float64) float64) {
	tolerance := map[dtype.Type]float64{dtype.BFloat16: 0x1p-7, dtype.Float16: 0x1p-10, dtype.Float32: 0x1p-22, dtype.Float64: 1e-11}[result.Type]
	for index := range indices(result.Shape) {
		got, want := elementAt(result, index).Float(), dtype.FromFloat(definition(groups[0])).As(result.Type).Float()
		if got != want && (got == got || want == want) && !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
			t.Fatalf("%s at %v is %v, not %v", op, index, got, want)
		}
		groups = groups[1:]
	}
}

func TestBitsDoNotDependOnThreads(t *testing.T) {
	defer func(threads int) { _ = parallel.SetThreads(threads) }(parallel.Threads())
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, 600_000)
	for i := range values {
		values[i] = 1 + random.NormFloat64()/100
	}
	for _, columns := range []int{1, 3, 100, 20_000} {
		input := array.View{Data: unsafe.Pointer(&values[0]), Type: dtype.Float64, Shape: []int{len(values) / columns, columns}, Strides: []int{8 * columns, 8}}
		for _, op := range []ops.Op{ops.Sum, ops.Var, ops.Prod} {
			var first []uint64
			for _, threads := range []int{1, 2, 7} {
				if err := parallel.SetThreads(threads); err != nil {
					t.Fatal(err)
				}
				result, err := run(t, ops.Args{Op: op, Input: input, Axes: []int{0}})
				if err != nil {
					t.Fatal(err)
				}
				if bits := unsafe.Slice((*uint64)(result.Data), columns); first == nil {
					first = bits
				} else if !slices.Equal(bits, first) {
					t.Errorf("%s over %d columns changes with %d threads", op, columns, threads)
				}
			}
		}
	}
}

func TestCancelledCallStops(t *testing.T) {
	one, cancel := 1.0, new(atomic.Uint32)
	cancel.Store(1)
	endless := array.View{Data: unsafe.Pointer(&one), Type: dtype.Float64, Shape: []int{1 << 50}, Strides: []int{0}}
	call := &ops.Call{Args: ops.Args{Op: ops.Sum, Input: endless, AllAxes: true}, Context: backend.Context{Cancel: cancel}}
	if _, err := runCall(t, call); fault.KindOf(err) != fault.Cancelled {
		t.Fatalf("got %v, not a cancellation", err)
	}
}
