package tests

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/ops"
)

// These tests go through every operation and element type, and hold each vector tier to the plain one.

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

// near allows inexact types so many epsilons, of want or of floor.
func near(got, want dtype.Scalar, allowed, floor float64) bool {
	a, b := complexOf(got), complexOf(want)
	return sameValue(got, want) || got.Type.IsInexact() && (a == b || cmplx.Abs(a-b) <= allowed*epsilons[got.Type]*max(cmplx.Abs(b), floor))
}

// onEachTier returns the first result of a call on the plain tier and on each other, or nothing if its types are refused.
func onEachTier(t *testing.T, newCall func() *ops.Call) (results []*array.View) {
	for _, tier := range tiers {
		useTier(t, tier)
		result, err := runCall(t, newCall())
		if err != nil && tier == kernel.Plain && (fault.KindOf(err) == fault.Type || fault.KindOf(err) == fault.Value) {
			return nil
		} else if err != nil {
			t.Fatal(tier, err)
		}
		results = append(results, result)
	}
	return results
}

func compareTiers(t *testing.T, name string, results []*array.View, allowed, floor float64) {
	for i := 1; i < len(results); i++ {
		for index := range indices(results[0].Shape) {
			if got, want := elementAt(results[i], index), elementAt(results[0], index); !near(got, want, allowed, floor) {
				t.Errorf("%s at %v is %v on %s, but %v on plain", name, index, complexOf(got), tiers[i], complexOf(want))
				break
			}
		}
	}
}

func TestEveryReductionAgreesBetweenTiers(t *testing.T) {
	random, ran := rand.New(rand.NewPCG(1, 2)), map[ops.Op]bool{}
	quartiles := vectorOf(dtype.Float64, 0.25, 0.75)
	for of := dtype.Bool; of < dtype.Count; of++ {
		for _, nanRate := range []float64{0, 0.02} {
			value := wholeNumbers(nanRate)
			input := filled(t, of, 19, 135, func() dtype.Scalar { return value(random) })
			mask := filled(t, dtype.Bool, 19, 135, func() dtype.Scalar { return dtype.FromInt(random.Int64N(5)) })
			for op := range ops.OpCount {
				if op >= ops.TopK && op <= ops.Evaluate || nanRate > 0 && !of.IsInexact() {
					continue
				}
				for form := range 4 {
					args := ops.Args{Op: op, Input: input, Axes: []int{form % 2}}
					if form >= 2 {
						args.Where = mask
					}
					if op > ops.Median && op <= ops.NanPercentile && op != ops.NanMedian {
						args.Ranks = quartiles
					}
					results := onEachTier(t, func() *ops.Call { return &ops.Call{Args: args} })
					compareTiers(t, fmt.Sprintf("%s of %s, form %d,", op, of, form), results, 64, 1)
					ran[op] = ran[op] || results != nil
				}
			}
		}
	}
	for op, accepted := range ran {
		if !accepted {
			t.Errorf("%s refused every case", op)
		}
	}
}

var realFunctions = map[string]func(a, b float64) float64{
	"add": func(a, b float64) float64 { return a + b }, "multiply": func(a, b float64) float64 { return a * b },
	"divide": func(a, b float64) float64 { return a / b }, "power": math.Pow,
	"sqrt": unary(math.Sqrt), "rint": unary(math.RoundToEven), "floor": unary(math.Floor), "sin": unary(math.Sin),
	"cos": unary(math.Cos), "exp": unary(math.Exp), "exp2": unary(math.Exp2), "log": unary(math.Log), "log2": unary(math.Log2),
}

func unary(f func(float64) float64) func(a, b float64) float64 {
	return func(a, _ float64) float64 { return f(a) }
}

func evaluation(t *testing.T, steps []expr.Call, operands ...array.View) func() *ops.Call {
	return func() *ops.Call {
		call := &ops.Call{Args: ops.Args{Op: ops.Evaluate}}
		if err := call.NewFormula(len(operands), steps); err != nil {
			t.Fatal(err)
		}
		call.Formula.WhereCall = -1
		for i, operand := range operands {
			call.Formula.Operands[i] = ops.Operand{View: operand}
		}
		return call
	}
}

