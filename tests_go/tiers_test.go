package tests

import (
	"bytes"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/ops"
)

// The tests here and in elementwise_test.go take every operation and element type, and hold each vector tier
// to the plain one. They report every disagreement, since a miscompiled instruction shows in many.

var epsilons = map[dtype.Type]float64{
	dtype.BFloat16: 0x1p-7, dtype.Float16: 0x1p-10, dtype.Float32: 0x1p-23, dtype.Float64: 0x1p-52,
	dtype.Complex64: 0x1p-23, dtype.Complex128: 0x1p-52,
}

// filled returns a matrix in C order that ends at a guard page.
func filled(t *testing.T, of dtype.Type, rows, width int, value func() dtype.Scalar) array.View {
	memory := guarded(t, rows*width*of.Size())
	for at := 0; at < len(memory); at += of.Size() {
		value().As(of).Store(unsafe.Pointer(&memory[at]))
	}
	return array.View{Data: unsafe.Pointer(&memory[0]), Type: of, Shape: []int{rows, width}, Strides: []int{width * of.Size(), of.Size()}}
}

func complexOf(s dtype.Scalar) complex128 { return complex(s.Float(), s.Imag()) }

// near allows inexact types so many epsilons, of want or of floor. With none allowed, the sign of a zero counts.
func near(got, want dtype.Scalar, allowed, floor float64) bool {
	a, b := complexOf(got), complexOf(want)
	return sameValue(got, want) ||
		allowed > 0 && got.Type.IsInexact() && (a == b || cmplx.Abs(a-b) <= allowed*epsilons[got.Type]*max(cmplx.Abs(b), floor))
}

func bytesOf(v *array.View) []byte { return unsafe.Slice((*byte)(v.Data), v.Size()*v.Type.Size()) }

// onEachTier returns a call's results on the plain tier and on each other, or nothing if it is refused.
func onEachTier(t *testing.T, name string, call *ops.Call) (results [][]array.View) {
	args := call.Args
	for _, tier := range tiers {
		useTier(t, tier)
		call.Args = args
		err := runInto(call, func(n int) []byte { return make([]byte, n) })
		if tier == tiers[0] && err != nil && (fault.KindOf(err) == fault.Type || fault.KindOf(err) == fault.Value) {
			return nil
		} else if err != nil {
			t.Errorf("%s fails on %s: %v", name, tier, err)
			return nil
		}
		results = append(results, slices.Clone(call.Out[:call.NumResults]))
	}
	return results
}

func compareTiers(t *testing.T, name string, results [][]array.View, allowed, floor float64) {
	for i := 1; i < len(results); i++ {
		for k := range results[i] {
			result, plain := &results[i][k], &results[0][k]
			if bytes.Equal(bytesOf(result), bytesOf(plain)) {
				continue
			}
			for index := range indices(plain.Shape) {
				if got, want := elementAt(result, index), elementAt(plain, index); !near(got, want, allowed, floor) {
					t.Errorf("%s: result %d at %v is %v on %s, but %v on %s", name, k, index, complexOf(got), tiers[i], complexOf(want), tiers[0])
					break
				}
			}
		}
	}
}

// flavour is a kind of data.
type flavour struct {
	name    string
	value   func() dtype.Scalar
	floor   float64 // under which a rounded result is compared absolutely
	cancels bool    // so badly that the order of a sum decides its value
}

func flavours(random *rand.Rand, of dtype.Type) []flavour {
	part := of.Part()
	width := 8 * part.Size()
	top := uint64(1) << (width - 1)
	// fromBits gives each part of a complex number bits of its own.
	fromBits := func(bits func() uint64) func() dtype.Scalar {
		return func() dtype.Scalar {
			first, second := bits()<<(64-width)>>(64-width), bits()
			return dtype.Load(of, unsafe.Pointer(&[2]uint64{first | second<<width, second}), false)
		}
	}
	whole := func() dtype.Scalar { return dtype.FromInt(random.Int64N(120) - 20) }
	among := func(odds int, rare ...dtype.Scalar) func() dtype.Scalar {
		return func() dtype.Scalar {
			if random.IntN(odds) == 0 {
				return rare[random.IntN(len(rare))]
			}
			return whole()
		}
	}
	zero, nan := dtype.FromFloat(math.Copysign(0, -1)), dtype.FromFloat(math.NaN())
	all := []flavour{
		{"ties", whole, 1, false},
		{"zeros", func() dtype.Scalar { return dtype.FromFloat(float64(random.IntN(2)*2-1) * float64(random.IntN(99)/98)) }, 1, false},
		{"limits", among(150, dtype.FromFloat(math.Inf(1)), dtype.FromFloat(math.Inf(-1)), zero), 1, !of.IsInexact() && width == 64},
		{"any bits", fromBits(random.Uint64), float64(top), of.IsInexact()},
	}
	if of == dtype.Bool {
		return all[:2]
	} else if !of.IsInexact() {
		return all
	}
	infinity := dtype.FromFloat(math.Inf(1)).As(part).Bits[0]
	leastNormal := infinity & -infinity
	return append(all,
		flavour{"some NaN", among(200, nan), 1, false},
		flavour{"much NaN", among(2, nan), 1, false},
		flavour{"subnormal", fromBits(func() uint64 { return random.Uint64N(leastNormal) }), dtype.Load(part, unsafe.Pointer(&leastNormal), false).Float(), false},
		flavour{"huge", fromBits(func() uint64 { return infinity - 1 - random.Uint64N(8*leastNormal) }), 1, of != part},
		flavour{"offset", func() dtype.Scalar { return dtype.FromFloat(1000 + random.NormFloat64()) }, 1, false},
	)
}

