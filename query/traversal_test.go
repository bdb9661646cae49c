package query

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	gonumtraverse "gonum.org/v1/gonum/graph/traverse"

	"github.com/gelsumm/gelsumm/internal/generate"
)

// A walkCase is a choice of edges, with the same choice made in gonum.
type walkCase struct {
	options              []ReadOption
	hops, cheap, inverse *simple.WeightedDirectedGraph
}

func numbered(id string) int64 {
	number, _ := strconv.ParseInt(id, 10, 64)
	return number
}

// typedRandom stores a seeded graph with a hub, and returns its edges.
func typedRandom(t *testing.T, db *DB, seed uint64, nodes uint32, types ...string) (edges []TypedEdge) {
	random := rand.New(rand.NewPCG(seed, 0))
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for node := range nodes {
			err = errors.Join(err, tx.SetKind(name(node), []string{"a", "a", "b"}[node%3]))
		}
		for range 3 * nodes {
			u, v, edgeType := random.Uint32N(nodes), random.Uint32N(nodes), types[random.IntN(len(types))]
			if random.IntN(8) == 0 {
				u = 0
			}
			if u != v {
				directed := edgeType != "" && edgeType != "knows"
				err = errors.Join(err, tx.SetTypedEdge(TypedEdge{Source: name(u), Target: name(v), Type: edgeType, Directed: directed, Weight: 1 + 9*random.Float64()}))
			}
		}
		return err
	}))
	must(t, db.View(t.Context(), func(s *Snapshot) error { edges = slices.Collect(s.TypedEdges()); return nil }))
	return edges
}

func newWalkCase(edges []TypedEdge, nodes uint32, direction Direction, types []string) walkCase {
	sums, least, barred := map[[2]int64]float64{}, map[[2]int64]float64{}, map[[2]int64]bool{}
	for _, e := range edges {
		forth := [2]int64{numbered(e.Source), numbered(e.Target)}
		for way, step := range map[Direction][2]int64{Out: forth, In: {forth[1], forth[0]}} {
			switch {
			case e.Type == "hide" || e.Type == "dislike":
				barred[step] = barred[step] || e.Type == "hide" || way == Out
			case (types == nil || slices.Contains(types, e.Type)) && (!e.Directed || direction == Both || direction == way):
				sums[step] += e.Weight
				least[step] = min(cmp.Or(least[step], e.Weight), e.Weight)
			}
		}
	}
	build := func(cost func([2]int64) float64) *simple.WeightedDirectedGraph {
		g := simple.NewWeightedDirectedGraph(0, math.Inf(1))
		for node := range nodes {
			g.AddNode(simple.Node(node))
		}
		for step := range sums {
			if !barred[step] {
				g.SetWeightedEdge(g.NewWeightedEdge(simple.Node(step[0]), simple.Node(step[1]), cost(step)))
			}
		}
		return g
	}
	return walkCase{
		[]ReadOption{InDirection(direction), OfTypes(types...)}, build(func([2]int64) float64 { return 1 }),
		build(func(s [2]int64) float64 { return least[s] }), build(func(s [2]int64) float64 { return 1 / sums[s] }),
	}
}

// avoiding is a graph in which no edge leads to some nodes.
type avoiding struct {
	*simple.WeightedDirectedGraph
	avoid func(int64) bool
}

func (g avoiding) From(id int64) graph.Nodes {
	return iterator.NewOrderedNodes(slices.DeleteFunc(graph.NodesOf(g.WeightedDirectedGraph.From(id)), func(n graph.Node) bool { return g.avoid(n.ID()) }))
}

func keptFrom(edges []TypedEdge, id string) map[int64]bool {
	excluded := map[int64]bool{}
	for _, e := range edges {
		if e.Source == id && (e.Type == "hide" || e.Type == "dislike") {
			excluded[numbered(e.Target)] = true
		} else if e.Target == id && e.Type == "hide" {
			excluded[numbered(e.Source)] = true
		}
	}
	return excluded
}

