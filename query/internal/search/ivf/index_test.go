package ivf

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/store"
)

const plenty = 1 << 30

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A fixture is a trained graph with planted communities.
type fixture struct {
	*testing.T
	*model.Manager
	nodes  int
	random *rand.Rand
}

func newFixture(t *testing.T, nodes int, settings embed.Settings) *fixture {
	s, err := store.Open("", store.Options{InMemory: true})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	logger := slog.New(slog.DiscardHandler)
	env := &model.Env{Threads: 2, Device: "cpu", Logger: logger, Reporter: &report.Reporter{Logger: logger}}
	f := &fixture{t, &model.Manager{Env: env}, nodes, rand.New(rand.NewPCG(1, 2))}
	f.Graph, err = s.Graph("g")
	must(t, err)
	f.write(func(w *store.Writer) {
		testgraphs.EachEdge(testgraphs.Planted(1, nodes, 10, 3, false), func(u, v uint32, weight float64) {
			w.SetTypedEdge(store.PlainEdge(w.AddNode(strconv.Itoa(int(u))), w.AddNode(strconv.Itoa(int(v))), weight))
		})
		w.AddNode("alone")
		for node := range min(w.Head().Order, 300) {
			w.SetFeatures(node, f.features())
			w.SetNode(node, f.describe(w.Node(node).ID))
		}
	})
	f.train(settings)
	f.reader().View.CommitID().KeepChangeLog(plenty)
	return f
}

func (f *fixture) features() store.Features {
	return store.Features{Indices: []uint32{f.random.Uint32N(10), 10 + f.random.Uint32N(10)}, Values: []float32{1, 2}}
}

func (f *fixture) describe(id string) store.Node {
	labels := [][]string{nil, nil, {"a"}, {"b", "c"}}[f.random.IntN(4)]
	return store.Node{ID: id, Kind: []string{"", "book"}[f.random.IntN(2)], Split: []string{"", "", "test"}[f.random.IntN(3)], Labels: labels}
}

func (f *fixture) train(settings embed.Settings) {
	settings, err := settings.Resolved()
	must(f.T, err)
	must(f.T, f.Train(f.Context(), model.Request{Settings: settings, Threads: 2}))
}

func (f *fixture) write(change func(*store.Writer)) {
	must(f.T, f.Graph.WriteAlone(f.Context(), func(w *store.Writer) error {
		change(w)
		f.Follow(w)
		return nil
	}))
}

// shake makes a few random changes of every sort.
func (f *fixture) shake(w *store.Writer) {
	for range 1 + f.random.IntN(6) {
		pick := func() uint32 { return w.AddNode(strconv.Itoa(f.random.IntN(f.nodes + f.nodes/10))) }
		u, v := pick(), pick()
		var edges store.List
		w.Edges(u, &edges)
		switch f.random.IntN(7) {
		case 6:
			w.SetNode(u, f.describe(w.Node(u).ID))
		case 0:
			w.RemoveNode(u)
		case 1:
			w.SetFeatures(u, f.features())
		case 2:
			if len(edges.IDs) > 0 {
				w.SetTypedEdge(store.PlainEdge(u, edges.IDs[0], 0))
			}
		default:
			if u != v {
				w.SetTypedEdge(store.PlainEdge(u, v, []float64{1, 1, 0.1, 30}[f.random.IntN(4)]))
			}
		}
	}
}

func (f *fixture) reader() *model.Reader {
	v, err := f.Graph.View()
	must(f.T, err)
	f.Cleanup(v.Close)
	return model.NewReader(v, model.Read(v).Find(""), f.Env)
}

func (f *fixture) build(r *model.Reader, limit int) *Index {
	ix, err := Build(f.Context(), r, limit)
	must(f.T, err)
	return ix
}

// vectors restores each node by itself.
func vectors(t *testing.T, r *model.Reader) map[string][]float32 {
	all := map[string][]float32{}
	for _, node := range r.View.Nodes(t.Context()) {
		if vector, err := r.Vector(node.ID); err == nil {
			all[node.ID] = vector
		}
	}
	return all
}

