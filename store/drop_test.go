package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

func destroy(w *Writer) error { w.Destroy(); return nil }

func graphOf(t testing.TB, s *Store, name string) *Graph {
	t.Helper()
	g, err := s.Graph(name)
	must(t, err)
	return g
}

// stageRows flushes a staging area of 1 KiB rows, which the caller closes.
func stageRows(t testing.TB, g *Graph, rows uint32) *StagingArea {
	t.Helper()
	staging, err := g.NewStagingArea(t.Context())
	must(t, err)
	for id := range rows {
		staging.PutRow('r', id, make([]float32, 256))
	}
	must(t, staging.Flush())
	return staging
}

func addRows(t testing.TB, g *Graph, rows uint32) TableGroup {
	t.Helper()
	staging := stageRows(t, g, rows)
	defer staging.Close()
	must(t, g.WriteAlone(t.Context(), func(w *Writer) error { w.Create(); w.Adopt(staging); return nil }))
	return staging.TableGroup
}

func tableBytes(t *testing.T, dir string) (bytes int64) {
	names, err := filepath.Glob(filepath.Join(dir, "*.sst"))
	must(t, err)
	for _, name := range names {
		info, err := os.Stat(name)
		must(t, err)
		bytes += info.Size()
	}
	return bytes
}

// restored returns a store, not yet swept, made from a backup of s.
func restored(t testing.TB, s *Store) *Store {
	t.Helper()
	var backup bytes.Buffer
	must(t, s.Backup(t.Context(), &backup))
	dir := filepath.Join(t.TempDir(), "copy")
	must(t, Restore(t.Context(), dir, &backup))
	copied, err := openUnswept(dir, Options{ReadOnly: true})
	must(t, err)
	t.Cleanup(func() { must(t, copied.Close()) })
	return copied
}

func TestADropFreesADiskTooFullForWrites(t *testing.T) {
	for _, whole := range []bool{true, false} {
		dir := t.TempDir()
		s, g := openTest(t, dir, Options{})
		must(t, graphOf(t, s, "kept").Write(t.Context(), addStar(100)))
		group := addRows(t, g, 8<<10)
		must(t, s.Close())

		s, g = openTest(t, dir, Options{})
		s.db.Disk.Free = func(string) (int64, error) { return 6 << 20, nil }
		must(t, s.db.Disk.RoomFor(0)) // so it could have been opened
		before := tableBytes(t, dir)
		wantError(t, g.Write(t.Context(), addStar(1)), ErrDiskFull)
		must(t, g.WriteAndFree(t.Context(), func(w *Writer) error {
			w.Drop(group)
			if whole {
				w.Destroy()
			}
			return nil
		}))
		if after := tableBytes(t, dir); after > before/10 {
			t.Errorf("%d of %d bytes are left", after, before)
		}
		if edges := checkedEdges(t, graphOf(t, s, "kept")); edges != 100 {
			t.Errorf("the other graph has %d edges", edges)
		}
		must(t, s.Close())
	}
}

func TestADropWithNoRoomToFinishChangesNothing(t *testing.T) {
	dir := t.TempDir()
	s, g := openTest(t, dir, Options{})
	must(t, graphOf(t, s, "kept").Write(t.Context(), addStar(100)))
	addRows(t, g, 8<<10)
	must(t, s.Close())

	s, g = openTest(t, dir, Options{})
	s.db.Disk.Free = func(string) (int64, error) { return 1<<20 + 64<<10, nil }
	wantError(t, g.WriteAndFree(t.Context(), func(w *Writer) error { w.Destroy(); return nil }), ErrDiskFull)
	if graphs, err := s.Graphs(); err != nil || len(graphs) != 2 {
		t.Errorf("graphs %v, %v", graphs, err)
	}
	must(t, s.Close())
}

