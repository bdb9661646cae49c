package store

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// askAndCollect asks for many names, and waits until the store keeps only the recent ones and a few more.
func askAndCollect(t *testing.T, s *Store, names, more int) {
	t.Helper()
	for i := range names {
		graphOf(t, s, fmt.Sprint("unused-", i))
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		runtime.GC()
		s.mu.Lock()
		kept := len(s.graphs.byName)
		s.mu.Unlock()
		if kept <= recentGraphs+more {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%d graphs are kept", kept)
		}
	}
}

func heapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc) //nolint:gosec // a heap fits
}

func TestNamesThatNobodyHoldsKeepNoMemory(t *testing.T) {
	const names = 100_000
	s, held := openTest(t, "", Options{InMemory: true})
	must(t, graphOf(t, s, "written").Write(t.Context(), addStar(3)))
	before := heapBytes()
	askAndCollect(t, s, names, 1)
	each := (heapBytes() - before) / names
	t.Logf("%d bytes a name", each)
	if each > 100 { // the slots of a map that once held them all
		t.Errorf("each name keeps %d bytes", each)
	}
	if graphOf(t, s, "g") != held {
		t.Error("a graph that is held was opened a second time")
	}
	again := graphOf(t, s, "written")
	must(t, again.Write(t.Context(), addStar(5)))
	if edges := checkedEdges(t, again); edges != 5 {
		t.Errorf("%d edges, want 5", edges)
	}
}

func TestAnApplicationsHandleKeepsFailedGraphsAndReturnsUnusedOnes(t *testing.T) {
	db := tinyBadger(t)
	s, held := openTest(t, "", Options{Badger: db})
	s.leftovers.Wait()
	crash := errors.New("crash")
	s.db.CommitTxn = func(*badger.Txn) error { return crash }
	wantError(t, graphOf(t, s, "failed").Write(t.Context(), addStar(1)), ErrInDoubt)
	s.db.CommitTxn = (*badger.Txn).Commit
	time.Sleep(commit.SnapshotTime) // till then its timer holds the graph
	askAndCollect(t, s, 3*recentGraphs, 2)
	wantError(t, graphOf(t, s, "failed").Write(t.Context(), addStar(1)), crash)

	other, err := Open("", Options{Badger: db})
	must(t, err)
	for _, name := range []string{"g", "failed"} {
		_, err = other.Graph(name)
		wantError(t, err, ErrInUse)
	}
	taken := graphOf(t, other, "unused-0")
	_, err = s.Graph("unused-0")
	wantError(t, err, ErrInUse)
	must(t, s.Close())
	if _, stillOpen := openOnHandles.Load(handleGraph{db, taken.name}); !stillOpen {
		t.Error("closing one store ended another store's hold on a graph")
	}
	graphOf(t, other, held.name)
	must(t, other.Close())
}

func TestGraphsShareOneCacheBudget(t *testing.T) {
	const budget, graphs, rows, width = 256 << 10, 20, 100, 64
	s, _ := openTest(t, "", Options{InMemory: true, CacheBytes: budget})
	var tables [graphs]Table
	maxRead, maxWritten := 0, 0
	for i := range graphs {
		g := graphOf(t, s, fmt.Sprint(i))
		must(t, g.Write(t.Context(), func(w *Writer) error {
			tables[i] = w.NewTableGroup().Table('r')
			for row := range uint32(rows) {
				w.SetRow(tables[i], row, make([]float32, width))
			}
			return addStar(50)(w)
		}))
		v, err := g.View()
		must(t, err)
		for row := range uint32(rows) {
			v.Rows(tables[i], width).At(row)
		}
		v.Close()
		read, written := 0, 0
		for j := range i + 1 {
			g := graphOf(t, s, fmt.Sprint(j))
			g.WithWriteLock(func() { written += g.writer.cached })
			for row := range uint32(rows) {
				if c := g.snapshots.State(); treeOf(c, &c.rows, tables[j]).Get(row) != nil {
					read += 4 * width
				}
			}
		}
		maxRead, maxWritten = max(maxRead, read), max(maxWritten, written)
	}
	if maxRead < budget*3/8 || maxRead > budget*3/4 || maxWritten < budget/8 || maxWritten > budget/4 {
		t.Errorf("readers cached up to %d bytes and writers %d, of a budget of %d", maxRead, maxWritten, budget)
	}
}