// assorted gives ties, halves, zeros and values that are not finite, among ordinary ones.
func assorted(random *rand.Rand, of dtype.Type) func() dtype.Scalar {
	special := []float64{0, 1, 2, 2.5, -0.5, math.Inf(1), math.Inf(-1), math.NaN()}
	part := func() float64 {
		if random.IntN(3) == 0 {
			return special[random.IntN(len(special))]
		}
		return 4 * random.NormFloat64()
	}
	return func() dtype.Scalar {
		if !of.IsInexact() && random.IntN(2) == 0 {
			return dtype.FromInt(int64(random.Uint64()))
		}
		return dtype.Scalar{Bits: [2]uint64{math.Float64bits(part()), math.Float64bits(part())}, Type: dtype.Complex128}
	}
}

func TestEveryElementwiseFunctionAgreesBetweenTiers(t *testing.T) {
	const length = 203
	random := rand.New(rand.NewPCG(1, 2))
	for of := dtype.Bool; of < dtype.Count; of++ {
		a, b := filled(t, of, 1, length, assorted(random, of)), filled(t, of, 1, length, assorted(random, of))
		tolerance := filled(t, dtype.Float32, 1, 1, func() dtype.Scalar { return dtype.FromFloat(0.25) })
		for function := range expr.FunctionCount {
			step, name := expr.Call{Function: int32(function), Args: [expr.MaxArgs]int32{0, 1, 0}}, function.String()
			if name == "isclose" {
				step.Args = [expr.MaxArgs]int32{0, 1, 2, 2, 2}
			}
			results := onEachTier(t, evaluation(t, []expr.Call{step}, a, b, tolerance))
			compareTiers(t, name+" of "+of.String(), results, 4, 0x1p-100)
			if results == nil && of == dtype.Int8 && name != "astype" && name != "power" {
				t.Errorf("%s refused int8", name)
			}
			if definition := realFunctions[name]; definition != nil && of.Class() == dtype.Real {
				for index := range indices(a.Shape) {
					x, y := elementAt(&a, index).Float(), elementAt(&b, index).Float()
					if got, want := elementAt(results[0], index), dtype.FromFloat(definition(x, y)).As(of); !near(got, want, 16, 1) {
						t.Errorf("%s of %s %v and %v is %v, not %v", name, of, x, y, got.Float(), want.Float())
					}
				}
			}
		}
	}
}

func TestEveryCastEqualsTheScalarOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for from := dtype.Bool; from < dtype.Count; from++ {
		tame := assorted(random, from)
		input := filled(t, from, 1, 203, func() dtype.Scalar {
			if bits := [2]uint64{random.Uint64(), random.Uint64()}; bits[1]%2 == 0 && from != dtype.Bool {
				return dtype.Load(from, unsafe.Pointer(&bits), false)
			}
			return tame()
		})
		for to := dtype.Bool; to < dtype.Count; to++ {
			results := onEachTier(t, evaluation(t, []expr.Call{{Function: int32(expr.Named("astype")), Dtype: int32(to)}}, input))
			for i, tier := range tiers {
				for index := range indices(input.Shape) {
					if got, want := elementAt(results[i], index), elementAt(&input, index).As(to); !sameValue(got, want) {
						t.Fatalf("%s to %s at %v is %x on %s, not %x", from, to, index, got.Bits, tier, want.Bits)
					}
				}
			}
		}
	}
}

// Arm's compiler would contract a product and a sum into one rounding if the loops let it.
func TestEachStepRoundsAlone(t *testing.T) {
	for of, small := range map[dtype.Type]float64{dtype.Float32: 0x1p-13, dtype.Float64: 0x1p-28} {
		x := filled(t, of, 1, 67, func() dtype.Scalar { return dtype.FromFloat(1 + small) })
		y := filled(t, of, 1, 67, func() dtype.Scalar { return dtype.FromFloat(-1 - 2*small) })
		steps := []expr.Call{{Function: int32(expr.Named("multiply"))}, {Function: int32(expr.Named("add")), Args: [expr.MaxArgs]int32{2, 1}}}
		results := onEachTier(t, evaluation(t, steps, x, y))
		for i, tier := range tiers {
			if row := rowsOf(results[i])[0]; !sameFloats(row, make([]float64, len(row))) {
				t.Errorf("x*x + y in %s is %v on %s, not 0", of, row, tier)
			}
		}
	}
}
