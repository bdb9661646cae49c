package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"
)

func TestAWriteCancelledBeforeItFinishesStoresNothing(t *testing.T) {
	_, g := openTest(t, "", Options{InMemory: true})
	for _, write := range []func(context.Context, func(*Writer) error) error{g.Write, g.WriteAlone, g.WriteAndFree} {
		ctx, cancel := context.WithCancel(t.Context())
		wantError(t, write(ctx, func(w *Writer) error { defer cancel(); return addStar(3)(w) }), context.Canceled)
		cancel()
	}
	must(t, g.Write(t.Context(), addStar(1)))
	if edges := checkedEdges(t, g); edges != 1 {
		t.Errorf("%d edges, want 1", edges)
	}
}

// overtake runs a write of 2 edges and, right behind it, one of 5 more whose function does not
// return until the first write has. It returns the error of each.
func overtake(t *testing.T, g *Graph, lastly error) (first, second error) {
	t.Helper()
	for range 100 {
		firstReturned, secondReturned := make(chan struct{}), make(chan error)
		var overtook bool
		first = g.Write(t.Context(), func(w *Writer) error {
			go func() {
				secondReturned <- g.Write(t.Context(), func(w *Writer) error {
					overtook = len(w.batch.values.Entries) > 0
					if !overtook {
						return nil
					}
					_ = addStar(4)(w)
					select {
					case <-firstReturned:
					case <-time.After(10 * time.Second):
						t.Error("a finished write waits for the next one's function")
					}
					_ = addStar(7)(w)
					return lastly
				})
			}()
			time.Sleep(20 * time.Millisecond) // for the second to queue
			w.SetNode(w.AddNode("hub"), Node{ID: "hub"})
			return addStar(2)(w)
		})
		close(firstReturned)
		second = <-secondReturned
		if overtook {
			return first, second
		}
	}
	t.Fatal("the second write never ran before the first was committed")
	return nil, nil
}

func TestAFinishedWriteDoesNotWaitForTheNextFunction(t *testing.T) {
	refusal := errors.New("refused")
	for lastly, want := range map[error]int{nil: 7, refusal: 2} {
		_, g := openTest(t, "", Options{InMemory: true})
		first, second := overtake(t, g, lastly)
		must(t, first)
		wantError(t, second, lastly)
		if edges := checkedEdges(t, g); edges != want {
			t.Errorf("%d edges, want %d", edges, want)
		}
	}
}

func TestAWriteFailsWithTheCommitWhoseChangesItRead(t *testing.T) {
	for _, lastly := range []error{nil, ErrDiskFull} {
		s, g := openTest(t, t.TempDir(), Options{})
		s.leftovers.Wait()
		freeBytes := s.db.Disk.Free
		s.db.Disk.Free = func(string) (int64, error) { return 1 << 20, nil }
		first, second := overtake(t, g, lastly)
		s.db.Disk.Free = freeBytes
		wantError(t, first, ErrDiskFull)
		wantError(t, second, ErrDiskFull)
		must(t, g.Write(t.Context(), addStar(1)))
		if edges := checkedEdges(t, g); edges != 1 {
			t.Errorf("%d edges, want 1", edges)
		}
	}
}

func TestOnlyTheWritesOfABrokenCommitAreInDoubt(t *testing.T) {
	s, g := openTest(t, "", Options{InMemory: true})
	crash := errors.New("crash")
	s.db.CommitTxn = func(*badger.Txn) error { return crash }
	first, second := overtake(t, g, nil)
	wantError(t, first, ErrInDoubt)
	for _, err := range []error{second, g.Write(t.Context(), addStar(1))} {
		wantError(t, err, crash)
		if errors.Is(err, ErrInDoubt) {
			t.Errorf("a write that was refused is in doubt: %v", err)
		}
	}
}

func TestUnderShortDeadlinesExactlyTheAcknowledgedWritesAreStored(t *testing.T) {
	_, g := openTest(t, "", Options{InMemory: true})
	var acknowledged atomic.Int64
	var group sync.WaitGroup
	for writer := range 8 {
		group.Go(func() {
			for i := range 60 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i*i)*10*time.Microsecond)
				err := g.Write(ctx, func(w *Writer) error {
					w.SetTypedEdge(PlainEdge(w.AddNode("hub"), w.AddNode(fmt.Sprint(writer, "-", i)), 1))
					if i%16 == writer {
						time.Sleep(7 * time.Millisecond)
					}
					return nil
				})
				cancel()
				if err == nil {
					acknowledged.Add(1)
				} else if !errors.Is(err, context.DeadlineExceeded) {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if edges := checkedEdges(t, g); int64(edges) != acknowledged.Load() {
		t.Errorf("%d edges are stored, and %d were acknowledged", edges, acknowledged.Load())
	}
}
