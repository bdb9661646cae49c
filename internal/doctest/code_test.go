package doctest

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// known holds the packages that a fragment may use without importing them.
var known = []string{
	"context", "errors", "expvar", "fmt", "io", "log", "log/slog", "os", "runtime/debug", "time", "gonum.org/v1/gonum/graph/network",
	module + "/query", module + "/query/eval", module + "/query/graphio", module + "/query/plot",
}

var importLine = regexp.MustCompile(`(?m)^import .*`)

// runGo compiles and runs each page's Go programs and fragments. The tutorial's are parts of a program that has its own test.
func (w *workshop) runGo(t *testing.T, pages map[string]string) {
	w.write("fragments/harness_test.go", string(must(os.ReadFile("testdata/harness_test.go"))))
	for page, text := range pages {
		for i, code := range matches("(?s)```go\n(.*?)```", text) {
			name := fmt.Sprint(strings.ReplaceAll(strings.TrimSuffix(filepath.Base(page), ".md"), "-", ""), i+1)
			first, _, _ := strings.Cut(code, "\n")
			switch {
			case page == "docs/tutorial.md":
			case page == "docs/replicas.md": // it is only compiled, since it would connect to a server
				w.write("fragments/"+name+"_test.go", strings.Replace(asTest(name, code), "{ run(t,", "{ t.SkipNow(); run(t,", 1))
			case first == "package main":
				w.write(name+"/main.go", code)
				w.mustRun(t, w.module, "go", "build", "-o", w.bin, "./"+name)
				w.mustRun(t, copyOf(t, w.sample), filepath.Join(w.bin, name))
			default:
				w.write("fragments/"+name+"_test.go", asTest(name, code))
			}
		}
	}
	w.mustRun(t, w.module, "go", "test", "-vet=off", "./fragments")
}

// asTest returns a test file that runs a fragment, and fails if that leaves an error in err.
func asTest(name, code string) string {
	var file strings.Builder
	fmt.Fprintf(&file, "package fragments\nimport \"testing\"\n%s\n", strings.Join(importLine.FindAllString(code, -1), "\n"))
	code = strings.ReplaceAll(importLine.ReplaceAllString(code, ""), "// handle err", "if err != nil { return err }")
	for _, pkg := range known {
		if pkg == module+"/query" || regexp.MustCompile(`\b`+path.Base(pkg)+`\.[A-Z]`).MatchString(code) {
			fmt.Fprintf(&file, "import %q\n", pkg)
		}
	}
	fmt.Fprintf(&file, "func Test_%s(t *testing.T) { run(t, func(db *query.DB) (err error) { {\n%s\n", name, code)
	for _, names := range matches(`(?m)^(\w+(?:, \w+)*) :=`, code) {
		for variable := range strings.SplitSeq(names, ", ") {
			if variable != "_" {
				fmt.Fprintf(&file, "_ = %s\n", variable)
			}
		}
	}
	file.WriteString("return err } }) }\n")
	return file.String()
}