// mustDescribe checks that the index has just the reader's vectors: exactly, and in its codes.
func mustDescribe(t *testing.T, ix *Index, r *model.Reader) {
	t.Helper()
	want, dim := vectors(t, r), r.Model.Settings.Dim
	s, got, p := source{Reader: r}, make([]float32, dim), make(quantized, widthOf(dim))
	bytes := len(ix.places)*pagePlaces*placeBytes + len(ix.regions)*centreBytes(dim)
	for number, g := range ix.regions {
		bytes += g.bytes()
		for i, e := range g.entries {
			id := idOf(g.text(i))
			if node := nodeOf(g.text(i)); ix.detail.kept && !reflect.DeepEqual(node, r.View.Node(e.node)) {
				t.Fatalf("the index has %+v, want %+v", node, r.View.Node(e.node))
			}
			vector := want[id]
			delete(want, id)
			if r.View.Number(id) != e.node || ix.placeOf(e.node).region != uint32(number) || !s.exact(g, i, got) || !slices.Equal(got, vector) {
				t.Fatalf("the index has %q as number %d with %v, want %v", id, e.node, got, vector)
			}
			p.set(dense.Normalize(got))
			code := g.part(i, i+1)
			estimate := code.score(nil, p)[0] + dot(got, ix.origins.Row(number))
			if math.Abs(float64(estimate-1)) > float64(errorOf(1, g.scales[i], dim)) {
				t.Fatalf("the code of %q has a cosine of %v with its vector", id, estimate)
			}
		}
	}
	must(t, r.View.Err())
	if len(want) > 0 || !ix.Describes(r) || bytes != ix.Bytes() {
		t.Fatalf("the index lacks %d nodes, and counts %d bytes of %d", len(want), ix.Bytes(), bytes)
	}
}

func dot(x, y []float32) (sum float32) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

func TestAnIndexFollowsWritesBothWays(t *testing.T) {
	for name, c := range map[string]struct {
		embed.Settings
		lean bool
	}{
		"mean":  {embed.Settings{Dim: 24, Ratio: 0.2}, false},
		"lean":  {embed.Settings{Dim: 24, Ratio: 0.2}, true},
		"none":  {embed.Settings{Dim: 8, Ratio: 0.2, Refine: "none"}, false},
		"blend": {embed.Settings{Model: "blend", Dim: 8, Ratio: 0.2}, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 250, c.Settings)
			first, limit := f.reader(), plenty
			if c.lean {
				limit = MinBytes(first) * 13 / 10
			}
			built := f.build(first, limit)
			if built.detail.kept == c.lean || built.Bytes() > limit {
				t.Fatalf("in %d bytes the index takes %d, with %+v", limit, built.Bytes(), built.detail)
			}
			ix := built
			for range 20 {
				for range 1 + f.random.IntN(2) {
					f.write(f.shake)
				}
				r := f.reader()
				var err error
				ix, err = ix.Follow(t.Context(), r, plenty)
				must(t, err)
				mustDescribe(t, ix, r)
			}
			mustDescribe(t, built, first)
			ix, err := ix.Follow(t.Context(), first, plenty)
			must(t, err)
			mustDescribe(t, ix, first)
		})
	}
}

