package query

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/generate"
)

// bruteForce returns the best k by comparing exported vectors one at a time.
func bruteForce(vectors map[string][]float32, id string, k int, keep func(string) bool) (hits []Hit) {
	for other, vector := range vectors {
		if other != id && !dense.AllZero(vector) && keep(other) {
			hits = append(hits, Hit{other, dense.Cosine(vectors[id], vector)})
		}
	}
	slices.SortFunc(hits, compareHits)
	return hits[:min(k, len(hits))]
}

func sameScore(a, b Hit) bool { return math.Abs(a.Score-b.Score) <= 1e-6 }

func TestSearchesAgreeWithBruteForce(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	g, _, err := generate.Graph(generate.Settings{Nodes: 3000, Communities: 12, Degree: 8, Mixing: 0.2})
	must(t, err)
	_, err = db.Import(t.Context(), loadOf(g), nil)
	must(t, err)
	ids := []string{"0", "77", "1500", "2001", "2999"}
	filters := map[string]func(string) bool{
		"all":    func(string) bool { return true },
		"some":   func(id string) bool { return strings.HasSuffix(id, "3") },
		"eleven": func(id string) bool { return id == "5" || len(id) == 2 && id[0] == '4' },
		"none":   func(string) bool { return false },
	}
	for round, refine := range []string{"mean", "mean", "none", "paper"} {
		if round != 1 { // there, the changes below meet a warm cache
			must(t, db.Train(t.Context(), Settings{Dim: 16, Ratio: 0.2, Refine: refine}))
		} else {
			must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
				for u := uint32(100); u < 300; u++ {
					err = errors.Join(err, tx.RemoveNode(name(u)), tx.SetEdge(name(u+400), name(u+900), 7))
				}
				return err
			}))
		}
		vectors := exported(t, db)
		for label, keep := range filters {
			var options []ReadOption
			if label != "all" {
				options = append(options, Where(func(n Node) bool { return keep(n.ID) }))
			}
			exact, err := db.SimilarToEach(t.Context(), ids, 10, append(options, Exact())...)
			must(t, err)
			found, err := db.SimilarToEach(t.Context(), ids, 10, options...)
			must(t, err)
			missed := 0
			for i, id := range ids {
				want := bruteForce(vectors, id, 10, keep)
				if !slices.EqualFunc(exact[i], want, sameScore) || len(found[i]) != len(want) || !slices.IsSortedFunc(found[i], compareHits) {
					t.Fatalf("%s, %s: for %s the exact search gives %v and the other %v, want %v", refine, label, id, exact[i], found[i], want)
				}
				for _, hit := range found[i] {
					if !keep(hit.ID) || hit.ID == id || !sameScore(hit, Hit{Score: dense.Cosine(vectors[id], vectors[hit.ID])}) {
						t.Errorf("%s, %s: %s has the hit %v", refine, label, id, hit)
					}
					if hit.Score < want[len(want)-1].Score-1e-6 {
						missed++
					}
				}
			}
			if missed > 2 {
				t.Errorf("%s, %s: %d of 50 were missed", refine, label, missed)
			}
		}
	}
}

func TestASearchSeesAWriteAtOnce(t *testing.T) {
	t.Parallel()
	for _, cacheBytes := range []int{0, 1} {
		db := open(t, "", Options{Refresh: RefreshOnRequest, CacheBytes: cacheBytes})
		g := planted(t, db, 400)
		must(t, db.Train(t.Context(), quick))
		nearest := func() string {
			hits, err := db.Similar(t.Context(), "5", 1)
			must(t, err)
			return hits[0].ID
		}
		nearest()
		targets, weights := g.Neighbors(5)
		var edges []Edge
		for i, v := range targets {
			edges = append(edges, Edge{"twin", name(v), weights[i]})
		}
		if setEdges(t, db, edges...); nearest() != "twin" {
			t.Errorf("the nearest is %s, not the twin just added", nearest())
		}
		if must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.RemoveNode("twin") })); nearest() == "twin" {
			t.Error("a removed node was found")
		}
	}
}

func TestSearchByVectorAndItsRefusals(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	planted(t, db, 200)
	must(t, db.Train(t.Context(), quick))
	vector := vectorOf(t, db, "9")
	for i := range vector {
		vector[i] *= 1e30
	}
	all, err := db.SimilarToVector(t.Context(), vector, 1000)
	if must(t, err); len(all) != 200 || all[0].ID != "9" || all[0].Score < 0.9999 {
		t.Fatalf("%d hits, the first %v", len(all), all[0])
	}
	for _, options := range [][]ReadOption{nil, {Exact()}} {
		hits, err := db.SimilarToVector(t.Context(), vector, 20, append(options, MinScore(all[4].Score))...)
		if must(t, err); !slices.Equal(hits, all[:5]) {
			t.Errorf("with a minimum score: %v, want %v", hits, all[:5])
		}
	}
	for _, bad := range [][]float32{nil, {1}, make([]float32, 8), {7: float32(math.NaN())}, {7: float32(math.Inf(1))}} {
		_, err := db.SimilarToVector(t.Context(), bad, 1)
		wantError(t, err, ErrInvalid)
	}
	_, err = db.Similar(t.Context(), "9", 0)
	wantError(t, err, ErrBadSetting)
	hits, err := db.SimilarToEach(t.Context(), []string{"nobody", "9"}, 3)
	if wantError(t, err, ErrUnknownNode); hits[0] != nil || len(hits[1]) != 3 {
		t.Errorf("a batch gives %v", hits)
	}
}

