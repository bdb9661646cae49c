package store

import (
	"sync/atomic"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/commit"
)

const plentyFree = 1 << 40

// openWithJournal returns a graph with a group of large tables, and with its last commit still in the journal. The disk
// has as many bytes free as free says.
func openWithJournal(t *testing.T, dir string) (s *Store, g *Graph, group TableGroup, free *atomic.Int64) {
	t.Helper()
	s, g = openTest(t, dir, Options{})
	group = addRows(t, g, 8<<10)
	must(t, s.Close())

	s, g = openTest(t, dir, Options{})
	s.leftovers.Wait()
	free = new(atomic.Int64)
	free.Store(plentyFree)
	t.Cleanup(func() { free.Store(plentyFree) })
	s.db.Disk.Free = func(string) (int64, error) { return free.Load(), nil }
	must(t, g.Write(t.Context(), addStar(300)))
	return s, g, group, free
}

func TestADropFreesAFullDiskWhileTheJournalHasCommits(t *testing.T) {
	for _, whole := range []bool{true, false} {
		_, g, group, free := openWithJournal(t, t.TempDir())
		free.Store(6 << 20)
		must(t, g.WriteAndFree(t.Context(), func(w *Writer) error {
			w.Drop(group)
			if whole {
				w.Destroy()
			}
			return nil
		}))
	}
}

// Opening after a crash needs 2 MiB and the database's size.
func TestRecoveryNeedsNoMoreRoomThanOpening(t *testing.T) {
	dir := t.TempDir()
	s, g, _, free := openWithJournal(t, dir)
	free.Store(4<<20 + tableBytes(t, dir))
	g.journal.Close()
	must(t, s.db.Disk.RoomFor(0))
	must(t, s.db.RecoverJournal("g", false))
}

// A journal makes even a read-only opening write, which a full disk then refuses.
func TestACloseThatSucceedsLeavesNoJournal(t *testing.T) {
	dir := t.TempDir()
	s, _, _, free := openWithJournal(t, dir)
	free.Store(0)
	wantError(t, s.Close(), ErrDiskFull)
	free.Store(plentyFree)
	must(t, s.Close())

	handle, err := badger.Open(badger.DefaultOptions(dir).WithReadOnly(true).WithLogger(nil))
	must(t, err)
	defer handle.Close()
	must(t, handle.View(func(txn *badger.Txn) error {
		if names := commit.JournaledNames(txn); len(names) > 0 {
			t.Errorf("graphs %q still have a journal", names)
		}
		return nil
	}))
}
