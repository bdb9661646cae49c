package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store/internal/commit"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func openTest(t testing.TB, dir string, options Options) (*Store, *Graph) {
	t.Helper()
	options.NoSync = true
	s, err := Open(dir, options)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	g, err := s.Graph("g")
	must(t, err)
	return s, g
}

// tinyBadger returns a handle whose transactions hold only some 1,600 entries.
func tinyBadger(t testing.TB) *badger.DB {
	t.Helper()
	db, err := badger.Open(badger.DefaultOptions("").WithInMemory(true).WithLogger(nil).
		WithMemTableSize(1 << 20).WithValueThreshold(100 << 10).WithBlockCacheSize(1 << 20))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func addStar(leaves int) func(*Writer) error {
	return func(w *Writer) error {
		for i := range leaves {
			w.SetTypedEdge(PlainEdge(w.AddNode("hub"), w.AddNode(fmt.Sprint(i)), 1))
		}
		return nil
	}
}

// checkedEdges verifies the graph and returns how many edges it has.
func checkedEdges(t testing.TB, g *Graph) int {
	t.Helper()
	v, err := g.View()
	must(t, err)
	defer v.Close()
	edges := v.CheckGraph(t.Context(), nil)
	must(t, v.Err())
	return len(edges.Targets) / 2
}

func countKeys(t testing.TB, s *Store, prefix []byte) (keys int) {
	t.Helper()
	must(t, s.db.EachItem(prefix, func(*badger.Item) error { keys++; return nil }))
	return keys
}

// commitValues writes keys as they are, past every check.
func (s *Store) commitValues(values map[string][]byte) error {
	out := s.db.Stream(context.Background(), nil)
	for key, value := range values {
		out.Put([]byte(key), value)
	}
	return out.Flush()
}

// writeJournal writes a part of a journal, and no seal.
func (s *Store) writeJournal(graph string, values map[string][]byte) error {
	part, err := msgpack.Marshal(values)
	return errors.Join(err, s.commitValues(map[string][]byte{string(commit.JournalKey(graph)) + "\x00\x00\x00\x07": part}))
}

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

// fingerprint changes if a file in dir is made, deleted or written.
func fingerprint(t *testing.T, dir string) (text string) {
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		must(t, err)
		text += fmt.Sprintln(entry.Name(), info.Size(), info.ModTime())
	}
	return text
}
