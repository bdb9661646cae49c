// Package dynamic calls C libraries that are found at run time, without cgo.
package dynamic

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/ebitengine/purego"
)

// errMissing marks a library that could not be loaded.
var errMissing = errors.New("no driver")

// Bind loads a library for good, and points each field of *api at the function that its c tag names.
func Bind(api any, library string) error {
	handle, err := open(library)
	if err != nil {
		return fmt.Errorf("%w: %w", errMissing, err)
	}
	for field, value := range reflect.ValueOf(api).Elem().Fields() {
		name := field.Tag.Get("c")
		address, err := find(handle, name)
		if err != nil {
			return fmt.Errorf("%s is too old: it has no %s", library, name)
		}
		purego.RegisterFunc(value.Addr().Interface(), address)
	}
	return nil
}
