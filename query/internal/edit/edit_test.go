package edit

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// plainNode is all that edits can say of a node.
type plainNode struct {
	kind, split string
	labels      []string
	values      []float32
	edges       map[string]float64
}

type plainGraph map[string]*plainNode

func (g plainGraph) node(id string) *plainNode {
	if g[id] == nil {
		g[id] = &plainNode{edges: map[string]float64{}}
	}
	return g[id]
}

// randomEdit makes a change to g, and returns the edit that should do the same.
func (g plainGraph) randomEdit(random *rand.Rand) Edit {
	const nodes = 12
	a := random.IntN(nodes)
	id, other, x := strconv.Itoa(a), strconv.Itoa((a+1+random.IntN(nodes-1))%nodes), random.IntN(3)
	switch kind := Kind(1 + random.IntN(12)); kind {
	case AddNode:
		g.node(id)
		return Edit{Kind: kind, ID: id}
	case RemoveNode:
		delete(g, id)
		for _, n := range g {
			delete(n.edges, id)
		}
		return Edit{Kind: kind, ID: id}
	case RemoveEdge:
		if g[id] != nil && g[other] != nil {
			delete(g[id].edges, other)
			delete(g[other].edges, id)
		}
		return Edit{Kind: kind, ID: id, Text: other}
	case SetKind:
		g.node(id).kind = []string{"", "user", "item"}[x]
		return Edit{Kind: kind, ID: id, Text: g[id].kind}
	case SetSplit:
		g.node(id).split = []string{"", "train", "test"}[x]
		return Edit{Kind: kind, ID: id, Text: g[id].split}
	case SetLabels:
		g.node(id).labels = [][]string{nil, {"b"}, {"a", "b"}}[x]
		return Edit{Kind: kind, ID: id, Labels: [][]string{nil, {"b"}, {"b", "a", "b"}}[x]}
	case SetFeatures:
		g.node(id).values = []float32{0.5, 2}[:x]
		return Edit{Kind: kind, ID: id, Indices: []uint32{1, 4}[:x], Values: g[id].values}
	}
	g.node(id).edges[other], g.node(other).edges[id] = float64(x+1), float64(x+1)
	return Edit{Kind: SetEdge, ID: id, Text: other, Weight: float64(x + 1)}
}

func (g plainGraph) compare(t *testing.T, v *store.View) {
	t.Helper()
	if v.Head().Nodes != len(g) {
		t.Fatalf("there are %d nodes, want %d", v.Head().Nodes, len(g))
	}
	for id, want := range g {
		var list store.List
		number, edges := v.Number(id), map[string]float64{}
		v.Edges(number, &list)
		for i, other := range list.IDs {
			edges[v.Node(other).ID], _ = list.At(i)
		}
		node, values := v.Node(number), v.Features(number).Values
		if node.Kind != want.kind || node.Split != want.split || !slices.Equal(node.Labels, want.labels) ||
			!slices.Equal(values, want.values) || !maps.Equal(edges, want.edges) {
			t.Fatalf("got %+v with features %v and edges %v, want %+v", node, values, edges, want)
		}
	}
}

func TestEditsThatCrossedTheSocketChangeAGraphAsTheySay(t *testing.T) {
	s, err := store.Open("", store.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	graph, err := s.Graph("g")
	if err != nil {
		t.Fatal(err)
	}
	want, random := plainGraph{}, rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var sent, received List
		for range 5 {
			sent = append(sent, want.randomEdit(random))
		}
		encoded, err := msgpack.Marshal(sent)
		err = errors.Join(err, msgpack.Unmarshal(encoded, &received), graph.WriteAlone(t.Context(), func(w *store.Writer) error {
			w.Create()
			for _, e := range received {
				if err := e.Check(); err != nil {
					return err
				}
				if err := e.Apply(w); err != nil {
					return err
				}
			}
			return nil
		}))
		v, viewErr := graph.View()
		if err := errors.Join(err, viewErr); err != nil {
			t.Fatal(err)
		}
		want.compare(t, v)
		v.Close()
	}
}

func TestCheckRefusesWhatAGraphCannotHold(t *testing.T) {
	for name, e := range map[string]Edit{
		"no id":             {Kind: AddNode},
		"no other end":      {Kind: SetEdge, ID: "a", Weight: 1},
		"self loop":         {Kind: SetEdge, ID: "a", Text: "a", Weight: 1},
		"negative weight":   {Kind: SetEdge, ID: "a", Text: "b", Weight: -1},
		"NaN weight":        {Kind: SetEdge, ID: "a", Text: "b", Weight: math.NaN()},
		"empty label":       {Kind: SetLabels, ID: "a", Labels: []string{"x", ""}},
		"unknown split":     {Kind: SetSplit, ID: "a", Text: "exam"},
		"uneven features":   {Kind: SetFeatures, ID: "a", Indices: []uint32{1}},
		"only for imports":  {Kind: SetSupernode, ID: "a", Text: "s"},
		"from a later kind": {Kind: math.MaxUint8, ID: "a"},
	} {
		if err := e.Check(); !errors.Is(err, limits.ErrInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTooManyEditsAreRefusedByTheirCount(t *testing.T) {
	var header bytes.Buffer
	if err := msgpack.NewEncoder(&header).EncodeArrayLen(MaxPerTransaction + 1); err != nil {
		t.Fatal(err)
	}
	var list List
	if err := msgpack.Unmarshal(header.Bytes(), &list); !errors.Is(err, store.ErrTooLarge) || len(list) > 0 {
		t.Errorf("got %d edits and %v", len(list), err)
	}
}
