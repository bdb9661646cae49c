package model

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/store"
)

const plantedNodes = 120

// fixture is a graph in memory under a Manager. It starts with three communities.
type fixture struct {
	*testing.T
	manager *Manager
}

func (k fixture) must(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

func newFixture(t *testing.T) fixture {
	logger := slog.New(slog.DiscardHandler)
	k := fixture{t, &Manager{Env: &Env{Threads: 1, Device: "cpu", Logger: logger, Reporter: &report.Reporter{Logger: logger}}}}
	s, err := store.Open("", store.Options{InMemory: true})
	k.must(err)
	t.Cleanup(func() { k.must(s.Close()) })
	k.manager.Graph, err = s.Graph("g")
	k.must(err)
	k.must(k.write(func(w *store.Writer) {
		testgraphs.EachEdge(testgraphs.Planted(1, plantedNodes, 3, 4, true), func(u, v uint32, weight float64) {
			w.SetTypedEdge(store.PlainEdge(w.AddNode(strconv.Itoa(int(u))), w.AddNode(strconv.Itoa(int(v))), weight))
		})
	}))
	return k
}

func (k fixture) write(change func(*store.Writer)) error {
	return k.manager.Graph.WriteAlone(k.Context(), func(w *store.Writer) error {
		change(w)
		k.manager.Follow(w)
		return nil
	})
}

// churn adds, reweighs and removes edges, and removes nodes so that their numbers pass to others.
func churn(w *store.Writer, random *rand.Rand, changes int) {
	for range changes {
		u, v := w.AddNode(strconv.Itoa(random.IntN(plantedNodes+20))), w.AddNode(strconv.Itoa(random.IntN(plantedNodes)))
		var edges store.List
		w.Edges(u, &edges)
		switch die := random.IntN(10); {
		case die == 0 || u == v:
			w.RemoveNode(u)
		case die < 4 && len(edges.IDs) > 0:
			w.SetTypedEdge(store.PlainEdge(u, edges.IDs[0], float64(die-1)))
		default:
			w.SetTypedEdge(store.PlainEdge(u, v, 1+random.Float64()))
		}
	}
}

func (k fixture) train(settings embed.Settings) {
	k.Helper()
	settings, err := settings.Resolved()
	k.must(err)
	k.must(k.manager.Train(k.Context(), Request{Settings: settings, Threads: 1, AsLast: true}))
}

func (k fixture) read(use func(*Reader)) {
	k.Helper()
	k.must(WithView(k.manager.Graph, func(v *store.View) error {
		use(NewReader(v, Read(v).Find(""), k.manager.Env))
		return nil
	}))
}

func (k fixture) examine(v *store.View) {
	k.Helper()
	found, err := Examine(k.Context(), nil, v)
	k.must(errors.Join(err, found.Err))
}

// vectors checks all that is stored, and returns the vector of every node that has an edge to an embedded one.
func (k fixture) vectors() map[string][]float32 {
	k.Helper()
	vectors := map[string][]float32{}
	k.read(func(r *Reader) {
		k.examine(r.View)
		loaded, err := r.Load(k.Context())
		k.must(err)
		for number, id := range loaded.IDs {
			if id == "" || r.Degree(uint32(number)) == 0 {
				continue
			}
			vectors[id], err = r.Vector(id)
			k.must(err)
			together := make([]float32, loaded.Dim)
			loaded.Restore(uint32(number), together)
			if !slices.EqualFunc(vectors[id], together, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }) {
				k.Fatalf("node %s is %v alone and %v with all", id, vectors[id], together)
			}
		}
	})
	return vectors
}

func TestWritesAfterATrainingLeaveEveryLinkedNodeAVector(t *testing.T) {
	k, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	k.train(embed.Settings{Dim: 8, Ratio: 0.3})
	for range 15 {
		k.must(k.write(func(w *store.Writer) { churn(w, random, 8) }))
		k.vectors()
	}
	k.must(k.write(func(w *store.Writer) {
		w.AddNode("alone")
		w.SetTypedEdge(store.PlainEdge(w.AddNode("far"), w.AddNode("away"), 1))
	}))
	k.read(func(r *Reader) {
		for id, want := range map[string]error{"nobody": ErrUnknownNode, "alone": ErrNoSignal, "far": ErrNotEmbedded} {
			if _, err := r.Vector(id); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", id, err, want)
			}
		}
	})
}

func TestWritesDuringATrainingAreReplayed(t *testing.T) {
	for name, second := range map[string]embed.Settings{"on the live summary": {Dim: 6, Ratio: 0.3}, "on a new summary": {Dim: 6, Ratio: 0.5}} {
		t.Run(name, func(t *testing.T) {
			k := newFixture(t)
			k.train(embed.Settings{Dim: 8, Ratio: 0.3})
			written := errors.New("the training reported no progress")
			write := sync.OnceFunc(func() {
				written = k.write(func(w *store.Writer) {
					churn(w, rand.New(rand.NewPCG(1, 2)), 80)
					w.SetTypedEdge(store.PlainEdge(w.AddNode("late"), w.AddNode("1"), 1))
				})
			})
			k.manager.Reporter.Progress = func(string, int, int) { write() }
			k.train(second)
			k.must(written)
			if late := k.vectors()["late"]; len(late) != second.Dim || dense.AllZero(late) {
				t.Errorf("the late node has the vector %v", late)
			}
		})
	}
}

// meddlingContext calls a function whenever it is asked whether it has ended, as a stage does for each key.
type meddlingContext struct {
	context.Context
	meddle func()
}

func (c meddlingContext) Err() error {
	c.meddle()
	return c.Context.Err()
}

