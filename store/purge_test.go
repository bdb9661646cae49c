package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// text returns a word with a tag at its end. Badger leaves out only the start that a key shares with another.
func text(tag string, i int) string {
	return fmt.Sprintf("%x%s", sha256.Sum256(fmt.Append(nil, tag, i)), tag)
}

// filesWith returns the files of a folder that hold a tag. Our tables are not compressed.
func filesWith(t *testing.T, dir, tag string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if !errors.Is(err, os.ErrNotExist) {
			must(t, err)
		}
		if bytes.Contains(content, []byte(tag)) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// addUsers adds nodes of about 10 KB, whose texts all end in the tag that tagOf gives. Its commits go through the journal.
func addUsers(t *testing.T, g *Graph, users int, tagOf func(int) string) {
	const batch = 250
	long := strings.Repeat("x", 3300)
	for first := 0; first < users; first += batch {
		must(t, g.Write(t.Context(), func(w *Writer) (err error) {
			for i := first; i < first+batch; i++ {
				word := text(tagOf(i), i)
				number := w.AddNode(word)
				w.SetNode(number, Node{ID: word, Labels: []string{word}})
				w.SetTypedEdge(PlainEdge(number, w.AddNode("hub"), 1))
				err = errors.Join(err, w.SetProperties(number, map[string]any{"mail": word, "a": long, "b": long, "c": long}))
			}
			return err
		}))
	}
}

func TestADroppedGraphLeavesNoBytes(t *testing.T) {
	t.Parallel()
	for _, madeAgain := range []bool{false, true} {
		dir := t.TempDir()
		s, g := openTest(t, dir, Options{})
		must(t, graphOf(t, s, "kept").Write(t.Context(), addStar(300)))
		// A compaction while a snapshot is open takes the journal's old parts to the last level, as long use does.
		early := s.db.Badger.NewTransaction(false)
		addUsers(t, g, 500, func(int) string { return "SECRET" })
		must(t, errors.Join(g.journal.AwaitApplied(t.Context()), s.commitValues(map[string][]byte{"flush": {}}), s.db.Badger.DropPrefix([]byte("flush"))))
		early.Discard()
		if len(filesWith(t, dir, "SECRET")) == 0 {
			t.Fatal("the scan finds nothing")
		}
		v, err := g.View()
		must(t, err)
		if !madeAgain {
			v.Close()
		}
		must(t, g.WriteAndFree(t.Context(), destroy))
		if madeAgain {
			must(t, g.Write(t.Context(), addStar(3)))
			v.Close()
			g.sweeper.Wait()
		}
		if files := filesWith(t, dir, "SECRET"); len(files) > 0 || checkedEdges(t, graphOf(t, s, "kept")) != 300 {
			t.Errorf("made again %v: the graph is still in %v, or the other has changed", madeAgain, files)
		}
		must(t, s.Close())
	}
}

func TestPurgeErasesAllThatWasRemoved(t *testing.T) {
	t.Parallel()
	const users, every = 2000, 100
	dir := t.TempDir()
	s, g := openTest(t, dir, Options{})
	addUsers(t, g, users, func(i int) string { return map[bool]string{true: "SECRET", false: "KEPT"}[i%every == 0] })
	gone := graphOf(t, s, "SECRET graph")
	must(t, errors.Join(gone.Write(t.Context(), addStar(5)), g.Write(t.Context(), func(w *Writer) error {
		w.SetValue("token", "SECRET")
		w.SetValue(text("SECRET", 0), "value")
		return w.SetProperties(w.Number("hub"), map[string]any{"mail": "SECRET"})
	}), s.Close()))

	s, g = openTest(t, dir, Options{})
	old, err := g.View()
	must(t, err)
	defer old.Close()
	abandoned, err := g.NewStagingArea(t.Context())
	must(t, err)
	abandoned.PutBlob('b', "SECRET")
	must(t, abandoned.Flush())
	abandoned.Close()
	must(t, errors.Join(graphOf(t, s, "SECRET graph").Write(t.Context(), destroy), g.Write(t.Context(), func(w *Writer) error {
		for i := 0; i < users; i += every {
			w.RemoveNode(w.Number(text("SECRET", i)))
		}
		w.SetValue("token", "new")
		w.SetValue(text("SECRET", 0), "")
		return w.SetProperties(w.Number("hub"), map[string]any{"mail": "new"})
	})))

	short, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	wantError(t, s.Purge(short), context.DeadlineExceeded)
	if mail := old.Properties(old.Number(text("SECRET", every)))["mail"]; mail != text("SECRET", every) || len(filesWith(t, dir, "SECRET")) < 2 {
		t.Fatalf("an older view reads %v, or the scan finds too little", mail)
	}
	time.AfterFunc(50*time.Millisecond, old.Fork().Close)
	old.Close()

	busy, stop := context.WithCancel(t.Context())
	var working sync.WaitGroup
	written := 0
	working.Go(func() {
		for ; busy.Err() == nil; written++ {
			err := g.Write(t.Context(), addPath(fmt.Sprint(written, "-"), 100))
			v, viewErr := g.View()
			if err = errors.Join(err, viewErr); err != nil {
				t.Error(err)
				return
			}
			if mail := v.Properties(v.Number(text("KEPT", 1)))["mail"]; mail != text("KEPT", 1) {
				t.Errorf("a reader finds %v, with error %v", mail, v.Err())
			}
			v.Close()
			time.Sleep(time.Millisecond)
		}
	})
	err = s.Purge(t.Context())
	files := filesWith(t, dir, "SECRET")
	stop()
	working.Wait()
	if err != nil || len(files) > 0 {
		t.Errorf("after a purge with error %v, removed data is in %v", err, files)
	}
	must(t, s.Close())
	_, g = openTest(t, dir, Options{ReadOnly: true})
	if got, want := checkedEdges(t, g), users-users/every+100*written; got != want {
		t.Errorf("%d edges, want %d", got, want)
	}
}

func TestPurgeTakesRemovedEdgesOutOfTheExpiryTable(t *testing.T) {
	t.Parallel()
	s, g := openTest(t, t.TempDir(), Options{})
	const removed = 7
	must(t, errors.Join(g.Write(t.Context(), addTypedStar), g.Write(t.Context(), func(w *Writer) error { w.RemoveNode(removed); return nil })))
	entries := func() (all, ofRemoved int) {
		v, err := g.View()
		must(t, err)
		defer v.Close()
		v.scanBlocks(t.Context(), 1, func(_ []byte, edges []TypedEdge) bool {
			all += len(edges)
			ofRemoved += len(slices.DeleteFunc(edges, func(e TypedEdge) bool { return e.Target != removed }))
			return true
		})
		must(t, v.Err())
		return all, ofRemoved
	}
	if all, ofRemoved := entries(); all != 300 || ofRemoved != 1 {
		t.Fatalf("before the purge: %d entries, %d of the removed node", all, ofRemoved)
	}
	must(t, s.Purge(t.Context()))
	if all, ofRemoved := entries(); all != 299 || ofRemoved != 0 || checkedEdges(t, g) != 299 {
		t.Errorf("after the purge: %d entries, %d of the removed node", all, ofRemoved)
	}
}

func TestPurgeRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	db, err := badger.Open(smallOptions(t.TempDir()))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	dir := starFolder(t, 5)
	for _, c := range []struct {
		dir     string
		options Options
		want    error
	}{{"", Options{Badger: db}, limits.ErrInvalid}, {dir, Options{ReadOnly: true}, ErrReadOnly}, {"", Options{InMemory: true}, nil}} {
		s, _ := openTest(t, c.dir, c.options)
		wantError(t, s.Purge(t.Context()), c.want)
		must(t, s.Close())
	}
	s, g := openTest(t, dir, Options{})
	must(t, g.Write(t.Context(), func(w *Writer) error { w.RemoveNode(w.Number("0")); return nil }))
	s.leftovers.Wait()
	s.db.Disk.Free = func(string) (int64, error) { return 2 << 20, nil }
	wantError(t, s.Purge(t.Context()), ErrDiskFull)
}
