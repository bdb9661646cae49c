package index

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/store"
)

// fixture is a graph in memory with one summary. It counts what an observer is told.
type fixture struct {
	*testing.T
	graph          *store.Graph
	splits, merges int
}

func (f *fixture) Split(_, _ uint32)            { f.splits++ }
func (f *fixture) Merge(_, _ uint32, _ float64) { f.merges++ }
func (f *fixture) Vanish(uint32)                {}
func (f *fixture) Linked(uint32)                {}
func (f *fixture) Grew(uint32, float64)         {}
func (f *fixture) KeepsIsolated() bool          { return false }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func newFixture(t *testing.T, ratio float64) *fixture {
	f := &fixture{T: t}
	s, err := store.Open("", store.Options{InMemory: true})
	f.must(err)
	t.Cleanup(func() { f.must(s.Close()) })
	f.graph, err = s.Graph("g")
	f.must(err)
	f.write(func(w *store.Writer) { edit(w).Summaries[0].Settings.Ratio = ratio })
	return f
}

func (f *fixture) write(change func(*store.Writer)) {
	f.Helper()
	f.must(f.graph.WriteAlone(f.Context(), func(w *store.Writer) error {
		Start(w)
		change(w)
		Update(w, Read(&w.View).Default, w.Changes(), f)
		return nil
	}))
}

func (f *fixture) add(g *csr.Graph) {
	testgraphs.EachEdge(g, func(u, v uint32, weight float64) {
		f.write(func(w *store.Writer) { w.SetTypedEdge(store.PlainEdge(node(w, int(u)), node(w, int(v)), weight)) })
	})
}

func node(w *store.Writer, i int) uint32 { return w.AddNode(strconv.Itoa(i)) }

// view returns a snapshot, which the caller closes, and its default summary.
func (f *fixture) view() (*store.View, *Summary) {
	v, err := f.graph.View()
	f.must(err)
	return v, Read(v).Find(Read(v).Default)
}

// verify compares the stored superedges with P A Pᵀ, added up an edge at a time.
func (f *fixture) verify() {
	f.Helper()
	v, s := f.view()
	defer v.Close()
	g, p := v.LoadGraph(f.Context(), nil), s.Partition(v).Supernode
	want, got := map[[2]uint32]float64{}, map[[2]uint32]float64{}
	testgraphs.EachEdge(g.Graph, func(a, b uint32, weight float64) {
		want[[2]uint32{p[a], p[b]}] += weight
		want[[2]uint32{p[b], p[a]}] += weight
	})
	for node, supernode := range p {
		if supernode != csr.None && g.Len(uint32(node)) == 0 {
			f.Fatalf("isolated node %d is in supernode %d", node, supernode)
		}
	}
	var row store.List
	for supernode := range s.Order {
		Superedges(v, s.TableGroup, supernode, &row)
		for i, other := range row.IDs {
			got[[2]uint32{supernode, other}], _ = row.At(i)
		}
	}
	if !maps.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*b }) {
		f.Fatalf("the superedges are %v, want %v", got, want)
	}
	if err := Check(f.Context(), nil, v, s, g); err != nil {
		f.Fatal(err)
	}
	f.must(v.Err())
}

func TestRandomWritesKeepTheSummaryTrue(t *testing.T) {
	const nodes = 40
	for name, weights := range map[string][]float64{"unweighted": {1}, "far apart": {1e-9, 0.3, 7, 1e12}} {
		t.Run(name, func(t *testing.T) {
			f, random := newFixture(t, 0.3), rand.New(rand.NewPCG(1, 2))
			for range 150 {
				f.write(func(w *store.Writer) {
					for range 1 + random.IntN(8) {
						u, v := node(w, random.IntN(nodes)), node(w, random.IntN(nodes))
						switch die := random.IntN(20); {
						case die == 0 || u == v:
							w.RemoveNode(u)
						case die < 6:
							w.SetTypedEdge(store.PlainEdge(u, v, 0))
						default:
							w.SetTypedEdge(store.PlainEdge(u, v, weights[random.IntN(len(weights))]))
						}
					}
				})
				f.verify()
			}
			if f.splits == 0 || f.merges == 0 {
				t.Errorf("the writes caused %d splits and %d merges, and should cover both", f.splits, f.merges)
			}
		})
	}
}

func TestAStreamedSummaryNearsItsRatioAndFollowsTheCommunities(t *testing.T) {
	const nodes, communities = 240, 4
	f := newFixture(t, 0.25)
	f.add(testgraphs.Planted(1, nodes, communities, 5, false))
	v, s := f.view()
	defer v.Close()
	if want := nodes / 4; s.Supernodes < want*4/5 || s.Supernodes > want*6/5 {
		t.Errorf("there are %d supernodes, want about %d", s.Supernodes, want)
	}
	pairs, alike, p := 0, 0, s.Partition(v).Supernode
	for a := range nodes {
		for b := range a {
			if p[v.Number(strconv.Itoa(a))] == p[v.Number(strconv.Itoa(b))] {
				pairs++
				if a%communities == b%communities {
					alike++
				}
			}
		}
	}
	if share := float64(alike) / float64(pairs); share < 0.6 {
		t.Errorf("%.2f of the pairs that share a supernode share a community, where chance gives 0.25", share)
	}
}

