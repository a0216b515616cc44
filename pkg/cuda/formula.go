//go:build cuda

package cuda

import (
	"fmt"
	"strings"
	"sync"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
)

// A lie is how an operand lies in memory. It picks a struct of kernels/operand.cuh.
type lie uint8

const (
	dense lie = iota
	evenRows
	unevenRows
	evenColumn
	unevenColumn
	scattered
)

// operandTypes are formats of an element type and a rank.
var operandTypes = [...]string{
	dense: "Dense<%[1]s>", scattered: "Scattered<%s, %d>",
	evenRows: "Rows<%s, %d, true>", unevenRows: "Rows<%s, %d, false>",
	evenColumn: "Column<%s, %d, true>", unevenColumn: "Column<%s, %d, false>",
}

// A formula is all that the source of an expression depends on. It has no length, address or constant.
type formula struct {
	name                   string // of the struct: Formula for an input, and Mask for its where
	steps                  []expr.Step
	lies                   []lie // of each operand
	rank, width            int
	narrowIndex, isInParam bool
}

// primitives has each operation's name in kernels/scalar.cuh, and about how many instructions it takes on a float32.
var primitives = [expr.OpCount]struct {
	name string
	cost int
}{
	expr.Cast: {"", 2}, expr.Abs: {"abs", 1}, expr.Negative: {"negative", 1}, expr.Not: {"bit_not", 1},
	expr.Floor: {"floor", 1}, expr.Ceil: {"ceil", 1}, expr.Rint: {"rint", 1},
	expr.Sqrt: {"sqrt", 10}, expr.Sin: {"sin", 80}, expr.Cos: {"cos", 80},
	expr.Exp: {"exp", 10}, expr.Exp2: {"exp2", 20}, expr.Log: {"log", 25}, expr.Log2: {"log2", 25},
	expr.Add: {"add", 1}, expr.Subtract: {"subtract", 1}, expr.Multiply: {"multiply", 1},
	expr.Divide: {"divide", 10}, expr.Power: {"power", 80},
	expr.Maximum: {"maximum", 2}, expr.Minimum: {"minimum", 2},
	expr.And: {"bit_and", 1}, expr.Or: {"bit_or", 1}, expr.Xor: {"bit_xor", 1},
	expr.Less: {"less", 1}, expr.LessEqual: {"less_equal", 1}, expr.Equal: {"equal", 1}, expr.NotEqual: {"not_equal", 1},
	expr.Where: {"where", 1},
}

// A kernel holds dozens of copies of an inlined formula, so one that costs more than this is called instead.
const mostInlined = 120

var sources sync.Map // the text of each formula, by its key

// source returns the C++ of the struct, as kernels/computed.cuh describes it.
func (f *formula) source() string {
	key := append(make([]byte, 0, 256), f.name...)
	key = append(key, byte(f.rank), byte(f.width), flag(f.narrowIndex), flag(f.isInParam), byte(len(f.lies)))
	for _, how := range f.lies {
		key = append(key, byte(how))
	}
	for _, step := range f.steps {
		key = append(key, byte(step.Op), byte(step.Type))
		for _, arg := range step.Args {
			key = append(key, byte(arg), byte(arg>>8))
		}
	}
	text, known := sources.Load(string(key))
	if !known {
		text, _ = sources.LoadOrStore(string(key), f.write())
	}
	return text.(string)
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

const formulaText = `#include "computed.cuh"
#include "%[1]s"
#define NDFOLD_%[17]s
namespace ndfold {
struct %[16]s {
  using Value = %[2]s;
  static constexpr int width = %[3]d, held_bytes = %[4]d;
  struct Arguments {
    Space<%[5]s, %[6]d> space;
%[7]s  };
  using Handle = %[8]s<Arguments>;
  template <int N, bool Aligned>
  struct Fetched {
%[9]s  };
  template <int N, bool Aligned>
  static DEVICE Fetched<N, Aligned> fetch(const Arguments& in, i64 position) {
    return {%[10]s};
  }
  template <class Loaded>
  static DEVICE Value value(const Arguments& in, const Loaded& fetched, int i) {
    return compute(%[11]s);
  }
  static %[12]s Value compute(%[13]s) {
%[14]s    return v%[15]d;
  }
};
}  // namespace ndfold
`

// write names the value of step n "vn". The arguments come in the order of their steps.
func (f *formula) write() string {
	var members, fetched, body strings.Builder
	var fetches, inputs, parameters []string
	header, cost := "scalar.cuh", 0
	for n, step := range f.steps {
		t := typeNames[step.Type]
		if step.Type.Class() == dtype.Complex {
			header = "scalar_complex.cuh"
		}
		switch step.Op {
		case expr.Load:
			operand := fmt.Sprintf(operandTypes[f.lies[step.Args[0]]], t, f.rank)
			fmt.Fprintf(&members, "    %s v%d;\n", operand, n)
			fmt.Fprintf(&fetched, "    typename %s::template Fetched<N, Aligned> v%d;\n", operand, n)
			fetches = append(fetches, fmt.Sprintf("in.v%d.template fetch<N, Aligned>(in.space, position)", n))
			inputs = append(inputs, fmt.Sprintf("fetched.v%d[i]", n))
		case expr.Scalar:
			fmt.Fprintf(&members, "    Constant<%s> v%d;\n", t, n)
			inputs = append(inputs, fmt.Sprintf("in.v%d.value", n))
		default:
			fmt.Fprintf(&body, "    const %s v%d = %s;\n", t, n, callOf(step))
			cost += f.cost(step)
			continue
		}
		parameters = append(parameters, fmt.Sprintf("%s v%d", t, n))
	}
	index, handle, linkage := "i64", "InMemory", "DEVICE"
	if f.narrowIndex {
		index = "i32"
	}
	if f.isInParam {
		handle = "InParameters"
	}
	if cost > mostInlined {
		linkage = "__device__ __noinline__"
	}
	last := len(f.steps) - 1
	return fmt.Sprintf(formulaText, header, typeNames[f.steps[last].Type], f.width, f.heldBytes(cost), index, f.rank,
		&members, handle, &fetched, strings.Join(fetches, ", "), strings.Join(inputs, ", "),
		linkage, strings.Join(parameters, ", "), &body, last, f.name, strings.ToUpper(f.name))
}

func callOf(step expr.Step) string {
	name := "op::" + primitives[step.Op].name
	if step.Op == expr.Cast {
		name = fmt.Sprintf("convert<%s>", typeNames[step.Type])
	}
	args := make([]string, step.Op.Arity())
	for i := range args {
		args[i] = fmt.Sprint("v", step.Args[i])
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

func (f *formula) cost(step expr.Step) int {
	switch t, cost := f.steps[step.Args[0]].Type, primitives[step.Op].cost; {
	case t.Class() == dtype.Complex:
		return 10 * cost
	case t == dtype.Float64:
		return 3 * cost
	default:
		return cost
	}
}

// heldBytes tells a kernel's launch bounds what a thread holds beyond what a plain array would take.
func (f *formula) heldBytes(cost int) int {
	if cost > mostInlined/4 || len(f.lies) > 3 || f.rank > 2 || !f.narrowIndex && f.rank > 1 {
		return 128
	}
	return 32
}
