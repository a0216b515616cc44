package tests

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/ops"
)

// rowsOf reads a matrix, or a vector as one column.
func rowsOf(v *array.View) [][]float64 {
	rows := make([][]float64, v.Shape[0])
	for index := range indices(v.Shape) {
		rows[index[0]] = append(rows[index[0]], elementAt(v, index).Float())
	}
	return rows
}

func vectorOf[T any](of dtype.Type, values ...T) array.View {
	return array.View{Data: unsafe.Pointer(&values[0]), Type: of, Shape: []int{len(values)}, Strides: []int{of.Size()}}
}

func nanLast(a, b float64) int { return cmp.Compare(-b, -a) }

func sameFloats(a, b []float64) bool { return slices.Compare(a, b) == 0 }

func gathered(row, places []float64) (values []float64) {
	for _, place := range places {
		values = append(values, row[int(place)])
	}
	return values
}

// The lengths reach the networks, quickselect and the brackets in turn.
func drawSlices(t *rapid.T) *array.View {
	length := rapid.OneOf(rapid.IntRange(1, 17), rapid.IntRange(1, 70), rapid.IntRange(71, 3000)).Draw(t, "length")
	if rapid.IntRange(0, 11).Draw(t, "long") == 11 {
		length += 33_000
	}
	shape := []int{min(rapid.IntRange(1, 70).Draw(t, "slices"), 4000/length+1), length}
	nanRate, span := rapid.SampledFrom([]float64{0, 0.1}).Draw(t, "NaN rate"), rapid.SampledFrom([]int64{3, 30_000}).Draw(t, "span")
	return drawView(t, drawType(t, dtype.Float64), shape, func(random *rand.Rand) dtype.Scalar {
		if random.Float64() < nanRate {
			return dtype.FromFloat(math.NaN())
		}
		return dtype.FromFloat(float64(random.Int64N(span) - span/3))
	})
}

func TestSelectionsAgreeWithASort(t *testing.T) {
	onEveryTier(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			input := drawSlices(t)
			n := rapid.IntRange(0, input.Shape[1]-1).Draw(t, "n")
			kth := vectorOf(dtype.Int64, rapid.SampledFrom([][]int{{n}, {n, n / 2}}).Draw(t, "kth")...)
			results := map[ops.Op][][]float64{}
			for op, args := range map[ops.Op]ops.Args{
				ops.NthElement: {N: n}, ops.ArgNthElement: {N: n}, ops.TopK: {N: n + 1, Variant: "smallest", Sorted: true},
				ops.Partition: {Ranks: kth}, ops.ArgPartition: {Ranks: kth},
			} {
				args.Op, args.Input, args.Axes = op, *input, []int{1}
				result, err := run(t, args)
				if err != nil {
					t.Fatal(op, err)
				}
				results[op] = rowsOf(result)
			}
			for i, row := range rowsOf(input) {
				sorted := slices.SortedFunc(slices.Values(row), nanLast)
				isPartition := func(x []float64) bool {
					slices.SortFunc(x[:n], nanLast)
					slices.SortFunc(x[n+1:], nanLast)
					return sameFloats(x, sorted)
				}
				for op, right := range map[ops.Op]bool{
					ops.NthElement:    sameFloats(results[ops.NthElement][i], sorted[n:n+1]),
					ops.ArgNthElement: results[ops.ArgNthElement][i][0] == firstAt(row, sorted[n]),
					ops.TopK:          sameFloats(results[ops.TopK][i], sorted[:n+1]),
					ops.Partition:     isPartition(results[ops.Partition][i]),
					ops.ArgPartition:  isPartition(gathered(row, results[ops.ArgPartition][i])),
				} {
					if !right {
						t.Fatalf("%s is wrong in slice %d", op, i)
					}
				}
			}
		})
	})
}