// eachWalkCase calls check for plain, typed and hidden edges, in each direction and for several choices of types.
func eachWalkCase(t *testing.T, nodes uint32, check func(t *testing.T, db *DB, edges []TypedEdge, c walkCase)) {
	for seed, types := range [][]string{{""}, {"", "knows", "cites", "owns"}, {"", "knows", "cites", "owns", "cites", "hide", "dislike"}} {
		t.Run(fmt.Sprint(types), func(t *testing.T) {
			t.Parallel()
			db := open(t, "", Options{chunkEdges: 8})
			edges := typedRandom(t, db, uint64(seed), nodes, types...)
			for _, direction := range []Direction{Both, Out, In} {
				for _, chosen := range [][]string{nil, {"cites"}, {"cites", "knows", ""}}[:min(len(types), 3)] {
					check(t, db, edges, newWalkCase(edges, nodes, direction, chosen))
				}
			}
		})
	}
}

func TestExpandAndPathEqualGonums(t *testing.T) {
	t.Parallel()
	const nodes = 120
	eachWalkCase(t, nodes, func(t *testing.T, db *DB, edges []TypedEdge, c walkCase) {
		for from := range uint32(6) {
			options, excluded, within := c.options, keptFrom(edges, name(from)), from%2 == 1
			if within {
				options = append(slices.Clone(options), OfKind("a"), Within())
			}
			avoid := func(node int64) bool { return excluded[node] || within && node%3 == 2 }
			var want []Neighbor
			new(gonumtraverse.BreadthFirst).Walk(avoiding{c.hops, avoid}, simple.Node(from), func(n graph.Node, hops int) bool {
				if hops > 0 && hops <= 3 {
					want = append(want, Neighbor{name(uint32(n.ID())), hops})
				}
				return false
			})
			slices.SortFunc(want, func(a, b Neighbor) int { return cmp.Or(cmp.Compare(a.Hops, b.Hops), cmp.Compare(a.ID, b.ID)) })
			got, err := db.Expand(t.Context(), name(from), 3, options...)
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("from %d: got %v and %v, want %v", from, got, err, want)
			}
			for to := uint32(0); to < nodes; to += 11 {
				for g, cost := range map[*simple.WeightedDirectedGraph]ReadOption{c.hops: MaxWork(0), c.cheap: ByWeight(), c.inverse: ByInverseWeight()} {
					allowed := avoiding{g, func(node int64) bool { return node != int64(to) && avoid(node) }}
					want := path.DijkstraFrom(simple.Node(from), allowed).WeightTo(int64(to))
					got, err := db.Path(t.Context(), name(from), name(to), append(slices.Clone(options), cost)...)
					if math.IsInf(want, 1) {
						wantError(t, err, ErrNoPath)
						continue
					}
					must(t, err)
					sum := 0.0
					for i, id := range got.Nodes[1:] {
						weight, _ := g.Weight(numbered(got.Nodes[i]), numbered(id))
						sum += weight
						if allowed.avoid(numbered(id)) {
							sum = math.Inf(1)
						}
					}
					if math.Abs(sum-want) > 1e-9 || math.Abs(got.Cost-want) > 1e-9 || got.Nodes[0] != name(from) || got.Nodes[len(got.Nodes)-1] != name(to) {
						t.Fatalf("from %d to %d: %v adds up to %v, want %v", from, to, got, sum, want)
					}
				}
			}
		}
	})
}

// pageRank is the power iteration on a graph whose weights are 1 over the steps' own. A walk restarts at an avoided node.
func pageRank(g *simple.WeightedDirectedGraph, seeds map[int64]float64, avoid func(int64) bool) []float64 {
	n, edges := g.Nodes().Len(), graph.WeightedEdgesOf(g.WeightedEdges())
	degrees, ranks := make([]float64, n), make([]float64, n)
	for _, e := range edges {
		degrees[e.From().ID()] += 1 / e.Weight()
	}
	for range 150 {
		next, restarting := make([]float64, n), 1.0
		for _, e := range edges {
			if from := e.From().ID(); !avoid(from) {
				moved := 0.85 * ranks[from] / e.Weight() / degrees[from]
				next[e.To().ID()], restarting = next[e.To().ID()]+moved, restarting-moved
			}
		}
		for seed, share := range seeds {
			next[seed] += restarting * share
		}
		ranks = next
	}
	return ranks
}

