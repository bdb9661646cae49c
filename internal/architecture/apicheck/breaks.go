package main

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

// smallStruct is the most fields that a struct may have for callers to be likely to write it without
// their names, as in query.Edge{"a", "b", 1}. apidiff allows a new field, which would break them.
const smallStruct = 3

// breaks lists the changes from released to current that can stop a program from compiling.
//
// apidiff compares a type from another package by its name alone. So the internal packages that hold exposed
// types are compared too, and only the changes to those types count.
func breaks(released, current module) (found []string) {
	exposed := map[string][]string{}
	for _, name := range exposedInternals(released) {
		exposed[name.Pkg().Path()] = append(exposed[name.Pkg().Path()], name.Name())
	}
	for path, old := range released {
		if isInternal(path) && exposed[path] == nil {
			continue
		}
		if current[path] == nil {
			found = append(found, path+": package removed")
			continue
		}
		for _, message := range incompatible(old, current[path]) {
			if !isInternal(path) || slices.Contains(exposed[path], subject(message)) {
				found = append(found, path+": "+message)
			}
		}
	}
	slices.Sort(found)
	return found
}

func incompatible(old, current *types.Package) (messages []string) {
	for _, change := range apidiff.Changes(old, current).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	for _, name := range old.Scope().Names() {
		before, after := exportedStruct(old, name), exportedStruct(current, name)
		if before != nil && after != nil && isWrittenUnkeyed(name, before) && !slices.Equal(fieldNames(before), fieldNames(after)) {
			messages = append(messages, fmt.Sprintf("%s: the fields of a small struct changed from %v to %v", name, fieldNames(before), fieldNames(after)))
		}
	}
	return messages
}

// These match apidiff's messages, which begin "T:", "T.Field:", "(*T).Method:" or "Embedded.Method, method set of *T:".
var (
	methodSetOwner = regexp.MustCompile(`^[^:]*, method set of \*?(?:\S*\.)?(\w+)`)
	firstName      = regexp.MustCompile(`\w+`)
)

// subject returns the top-level name that a message is about.
func subject(message string) string {
	if match := methodSetOwner.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return firstName.FindString(message)
}

func exportedStruct(pkg *types.Package, name string) *types.Struct {
	object, ok := pkg.Scope().Lookup(name).(*types.TypeName)
	if !ok || !object.Exported() {
		return nil
	}
	fields, _ := object.Type().Underlying().(*types.Struct)
	return fields
}

func isWrittenUnkeyed(name string, s *types.Struct) bool {
	if strings.HasSuffix(name, "Options") || strings.HasSuffix(name, "Settings") {
		return false // these exist to grow
	}
	for field := range s.Fields() {
		if !field.Exported() {
			return false
		}
	}
	return s.NumFields() > 0 && s.NumFields() <= smallStruct
}

func fieldNames(s *types.Struct) (names []string) {
	for field := range s.Fields() {
		names = append(names, field.Name())
	}
	return names
}
