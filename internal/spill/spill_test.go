package spill

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"
)

func started(t *testing.T, place Place, required bool) *Area {
	t.Helper()
	a := New(place)
	a.Start(required)
	t.Cleanup(a.Close)
	return a
}

func try(a *Area, bytes int) error {
	s, err := Make[byte](a, bytes)
	if err == nil {
		s[bytes-1] = 1
	}
	return err
}

// made returns the result of an allocation that must succeed.
func made[T any](s []T, err error) []T {
	if err != nil {
		panic(err)
	}
	return s
}

func TestArraysAreZeroedApartAndNameless(t *testing.T) {
	dir := t.TempDir()
	a := started(t, Place{Folders: []string{filepath.Join(dir, "absent"), dir}}, true)
	var arrays [][]uint32
	for i, n := range []int{1, 7, 200_000, 100_000, 3, 1 << 20} {
		s := made(Make[uint32](a, n))
		if len(s) != n || cap(s) != n || slices.Max(s) != 0 {
			t.Fatalf("asked for %d zeros, and got %d with room for %d", n, len(s), cap(s))
		}
		for j := range s {
			s[j] = uint32(i)
		}
		arrays = append(arrays, s)
	}
	for i, s := range arrays {
		if slices.Min(s) != uint32(i) || slices.Max(s) != uint32(i) {
			t.Errorf("array %d was overwritten", i)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 && runtime.GOOS != "windows" || Bytes() < 5<<20 {
		t.Errorf("%d bytes are mapped, and the folder holds %v", Bytes(), entries)
	}
}

func TestFilesAreFreed(t *testing.T) {
	place := Place{Folders: []string{t.TempDir()}}
	a := started(t, place, true)
	var s []uint64
	for i := range uint64(1 << 20) {
		s = made(Append(a, s, i))
	}
	grown := Bytes()
	if !slices.IsSorted(s) || s[1] != 1 || grown < 8*len(s) || grown > 12*len(s) {
		t.Errorf("%d numbers take %d bytes", len(s), grown)
	}
	part := a.Part()
	made(Clone(part, s))
	part.Close()
	if Bytes() != grown {
		t.Errorf("a closed part left %d bytes", Bytes()-grown)
	}
	made(Clone(a.Part(), s))
	a.Close()
	if Bytes() != 0 || try(a, 1) == nil {
		t.Errorf("a closed area has %d bytes, or makes arrays", Bytes())
	}
	forgotten := New(place).Part()
	forgotten.Start(true)
	made(Make[byte](forgotten, 1))
	for began := time.Now(); Bytes() > 0; runtime.GC() {
		if time.Since(began) > time.Minute {
			t.Fatal("an area that is garbage keeps its files")
		}
	}
}

func TestAFullDiskIsAnErrorOnlyIfFilesAreRequired(t *testing.T) {
	full := Place{Folders: []string{t.TempDir()}, Room: func(int) error { return ErrDiskFull }}
	if err := errors.Join(try(nil, 1), try(New(full), 1), try(started(t, full, false), 1)); err != nil {
		t.Error(err)
	}
	a := started(t, full, true)
	short := []byte{1, 2}
	cloned, cloneErr := Clone(a, short)
	grown, growErr := Grow(a, short, ownFileBytes)
	_, _, pairErr := MakePair[byte, int](a, 1)
	for _, err := range []error{try(a, 1), cloneErr, growErr, pairErr} {
		if !errors.Is(err, ErrDiskFull) || !errors.Is(err, ErrFailed) {
			t.Errorf("got %v, want a full disk", err)
		}
	}
	if !slices.Equal(cloned, short) || !slices.Equal(grown, short) || Bytes() != 0 {
		t.Errorf("the failures left %v and %v, with %d bytes mapped", cloned, grown, Bytes())
	}
}
