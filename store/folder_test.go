package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"
)

func starFolder(t *testing.T, leaves int) string {
	dir := t.TempDir()
	s, g := openTest(t, dir, Options{})
	must(t, errors.Join(g.Write(t.Context(), addStar(leaves)), s.Close()))
	return dir
}

func copyFolder(t *testing.T, dir string) string {
	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func glob(t *testing.T, dir, pattern string) []string {
	names, err := filepath.Glob(filepath.Join(dir, pattern))
	must(t, err)
	return names
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	dir := starFolder(t, 1)
	s, _ := openTest(t, dir, Options{})
	must(t, errors.Join(s.commitValues(map[string][]byte{formatKey: encodeVersion(41)}), s.Close()))
	_, err := Open(dir, Options{})
	if wantError(t, err, ErrNewerFormat); !strings.Contains(err.Error(), "version 41") {
		t.Errorf("%v does not name the version", err)
	}
}

func TestWhatACrashLeavesOpens(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the files of an open database cannot be copied")
	}
	dir := starFolder(t, 2)
	_, g := openTest(t, dir, Options{})
	must(t, g.Write(t.Context(), addStar(5)))
	for _, options := range []Options{{}, {ReadOnly: true}} {
		crashed := copyFolder(t, dir)
		must(t, errors.Join(os.WriteFile(filepath.Join(crashed, "00009.mem"), nil, 0o600), os.WriteFile(filepath.Join(crashed, "000009.vlog"), nil, 0o600)))
		if _, g := openTest(t, crashed, options); checkedEdges(t, g) != 5 {
			t.Errorf("with %+v the last commit is lost", options)
		}
	}
}

func TestADamagedFileIsReported(t *testing.T) {
	dir := starFolder(t, 300)
	for _, name := range append(glob(t, dir, "*.sst"), glob(t, dir, badger.ManifestFilename)...) {
		content, err := os.ReadFile(name)
		must(t, err)
		versions := [][]byte{nil, content[:len(content)/2], content[:len(content)-1]}
		for _, at := range []int{0, 9, len(content) / 3, len(content) / 2, len(content) - 12, len(content) - 3, len(content) - 1} {
			flipped := bytes.Clone(content)
			flipped[at] ^= 0x55
			versions = append(versions, flipped)
		}
		for i, version := range versions {
			damaged := copyFolder(t, dir)
			must(t, os.WriteFile(filepath.Join(damaged, filepath.Base(name)), version, 0o600))
			if _, err := Open(damaged, Options{}); !errors.Is(err, ErrDamaged) {
				t.Errorf("damage %d to %s gives %v", i, filepath.Base(name), err)
			}
		}
		missing := copyFolder(t, dir)
		must(t, os.Remove(filepath.Join(missing, filepath.Base(name))))
		_, err = Open(missing, Options{})
		wantError(t, err, ErrDamaged)
	}
}

func TestShortRunsDoNotPileUpTables(t *testing.T) {
	dir := t.TempDir()
	for run := range 12 {
		s, g := openTest(t, dir, Options{})
		must(t, errors.Join(g.Write(t.Context(), addStar(run+1)), s.Close()))
	}
	if tables := glob(t, dir, "*.sst"); len(tables) > 2 {
		t.Errorf("12 runs left %d tables", len(tables))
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

func TestAFolderOfOtherFilesIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o600))
	_, err := Open(dir, Options{})
	if wantError(t, err, ErrNoDatabase); len(glob(t, dir, "*")) != 1 {
		t.Error("files were created")
	}
}