func TestRelatedIsPersonalizedPageRank(t *testing.T) {
	t.Parallel()
	eachWalkCase(t, 300, func(t *testing.T, db *DB, edges []TypedEdge, c walkCase) {
		good, all := 0, 0
		for from := uint32(0); from < 8; from += 2 {
			basket := []BasketItem{{ID: name(from), Weight: 3}, {ID: name(from + 100)}}
			first, second := keptFrom(edges, basket[0].ID), keptFrom(edges, basket[1].ID)
			seeds := map[int64]float64{int64(from): 0.75, int64(from + 100): 0.25}
			avoid := func(node int64) bool { return seeds[node] == 0 && (first[node] || second[node]) }
			ranks := pageRank(c.inverse, seeds, avoid)
			var want []float64
			for node, rank := range ranks {
				if rank > 0 && seeds[int64(node)] == 0 && !avoid(int64(node)) {
					want = append(want, rank)
				}
			}
			slices.Sort(want)
			want = want[max(len(want)-10, 0):]
			for _, exact := range []bool{false, true} {
				options := append(slices.Clone(c.options), WithPaths())
				if exact {
					options = append(options, Exact())
				}
				found, err := db.RelatedToBasket(t.Context(), basket, 10, options...)
				if err != nil || len(found) != len(want) {
					t.Fatalf("found %v and %v, want %d nodes", found, err, len(want))
				}
				for _, r := range found {
					rank := ranks[numbered(r.ID)]
					if exact && (math.Abs(r.Score-rank) > 1e-8 || rank < want[0]-1e-8) || seeds[numbered(r.Path[0])] == 0 || r.Path[len(r.Path)-1] != r.ID {
						t.Fatalf("%v has the PageRank %v", r, rank)
					}
					for i, id := range r.Path[1:] {
						if !c.hops.HasEdgeFromTo(numbered(r.Path[i]), numbered(id)) || avoid(numbered(id)) {
							t.Fatalf("%v is no path", r.Path)
						}
					}
					if !exact && rank >= want[0]-1e-8 {
						good++
					}
				}
			}
			all += len(want)
		}
		if float64(good) < 0.95*float64(all) {
			t.Errorf("%d of the exact %d were found", good, all)
		}
	})
}

func TestAHubNeitherStallsNorCutsAQuery(t *testing.T) {
	t.Parallel()
	settings := generate.Default(20_000)
	settings.Hub = 15_000
	g, _, err := generate.Graph(settings)
	must(t, err)
	db, ctx, little := open(t, "", Options{}), t.Context(), MaxWork(10_000)
	must(t, errorOf(db.Import(ctx, loadOf(g), nil)))
	must(t, errors.Join(errorOf(db.Path(ctx, "0", "19999", little)), errorOf(db.Path(ctx, "7", "0", little))))
	found, err := db.Expand(ctx, "7", 2, little)
	if !errors.Is(err, ErrWorkLimit) || found != nil {
		t.Errorf("found %d nodes and %v", len(found), err)
	}
	wantError(t, errorOf(db.Related(ctx, "0", 10, little)), ErrWorkLimit)
	wantError(t, errorOf(db.Related(ctx, "0", 10, little, OfKind("itme"))), ErrNoMatch)
	far, err := db.Related(ctx, "19999", 2, Where(func(n Node) bool { return n.ID == "17001" || n.ID == "18002" }))
	if err != nil || len(far) != 2 {
		t.Errorf("a narrow filter gives %v and %v", far, err)
	}
}

