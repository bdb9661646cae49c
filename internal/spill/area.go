// Package spill keeps large arrays in mapped files when they would not fit in memory. The system writes their
// pages out and reads them back as it needs to, so they should be read and written in order, or in long runs.
//
// The files have no name, so even a kill leaves nothing. Their space is reserved at once, so a full disk is an error.
package spill

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
)

var (
	// ErrFailed is wrapped by every error of this package.
	ErrFailed = errors.New("spilling to disk")
	// ErrDiskFull is the cause of a failure when the disk has no room.
	ErrDiskFull = errors.New("disk is too full")
)

// A Place says where files may be made.
type Place struct {
	// Folders are tried in order, but those that are themselves in memory come last.
	Folders []string
	// Room, if set, is asked before a file is made in the first of the Folders.
	Room func(bytes int) error
}

// An Area allocates the large arrays of one piece of work. It is safe for concurrent use. It allocates on the heap
// until Start is called, and in files after that. A nil Area always allocates on the heap.
//
// An array in a file does not keep its Area alive. It must not be used after the Area is closed or garbage collected.
type Area struct {
	*policy
	parent *Area // which a part keeps alive
	files  *files
}

// policy is what an Area shares with its parts.
type policy struct {
	place             Place
	started, required atomic.Bool
}

// files holds an Area's mappings.
type files struct {
	mu     sync.Mutex // guards the rest
	mapped []*mapping
	parts  []*files
	slab   []byte // the unused end of the last mapping that small arrays share
	shared int    // bytes in all such mappings
	closed bool
}

// New returns an Area that has not been started.
func New(place Place) *Area {
	return &Area{policy: &policy{place: place}, files: &files{}}
}

// Start makes later arrays go to files. If the disk refuses one, that is an error when required is set. Otherwise the
// array goes to the heap.
func (a *Area) Start(required bool) {
	if required {
		a.required.Store(true)
	}
	if !a.started.Swap(true) {
		for a.parent != nil {
			a = a.parent
		}
		runtime.AddCleanup(a, (*files).close, a.files)
	}
}

// Started reports whether new arrays go to files.
func (a *Area) Started() bool { return a != nil && a.started.Load() }

// Part returns an Area that is started and closed with this one, and can be closed sooner.
func (a *Area) Part() *Area {
	if a == nil {
		return nil
	}
	part := &Area{policy: a.policy, parent: a, files: &files{}}
	a.files.mu.Lock()
	defer a.files.mu.Unlock()
	a.files.parts = append(a.files.parts, part.files)
	return part
}

// Close frees the area's files.
func (a *Area) Close() {
	if a != nil {
		a.files.close()
	}
}

func (f *files) close() {
	f.mu.Lock()
	mapped, parts := f.mapped, f.parts
	f.mapped, f.parts, f.slab, f.closed = nil, nil, nil, true
	f.mu.Unlock()
	for _, m := range mapped {
		m.release()
	}
	for _, part := range parts {
		part.close()
	}
}
