package search

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search/ivf"
	"github.com/gelsumm/gelsumm/store"
)

// hosted returns caches, and the bytes that they have borrowed.
func hosted(t *testing.T, cacheBytes int) (*Caches, *atomic.Int64) {
	group, borrowed := parallel.NewGroup(), new(atomic.Int64)
	t.Cleanup(func() { group.End(errors.New("the test is over")) })
	return NewCaches(cacheBytes, Host{group, func(bytes int) { borrowed.Store(int64(bytes)) }}), borrowed
}

func indexFor(ctx context.Context, caches *Caches, graph string, r *model.Reader, searches int) (given *ivf.Index) {
	caches.indexes.with(ctx, graph, r, searches, func(ix *ivf.Index) { given = ix })
	return given
}

func TestAnIndexIsMadeOnceSearchesGoOnAndOutlastsWrites(t *testing.T) {
	g := trained(t)
	caches, borrowed := hosted(t, 0)
	// expect makes a search for each of want, which says whether it gets an index, and lets the background finish.
	expect := func(ctx context.Context, when string, want ...bool) {
		t.Helper()
		for i, has := range want {
			r := g.reader()
			ix := indexFor(ctx, caches, "g", r, 1)
			caches.indexes.host.Background.Wait()
			if (ix != nil) != has || has && !ix.Describes(r) {
				t.Fatalf("%s, search %d has an index: %v", when, i, ix != nil)
			}
		}
	}
	expect(t.Context(), "at first", make([]bool, minWalks-1)...)
	if borrowed.Load() != 0 {
		t.Errorf("a few searches have taken %d bytes", borrowed.Load())
	}
	expect(t.Context(), "later", false, true, true)
	g.write(func(w *store.Writer) { w.SetTypedEdge(store.PlainEdge(1, 2000, 3)) })
	expect(t.Context(), "after a write", true)

	g.write(func(w *store.Writer) { w.SetTypedEdge(store.PlainEdge(2, 2001, 3)) })
	ended, end := context.WithCancel(t.Context())
	end()
	expect(ended, "past a deadline", false)
	expect(t.Context(), "after a deadline", true)

	old := g.reader()
	g.write(func(w *store.Writer) { w.RemoveNode(7) })
	expect(t.Context(), "after a removal", true)
	if ix := indexFor(t.Context(), caches, "g", old, 1); ix == nil || !ix.Describes(old) || !caches.indexes.entries[entryKey{"g", "netmf"}].index.Describes(g.reader()) {
		t.Error("an older snapshot has no index of its own, or has set back the cache's")
	}
	expect(t.Context(), "in steady use", slices.Repeat([]bool{true}, minWalks)...)
	g.train()
	expect(t.Context(), "after a training", false, true)
	caches.Forget("g", "")
	if borrowed.Load() != 0 {
		t.Errorf("%d bytes are still borrowed", borrowed.Load())
	}
}

func TestAFailedBuildWaitsForTheNextTraining(t *testing.T) {
	t.Parallel()
	g := trained(t)
	caches, _ := hosted(t, 0)
	g.Budget.Bytes = 1
	if indexFor(t.Context(), caches, "g", g.reader(), minWalks) != nil {
		t.Fatal("an index was built over the budget")
	}
	g.Budget.Bytes = 0
	if indexFor(t.Context(), caches, "g", g.reader(), minWalks) != nil {
		t.Error("the build was tried again for the same generation")
	}
	g.write(func(w *store.Writer) { w.SetTypedEdge(store.PlainEdge(1, 2000, 3)) })
	g.train()
	if indexFor(t.Context(), caches, "g", g.reader(), minWalks) == nil {
		t.Error("the next generation has no index")
	}
}

func TestIndexesShareOneBudget(t *testing.T) {
	r := trained(t).reader()
	least := ivf.MinBytes(r)
	for budget, fits := range map[int]bool{1: false, least: false, 4 * least: true, 16 * least: true} {
		caches, borrowed := hosted(t, budget)
		for graph := range 5 {
			ix := indexFor(t.Context(), caches, strconv.Itoa(graph), r, 100)
			if (ix != nil) != fits || int(borrowed.Load()) > budget/indexShare || fits && int(borrowed.Load()) < ix.Bytes() {
				t.Fatalf("with %d bytes, graph %d has an index: %v, and %d bytes are borrowed", budget, graph, ix != nil, borrowed.Load())
			}
		}
	}
	caches, _ := hosted(t, 0)
	for graph := range 2 * maxEntries {
		indexFor(t.Context(), caches, strconv.Itoa(graph), r, 1)
	}
	if len(caches.indexes.entries) > maxEntries {
		t.Errorf("there are %d entries", len(caches.indexes.entries))
	}
}

func TestSearchesWaitForTheIndexOnceWalksTakeEveryThread(t *testing.T) {
	r := trained(t).reader()
	caches, _ := hosted(t, 0)
	for range minWalks - 1 {
		indexFor(t.Context(), caches, "g", r, 1)
	}
	for range r.Env.Threads {
		caches.indexes.entries[entryKey{"g", "netmf"}].walks <- struct{}{}
	}
	if indexFor(t.Context(), caches, "g", r, 1) == nil {
		t.Error("one more search walks")
	}
}
