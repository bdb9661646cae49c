package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

func TestAFolderIsPrivate(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("files have no mode bits")
	}
	s, _ := openTest(t, "", Options{InMemory: true})
	var backup bytes.Buffer
	must(t, s.Backup(t.Context(), &backup))
	opened, restored, old, shared := t.TempDir(), t.TempDir(), starFolder(t, 1), starFolder(t, 1)
	must(t, os.Chmod(filepath.Join(shared, "gelsumm.lock"), 0o644))
	for dir, want := range map[string]os.FileMode{opened: 0o700, restored: 0o700, old: 0o700, shared: 0o755} {
		must(t, os.Chmod(dir, 0o755))
		if dir == restored {
			must(t, Restore(t.Context(), dir, &backup))
		} else {
			openTest(t, dir, Options{})
		}
		info, err := os.Stat(dir)
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", dir, info.Mode().Perm(), want)
		}
	}
}

// A table that opening leaves unverified stands for an old one of a large database.
func TestDamageBeyondWhatOpeningVerifiesIsReported(t *testing.T) {
	t.Parallel()
	id := func(i int) string { return fmt.Sprintf("%04d-%d-%s", i, i*7919, strings.Repeat("x", 1000)) }
	dir := t.TempDir()
	s, g := openTest(t, dir, Options{})
	must(t, g.Write(t.Context(), func(w *Writer) error {
		for i := range 3000 { // their ids fill more than the first table
			w.SetValue(fmt.Sprintf("%04d", i), "value "+id(i))
			w.AddNode(id(i))
		}
		return nil
	}))
	must(t, s.Close())
	for _, damaged := range []struct {
		text string
		read func(*View)
	}{
		{id(2900)[4:] + "\xff\xff\xff\xff", func(v *View) { v.Number(id(2900)) }}, // a version follows a key
		{"value " + id(2900), func(v *View) { v.Value("2900") }},
		{"value " + id(2900), func(v *View) { _ = maps.Collect(v.Values(t.Context())) }},
	} {
		copied := copyFolder(t, dir)
		name := filepath.Join(copied, filesWith(t, copied, damaged.text)[0])
		content, err := os.ReadFile(name)
		must(t, err)
		content[bytes.Index(content, []byte(damaged.text))+100] ^= 1
		must(t, os.WriteFile(name, content, 0o600))
		for _, readOnly := range []bool{true, false} {
			s, g := openTest(t, copied, Options{ReadOnly: readOnly, verifyBytes: -1})
			v, err := g.View()
			must(t, err)
			if v.Number(id(0)) == csr.None {
				t.Errorf("a sound table gives %v", v.Err())
			}
			damaged.read(v)
			v.Close()
			wantError(t, v.Err(), ErrDamaged)
			if !readOnly { // or a compaction would lose the keys for good
				wantError(t, graphOf(t, s, "other").Write(t.Context(), addStar(1)), ErrDamaged)
			}
			must(t, s.Close())
		}
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	dir := starFolder(t, 1)
	s, _ := openTest(t, dir, Options{})
	must(t, errors.Join(s.commitValues(map[string][]byte{codec.FormatKey: commit.EncodeVersion(41)}), s.Close()))
	_, err := Open(dir, Options{})
	wantError(t, err, ErrNewerFormat)
	if !strings.Contains(err.Error(), "version 41") {
		t.Errorf("%v does not name the version", err)
	}
}

func TestReadersShareAndAWriterExcludes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Badger cannot open read-only")
	}
	dir := starFolder(t, 1)
	first, _ := openTest(t, dir, Options{ReadOnly: true})
	second, g := openTest(t, dir, Options{ReadOnly: true})
	wantError(t, g.Write(t.Context(), addStar(2)), ErrReadOnly)
	_, err := Open(dir, Options{})
	wantError(t, err, ErrInUse)
	must(t, errors.Join(first.Close(), second.Close()))
	openTest(t, dir, Options{})
	_, err = Open(dir, Options{ReadOnly: true})
	wantError(t, err, ErrInUse)
}

func TestAJournalInOurFolderIsSettledAtOpening(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the files of an open database cannot be copied")
	}
	// Growing a star from 3 leaves to 9 is these values, which go through a journal as a large commit's would.
	dir := starFolder(t, 3)
	grown, g := openTest(t, copyFolder(t, dir), Options{})
	must(t, g.Write(t.Context(), addStar(9)))
	values := map[string][]byte{}
	must(t, grown.db.EachItem([]byte(g.keys), func(item *badger.Item) (err error) {
		values[string(item.Key())], err = item.ValueCopy(nil)
		return err
	}))
	for _, sealed := range []bool{false, true} {
		dir, edges := copyFolder(t, dir), 3
		s, _ := openTest(t, dir, Options{})
		must(t, s.writeJournal("g", values))
		if sealed {
			edges = 9
			first := slices.Min(slices.Collect(maps.Keys(values))) // and carrying it out has begun
			must(t, s.commitValues(map[string][]byte{string(commit.JournalKey("g")): {1}, first: values[first]}))
		}
		killed := copyFolder(t, dir)
		must(t, s.Close())
		for state, files := range map[string]string{"killed": killed, "closed": dir} {
			for _, readOnly := range []bool{false, true} {
				s, g := openTest(t, copyFolder(t, files), Options{ReadOnly: readOnly})
				mayStay := readOnly && !sealed && state == "closed" // nothing makes this reader write
				if got, left := checkedEdges(t, g), countKeys(t, s, []byte(codec.JournalPrefix)); got != edges || left > 0 != mayStay {
					t.Errorf("sealed %v, %s, read-only %v: %d edges, want %d, and %d journal keys", sealed, state, readOnly, got, edges, left)
				}
				must(t, s.Close())
			}
		}
	}
}
