package search

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/gelsumm/gelsumm/query/internal/atlas"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/schedule"
	"github.com/gelsumm/gelsumm/store"
)

// hosted returns caches, and the bytes that they have borrowed.
func hosted(t *testing.T, cacheBytes int) (*Caches, *atomic.Int64) {
	group, borrowed := schedule.NewGroup(), new(atomic.Int64)
	t.Cleanup(func() { group.End(errors.New("the test is over")) })
	return NewCaches(cacheBytes, Host{group, func(bytes int) { borrowed.Store(int64(bytes)) }}), borrowed
}

func atlasFor(ctx context.Context, caches *Caches, graph string, r *model.Reader, searches int) (given *atlas.Atlas) {
	caches.atlases.with(ctx, graph, r, searches, func(a *atlas.Atlas) { given = a })
	return given
}

func TestAnAtlasIsMadeOnceSearchesGoOnAndOutlastsWrites(t *testing.T) {
	g := trained(t)
	caches, borrowed := hosted(t, 0)
	// expect makes a search for each of want, which says whether it gets an atlas, and lets the background finish.
	expect := func(ctx context.Context, when string, want ...bool) {
		t.Helper()
		for i, has := range want {
			r := g.reader()
			a := atlasFor(ctx, caches, "g", r, 1)
			if caches.atlases.host.Background.Wait(); (a != nil) != has || has && !a.Describes(r) {
				t.Fatalf("%s, search %d has an atlas: %v", when, i, a != nil)
			}
		}
	}
	if expect(t.Context(), "at first", make([]bool, leastWalks-1)...); borrowed.Load() != 0 {
		t.Errorf("a few searches have taken %d bytes", borrowed.Load())
	}
	expect(t.Context(), "later", false, true, true)
	g.write(func(w *store.Writer) { w.SetEdge(1, 2000, 3) })
	expect(t.Context(), "after a write", true)

	g.write(func(w *store.Writer) { w.SetEdge(2, 2001, 3) })
	ended, end := context.WithCancel(t.Context())
	end()
	expect(ended, "past a deadline", false)
	expect(t.Context(), "after a deadline", true)

	old := g.reader()
	g.write(func(w *store.Writer) { w.RemoveNode(7) })
	expect(t.Context(), "after a removal", true)
	if a := atlasFor(t.Context(), caches, "g", old, 1); a == nil || !a.Describes(old) || !caches.atlases.all[shelfName{"g", "netmf"}].atlas.Describes(g.reader()) {
		t.Error("an older snapshot has no atlas of its own, or has set back the shelf's")
	}
	expect(t.Context(), "in steady use", slices.Repeat([]bool{true}, leastWalks)...)
	g.train()
	expect(t.Context(), "after a training", false, true)
	if caches.Forget("g", ""); borrowed.Load() != 0 {
		t.Errorf("%d bytes are still borrowed", borrowed.Load())
	}
}

func TestAtlasesShareOneBudget(t *testing.T) {
	r := trained(t).reader()
	least := atlas.LeastBytes(r)
	for budget, fits := range map[int]bool{1: false, least: false, 4 * least: true, 16 * least: true} {
		caches, borrowed := hosted(t, budget)
		for graph := range 5 {
			a := atlasFor(t.Context(), caches, strconv.Itoa(graph), r, 100)
			if (a != nil) != fits || int(borrowed.Load()) > budget/atlasShare || fits && int(borrowed.Load()) < a.Bytes() {
				t.Fatalf("with %d bytes, graph %d has an atlas: %v, and %d bytes are borrowed", budget, graph, a != nil, borrowed.Load())
			}
		}
	}
	caches, _ := hosted(t, 0)
	for graph := range 2 * mostShelves {
		atlasFor(t.Context(), caches, strconv.Itoa(graph), r, 1)
	}
	if len(caches.atlases.all) > mostShelves {
		t.Errorf("there are %d shelves", len(caches.atlases.all))
	}
}

func TestSearchesWaitForTheAtlasOnceWalksTakeEveryThread(t *testing.T) {
	r := trained(t).reader()
	caches, _ := hosted(t, 0)
	for range leastWalks - 1 {
		atlasFor(t.Context(), caches, "g", r, 1)
	}
	for range r.Env.Threads {
		caches.atlases.all[shelfName{"g", "netmf"}].walks <- struct{}{}
	}
	if atlasFor(t.Context(), caches, "g", r, 1) == nil {
		t.Error("one more search walks")
	}
}
