package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

// sample is a module's packages, each after those that it imports.
const sample = `m/internal/deep
package deep
type Cell struct{ Value int; hidden int }
type base struct{}
func (base) Promoted() {}
type Box[T any] struct{ base; Item T }
func (*Box[T]) Open() {}
---m/internal/shown
package shown
import "m/internal/deep"
type Graph struct{ Nodes int; private Private }
func (*Graph) Cells() map[string][]deep.Box[deep.Cell] { return nil }
func (Graph) Order() int { return 0 }
type Private struct{ Graph *Graph; Secret int }
func Helper() {}
---m/internal/unseen
package unseen
---m/api
package api
import "m/internal/shown"
func Load() *shown.Graph { return nil }
func Save(name string) {}
type Edge struct{ A, B string }
type Stats struct{ W, X, Y, Z int }
type Options struct{ Sum bool }
type Source interface{ Next() }
---m/extra
package extra`

func (m module) Import(path string) (*types.Package, error) { return m[path], nil }

func check(t *testing.T, text string) module {
	m, files := module{}, token.NewFileSet()
	for part := range strings.SplitSeq(text, "---") {
		path, source, _ := strings.Cut(part, "\n")
		file, err := parser.ParseFile(files, path, source, 0)
		if err != nil {
			t.Fatal(err)
		}
		m[path], err = (&types.Config{Importer: m}).Check(path, files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func TestBreaks(t *testing.T) {
	for _, c := range []struct{ name, from, to, want string }{
		{"function removed", "func Save", "func save", "api: Save: removed"},
		{"argument changed", "name string", "name []byte", "api: Save: changed"},
		{"package removed", "m/extra", "m/other", "m/extra: package removed"},
		{"interface grown", "Next()", "Next(); Close()", "Source.Close: added"},
		{"small struct grown", "A, B string", "A, B, C string", "Edge: the fields"},
		{"small struct reordered", "A, B string", "B, A string", "Edge: the fields"},
		{"exposed field", "Nodes int", "Nodes uint", "shown: Graph.Nodes: changed"},
		{"exposed method", "Order()", "order()", "shown: Graph.Order: removed"},
		{"exposed pointer method", "Cells()", "cells()", "shown: (*Graph).Cells: removed"},
		{"exposed type argument", "Value int", "value int", "deep: Cell.Value: removed"},
		{"exposed generic method", "Open()", "open()", "Open: removed"},
		{"exposed generic field", "Item T", "item T", "Item: removed"},
		{"promoted method", "Promoted()", "promoted()", "Promoted"},
		{"exposed package moved", "m/internal/deep", "m/api/internal/deep", "m/internal/deep: package removed"},
		{"function added", "func Save", "func New() {}; func Save", ""},
		{"large struct grown", "Z int", "Z, More int", ""},
		{"options grown", "Sum bool", "Sum, More bool", ""},
		{"internal function removed", "func Helper", "func helper", ""},
		{"unexposed type changed", "Graph *Graph; Secret int", "", ""},
		{"unexposed package moved", "m/internal/unseen", "m/api/internal/unseen", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if !strings.Contains(sample, c.from) {
				t.Fatalf("the sample lacks %q", c.from)
			}
			got := strings.Join(breaks(check(t, sample), check(t, strings.ReplaceAll(sample, c.from, c.to))), "\n")
			if !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
