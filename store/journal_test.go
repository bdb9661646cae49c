package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/store/internal/background"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// recovered returns the edges that an opening would find if the program were killed now.
func recovered(t *testing.T, s *Store) int {
	db := tinyBadger(t)
	copied := db.NewWriteBatch()
	must(t, errors.Join(s.db.EachItem(nil, func(item *badger.Item) error {
		value, err := item.ValueCopy(nil)
		return errors.Join(err, copied.Set(item.KeyCopy(nil), value))
	}), copied.Flush()))
	again, g := openTest(t, "", Options{Badger: db})
	edges := checkedEdges(t, g)
	must(t, errors.Join(again.Close(), db.Close()))
	return edges
}

func TestAKillAfterAnyBadgerCommitKeepsTheAcknowledgedWrites(t *testing.T) {
	s, g := openTest(t, "", Options{InMemory: true})
	must(t, g.Write(t.Context(), addStar(1)))
	steps := []int{1, 200, 201, 202, 600, 603, 604, 800, 801}
	var acknowledged atomic.Int64
	var one sync.Mutex
	sawUnapplied := false
	s.db.CommitTxn = func(txn *badger.Txn) error {
		one.Lock()
		defer one.Unlock()
		least, err := int(acknowledged.Load()), txn.Commit()
		if edges := recovered(t, s); edges < least || !slices.Contains(steps, edges) {
			t.Errorf("%d edges are recovered after %d were acknowledged", edges, least)
		}
		sawUnapplied = sawUnapplied || countKeys(t, s, commit.JournalKey("g")) > 2
		return err
	}
	for _, leaves := range steps {
		if leaves == 800 {
			must(t, g.WriteOptimistic(t.Context(), optimistic(addStar(leaves))))
		} else {
			must(t, g.Write(t.Context(), addStar(leaves)))
		}
		acknowledged.Store(int64(leaves))
		if checkedEdges(t, g) != leaves {
			t.Errorf("a reader does not see %d edges", leaves)
		}
	}
	must(t, g.journal.AwaitApplied(t.Context()))
	if left := countKeys(t, s, commit.JournalKey("g")); left > 0 || !sawUnapplied {
		t.Errorf("%d journal keys are left, and there was an unapplied journal: %v", left, sawUnapplied)
	}
}

// holdJournal keeps the journal from being applied until the result is called, and then fails with its error.
func holdJournal(s *Store, g *Graph) (release func(error)) {
	released := make(chan struct{})
	var failure error
	s.db.CommitTxn = func(txn *badger.Txn) error {
		if !g.snapshots.Committing() {
			<-released
			if failure != nil {
				return failure
			}
		}
		return txn.Commit()
	}
	return func(err error) { failure = err; close(released) }
}

func TestAJournalThatCannotBeAppliedIsStillReadAndRecovered(t *testing.T) {
	dir := starFolder(t, 500)
	s, g := openTest(t, dir, Options{})
	s.leftovers.Wait()
	release, crash := holdJournal(s, g), errors.New("crash")
	must(t, g.Write(t.Context(), func(w *Writer) error {
		for leaf := 0; leaf < 500; leaf += 2 {
			w.RemoveNode(w.Number(fmt.Sprint(leaf)))
		}
		return nil
	}))
	release(crash)
	wantError(t, g.journal.AwaitApplied(t.Context()), crash)
	wantError(t, g.Write(t.Context(), addStar(1)), crash)
	before := checkedEdges(t, g)
	must(t, s.Close())
	_, g = openTest(t, dir, Options{})
	if after := checkedEdges(t, g); before != 250 || after != 250 {
		t.Errorf("%d edges before closing and %d after, want 250", before, after)
	}
}

func TestClosingLeavesNoUnappliedJournal(t *testing.T) {
	dir := starFolder(t, 1)
	s, g := openTest(t, dir, Options{})
	must(t, errors.Join(g.Write(t.Context(), addStar(500)), s.Close()))
	before := fingerprint(t, dir)
	_, g = openTest(t, dir, Options{ReadOnly: true})
	if edges := checkedEdges(t, g); edges != 500 || fingerprint(t, dir) != before {
		t.Errorf("a reader finds %d edges, or had to recover", edges)
	}
}