func isQuantile(op ops.Op) bool {
	return op > ops.Median && op <= ops.NanPercentile && op != ops.NanMedian
}

func rounds(op ops.Op) bool {
	return op <= ops.Std || op >= ops.NanSum && op <= ops.NanStd || op == ops.LogSumExp
}

// varied gives a call options at random. An operation refuses those that it does not take.
func varied(random *rand.Rand, op ops.Op, input, mask *array.View, axis int) ops.Args {
	args, length := ops.Args{Op: op, Input: *input, Axes: []int{axis}}, input.Shape[axis]
	switch other := random.IntN(2) == 0; {
	case isQuantile(op):
		args.Ranks = vectorOf(dtype.Float64, []float64{0.3, 0.9, 0.01, 0.5, 0.6, 0.7}[:1+random.IntN(6)]...)
		args.Variant = []string{"linear", "midpoint", "lower"}[random.IntN(3)]
	case op == ops.TopK:
		args.N, args.Sorted, args.Variant = 1+random.IntN(length)>>random.IntN(10), true, []string{"largest", "smallest"}[random.IntN(2)]
	case op == ops.NthElement || op == ops.ArgNthElement:
		args.N, args.Reverse = random.IntN(length), other
	case op == ops.Partition || op == ops.ArgPartition:
		args.Ranks = vectorOf(dtype.Int64, []int{length / 2, random.IntN(length)}[:1+random.IntN(2)]...)
	case (op == ops.IsMin || op == ops.IsMax) && other:
		args.Variant = "all"
	case op == ops.Var && random.IntN(3) == 0:
		args.Mean = vectorOf(dtype.Int64, 1)
		args.Mean.Shape, args.Mean.Strides = []int{1, 1}, []int{0, 0}
	case (rounds(op) && op != ops.LogSumExp || op == ops.Any || op == ops.All) && other:
		args.Where = *mask
	case (op == ops.Min || op == ops.NanMax) && other:
		args.Where, args.Initial = *mask, vectorOf(dtype.Int64, 1)
		args.Initial.Shape, args.Initial.Strides = nil, nil
	}
	return args
}

// digest replaces a partition, whose arrangement may depend on the tier, with sums of the bits of the values
// before, at and after the middle of each slice.
func digest(args *ops.Args, result *array.View) array.View {
	axis, input := args.Axes[0], &args.Input
	sums := make([]uint64, 3*input.Shape[1-axis])
	for index := range indices(input.Shape) {
		value, side := elementAt(result, index), min(max(index[axis]-input.Shape[axis]/2, -1), 1)
		if args.Op == ops.ArgPartition {
			place := [2]int(index)
			place[axis] = int(uint(value.Int()) % uint(input.Shape[axis]))
			value = elementAt(input, place[:])
		}
		if x := value.Float(); x == x && x != 0 {
			sums[3*index[1-axis]+1+side] += math.Float64bits(x)
		}
	}
	return vectorOf(dtype.Uint64, sums...)
}

func TestTiersAgreeOnReductionsAndSelections(t *testing.T) {
	random, call, accepted := rand.New(rand.NewPCG(1, 2)), new(ops.Call), map[ops.Op]bool{}
	for of := dtype.Bool; of < dtype.Count; of++ {
		for i, flavour := range flavours(random, of) {
			shapes := [][2]int{{19, 135}, {70 + random.IntN(9), 2 + random.IntN(15)}, {2 + random.IntN(8), 300 + random.IntN(64)}, {33, 20 + random.IntN(45)}}
			if i == int(of)%4 && !testing.Short() {
				shapes = append(shapes, [2]int{1, 34_001}) // read as several streams, and selected by brackets
			}
			for _, shape := range shapes {
				input := filled(t, of, shape[0], shape[1], flavour.value)
				mask := filled(t, dtype.Bool, shape[0], shape[1], func() dtype.Scalar { return dtype.FromInt(random.Int64N(5)) })
				for op := range ops.OpCount {
					for axis := range 2 {
						if op == ops.Evaluate || rounds(op) && flavour.cancels || shape[axis] == 1 || testing.Short() && random.IntN(6) > 0 {
							continue
						}
						args := varied(random, op, &input, &mask, axis)
						name := fmt.Sprintf("%s of %s %v (%s) along %d, where %t", op, of, shape, flavour.name, axis, args.Where.Given())
						call.Args = args
						results := onEachTier(t, name, call)
						if op == ops.Partition || op == ops.ArgPartition {
							for _, result := range results {
								result[0] = digest(&args, &result[0])
							}
						}
						allowed := math.SmallestNonzeroFloat64 // either zero may be selected
						if rounds(op) {
							allowed = 64
						} else if isQuantile(op) {
							allowed = 2
						}
						compareTiers(t, name, results, allowed, flavour.floor)
						accepted[op] = accepted[op] || results != nil
					}
				}
			}
		}
	}
	for op := range ops.OpCount {
		if !accepted[op] && op != ops.Evaluate {
			t.Errorf("%s refused every case", op)
		}
	}
}