func compareHits(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) }

func TestPagesOfSimilarNodesDoNotOverlap(t *testing.T) {
	t.Parallel()
	const nodes, k, pages = 20_000, 10, 5
	db, ctx, random := open(t, "", Options{NoSync: true}), t.Context(), rand.New(rand.NewPCG(1, 1))
	must(t, errorOf(db.Import(ctx, func(l *Loader) (err error) {
		for i := range uint32(4 * nodes) {
			err = errors.Join(err, l.AddEdge(name(i%nodes), name(random.Uint32N(nodes)), 1))
		}
		return err
	}, nil)))
	must(t, db.Train(ctx, Settings{Dim: 32}))
	ids := make([]string, 100)
	for i := range ids {
		ids[i] = name(uint32(i))
	}
	page := func(offset int) [][]Hit {
		lists, err := db.SimilarToEach(ctx, ids, k, Offset(offset))
		must(t, err)
		return lists
	}
	for range 3 { // until the index is built
		page(0)
		db.local().background.Wait()
	}
	seen := map[[2]string]bool{}
	for i := range pages {
		for target, hits := range page(k * i) {
			for _, hit := range hits {
				seen[[2]string{ids[target], hit.ID}] = true
			}
		}
	}
	if want := len(ids) * k * pages; len(seen) != want {
		t.Errorf("the pages hold %d different results, want %d", len(seen), want)
	}
	for _, hits := range page(k / 2) {
		if len(hits) != k || !slices.IsSortedFunc(hits, compareHits) {
			t.Errorf("a page across two others is %v", hits)
		}
	}
}

func TestACopyFindsItsOriginalAmongLookAlikes(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	g, _, err := generate.Graph(generate.Settings{Nodes: 1000, Communities: 4, Degree: 20, Mixing: 0.02})
	must(t, err)
	_, err = db.Import(t.Context(), loadOf(g), nil)
	must(t, errors.Join(err, db.Train(t.Context(), Settings{Ratio: 0.05})))
	for original := range uint32(20) {
		var edges []Edge
		targets, _ := g.Neighbors(original)
		for i, v := range targets {
			if i%5 < 4 {
				edges = append(edges, Edge{"copy of " + name(original), name(v), 1})
			}
		}
		setEdges(t, db, edges...)
		if hits, err := db.Similar(t.Context(), edges[0].A, 1); err != nil || hits[0].ID != name(original) {
			t.Errorf("%s finds %v, %v", edges[0].A, hits, err)
		}
	}
}

// Each transaction moves all of a node's edges to its twin or back, so a search that mixed two commits would
// find both or neither.
func TestSearchesBesideWritesAndRefreshesSeeOneCommit(t *testing.T) {
	t.Parallel()
	for _, cacheBytes := range []int{0, 400 << 10, 1} {
		db := open(t, "", Options{Refresh: RefreshOnRequest, CacheBytes: cacheBytes})
		g := planted(t, db, 400)
		must(t, db.Train(t.Context(), quick))
		targets, weights := g.Neighbors(5)
		move := func(from, to string) {
			must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
				for i, v := range targets {
					err = errors.Join(err, tx.SetEdge(to, name(v), weights[i]))
				}
				return errors.Join(err, tx.RemoveNode(from))
			}))
		}
		var searches sync.WaitGroup
		var done atomic.Bool
		for range 3 {
			searches.Go(func() {
				for last := false; !last; {
					last = done.Load()
					hits, err := db.Similar(t.Context(), "6", 400)
					twins := slices.DeleteFunc(slices.Clone(hits), func(h Hit) bool { return h.ID != "5" && h.ID != "twin" })
					if err != nil || len(hits) != 399 || len(twins) != 1 {
						t.Errorf("%d hits with the twins %v, and %v", len(hits), twins, err)
						return
					}
				}
			})
		}
		for round := range 20 {
			move("5", "twin")
			if move("twin", "5"); round == 10 {
				must(t, db.Refresh(t.Context()))
			}
		}
		done.Store(true)
		searches.Wait()
		ids, vectors := []string{"5", "6", name(targets[0]), "50", "100", "150", "200", "250", "300"}, exported(t, db)
		found, err := db.SimilarToEach(t.Context(), ids, 10)
		must(t, err)
		for i, id := range ids {
			if want := bruteForce(vectors, id, 10, func(string) bool { return true }); !slices.EqualFunc(found[i], want, sameScore) {
				t.Errorf("with %d bytes %s finds %v, want %v", cacheBytes, id, found[i], want)
			}
		}
	}
}