func TestATableIsReadAheadAsTheTransactionHasIt(t *testing.T) {
	_, g := openTest(t, starFolder(t, 1000), Options{})
	must(t, g.Write(t.Context(), func(w *Writer) error {
		w.RemoveNode(w.Number("999"))
		w.SetTypedEdge(PlainEdge(w.Number("998"), w.AddNode("new"), 2))
		for leaf := range 2 * minMisses {
			w.EdgeList(w.Number(fmt.Sprint(500 + leaf)))
		}
		must(t, background.Poll(t.Context(), func() bool {
			_, numbers := w.snapshot.InMemory(g.keys.Text(w.table(numbersTable), "absent"))
			_, lists := w.snapshot.InMemory(g.keys.Numbered(w.table(edgesTable), 400))
			return numbers && lists
		}))
		w.flushLists()
		w.clearCache()
		if w.Number("999") != csr.None || w.Weight(w.Number("998"), w.Number("new")) != 2 {
			t.Error("reading ahead has undone the transaction's changes")
		}
		return nil
	}))
	if edges := checkedEdges(t, g); edges != 1000 {
		t.Errorf("%d edges, want 1000", edges)
	}
}

func TestATransactionWhoseListsOutgrowTheCacheIsWholeOrAbsent(t *testing.T) {
	s, g := openTest(t, starFolder(t, 10), Options{CacheBytes: 64 << 10})
	refusal := errors.New("refused")
	for _, outcome := range []error{refusal, nil} {
		wantError(t, g.Write(t.Context(), func(w *Writer) error {
			for i := range 3000 {
				w.Trim()
				if int64(w.cached) > s.writersShare() {
					t.Fatalf("%d bytes are cached", w.cached)
				}
				w.SetTypedEdge(PlainEdge(w.AddNode("hub"), w.AddNode(fmt.Sprint(i)), 1))
			}
			return outcome
		}), outcome)
		if got, want := checkedEdges(t, g), map[error]int{refusal: 10, nil: 3000}[outcome]; got != want {
			t.Errorf("%d edges, want %d", got, want)
		}
	}
}

func TestACheckpointWaitsForRoomOnTheDisk(t *testing.T) {
	dir := starFolder(t, 1)
	s, g := openTest(t, dir, Options{})
	s.leftovers.Wait()
	var free atomic.Int64
	free.Store(1 << 40)
	s.db.Disk.Free = func(string) (int64, error) { return free.Load(), nil }
	must(t, g.Write(t.Context(), addStar(2000)))
	free.Store(1 << 20)
	wantError(t, g.journal.AwaitApplied(t.Context()), ErrDiskFull)
	free.Store(1 << 40)
	must(t, errors.Join(g.Write(t.Context(), addStar(2100)), g.journal.AwaitApplied(t.Context()), g.Write(t.Context(), addStar(2500))))
	free.Store(1 << 20)
	wantError(t, s.Close(), ErrDiskFull)
	free.Store(1 << 40)
	must(t, s.Close())
	_, g = openTest(t, dir, Options{})
	if edges := checkedEdges(t, g); edges != 2500 {
		t.Errorf("%d edges, want 2500", edges)
	}
}

// optimistic makes an OptimisticTx of a change that can be made twice.
func optimistic(change func(*Writer) error) OptimisticTx {
	return OptimisticTx{Change: change, Redo: func(w *Writer, _ *View, _ Conflicts) error { return change(w) }, Began: func() {}, Ending: func() {}}
}

func addPath(prefix string, edges int) func(*Writer) error {
	return func(w *Writer) error {
		for i := range edges {
			w.SetTypedEdge(PlainEdge(w.AddNode(fmt.Sprint(prefix, i)), w.AddNode(fmt.Sprint(prefix, i+1)), 1))
		}
		return nil
	}
}

// meddling returns an OptimisticTx that adds a star of 1,000 leaves, and runs between its steps whenever the write lock is free.
func meddling(g *Graph, between func(step int)) OptimisticTx {
	step := 0
	return optimistic(func(w *Writer) error {
		if len(g.commits.WriteLock) == 0 {
			between(step)
			step++
		}
		return addStar(1000)(w)
	})
}