func TestWhatAnIndexRefuses(t *testing.T) {
	settings := embed.Settings{Dim: 8, Ratio: 0.2}
	f := newFixture(t, 200, settings)
	ix := f.build(f.reader(), plenty)
	refuses := func(ctx context.Context, work int, want error) {
		t.Helper()
		if _, err := ix.Follow(ctx, f.reader(), work); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if _, err := Build(t.Context(), f.reader(), MinBytes(f.reader())); !errors.Is(err, errTooLarge) {
		t.Errorf("a build without room gives %v", err)
	}
	ended, end := context.WithCancel(t.Context())
	end()
	f.write(func(w *store.Writer) { w.SetTypedEdge(store.PlainEdge(1, 100, 5)) })
	refuses(t.Context(), followedNodeWork, errFarBehind)
	refuses(ended, plenty, context.Canceled)
	f.train(settings)
	refuses(t.Context(), plenty, ErrOutdated)

	ix = f.build(f.reader(), plenty)
	ix.CommitID().KeepChangeLog(0)
	f.write(func(w *store.Writer) { w.SetTypedEdge(store.PlainEdge(1, 100, 6)) })
	refuses(t.Context(), plenty, ErrOutdated)
}

func TestASearchFindsWhatSortingEveryCosineWould(t *testing.T) {
	f := newFixture(t, 6000, embed.Settings{Dim: 16, Ratio: 0.05})
	r := f.reader()
	ix, all, numbers := f.build(r, plenty), vectors(t, r), map[string]uint32{}
	for id := range all {
		numbers[id] = r.View.Number(id)
	}
	every := func(n uint32) func(uint32, store.Node) bool {
		return func(number uint32, node store.Node) bool { return number%n == 0 && numbers[node.ID] == number }
	}
	for name, q := range map[string]Query{
		"one":         {K: 1, Floor: math.Inf(-1)},
		"ten":         {K: 10, Floor: -1},
		"many":        {K: 700, Floor: -1},
		"floor":       {K: 300, Floor: 0.95},
		"half kept":   {K: 10, Floor: -1, Keep: every(2)},
		"hardly kept": {K: 10, Floor: -1, Keep: every(1000)},
	} {
		found, wanted := 0, 0
		for round := range 12 {
			id := strconv.Itoa(f.random.IntN(f.nodes))
			q.Vector, q.Skip = slices.Clone(all[id]), numbers[id]
			if round%4 == 0 {
				for i := range q.Vector {
					q.Vector[i], q.Skip = float32(f.random.NormFloat64()), csr.None
				}
			}
			passes := func(id string) bool {
				return numbers[id] != q.Skip && (q.Keep == nil || q.Keep(numbers[id], store.Node{ID: id}))
			}
			var want, got []float64
			for id, vector := range all {
				if cosine := dense.Cosine(q.Vector, vector); passes(id) && cosine >= q.Floor {
					want = append(want, -cosine)
				}
			}
			ix.Search(t.Context(), r, &q, func(id string, cosine float64) {
				got = append(got, -cosine)
				if !passes(id) || cosine != dense.Cosine(q.Vector, all[id]) {
					t.Fatalf("%s: %q is found with %v", name, id, cosine)
				}
			})
			slices.Sort(want)
			slices.Sort(got)
			want = want[:min(q.K, len(want))]
			for i := range want {
				wanted++
				if i < len(got) && got[i] <= want[len(want)-1] {
					found++
				}
			}
		}
		if wanted == 0 || found < wanted*99/100 {
			t.Errorf("%s: found %d of %d", name, found, wanted)
		}
	}
}

func TestAGraphWithoutVectorsHasAnEmptyIndex(t *testing.T) {
	f := newFixture(t, 50, embed.Settings{Dim: 8})
	f.write(func(w *store.Writer) {
		for node := range f.nodes {
			w.RemoveNode(w.AddNode(strconv.Itoa(node)))
		}
	})
	r := f.reader()
	ix := f.build(r, plenty)
	mustDescribe(t, ix, r)
	ix.Search(t.Context(), r, &Query{Vector: slices.Repeat([]float32{1}, 8), K: 3, Floor: -1}, func(id string, _ float64) { t.Errorf("found %q", id) })
}

func TestAHubsCodeLagsALittleAndItsScoreNever(t *testing.T) {
	const edges = 2500
	f := newFixture(t, edges+10, embed.Settings{Dim: 8, Ratio: 0.01})
	link := func(first, end int, weight float64) {
		f.write(func(w *store.Writer) {
			for node := first; node < end; node++ {
				w.SetTypedEdge(store.PlainEdge(w.AddNode("hub"), w.AddNode(strconv.Itoa(node)), weight))
			}
		})
	}
	ix := f.build(f.reader(), plenty)
	ix.detail.hubEdges = edges - 1
	first := 0
	for i, c := range []struct {
		weight float64
		lags   bool
	}{{0.001, false}, {0.001, true}, {5, false}} {
		link(first, edges+i, c.weight)
		first = edges + i
		r := f.reader()
		var err error
		ix, err = ix.Follow(t.Context(), r, plenty)
		must(t, err)
		if g, is := ix.hubs[r.View.Number("hub")]; !is || (g.lag > 0) != c.lags {
			t.Fatalf("after write %d the hub is %+v", i, g)
		}
		vector, err := r.Vector("hub")
		must(t, err)
		score := 0.0
		ix.Search(t.Context(), r, &Query{Vector: vector, Skip: csr.None, K: 3, Floor: -1}, func(id string, cosine float64) {
			if id == "hub" {
				score = cosine
			}
		})
		if score != dense.Cosine(vector, vector) {
			t.Errorf("after write %d the hub's own vector finds it with %v", i, score)
		}
	}
}
