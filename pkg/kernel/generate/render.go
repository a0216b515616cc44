package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"regexp"
	"strconv"
	"strings"
)

// renderer copies the source of one instance, rewriting the nodes that depend on it.
type renderer struct {
	*loops
	tier     tier
	values   map[string]string
	suffix   string
	macros   map[string]map[string]macro // by lane type and word
	counters map[string]int              // the variables of the loops being unrolled
	arrays   map[string]bool             // arrays that became one variable an element
}

func (r *renderer) render(root ast.Node) string {
	start := r.files.Position(root.Pos())
	text, done := r.text[start.Filename], start.Offset
	var out strings.Builder
	verbatim := map[ast.Node]bool{}
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case nil, *ast.CommentGroup:
			return false
		case *ast.SelectorExpr:
			verbatim[node.Sel] = r.word(node.Sel.Name) == node.Sel.Name
		case *ast.KeyValueExpr:
			verbatim[node.Key] = true
		}
		if verbatim[node] {
			return false
		}
		replacement, replaced := r.rewrite(node)
		if replaced {
			out.WriteString(text[done:r.files.Position(node.Pos()).Offset] + replacement)
			done = r.files.Position(node.End()).Offset
		}
		return !replaced
	})
	return out.String() + text[done:r.files.Position(root.End()).Offset]
}

func (r *renderer) rewrite(node ast.Node) (string, bool) {
	switch node := node.(type) {
	case *ast.Ident:
		return r.identifier(node.Name)
	case *ast.ValueSpec:
		name := node.Names[0].Name
		if value, chosen := r.values[name]; chosen && r.constants[name] != nil {
			return name + r.suffix + " = " + value, true
		}
		if r.unrolled[r.line(node)] {
			return r.splitArrays(node), true
		}
	case *ast.IndexExpr:
		if name, ok := node.X.(*ast.Ident); ok && r.arrays[name.Name] {
			return fmt.Sprintf("%s_%d", name.Name, r.integer(node.Index)), true
		}
	case *ast.CallExpr:
		return r.expand(node)
	case *ast.IfStmt:
		if r.unrolled[r.line(node)] {
			return r.decide(node), true
		}
	case *ast.RangeStmt:
		if r.unrolled[r.line(node)] {
			return r.unroll(node), true
		}
	}
	return "", false
}

func (r *renderer) identifier(name string) (string, bool) {
	if count, ok := r.counters[name]; ok {
		return strconv.Itoa(count), true
	}
	if _, ok := r.lanes[name]; ok || r.word(name) != name {
		return r.values[name], true
	}
	if decl := r.inlined[name]; decl != nil {
		// The compiler inlines a literal that is called once at ten times the usual size.
		callee := *r
		callee.counters, callee.arrays = map[string]int{}, map[string]bool{}
		results := ""
		if decl.Type.Results != nil {
			results = callee.render(decl.Type.Results)
		}
		return "func" + callee.render(decl.Type.Params) + results + callee.render(decl.Body), true
	}
	return name + r.suffix, r.names[name]
}

// word returns what an instance puts in place of an exported name, as with "Or=Add,Subtract".
func (r *renderer) word(name string) string {
	if chosen, ok := r.values[name]; ok && token.IsExported(name) {
		return chosen
	}
	return name
}

// splitArrays declares one variable for each element, since arrays do not live in registers.
func (r *renderer) splitArrays(spec *ast.ValueSpec) string {
	array := spec.Type.(*ast.ArrayType)
	var elements []string
	for _, name := range spec.Names {
		r.arrays[name.Name] = true
		for i := range r.integer(array.Len) {
			elements = append(elements, fmt.Sprintf("%s_%d", name.Name, i))
		}
	}
	list := strings.Join(elements, ", ")
	return list + " " + r.render(array.Elt) + "\n" + strings.Repeat("_, ", len(elements)-1) + "_ = " + list
}

// unroll repeats the body of "for k := range constant". The switch gives break its meaning.
func (r *renderer) unroll(loop *ast.RangeStmt) string {
	counter := "_"
	if loop.Key != nil {
		counter = loop.Key.(*ast.Ident).Name
	}
	var out strings.Builder
	for i := range r.integer(loop.X) {
		if counter != "_" {
			r.counters[counter] = i
		}
		if body := r.render(loop.Body); !idle.MatchString(body) {
			out.WriteString(body + "\n")
		}
	}
	delete(r.counters, counter)
	return "switch {\ndefault:\n" + out.String() + "}"
}

// idle matches a block that does nothing.
var idle = regexp.MustCompile(`^([{}\s]|//.*|switch|default:)*$`)

// decide keeps the statements of "if constant" only if it holds, so they need not compile otherwise.
func (r *renderer) decide(branch *ast.IfStmt) string {
	var statements []string
	if constant.BoolVal(r.evaluate(branch.Cond)) {
		for _, statement := range branch.Body.List {
			statements = append(statements, r.render(statement))
		}
	}
	return strings.Join(statements, "\n")
}

func (r *renderer) integer(expr ast.Expr) int {
	value, _ := constant.Int64Val(r.evaluate(expr))
	return int(value)
}

// evaluate works out a constant expression over counters, the package's constants, and the
// Lanes, Size and Bytes of a vocabulary.
func (r *renderer) evaluate(expr ast.Expr) constant.Value {
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, r.literal(expr))
	if err != nil || result.Value == nil {
		log.Fatalf("%s: not a constant that the generator can evaluate: %v", r.files.Position(expr.Pos()), err)
	}
	return result.Value
}

func (r *renderer) literal(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		if count, ok := r.counters[expr.Name]; ok {
			return strconv.Itoa(count)
		}
		if value, ok := r.values[expr.Name]; ok {
			return r.literal(must(parser.ParseExpr(value)))
		}
		if value, ok := r.constants[expr.Name]; ok {
			return "(" + r.literal(value) + ")"
		}
	case *ast.SelectorExpr:
		if lane, ok := laneNamed(r.values[types.ExprString(expr.X)]); ok {
			lanes := r.tier.lanes(lane)
			if value, ok := map[string]int{"Lanes": lanes, "Size": lane.size, "Bytes": lanes * lane.size}[expr.Sel.Name]; ok {
				return strconv.Itoa(value)
			}
		}
	case *ast.BinaryExpr:
		return r.literal(expr.X) + " " + expr.Op.String() + " " + r.literal(expr.Y)
	case *ast.UnaryExpr:
		return expr.Op.String() + r.literal(expr.X)
	case *ast.ParenExpr:
		return "(" + r.literal(expr.X) + ")"
	case *ast.CallExpr:
		args := make([]string, len(expr.Args))
		for i, arg := range expr.Args {
			args[i] = r.literal(arg)
		}
		return types.ExprString(expr.Fun) + "(" + strings.Join(args, ", ") + ")"
	}
	return types.ExprString(expr)
}
