package doctest

import (
	"flag"
	"fmt"
	"go/types"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var release = flag.String("release", "", "the `folder` of a release's source, whose docs must hold for this code")

// promised holds the packages whose documented names are kept.
var promised = []string{"query", "query/graphio", "query/eval", "query/plot", "embed/gnn", "embed/gpu"}

func TestTheReleasedDocsHold(t *testing.T) {
	if *release == "" {
		t.Skip("needs -release; .ci/promises gives it")
	}
	w, pages := newWorkshop(t), pagesOf(*release)
	// These pages are for those who change gelsumm.
	for _, page := range []string{"docs/architecture.md", "docs/format.md", "docs/algorithms.md"} {
		delete(pages, page)
	}
	for _, breaks := range matches(`(?s)\n### Breaking changes\n(.*?)(?:\n##|\z)`, string(must(os.ReadFile(root+"/CHANGELOG.md")))) {
		w.allowed = append(w.allowed, matches("(?m)^\\| `([^`]+)`", breaks)...)
	}
	var spans []string
	for _, page := range pages {
		spans = append(spans, codeSpans(page)...)
	}
	t.Run("commands", func(t *testing.T) { w.runCommands(t, pages) })
	t.Run("flags", func(t *testing.T) { w.checkFlags(t, spans) })
	t.Run("go", func(t *testing.T) { w.runGo(t, pages) })
	t.Run("names", func(t *testing.T) { w.checkNames(t, spans) })
	t.Run("examples", w.runExamples)
}

// checkFlags requires each released command to keep those of its flags that the docs name.
func (w *workshop) checkFlags(t *testing.T, spans []string) {
	released, current := filepath.Join(t.TempDir(), "gelsumm"), filepath.Join(w.bin, "gelsumm")
	w.mustRun(t, *release, "go", "build", "-buildvcs=false", "-o", released, "./cmd/gelsumm")
	completions := func(program string, args ...string) []string {
		return matches(`(?m)^([\w-]+)\t`, w.mustRun(t, ".", program, append([]string{"__complete"}, args...)...))
	}
	words := matches(`([\w-]+)`, strings.Join(spans, " "))
	commands := completions(current, "")
	for _, command := range completions(released, "") {
		if !slices.Contains(commands, command) {
			w.broken(t, command, "there is no such command")
			continue
		}
		flags := completions(current, command, "-")
		for _, name := range completions(released, command, "-") {
			// The tables of settings name their flags without the dashes.
			shown := slices.Contains(words, name) || slices.Contains(spans, strings.TrimPrefix(name, "--"))
			if !shown || slices.Contains(flags, name) {
				continue
			}
			// A hidden flag still works.
			if output, _ := w.run(".", current, command, name, "--help"); strings.Contains(output, "gelsumm: unknown ") {
				w.broken(t, command+" "+name, output)
			}
		}
	}
}

// checkNames compiles a use, with its released type, of each exported name that the docs mention.
func (w *workshop) checkNames(t *testing.T, spans []string) {
	uses := releasedUses(matches(`\b([A-Z]\w*)`, strings.Join(spans, " ")))
	if len(uses.byName) == 0 {
		t.Fatal("the docs name nothing")
	}
	names := slices.Sorted(maps.Keys(uses.byName))
	t.Log(names)
	file := "package names"
	for _, pkg := range slices.Sorted(maps.Keys(uses.imports)) {
		file += fmt.Sprintf("; import %q", pkg)
	}
	for _, name := range names {
		file += "\n" + uses.byName[name]
	}
	w.write("names/names.go", file)
	output, err := w.run(w.module, "go", "build", "-gcflags=-e", "./names")
	complaints := regexp.MustCompile(`names\.go:(\d+):\d+: (.*)`).FindAllStringSubmatch(output, -1)
	if err != nil && (len(complaints) == 0 || complaints[0][1] == "1") {
		t.Fatal(output)
	}
	for _, complaint := range complaints {
		w.broken(t, names[must(strconv.Atoi(complaint[1]))-2], complaint[2])
	}
}

// uses holds a line of Go for each name, such as query.Open or query.Tx.SetEdge, and the packages that those lines need.
type uses struct {
	byName  map[string]string
	imports map[string]bool
}

// releasedUses returns uses of the release's declarations, fields and methods that have one of these names.
func releasedUses(shown []string) uses {
	u := uses{map[string]string{}, map[string]bool{}}
	var patterns []string
	for _, pkg := range promised {
		patterns = append(patterns, "./"+pkg)
	}
	for _, pkg := range must(packages.Load(&packages.Config{Dir: *release, Mode: packages.NeedName | packages.NeedTypes}, patterns...)) {
		for _, name := range pkg.Types.Scope().Names() {
			object, qualified := pkg.Types.Scope().Lookup(name), pkg.Name+"."+name
			if !object.Exported() {
				continue
			}
			if slices.Contains(shown, name) {
				u.add(pkg.PkgPath, qualified, qualified, object)
			}
			for _, member := range membersOf(object) {
				if slices.Contains(shown, member.Name()) {
					u.add(pkg.PkgPath, qualified+"."+member.Name(), fmt.Sprintf("new(%s).%s", qualified, member.Name()), member)
				}
			}
		}
	}
	return u
}

// membersOf returns the methods and fields of a type, unless it is an interface.
func membersOf(object types.Object) (members []types.Object) {
	if _, ok := object.(*types.TypeName); !ok {
		return nil
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		members = append(members, method.Obj())
	}
	if fields, ok := object.Type().Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			members = append(members, field)
		}
	}
	return members
}

// add notes a use of an object. Its type is left out if that is from a package which is not promised.
func (u uses) add(pkg, name, expression string, object types.Object) {
	needs := []string{pkg}
	kind := types.TypeString(object.Type(), func(p *types.Package) string {
		needs = append(needs, p.Path())
		return path.Base(p.Path())
	})
	if _, ok := object.(*types.TypeName); ok {
		u.byName[name], u.imports[pkg] = "var _ "+expression, true
		return
	}
	if strings.HasPrefix(kind, "untyped") || slices.ContainsFunc(needs, func(p string) bool {
		inner, ours := strings.CutPrefix(p, module+"/")
		return ours && !slices.Contains(promised, inner)
	}) {
		kind, needs = "", needs[:1]
	}
	for _, p := range needs {
		u.imports[p] = true
	}
	u.byName[name] = fmt.Sprintf("var _ %s = %s", strings.ReplaceAll(kind, "#", "_"), expression) // the compiler names some results #rv1
}

// runExamples runs the examples of the release's Go reference, and the tutorial's service with its tests.
func (w *workshop) runExamples(t *testing.T) {
	for _, pattern := range []string{"query/example*_test.go", "query/*/example*_test.go", "query/examples/service/*", "docs/tutorial.md"} {
		for _, file := range must(filepath.Glob(filepath.Join(*release, pattern))) {
			w.write(must(filepath.Rel(*release, file)), string(must(os.ReadFile(file))))
		}
	}
	output, err := w.run(w.module, "go", "test", "-vet=off", "./query/...")
	failed := matches(`(?m)^--- FAIL: (\w+)`, output)
	if err != nil && (len(failed) == 0 || strings.Contains(output, " failed]")) {
		t.Fatal(output)
	}
	for _, name := range failed {
		w.broken(t, name, output)
	}
}
