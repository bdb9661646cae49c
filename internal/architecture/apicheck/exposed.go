package main

import (
	"cmp"
	"go/types"
	"slices"
	"strings"
)

// module holds a module's importable packages by path.
type module map[string]*types.Package

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// exposedInternals returns the types of internal packages that a program can reach from the exported names of
// the others, through any chain of exported fields, methods, arguments and results.
func exposedInternals(m module) (exposed []*types.TypeName) {
	w := walker{module: m, seen: map[*types.TypeName]bool{}}
	for path, pkg := range m {
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() && !isInternal(path) {
				w.walk(object.Type())
			}
		}
	}
	for name := range w.seen {
		if isInternal(name.Pkg().Path()) {
			exposed = append(exposed, name)
		}
	}
	slices.SortFunc(exposed, func(a, b *types.TypeName) int {
		return cmp.Or(cmp.Compare(a.Pkg().Path(), b.Pkg().Path()), cmp.Compare(a.Name(), b.Name()))
	})
	return exposed
}

// walker collects the module's defined types that a type leads to.
type walker struct {
	module module
	seen   map[*types.TypeName]bool
}

func (w walker) walk(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		w.walkNamed(t)
	case *types.Map:
		w.walk(t.Key())
		w.walk(t.Elem())
	case interface{ Elem() types.Type }: // a pointer, slice, array or channel
		w.walk(t.Elem())
	case *types.Signature:
		for parameter := range t.TypeParams().TypeParams() {
			w.walk(parameter.Constraint())
		}
		w.walk(t.Params())
		w.walk(t.Results())
	case *types.Tuple:
		for variable := range t.Variables() {
			w.walk(variable.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				w.walk(field.Type())
			}
		}
	case *types.Interface:
		for method := range t.Methods() {
			if method.Exported() {
				w.walk(method.Type())
			}
		}
	}
}

func (w walker) walkNamed(t *types.Named) {
	for argument := range t.TypeArgs().Types() {
		w.walk(argument)
	}
	name := t.Obj()
	if name.Pkg() == nil || w.module[name.Pkg().Path()] == nil || w.seen[name] {
		return
	}
	w.seen[name] = true
	w.walk(t.Origin().Underlying())
	for method := range t.Origin().Methods() {
		if method.Exported() {
			w.walk(method.Type())
		}
	}
}