func TestADropWaitsForSnapshotsAndSparesOtherWrites(t *testing.T) {
	for _, options := range []Options{{InMemory: true}, {Badger: tinyBadger(t)}} {
		s, g := openTest(t, "", options)
		must(t, g.Write(t.Context(), addStar(2000)))
		v, err := g.View()
		must(t, err)
		ctx, stop := context.WithCancel(t.Context())
		other, written := graphOf(t, s, "other"), 0
		var writing sync.WaitGroup
		writing.Go(func() {
			for ; ctx.Err() == nil; written++ {
				err := other.Write(t.Context(), func(w *Writer) error {
					w.SetTypedEdge(PlainEdge(w.AddNode("hub"), w.AddNode(fmt.Sprint(written)), 1))
					return nil
				})
				if options.Badger != nil { // the application's own write
					err = errors.Join(err, options.Badger.Update(func(txn *badger.Txn) error { return txn.Set([]byte("own"), nil) }))
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
		must(t, g.WriteAndFree(t.Context(), destroy))
		if edges := len(v.CheckGraph(t.Context(), nil).Targets) / 2; edges != 2000 || v.Err() != nil {
			t.Errorf("an older view reads %d edges, with error %v", edges, v.Err())
		}
		must(t, g.Write(t.Context(), addStar(3)))
		v.Close()
		g.sweeper.Wait()
		stop()
		writing.Wait()
		if left, anew := countKeys(t, s, g.keys.Group(1)), checkedEdges(t, g); left != 0 || anew != 3 || checkedEdges(t, other) != written {
			t.Errorf("%d dropped keys are left, the new graph has %d edges, and the other %d of %d", left, anew, checkedEdges(t, other), written)
		}
	}
}

func TestLeftoversAreInNoBackupAndGoAfterOpening(t *testing.T) {
	for dir, options := range map[string]Options{t.TempDir(): {}, "": {Badger: tinyBadger(t)}} {
		s, g := openTest(t, dir, options)
		s.leftovers.Stop()
		gone := graphOf(t, s, "gone")
		g.sweeper.Stop()
		gone.sweeper.Stop()
		must(t, errors.Join(g.Write(t.Context(), addStar(5)), gone.Write(t.Context(), addStar(2000)), gone.Write(t.Context(), destroy)))
		live := countKeys(t, s, []byte(g.keys)) + 1 // and the version
		stageRows(t, g, 10).Close()
		staged := stageRows(t, g, 10)
		if keys := countKeys(t, restored(t, s), []byte(codec.Prefix)); keys != live {
			t.Errorf("the backup has %d keys, want %d", keys, live)
		}
		staged.Close()
		must(t, s.Close())

		s, _ = openTest(t, dir, options)
		must(t, s.Close())
		s, err := openUnswept(dir, options)
		must(t, err)
		if keys := countKeys(t, s, []byte(codec.Prefix)); keys != live || checkedEdges(t, graphOf(t, s, "g")) != 5 {
			t.Errorf("%d keys are left, want %d", keys, live)
		}
		must(t, s.Close())
	}
}

func TestOpeningSparesAnotherStoresStagingArea(t *testing.T) {
	db := tinyBadger(t)
	first, g := openTest(t, "", Options{Badger: db})
	staging := stageRows(t, g, 10)
	defer staging.Close()
	second, err := Open("", Options{Badger: db})
	must(t, err)
	must(t, second.Close())
	if keys := countKeys(t, first, g.keys.Group(staging.TableGroup)); keys != 10 {
		t.Errorf("%d staged keys are left, want 10", keys)
	}
}

func TestABackupDuringAJournalIsWhole(t *testing.T) {
	s, g := openTest(t, "", Options{Badger: tinyBadger(t)})
	var seen [2]atomic.Int64
	s.db.CommitTxn = func(txn *badger.Txn) error {
		copied := restored(t, s)
		edges := checkedEdges(t, graphOf(t, copied, "g"))
		seen[edges/700].Add(1)
		if edges%700 != 0 || countKeys(t, copied, []byte(codec.JournalPrefix)) > 0 {
			t.Errorf("a backup has %d edges, or a journal", edges)
		}
		return txn.Commit()
	}
	must(t, g.Write(t.Context(), addStar(700)))
	if seen[0].Load() == 0 || seen[1].Load() < 2 {
		t.Error("the backups were not on both sides of the seal")
	}
}
