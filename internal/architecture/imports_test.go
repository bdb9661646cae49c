// Package architecture_test holds the rules of docs/architecture.md.
package architecture_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gelsumm/gelsumm/"

// mayImport lists, for each layer, the others that it may import in addition to internal.
var mayImport = map[string][]string{
	"internal":       {},
	"store":          {},
	"summarize":      {},
	"index":          {"store", "summarize"},
	"embed":          {"summarize"},
	"embed/gnn":      {"summarize", "embed"},
	"embed/gpu":      {"summarize", "embed"},
	"query":          {"store", "summarize", "index", "embed"},
	"query/graphio":  {"query"},
	"query/eval":     {"query"},
	"query/plot":     {"query"},
	"query/replica":  {"store", "query", "query/graphio"},
	"query/examples": {"query", "query/graphio", "query/eval", "query/replica"},
	"internal/bench": {"embed/gnn", "embed/gpu", "query", "query/graphio", "query/eval"},
	"cmd":            {"embed/gnn", "embed/gpu", "query", "query/graphio", "query/eval", "query/plot"},
}

// layer returns the longest name in mayImport that is the package or a folder above it.
func layer(pkg string) (longest string) {
	for name := range mayImport {
		if strings.HasPrefix(pkg+"/", module+name+"/") && len(name) > len(longest) {
			longest = name
		}
	}
	return longest
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	output, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestImportsPointOneWay(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...") {
		fields := strings.Fields(line)
		pkg, from := fields[0], layer(fields[0])
		if from == "" {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, imported := range fields[1:] {
			to := layer(imported)
			if to != "" && to != from && to != "internal" && !slices.Contains(mayImport[from], to) {
				t.Errorf("%s imports %s", pkg, imported)
			}
			if imported == "C" || strings.Contains(imported, "dgraph-io/badger") && from != "store" {
				t.Errorf("%s imports %s", pkg, imported)
			}
		}
	}
}

func TestThePartsOfQueryDoNotDependOnIt(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"query/internal/...") {
		if fields := strings.Fields(line); slices.Contains(fields[1:], module+"query") {
			t.Errorf("%s depends on query", fields[0])
		}
	}
}

func TestQueryLinksNothingOptional(t *testing.T) {
	for _, pkg := range goList(t, "-deps", module+"query") {
		for _, optional := range []string{"gorgonia", "parquet", "gonum.org/v1/plot", "cobra", "expr-lang", "purego", "x/image"} {
			if strings.Contains(pkg, optional) {
				t.Errorf("query links %s", pkg)
			}
		}
	}
}

func TestOnlyReplicasLinkNATS(t *testing.T) {
	mayLink := []string{"query/replica", "query/examples/service", "query/examples/cluster", "internal/natscluster"}
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...") {
		pkg, deps, _ := strings.Cut(line, " ")
		if strings.Contains(deps, "nats-io") && !slices.ContainsFunc(mayLink, func(name string) bool { return strings.HasPrefix(pkg, module+name) }) {
			t.Errorf("%s links NATS", pkg)
		}
		if strings.Contains(deps, "nats-server") && layer(pkg) == "query/replica" {
			t.Errorf("%s links NATS's server", pkg)
		}
	}
}
