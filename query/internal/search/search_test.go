package search

import (
	"log/slog"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/query/internal/search/topk"
	"github.com/gelsumm/gelsumm/store"
)

// trainedNodes is enough that a walk's patience runs out before the graph does.
const trainedNodes = 3000

// A fixture is a graph with planted communities, and a model of it.
type fixture struct {
	*testing.T
	*model.Manager
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func trained(t *testing.T) fixture {
	logger := slog.New(slog.DiscardHandler)
	f := fixture{t, &model.Manager{Env: &model.Env{Threads: 2, Device: "cpu", Logger: logger, Reporter: &report.Reporter{Logger: logger}}}}
	s, err := store.Open("", store.Options{InMemory: true})
	f.must(err)
	t.Cleanup(func() { f.must(s.Close()) })
	f.Graph, err = s.Graph("g")
	f.must(err)
	f.write(func(w *store.Writer) {
		testgraphs.EachEdge(testgraphs.Planted(1, trainedNodes, 15, 3, true), func(u, v uint32, weight float64) {
			w.SetTypedEdge(store.PlainEdge(w.AddNode(strconv.Itoa(int(u))), w.AddNode(strconv.Itoa(int(v))), weight))
		})
		w.AddNode("alone")
	})
	f.train()
	return f
}

func (f fixture) write(change func(*store.Writer)) {
	f.must(f.Graph.WriteAlone(f.Context(), func(w *store.Writer) error {
		change(w)
		f.Follow(w)
		return nil
	}))
}

func (f fixture) train() {
	settings, err := embed.Settings{Dim: 16, Ratio: 0.1}.Resolved()
	f.must(err)
	f.must(f.Train(f.Context(), model.Request{Settings: settings, Threads: 2}))
}

func (f fixture) reader() *model.Reader {
	v, err := f.Graph.View()
	f.must(err)
	f.Cleanup(v.Close)
	return model.NewReader(v, model.Read(v).Find(""), f.Env)
}

func TestSearchesAgreeWithSortingEveryCosine(t *testing.T) {
	r := trained(t).reader()
	caches, _ := hosted(t, 0)
	t.Run("index", func(t *testing.T) { mustAgreeWithSorting(t, r, caches.Of("g")) })
	caches.indexes.limit = 0
	t.Run("walk", func(t *testing.T) { mustAgreeWithSorting(t, r, caches.Of("g")) })
}

func mustAgreeWithSorting(t *testing.T, r *model.Reader, cache Cache) {
	nodes, vectors := map[uint32]store.Node{}, map[uint32][]float32{}
	for number, node := range r.View.Nodes(t.Context()) {
		if vector, err := r.Vector(node.ID); err == nil {
			nodes[number], vectors[number] = node, vector
		}
	}
	var targets []Target
	for number := uint32(0); number < trainedNodes; number += 300 {
		targets = append(targets, Target{Vector: vectors[number], Node: number}, Target{Vector: vectors[number+1], Node: csr.None})
	}
	sorted := func(q *Criteria, target Target) (hits []Hit) {
		for number, vector := range vectors {
			if score := dense.Cosine(target.Vector, vector); number != target.Node && score >= q.Floor && q.Keeps(number, nodes[number]) {
				hits = append(hits, Hit{ID: nodes[number].ID, Score: score})
			}
		}
		slices.SortFunc(hits, topk.Compare)
		return hits[:min(q.K, len(hits))]
	}
	every := func(n uint32) func(uint32, store.Node) bool {
		return func(number uint32, _ store.Node) bool { return number%n == 0 }
	}
	for name, c := range map[string]struct {
		Criteria
		recall float64
	}{
		"exact":           {Criteria{K: 10, Floor: -1, Exact: true}, 1},
		"exact, floor":    {Criteria{K: 500, Floor: 0.9, Exact: true}, 1},
		"exact, few kept": {Criteria{K: 10, Floor: -1, Exact: true, Keep: every(100)}, 1},
		"all kept":        {Criteria{K: 10, Floor: -1}, 0.95},
		"half kept":       {Criteria{K: 10, Floor: -1, Keep: every(2)}, 0.95},
		"too few kept":    {Criteria{K: 10, Floor: -1, Keep: every(1000)}, 1},
	} {
		hits := make([][]Hit, len(targets))
		if _, err := Nearest(t.Context(), r, cache, &c.Criteria, targets, hits); err != nil {
			t.Fatal(err)
		}
		found, all := 0, 0
		for i, target := range targets {
			want := sorted(&c.Criteria, target)
			all += len(want)
			if len(hits[i]) != len(want) || !slices.IsSortedFunc(hits[i], topk.Compare) {
				t.Fatalf("%s: got %v, want %v", name, hits[i], want)
			}
			for _, hit := range hits[i] {
				number := r.View.Number(hit.ID)
				if number == target.Node || !c.Keeps(number, nodes[number]) || math.Abs(hit.Score-dense.Cosine(target.Vector, vectors[number])) > 1e-5 {
					t.Errorf("%s: %v is no hit of node number %d", name, hit, target.Node)
				}
				if hit.Score >= want[len(want)-1].Score-1e-5 {
					found++
				}
			}
		}
		if all == 0 || float64(found) < c.recall*float64(all) {
			t.Errorf("%s: found %d of %d", name, found, all)
		}
	}
}

func TestGraphsShareOneCacheBudget(t *testing.T) {
	const budget = 1 << 20
	caches, _ := hosted(t, budget)
	if first := caches.Of("a"); first != caches.Of("a") || first.bytes != budget/cacheShare {
		t.Errorf("one graph has %+v, and then %+v", first, caches.Of("a"))
	}
	for i := range 2 * maxGraphs {
		if c := caches.Of(strconv.Itoa(i)); len(caches.profiles) > maxGraphs || c.bytes*len(caches.profiles) > budget/cacheShare {
			t.Fatalf("%d graphs have %d bytes each", len(caches.profiles), c.bytes)
		}
	}
}
