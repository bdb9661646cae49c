package query

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/network"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/testgraph"
)

var _ graph.WeightedUndirected = (*GonumGraph)(nil)

func gonumOf(t *testing.T, db *DB) (g *GonumGraph) {
	t.Helper()
	must(t, db.View(t.Context(), func(s *Snapshot) (err error) {
		g, err = s.Gonum()
		return err
	}))
	return g
}

// gonumBuilder stores each of testgraph's cases, less its self loops, as a graph of db.
func gonumBuilder(t *testing.T, db *DB, directed bool) testgraph.Builder {
	id := func(node graph.Node) string { return strconv.FormatInt(node.ID(), 10) }
	cases := 0
	return func(nodes []graph.Node, lines []testgraph.WeightedLine, _, _ float64) (graph.Graph, []graph.Node, []testgraph.Edge, float64, float64, bool) {
		lines = slices.DeleteFunc(slices.Clone(lines), func(l testgraph.WeightedLine) bool { return l.From().ID() == l.To().ID() })
		cases++
		stored, err := db.Graph(strconv.Itoa(cases))
		must(t, err)
		must(t, stored.Update(t.Context(), func(tx *Tx) error {
			for _, node := range nodes {
				must(t, tx.AddNode(id(node)))
			}
			for _, line := range lines {
				must(t, tx.SetEdge(id(line.From()), id(line.To()), line.Weight()))
			}
			return nil
		}))
		g := gonumOf(t, stored)
		var wantNodes []graph.Node
		want := func(node graph.Node) graph.Node {
			if node = g.NodeNamed(id(node)); !slices.Contains(wantNodes, node) {
				wantNodes = append(wantNodes, node)
			}
			return node
		}
		for _, node := range nodes {
			want(node)
		}
		var wantEdges []testgraph.Edge
		for _, line := range lines {
			edge := simple.WeightedEdge{F: want(line.From()), T: want(line.To()), W: line.Weight()}
			if wantEdges = append(wantEdges, edge); directed {
				wantEdges = append(wantEdges, edge.ReversedEdge())
			}
		}
		if directed {
			return g.Directed(), wantNodes, wantEdges, 0, math.Inf(1), true
		}
		return g, wantNodes, wantEdges, 0, math.Inf(1), true
	}
}

func TestGonumViewsPassTestgraph(t *testing.T) {
	t.Parallel()
	for name, directed := range map[string]bool{"undirected": false, "directed": true} {
		t.Run(name, func(t *testing.T) {
			build := gonumBuilder(t, open(t, "", Options{}), directed)
			testgraph.ReturnAllNodes(t, build, true)
			testgraph.ReturnNodeSlice(t, build, false)
			testgraph.NodeExistence(t, build)
			testgraph.EdgeExistence(t, build, true)
			testgraph.ReturnAdjacentNodes(t, build, true, true)
			testgraph.Weight(t, build)
		})
	}
}

func TestGonumAlgorithmsRunOnASnapshot(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	setEdges(t, db, Edge{"gone", "a", 1}, Edge{"a", "b", 1}, Edge{"b", "c", 2}, Edge{"a", "c", 5}, Edge{"c", "d", 1})
	must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.RemoveNode("gone") }))
	g := gonumOf(t, db)
	setEdges(t, db, Edge{"a", "d", 1})

	if g.Nodes().Len() != 4 || g.NodeNamed("gone") != nil || g.NodeNamed("") != nil || g.Edge(1, 1<<32+2) != nil {
		t.Error("the view has a node or an edge that the graph lacks")
	}
	if _, length := path.DijkstraFrom(g.NodeNamed("a"), g).To(g.NodeNamed("d").ID()); length != 4 {
		t.Errorf("the shortest path weighs %v, want 4", length)
	}
	// Undamped, a node's rank is its share of the degrees.
	degrees := map[string]float64{"a": 6, "b": 3, "c": 8, "d": 1}
	for number, rank := range network.PageRankSparse(g.Directed(), 1, 1e-9) {
		if want := degrees[g.Name(number)] / 18; math.Abs(rank-want) > 1e-6 {
			t.Errorf("%s ranks %v, want %v", g.Name(number), rank, want)
		}
	}
}

func TestLoadGonum(t *testing.T) {
	t.Parallel()
	edge := func(u, v int64, weight float64) simple.WeightedEdge {
		return simple.WeightedEdge{F: simple.Node(u), T: simple.Node(v), W: weight}
	}
	plain, undirected, directed := simple.NewUndirectedGraph(), simple.NewWeightedUndirectedGraph(0, 0), simple.NewWeightedDirectedGraph(0, 0)
	plain.SetEdge(simple.Edge{F: simple.Node(-7), T: simple.Node(3)})
	undirected.SetWeightedEdge(edge(3, -7, 2))
	directed.SetWeightedEdge(edge(3, -7, 2))
	directed.SetWeightedEdge(edge(-7, 3, 0.5))
	for want, g := range map[float64]interface {
		graph.Graph
		graph.NodeAdder
	}{1: plain, 2: undirected, 2.5: directed} {
		g.AddNode(simple.Node(9))
		db := open(t, "", Options{})
		report, err := db.Import(t.Context(), LoadGonum(g, nil), &ImportOptions{SumDuplicates: true})
		must(t, err)
		view := gonumOf(t, db)
		if got, _ := view.Weight(view.NodeNamed("-7").ID(), view.NodeNamed("3").ID()); got != want || report.Nodes != 3 || report.Edges != 1 {
			t.Errorf("%T: weight %v, want %v; %+v", g, got, want, report)
		}
	}
	undirected.SetWeightedEdge(edge(3, 9, -1))
	_, err := open(t, "", Options{}).Import(t.Context(), LoadGonum(undirected, nil), nil)
	wantError(t, err, ErrInvalid)
}
