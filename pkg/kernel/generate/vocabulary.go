package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// section is the text under one "//lane:for tiers: types" line.
type section struct {
	tiers, types []string
	text         string
}

type vocabulary []section

// groups are the shorthands that a section's heading may use.
var groups = strings.NewReplacer(
	"all", "plain neon avx2 avx512",
	"vector", "neon avx2 avx512",
	"x86", "avx2 avx512",
	"ints", "i8 i16 i32 i64",
	"floats", "f32 f64",
	"stored", "b8 u8 u16 u32 u64 f16 bf16 r64",
)

func readVocabulary(folder string) (words vocabulary) {
	for _, name := range must(filepath.Glob(filepath.Join(folder, "*.go"))) {
		for _, text := range strings.Split(string(must(os.ReadFile(name))), "\n//lane:for ")[1:] {
			heading, text, _ := strings.Cut(text, "\n")
			tiers, types, _ := strings.Cut(groups.Replace(heading), ":")
			words = append(words, section{strings.Fields(tiers), strings.Fields(types), text})
		}
	}
	return words
}

func (words vocabulary) instantiate(t tier, lane laneType) string {
	var body strings.Builder
	for _, s := range words {
		if slices.Contains(s.tiers, t.name) && slices.Contains(s.types, lane.name) {
			body.WriteString(s.text + "\n")
		}
	}
	lanes, width := t.lanes(lane), 8*lane.size
	shape := func(kind string, lanes int) string { return fmt.Sprintf("%sx%d", kind, lanes) }
	return strings.NewReplacer(
		"VEC", shape(lane.stored, lanes),
		"XMM", shape(lane.stored, 16/lane.size),
		"HALF", shape(lane.stored, lanes/2),
		"MASK", shape(fmt.Sprint("Mask", width), lanes),
		"INTS", shape(fmt.Sprint("Int", width), lanes),
		"BYTES", shape("Int8", t.bytes),
		"SIGNED", fmt.Sprint("i", width),
		"ELEM", strings.ToLower(lane.stored),
		"WIDTH", strconv.Itoa(width),
		"LANES", strconv.Itoa(lanes),
		"DTYPE", lane.dtype,
		"TIER", t.constant,
	).Replace(body.String())
}

// qualifiers returns every x for which the declarations in body hold an x.y.
func qualifiers(body string) map[string]bool {
	used := map[string]bool{}
	file := must(parser.ParseFile(token.NewFileSet(), "", "package p\n"+body, parser.SkipObjectResolution))
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok {
				used[name.Name] = true
			}
		}
	}
	return used
}