func TestRetrieveFollowsTheGraphFromTheNearestNodes(t *testing.T) {
	t.Parallel()
	db, ctx := open(t, "", Options{}), t.Context()
	must(t, db.Update(ctx, func(tx *Tx) (err error) {
		for id, features := range map[string][]float32{"near": {1, 0.1}, "next": {1, 0.5}, "far": {0.1, 1}, "opposite": {-1, 0}} {
			err = errors.Join(err, tx.SetDenseFeatures(id, features), tx.SetKind(id, "passage"))
		}
		return errors.Join(err, tx.SetEdge("near", "ada", 1), tx.SetEdge("ada", "opposite", 1), tx.SetKind("ada", "person"), tx.SetLabels("far", "mine"))
	}))
	for want, options := range map[string][]ReadOption{
		"[[near ada] [near] [near ada opposite]]": {Seeds(1)},
		"[[near] [next]]":                         {Seeds(2), OfKind("passage"), Within()},
		"[[near ada]]":                            {OfKind("person")},
		"[[far]]":                                 {Seeds(1), WithLabel("mine")},
	} {
		found, err := db.Retrieve(ctx, []float32{2, 0}, 5, append(options, WithPaths())...)
		must(t, err)
		var paths [][]string
		for _, r := range found {
			paths = append(paths, r.Path)
		}
		if got := fmt.Sprint(paths); got != want {
			t.Errorf("the paths are %s, want %s", got, want)
		}
	}
	wantError(t, errorOf(db.Retrieve(ctx, []float32{1}, 5)), ErrInvalid)
	for _, err := range []error{
		errorOf(db.Related(ctx, "ada", 3, Seeds(2))), errorOf(db.Expand(ctx, "ada", 1, Offset(1))), errorOf(db.Path(ctx, "ada", "far", WithPaths())),
		errorOf(db.Similar(ctx, "ada", 3, Within())), errorOf(db.Expand(ctx, "ada", 1, MaxWork(-1))), errorOf(db.Related(ctx, "ada", 3, Known())),
	} {
		wantError(t, err, ErrBadSetting)
	}
}

func TestRetrieveSearchesTheFeaturesWhateverIsTrained(t *testing.T) {
	t.Parallel()
	db, ctx, stored := open(t, "", Options{}), t.Context(), embeddings{}
	planted(t, db, 200)
	stored.put(t, db, rand.New(rand.NewPCG(3, 3)), 0, 200, 32)
	retrieved := func(options ...ReadOption) string {
		found, err := db.Retrieve(ctx, stored["9"], 5, append(options, Exact())...)
		must(t, err)
		return fmt.Sprint(found)
	}
	before := retrieved()
	must(t, db.Train(ctx, Settings{Model: "blend", Dim: 8}))
	if after := retrieved(); after != before {
		t.Errorf("a training changes the answer from %s to %s", before, after)
	}
	if retrieved(UseModel("blend")) == before {
		t.Error("a named model is not used")
	}
}

func TestPagesOfRelatedNodesDoNotOverlap(t *testing.T) {
	t.Parallel()
	g, _, err := generate.Graph(generate.Default(2000))
	must(t, err)
	db, ctx, stored := open(t, "", Options{}), t.Context(), embeddings{}
	must(t, errorOf(db.Import(ctx, loadOf(g), nil)))
	stored.put(t, db, rand.New(rand.NewPCG(1, 1)), 0, 2000, 8)
	const k, pages = 5, 6
	for _, id := range []string{"3", "500", "1500"} {
		for call, page := range map[string]func(ReadOption) ([]RelatedNode, error){
			"Related":  func(offset ReadOption) ([]RelatedNode, error) { return db.Related(ctx, id, k, offset) },
			"Retrieve": func(offset ReadOption) ([]RelatedNode, error) { return db.Retrieve(ctx, stored[id], k, offset) },
		} {
			seen := map[string]bool{}
			for i := range pages {
				found, err := page(Offset(k * i))
				must(t, err)
				for _, r := range found {
					seen[r.ID] = true
				}
			}
			if len(seen) != k*pages {
				t.Errorf("%s from %s: %d pages of %d hold %d nodes", call, id, pages, k, len(seen))
			}
		}
	}
}
