// Package doctest runs what the docs show against this code: today's docs, and with -release those of a release.
package doctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/gelsumm/gelsumm"
	root   = "../.."
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// pagesOf returns the README and the pages under docs, by their paths in a checkout.
func pagesOf(checkout string) map[string]string {
	pages := map[string]string{}
	for _, path := range append(must(filepath.Glob(filepath.Join(checkout, "docs/*.md"))), filepath.Join(checkout, "README.md")) {
		pages[must(filepath.Rel(checkout, path))] = string(must(os.ReadFile(path)))
	}
	return pages
}

// matches returns the first group of each match of a pattern.
func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// codeSpans returns what stands between single backticks.
func codeSpans(page string) []string {
	return matches("`([^`\n]+)`", regexp.MustCompile("(?s)```.*?```").ReplaceAllString(page, ""))
}

// A workshop is a user's machine: today's command, a folder of sample files, and a module that imports today's code.
type workshop struct {
	bin, sample, module string
	allowed             []string // the examples that may fail
}

func newWorkshop(t *testing.T) *workshop {
	if testing.Short() {
		t.Skip("builds the command")
	}
	w := &workshop{bin: t.TempDir(), sample: copyOf(t, "testdata/sample"), module: t.TempDir()}
	check(os.CopyFS(filepath.Join(w.sample, "query/examples"), os.DirFS(filepath.Join(root, "query/examples"))))
	w.mustRun(t, root, "go", "build", "-o", w.bin, "./cmd/gelsumm")
	w.mustRun(t, w.sample, "sh", "make.sh")
	w.mustRun(t, w.module, "go", "mod", "init", "example.com/user")
	w.mustRun(t, w.module, "go", "work", "init", ".", must(filepath.Abs(root)))
	return w
}

func (w *workshop) run(dir, program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	command.Dir = dir
	command.Env = append(command.Environ(), "PATH="+w.bin+string(os.PathListSeparator)+os.Getenv("PATH"), "SAMPLE="+w.sample)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (w *workshop) mustRun(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	output, err := w.run(dir, program, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)
	}
	return output
}

// write puts a file in the user's module.
func (w *workshop) write(path, text string) {
	path = filepath.Join(w.module, path)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
}

// broken fails the test, unless the changelog lists the example as a break.
func (w *workshop) broken(t *testing.T, example, why string) {
	t.Helper()
	if !slices.Contains(w.allowed, example) {
		t.Errorf("`%s` does not work: %s", example, why)
	}
}

func copyOf(t *testing.T, folder string) string {
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS(folder)))
	return dir
}

func TestTheDocsExamplesWork(t *testing.T) {
	w, pages := newWorkshop(t), pagesOf(root)
	t.Run("commands", func(t *testing.T) { w.runCommands(t, pages) })
	t.Run("go", func(t *testing.T) { w.runGo(t, pages) })
}
