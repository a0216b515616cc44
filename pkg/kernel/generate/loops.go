package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// loops is one package of kernels, as written.
type loops struct {
	files     *token.FileSet
	text      map[string]string // by file name
	decls     []ast.Decl
	imports   []string          // all but the vocabulary's
	lanes     map[string]string // import name to the lane type it has as written
	names     map[string]bool   // declared at the top level
	constants map[string]ast.Expr
	inlined   map[string]*ast.FuncDecl
	unrolled  map[token.Position]bool // lines marked //lane:unroll
	instances []instance
}

// instance gives values to some of a package's vocabulary imports and constants.
type instance struct {
	values map[string]string
	suffix string
}

func readLoops(folder string) *loops {
	l := &loops{
		files: token.NewFileSet(), text: map[string]string{}, lanes: map[string]string{}, names: map[string]bool{},
		constants: map[string]ast.Expr{}, inlined: map[string]*ast.FuncDecl{}, unrolled: map[token.Position]bool{},
	}
	for _, name := range must(filepath.Glob(filepath.Join(folder, "*.go"))) {
		l.text[name] = string(must(os.ReadFile(name)))
		file := must(parser.ParseFile(l.files, name, l.text[name], parser.ParseComments|parser.SkipObjectResolution))
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if comment.Text == "//lane:unroll" {
					l.unrolled[l.line(comment)] = true
				} else if choices, ok := strings.CutPrefix(comment.Text, "//lane:instances "); ok {
					l.instances = append(l.instances, crossProduct(strings.Fields(choices))...)
				}
			}
		}
		for _, decl := range file.Decls {
			l.declare(decl)
		}
	}
	return l
}

func (l *loops) line(node ast.Node) token.Position {
	at := l.files.Position(node.Pos())
	return token.Position{Filename: at.Filename, Line: at.Line}
}

// crossProduct expands choices such as "lane=f32,f64" into every combination.
func crossProduct(choices []string) []instance {
	if len(choices) == 0 {
		return []instance{{values: map[string]string{}}}
	}
	var all []instance
	name, values, _ := strings.Cut(choices[0], "=")
	for value := range strings.SplitSeq(values, ",") {
		for _, rest := range crossProduct(choices[1:]) {
			rest.values[name] = value
			all = append(all, instance{rest.values, "_" + value[strings.Index(value, ".")+1:] + rest.suffix})
		}
	}
	return all
}

func (l *loops) declare(decl ast.Decl) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Doc != nil && decl.Doc.List[len(decl.Doc.List)-1].Text == "//lane:inline" {
			l.inlined[decl.Name.Name] = decl
			return
		}
		if decl.Recv == nil && decl.Name.Name != "init" {
			l.names[decl.Name.Name] = true
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			l.declareSpec(decl.Tok, spec)
		}
		if decl.Tok == token.IMPORT {
			return
		}
	}
	l.decls = append(l.decls, decl)
}

func (l *loops) declareSpec(kind token.Token, spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.ImportSpec:
		imported := strings.Trim(spec.Path.Value, `"`)
		switch base := path.Base(imported); {
		case imported != lanePath(tiers[0], base):
			l.imports = append(l.imports, imported)
		case spec.Name != nil:
			l.lanes[spec.Name.Name] = base
		default:
			l.lanes[base] = base
		}
	case *ast.TypeSpec:
		l.names[spec.Name.Name] = true
	case *ast.ValueSpec:
		for i, name := range spec.Names {
			l.names[name.Name] = name.Name != "_"
			if kind == token.CONST && i < len(spec.Values) {
				l.constants[name.Name] = spec.Values[i]
			}
		}
	}
}

func (l *loops) instantiate(t tier, macros map[string]map[string]macro) string {
	var body strings.Builder
	for _, inst := range l.instances {
		if only, limited := inst.values["tier"]; limited && !slices.Contains(strings.Fields(groups.Replace(only)), t.name) {
			continue
		}
		r := renderer{loops: l, tier: t, macros: macros, values: maps.Clone(l.lanes), suffix: inst.suffix + "_" + t.name}
		maps.Copy(r.values, inst.values)
		for _, decl := range l.decls {
			r.counters, r.arrays = map[string]int{}, map[string]bool{}
			body.WriteString(r.render(decl) + "\n\n")
		}
	}
	return comments.ReplaceAllString(body.String(), "")
}

// comments are left to the loops as written, which is where they are read.
var comments = regexp.MustCompile(`\s*//.*`)