func TestWritesBesideAnOptimisticTxKeepTheirNodesAndNumbers(t *testing.T) {
	for name, options := range map[string]Options{"own": {InMemory: true}, "taking the journal away": {Badger: tinyBadger(t)}} {
		s, g := openTest(t, "", options)
		must(t, g.Write(t.Context(), addStar(1)))
		sizes, edges, numbers := []int{1500, 900, 100, 3}, 1, map[string]uint32{}
		must(t, g.WriteOptimistic(t.Context(), meddling(g, func(step int) {
			for half := 0; half < 2 && step < len(sizes); half++ {
				prefix := fmt.Sprint(step, "-", half, "-")
				must(t, g.Write(t.Context(), func(w *Writer) error {
					numbers[prefix+"0"] = w.AddNode(prefix + "0")
					return addPath(prefix, sizes[step])(w)
				}))
				edges += sizes[step]
				if checkedEdges(t, g) != edges {
					t.Errorf("%s: a reader sees part of the transaction", name)
				}
			}
		})))
		if got := checkedEdges(t, g); got != edges+999 || len(numbers) != 2*len(sizes) {
			t.Errorf("%s: %d edges after %d writes, want %d", name, got, len(numbers), edges+999)
		}
		must(t, g.Write(t.Context(), func(w *Writer) error {
			for id, number := range numbers {
				if w.Number(id) != number {
					t.Errorf("%s: node %s has changed its number", name, id)
				}
			}
			return addPath("last", 100)(w)
		}))
		if got := recovered(t, s); got != edges+1099 {
			t.Errorf("%s: %d edges are recovered, want %d", name, got, edges+1099)
		}
	}
}

func TestAnOptimisticTxStartsAgainAndThenTakesTheWriteLock(t *testing.T) {
	_, g := openTest(t, "", Options{InMemory: true})
	must(t, g.Write(t.Context(), addStar(1)))
	attempts := 0
	must(t, g.WriteOptimistic(t.Context(), meddling(g, func(int) {
		attempts++
		must(t, g.Write(t.Context(), func(w *Writer) error { w.NewTableGroup(); return nil }))
	})))
	if edges := checkedEdges(t, g); edges != 1000 || attempts != maxAttempts {
		t.Errorf("%d edges after %d attempts", edges, attempts)
	}
}

func TestACancelledOptimisticTxLeavesNothing(t *testing.T) {
	for last := range 2 {
		s, g := openTest(t, "", Options{InMemory: true})
		must(t, g.Write(t.Context(), addStar(1)))
		ctx, cancel := context.WithCancel(t.Context())
		edges := 1
		wantError(t, g.WriteOptimistic(ctx, meddling(g, func(step int) {
			for half := range 2 {
				must(t, g.Write(t.Context(), addPath(fmt.Sprint(step, half, "-"), 60)))
				edges += 60
			}
			if step == last {
				cancel()
			}
		})), context.Canceled)
		cancel()
		must(t, g.journal.AwaitApplied(t.Context()))
		if got, left := checkedEdges(t, g), countKeys(t, s, commit.JournalKey("g")); got != edges || left > 0 {
			t.Errorf("cancelled at step %d: %d edges, want %d, and %d journal keys", last, got, edges, left)
		}
	}
}

func TestPartsThatAFailedCommitLeftAreNeverSealed(t *testing.T) {
	s, g := openTest(t, "", Options{InMemory: true})
	must(t, g.Write(t.Context(), addStar(1)))
	must(t, s.writeJournal("g", map[string][]byte{string(g.keys.Record(byte(headSlot))): nil}))
	release := holdJournal(s, g)
	defer release(nil)
	must(t, g.Write(t.Context(), addStar(300)))
	if edges := recovered(t, s); edges != 300 {
		t.Errorf("%d edges are recovered, want 300", edges)
	}
}

func TestFeaturesThatOnlyTheJournalHasComeAndGo(t *testing.T) {
	_, g := openTest(t, "", Options{InMemory: true})
	must(t, g.Write(t.Context(), addStar(1)))
	for _, features := range []Features{{Indices: []uint32{1}, Values: []float32{1}}, {}} {
		must(t, g.Write(t.Context(), func(w *Writer) error { w.SetFeatures(0, features); return nil }))
		v, err := g.View()
		must(t, err)
		if got := v.HasFeatures(t.Context()); got != (features.Indices != nil) {
			t.Errorf("with the features %v, HasFeatures is %v", features, got)
		}
		v.Close()
	}
}