func TestCheckFindsDamage(t *testing.T) {
	for name, damage := range map[string]func(*store.Writer, *Summary){
		"total":      func(_ *store.Writer, s *Summary) { s.Islands++ },
		"superedge":  func(w *store.Writer, s *Summary) { w.List(s.TableGroup.Table(superedgesTable), 0).Set(1, 5, 1) },
		"members":    func(w *store.Writer, s *Summary) { w.List(s.TableGroup.Table(membersTable), 0).Set(1, 1, 1) },
		"membership": func(w *store.Writer, s *Summary) { w.SetCell(s.TableGroup.Table(membershipTable), 0, csr.None) },
	} {
		f := newFixture(t, 1)
		f.add(testgraphs.Clique(4))
		f.verify()
		f.write(func(w *store.Writer) { damage(w, &edit(w).Summaries[0]) })
		v, s := f.view()
		if err := Check(t.Context(), nil, v, s, v.LoadGraph(t.Context(), nil)); err != nil {
			t.Fatal(err)
		}
		if !errors.Is(v.Err(), store.ErrDamaged) {
			t.Errorf("a wrong %s gave %v", name, v.Err())
		}
		v.Close()
	}
}

func TestABuiltSummaryReplacesTheOldOneAndIsReusedUntilItDrifts(t *testing.T) {
	f, settings := newFixture(t, 1), Settings{Ratio: 0.5}
	f.add(testgraphs.Clique(6))
	v, old := f.view()
	defer v.Close()
	staging, err := f.graph.NewStagingArea(t.Context())
	f.must(err)
	defer staging.Close()
	like := Summary{Settings: settings, Built: Built{Nodes: 6, Edges: v.Head().Edges, EdgeChanges: v.Head().EdgeChanges}}
	built, _, _ := Build(nil, staging, v.LoadGraph(t.Context(), nil), csr.Partition{Supernode: []uint32{0, 0, 1, 1, 3, 3}, Count: 4}, like, 1)
	f.must(staging.Flush())
	f.write(func(w *store.Writer) {
		Install(w, staging, built, true)
		if Prune(w, []store.TableGroup{old.TableGroup}); len(Read(&w.View).Summaries) != 2 {
			t.Error("a pinned summary was pruned")
		}
		Prune(w, nil)
		if Read(&w.View).Find(old.TableGroup) != nil {
			t.Error("an unused summary was kept")
		}
	})
	for added := range 6 { // to 15 edges, so the fourth passes a quarter
		f.verify()
		f.write(func(w *store.Writer) {
			if reused := Read(&w.View).Reusable(settings, w.Head()) != nil; reused != (added < 4) {
				t.Errorf("after %d more edges, reusable is %v", added, reused)
			}
			w.SetTypedEdge(store.PlainEdge(node(w, 6), node(w, added), 1))
		})
	}
}

func TestExtendFollowsTheHeaviestEdges(t *testing.T) {
	const none = csr.None
	var edges csr.Edges
	edges.Add(2, 0, 1)
	edges.Add(2, 1, 3)
	edges.Add(3, 2, 1)
	g := store.Lists{Graph: edges.Graph(6, false), Exists: []bool{true, true, true, true, true, false}}
	for unmerged, want := range map[bool][]uint32{false: {0, 1, 1, 1, none, none}, true: {0, 1, 2, 3, none, none}} {
		if got := Extend(g, csr.Partition{Supernode: []uint32{0, 1}, Count: 2}, unmerged); !slices.Equal(got.Supernode, want) {
			t.Errorf("unmerged %v: got %v, want %v", unmerged, got.Supernode, want)
		}
	}
}

func TestProfilesMatchTheMembersEdges(t *testing.T) {
	f, cache := newFixture(t, 0.3), &Profiles{}
	f.add(testgraphs.Planted(1, 60, 3, 3, true))
	for round, limit := range []int{1 << 20, 1 << 20, 100} {
		f.write(func(w *store.Writer) { w.SetTypedEdge(store.PlainEdge(node(w, round), node(w, 30+round), 9)) })
		v, s := f.view()
		reader, p, seen := cache.Reader(v, s, limit), s.Partition(v).Supernode, 0
		var edges, scratch store.List
		for supernode := range s.Order {
			reader.At(supernode).Each(&scratch, func(member uint32, supernodes []uint32, shares []float64) {
				seen++
				v.Edges(member, &edges)
				gaps := make([]float64, s.Order)
				for i, other := range edges.IDs {
					gaps[p[other]] += csr.Weight(edges.Weights, i) / edges.Sum()
				}
				for i, other := range supernodes {
					if shares == nil {
						gaps[other] -= 1 / float64(len(supernodes))
					} else {
						gaps[other] -= shares[i]
					}
				}
				if p[member] != supernode || max(slices.Max(gaps), -slices.Min(gaps)) > 1e-6 {
					t.Errorf("round %d: node %d in the profile of %d is off by %v", round, member, supernode, gaps)
				}
			})
		}
		if seen != v.Head().Nodes {
			t.Errorf("round %d: the profiles hold %d of %d nodes", round, seen, v.Head().Nodes)
		}
		v.Close()
	}
}
