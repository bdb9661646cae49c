package store

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// Each Badger commit of a transaction too large for one fails in turn, along with all after it, as in a crash.
func TestALargeTransactionIsAtomic(t *testing.T) {
	const leaves = 4000
	outcomes := map[int]int{}
	for allowed, finished := 0, false; !finished; allowed++ {
		db := tinyBadger(t)
		s, g := openTest(t, "", Options{Badger: db})
		must(t, g.Write(t.Context(), addStar(leaves)))
		g.sweeper.Wait()
		commits, crash := 0, errors.New("crash")
		s.db.CommitTxn = func(txn *badger.Txn) error {
			if edges := checkedEdges(t, g); edges != leaves {
				t.Errorf("a reader sees %d edges during the commit", edges)
			}
			commits++
			if commits > allowed {
				return crash
			}
			return txn.Commit()
		}
		err := g.Write(t.Context(), func(w *Writer) error {
			for i := range 100 { // so that its record is too large too
				w.SetValue(fmt.Sprint(i), strings.Repeat("x", 4000))
			}
			w.RemoveNode(w.Number("hub"))
			return nil
		})
		finished = err == nil
		if !finished {
			wantError(t, err, crash)
		}
		must(t, s.Close())

		s, g = openTest(t, "", Options{Badger: db})
		edges := checkedEdges(t, g)
		outcomes[edges]++
		if edges != 0 && (finished || edges != leaves) {
			t.Fatalf("after %d commits and error %v, %d edges are left", allowed, err, edges)
		}
		if keys := countKeys(t, s, []byte(codec.JournalPrefix)); keys > 0 {
			t.Errorf("%d journal keys are left", keys)
		}
	}
	if outcomes[leaves] < 2 || outcomes[0] < 3 {
		t.Errorf("the journal was not interrupted on both sides of its seal: %v", outcomes)
	}
}

func TestWaitingWritersShareACommit(t *testing.T) {
	s, g := openTest(t, "", Options{InMemory: true})
	var commits atomic.Int64
	s.db.CommitTxn = func(txn *badger.Txn) error { commits.Add(1); return txn.Commit() }
	const writers, each = 16, 50
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for i := range each {
				var refusal error
				if i%2 == 1 {
					refusal = errors.New("refused")
				}
				err := g.Write(t.Context(), func(w *Writer) error {
					w.SetTypedEdge(PlainEdge(w.AddNode("hub"), w.AddNode(fmt.Sprint(writer, "-", i)), 1))
					return refusal
				})
				if !errors.Is(err, refusal) {
					t.Errorf("got %v, want %v", err, refusal)
				}
			}
		})
	}
	group.Wait()
	if edges := checkedEdges(t, g); edges != writers*each/2 || commits.Load() >= int64(edges) {
		t.Errorf("%d edges took %d commits; want %d, in fewer", edges, commits.Load(), writers*each/2)
	}
}

func TestAPanicStoresNothingAndFreesTheWriter(t *testing.T) {
	_, g := openTest(t, "", Options{InMemory: true})
	func() {
		defer func() { _ = recover() }()
		_ = g.Write(t.Context(), func(w *Writer) error { panic(addStar(5)(w)) })
	}()
	must(t, g.Write(t.Context(), addStar(2)))
	if edges := checkedEdges(t, g); edges != 2 {
		t.Errorf("%d edges, want 2", edges)
	}
}

func TestAFullDiskIsAnErrorAndWorkResumes(t *testing.T) {
	s, g := openTest(t, t.TempDir(), Options{})
	must(t, g.Write(t.Context(), addStar(1)))
	g.sweeper.Wait()
	freeBytes := s.db.Disk.Free
	s.db.Disk.Free = func(string) (int64, error) { return 1 << 20, nil }
	wantError(t, g.Write(t.Context(), addStar(9)), ErrDiskFull)
	if edges := checkedEdges(t, g); edges != 1 {
		t.Errorf("%d edges after a refused write, want 1", edges)
	}
	s.db.Disk.Free = func(string) (int64, error) { return 100 << 20, nil }
	must(t, g.Write(t.Context(), addStar(3)))
	if edges := checkedEdges(t, g); edges != 3 {
		t.Errorf("%d edges, want 3", edges)
	}
	s.db.Disk.Free = func(string) (int64, error) { return 0, nil }
	wantError(t, s.Close(), ErrDiskFull)
	s.db.Disk.Free = freeBytes
}

func TestUnusedTableGroupsAreDeletedButStayInOpenViews(t *testing.T) {
	s, g := openTest(t, "", Options{InMemory: true})
	areas := make([]*StagingArea, 2)
	for i := range areas {
		var err error
		areas[i], err = g.NewStagingArea(t.Context())
		must(t, err)
		areas[i].PutRow('r', 0, []float32{7})
		must(t, areas[i].Flush())
	}
	adopted, abandoned := areas[0].TableGroup, areas[1].TableGroup
	must(t, g.WriteAlone(t.Context(), func(w *Writer) error { w.Create(); w.Adopt(areas[0]); return nil }))
	areas[0].Close()
	areas[1].Close()
	g.sweeper.Wait()
	if kept, left := countKeys(t, s, g.keys.Group(adopted)), countKeys(t, s, g.keys.Group(abandoned)); kept != 1 || left != 0 {
		t.Fatalf("%d adopted and %d abandoned keys, want 1 and 0", kept, left)
	}
	v, err := g.View()
	must(t, err)
	defer v.Close()
	must(t, g.Write(t.Context(), func(w *Writer) error { w.Drop(adopted); return nil }))
	g.sweeper.Wait()
	if left, row := countKeys(t, s, g.keys.Group(adopted)), v.Rows(adopted.Table('r'), 1).At(0); left != 0 || row == nil {
		t.Errorf("%d dropped keys are left, and an older view reads %v", left, row)
	}
}
