package tests

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/ops"
)

var realFunctions = map[string]func(a, b float64) float64{
	"add": func(a, b float64) float64 { return a + b }, "multiply": func(a, b float64) float64 { return a * b },
	"divide": func(a, b float64) float64 { return a / b }, "power": math.Pow,
	"sqrt": unary(math.Sqrt), "rint": unary(math.RoundToEven), "floor": unary(math.Floor), "sin": unary(math.Sin),
	"cos": unary(math.Cos), "exp": unary(math.Exp), "exp2": unary(math.Exp2), "log": unary(math.Log), "log2": unary(math.Log2),
}

func unary(f func(float64) float64) func(a, b float64) float64 {
	return func(a, _ float64) float64 { return f(a) }
}

// approximate are the functions that need not round correctly.
var approximate = []string{"sin", "cos", "exp", "exp2", "log", "log2", "power"}

// This many elements fill the unrolled loops of every tier, and leave a tail.
const oddLength = 331

func evaluate(t *testing.T, name string, call *ops.Call, steps []expr.Call, operands ...array.View) [][]array.View {
	call.Args = ops.Args{Op: ops.Evaluate}
	if err := call.NewFormula(len(operands), steps); err != nil {
		t.Fatal(err)
	}
	call.Formula.WhereCall = -1
	for i, operand := range operands {
		call.Formula.Operands[i] = ops.Operand{View: operand}
	}
	return onEachTier(t, name, call)
}

func step(function string, args ...int32) (call expr.Call) {
	call.Function = int32(expr.Named(function))
	copy(call.Args[:], args)
	return call
}

// assorted gives ordinary numbers, halves, and values of every flavour.
func assorted(random *rand.Rand, of dtype.Type, ordinary bool) func() dtype.Scalar {
	special, all := []float64{0, math.Copysign(0, -1), 1, -1, 2, 2.5, -0.5, math.Inf(1), math.Inf(-1), math.NaN()}, flavours(random, of)
	part := func() float64 {
		if ordinary {
			return 0.1 + 4*random.Float64()
		} else if random.IntN(3) == 0 {
			return special[random.IntN(len(special))]
		}
		return 40 * random.NormFloat64()
	}
	return func() dtype.Scalar {
		if !ordinary && random.IntN(2) == 0 {
			return all[random.IntN(len(all))].value()
		}
		return dtype.Scalar{Bits: [2]uint64{math.Float64bits(part()), math.Float64bits(part())}, Type: dtype.Complex128}
	}
}

func TestTiersAgreeOnElementwiseFunctions(t *testing.T) {
	random, call := rand.New(rand.NewPCG(1, 2)), new(ops.Call)
	tolerance := filled(t, dtype.Float32, 1, 1, func() dtype.Scalar { return dtype.FromFloat(0.25) })
	for of := dtype.Bool; of < dtype.Count; of++ {
		for _, ordinary := range []bool{true, false} {
			value := assorted(random, of, ordinary)
			a, b, one := filled(t, of, 1, oddLength, value), filled(t, of, 1, oddLength, value), filled(t, of, 1, 1, value)
			one.Shape, one.Strides = nil, nil
			for function := range expr.FunctionCount {
				for _, args := range [][]int32{{0, 1, 0}, {0, 2, 1}, {2, 0, 1}} {
					name, allowed := fmt.Sprintf("%s of %s, arguments %v", function, of, args), 0.0
					if function.String() == "isclose" {
						args = append(args[:2], 3, 3, 3)
					}
					if slices.Contains(approximate, function.String()) || of.Class() == dtype.Complex {
						allowed = 4
					}
					results := evaluate(t, name, call, []expr.Call{step(function.String(), args...)}, a, b, one, tolerance)
					compareTiers(t, name, results, allowed, 0x1p-126)
					if results == nil && of == dtype.Int8 && ordinary && function.String() != "astype" {
						t.Errorf("%s was refused", name)
					}
					if definition := realFunctions[function.String()]; definition != nil && ordinary && of.Class() == dtype.Real && args[1] == 1 {
						checkValues(t, name, &results[0][0], &a, &b, definition)
					}
				}
			}
		}
	}
}

func checkValues(t *testing.T, name string, result, a, b *array.View, definition func(a, b float64) float64) {
	for index := range indices(a.Shape) {
		x, y := elementAt(a, index).Float(), elementAt(b, index).Float()
		if got, want := elementAt(result, index), dtype.FromFloat(definition(x, y)).As(a.Type); !near(got, want, 16, 1) {
			t.Errorf("%s: %v and %v give %v, not %v", name, x, y, got.Float(), want.Float())
		}
	}
}

func TestTiersAgreeWithScalarCasts(t *testing.T) {
	random, call := rand.New(rand.NewPCG(1, 2)), new(ops.Call)
	for from := dtype.Bool; from < dtype.Count; from++ {
		for _, ordinary := range []bool{true, false} {
			input, cast := filled(t, from, 1, oddLength, assorted(random, from, ordinary)), step("astype")
			for to := dtype.Bool; to < dtype.Count; to++ {
				name := fmt.Sprintf("%s to %s", from, to)
				cast.Dtype = int32(to)
				results := evaluate(t, name, call, []expr.Call{cast}, input)
				compareTiers(t, name, results, 0, 0)
				for index := range indices(input.Shape) {
					if got, want := elementAt(&results[0][0], index), elementAt(&input, index).As(to); !sameValue(got, want) {
						t.Errorf("%s at %v is %x, not %x", name, index, got.Bits, want.Bits)
						break
					}
				}
			}
		}
	}
}

// Arm's compiler would contract a product and a sum into one rounding if the loops let it.
func TestEachStepRoundsAlone(t *testing.T) {
	for of, small := range map[dtype.Type]float64{dtype.Float32: 0x1p-13, dtype.Float64: 0x1p-28} {
		x := filled(t, of, 1, oddLength, func() dtype.Scalar { return dtype.FromFloat(1 + small) })
		y := filled(t, of, 1, oddLength, func() dtype.Scalar { return dtype.FromFloat(-1 - 2*small) })
		results := evaluate(t, "x*x + y", new(ops.Call), []expr.Call{step("multiply", 0, 0), step("add", 2, 1)}, x, y)
		for i, tier := range tiers {
			if row := rowsOf(&results[i][0])[0]; !sameFloats(row, make([]float64, len(row))) {
				t.Errorf("x*x + y in %s is %v on %s, not 0", of, row[0], tier)
			}
		}
	}
}
