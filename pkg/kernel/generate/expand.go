package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// macro is a word that is pasted into the loops. The compiler would inline it, but leaves a NOP
// for each call that it inlines, and loops on cached data are bound by instruction decoding.
type macro struct {
	params []string
	body   string
}

// everywhere holds the names that mean the same in a loop as in the vocabulary.
var everywhere = []string{"archsimd", "kernel", "uint", "uint64", "unsafe"}

var names = regexp.MustCompile(`\.?\b[A-Za-z_]\w*`)

// readMacros finds the words of one vocabulary package that are a single expression of their
// parameters and of exported names. A loop uses two results only in an assignment.
func readMacros(words string) map[string]macro {
	macros, source := map[string]macro{}, "package p\n"+words
	for _, decl := range must(parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)).Decls {
		word, ok := decl.(*ast.FuncDecl)
		if !ok || len(word.Body.List) != 1 {
			continue
		}
		var m macro
		for _, field := range word.Type.Params.List {
			for _, name := range field.Names {
				m.params = append(m.params, name.Name)
			}
		}
		var parts []string
		switch statement := word.Body.List[0].(type) {
		case *ast.ReturnStmt:
			for _, result := range statement.Results {
				parts = append(parts, operand(result, source[result.Pos()-1:result.End()-1]))
			}
		case *ast.ExprStmt:
			parts = append(parts, source[statement.Pos()-1:statement.End()-1])
		}
		m.body = strings.Join(parts, ", ")
		private := func(name string) bool {
			return name[0] != '.' && !token.IsExported(name) && !slices.Contains(m.params, name) && !slices.Contains(everywhere, name)
		}
		if strings.Contains(m.body, ".") && !slices.ContainsFunc(names.FindAllString(m.body, -1), private) {
			macros[word.Name.Name] = m
		}
	}
	return macros
}

// expand pastes in a call of a vector tier's word, unless that would repeat work.
func (r *renderer) expand(call *ast.CallExpr) (string, bool) {
	word, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || r.tier.bytes == 0 {
		return "", false
	}
	lane := r.values[types.ExprString(word.X)]
	m, ok := r.macros[lane][r.word(word.Sel.Name)]
	if !ok || len(call.Args) != len(m.params) {
		return "", false
	}
	args := map[string]string{}
	for i, name := range m.params {
		arg := r.render(call.Args[i])
		uses := len(slices.DeleteFunc(names.FindAllString(m.body, -1), func(used string) bool { return used != name }))
		if _, nested := call.Args[i].(*ast.CallExpr); uses == 0 || uses > 1 && nested {
			return "", false
		}
		args[name] = operand(call.Args[i], arg)
	}
	return names.ReplaceAllStringFunc(m.body, func(name string) string {
		if token.IsExported(name) {
			return lane + "." + name
		}
		if arg, ok := args[name]; ok {
			return arg
		}
		return name
	}), true
}

// operand puts the text of an expression in parentheses if its meaning could change without.
func operand(expr ast.Expr, text string) string {
	switch expr.(type) {
	case *ast.BinaryExpr, *ast.UnaryExpr, *ast.StarExpr:
		return "(" + text + ")"
	}
	return text
}
