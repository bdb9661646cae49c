package dynamic

import (
	"fmt"

	"golang.org/x/sys/windows"
)

// open looks only where drivers are installed, never in the working directory.
func open(library string) (uintptr, error) {
	handle, err := windows.LoadLibraryEx(library, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", library, err)
	}
	return uintptr(handle), nil
}

func find(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}