func TestWritesDuringAReplayAreReplayedInTheNextRound(t *testing.T) {
	for _, cancelled := range []bool{false, true} {
		k, random := newFixture(t), rand.New(rand.NewPCG(5, 6))
		k.train(embed.Settings{Dim: 8, Ratio: 0.3})
		ctx, cancel := context.WithCancel(t.Context())
		changes, asked := []int{200, 60, 2}, map[*writeSet]int{}
		meddle := func() {
			current := k.manager.writes // each round has its own, and the first to ask in a round holds the write lock
			asked[current]++
			if current != nil && asked[current] == 2 && len(changes) > 0 {
				k.must(k.write(func(w *store.Writer) { churn(w, random, changes[0]) }))
				changes = changes[1:]
				if cancelled && len(changes) == 1 {
					cancel()
				}
			}
		}
		settings, err := embed.Settings{Dim: 6, Ratio: 0.5}.Resolved()
		k.must(err)
		k.must(WithView(k.manager.Graph, func(then *store.View) error {
			k.manager.writes = newWriteSet()
			g := &generation{model: Model{Settings: settings, Loop: 1}}
			request := Request{Settings: settings, Threads: 1, AsLast: true}
			summary, err := k.manager.loadSummary(ctx, nil, then, g, request, estimate.Plan{})
			k.must(err)
			defer g.staged.stage.Close()
			g.trained, err = embed.Train(ctx, embed.Job{Summary: summary, Nodes: plantedNodes, Edges: then.Head().Edges, Settings: settings, Threads: 1})
			k.must(err)
			if err := k.manager.publish(meddlingContext{ctx, meddle}, then, g, request); !errors.Is(err, ctx.Err()) {
				t.Errorf("cancelled %v: got %v", cancelled, err)
			}
			return nil
		}))
		cancel()
		k.read(func(r *Reader) {
			k.examine(r.View)
			want := map[bool]int{false: 6, true: 8}[cancelled]
			if got := Read(r.View).Find("").Settings.Dim; got != want || !cancelled && len(changes) > 0 {
				t.Errorf("cancelled %v: %d dimensions, want %d, and %d rounds are left", cancelled, got, want, len(changes))
			}
		})
	}
}

func TestChangesSinceTurnOneSnapshotIntoTheOther(t *testing.T) {
	k, random := newFixture(t), rand.New(rand.NewPCG(3, 4))
	edgesOf := func(v *store.View) map[[2]uint32]float64 {
		edges := map[[2]uint32]float64{}
		testgraphs.EachEdge(v.LoadGraph(t.Context(), nil).Graph, func(u, v uint32, weight float64) { edges[[2]uint32{min(u, v), max(u, v)}] = weight })
		return edges
	}
	k.must(WithView(k.manager.Graph, func(then *store.View) error {
		k.manager.writes = newWriteSet()
		for range 10 {
			k.must(k.write(func(w *store.Writer) { churn(w, random, 20) }))
		}
		return WithView(k.manager.Graph, func(now *store.View) error {
			edges, nodes := edgesOf(then), then.Head().Nodes
			for _, c := range changesSince(then, now, k.manager.writes) {
				switch pair := [2]uint32{c.U, c.V}; {
				case c.V == csr.None:
					nodes += int(c.New - c.Old)
				case edges[pair] != c.Old:
					t.Errorf("%+v meets an edge of weight %v", c, edges[pair])
				case c.New == 0:
					delete(edges, pair)
				default:
					edges[pair] = c.New
				}
			}
			if nodes != now.Head().Nodes || !maps.Equal(edges, edgesOf(now)) {
				t.Errorf("the changes give %d nodes and %d edges, which are not the graph's %d and %d", nodes, len(edges), now.Head().Nodes, now.Head().Edges)
			}
			return nil
		})
	}))
}

func TestANewGenerationComesOnlyAfterAChangeAndIsAlignedToTheLast(t *testing.T) {
	k, settings := newFixture(t), embed.Settings{Dim: 8, Ratio: 0.3}
	generation := func(want uint64) {
		t.Helper()
		k.read(func(r *Reader) {
			if r.Model.Generation != want {
				t.Errorf("the generation is %d, want %d", r.Model.Generation, want)
			}
		})
	}
	k.train(settings)
	k.train(settings)
	generation(1)
	before := k.vectors()
	settings.Seed++ // which gives another summary, and so unrelated axes
	k.train(settings)
	generation(2)
	mean := 0.0
	for id, vector := range k.vectors() {
		mean += dense.Cosine(vector, before[id]) / plantedNodes
	}
	if mean < 0.8 {
		t.Errorf("the mean cosine across the training is %.2f", mean)
	}
}

func TestDroppingAModelDropsTheSummaryThatOnlyItUsed(t *testing.T) {
	k := newFixture(t)
	k.train(embed.Settings{Dim: 4, Ratio: 0.3})
	k.train(embed.Settings{Model: "line", Dim: 4, Ratio: 0.3, Samples: 10})
	for _, summaries := range []int{2, 1} { // the default one stays
		k.must(k.write(func(w *store.Writer) {
			last := *Read(&w.View).Find("")
			Drop(w, &last)
			if got := len(index.Read(&w.View).Summaries); got != summaries {
				t.Errorf("%d summaries are left after %s, want %d", got, last.Settings.Model, summaries)
			}
		}))
	}
}

func TestRowMeanTakesWeightsOfAnySize(t *testing.T) {
	var mean rowMean
	mean.add([]float32{4, 0}, 1e200)
	mean.add(nil, 1e200)
	mean.add([]float32{0, 4}, 3e200)
	if got := mean.row(); !slices.Equal(got, []float32{1, 3}) {
		t.Errorf("got %v", got)
	}
}
