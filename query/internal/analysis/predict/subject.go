package predict

import (
	"cmp"
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/features"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// A subject is what a classifier sees of one node.
type subject struct {
	description
	vector    []float32 // zeros if it has none
	weight    float64   // of its edges
	neighbors []neighbor
	related   [][]neighbor // by relation
}

// A description is what a node says of itself.
type description struct {
	kind     string
	degree   int
	features store.Features
	reduced  []float32 // the features, as columns.reduce gives them
}

type neighbor struct {
	number uint32
	share  float32      // of the weight of the subject's edges
	known  []uint32     // its classes, if it is a training node
	newer  *description // nil if the parts have a row for it
}

// A relation is the edges of one type that leave a node, or those that enter it.
type relation struct {
	edgeType uint32
	incoming bool
	name     string
}

// maxRelations bounds the relations that are told apart, each of which adds inputs.
const maxRelations = 12

// relationsOf returns the graph's commonest relations, or nil if it has only one. A hide teaches nothing.
func relationsOf(v *store.View) (relations []relation) {
	types, dislikes := v.Types(), false
	for number, t := range types.List {
		if types.Count(uint32(number), v.Head()) == 0 || t.Meaning() == store.Hide {
			continue
		}
		name := cmp.Or(t.Name, "untyped")
		if t.Directed {
			relations = append(relations, relation{uint32(number), true, "incoming " + name})
			name = "outgoing " + name
		}
		relations, dislikes = append(relations, relation{uint32(number), false, name}), dislikes || t.EffectiveFactor() == 0
	}
	if len(relations) < 2 && !dislikes {
		return nil
	}
	slices.SortStableFunc(relations, func(a, b relation) int { return types.Count(b.edgeType, v.Head()) - types.Count(a.edgeType, v.Head()) })
	return relations[:min(len(relations), maxRelations)]
}

// A link is an edge in one of the relations, seen from one end.
type link struct {
	other    uint32
	relation uint8
}

func (s *scheme) linksOf(v *store.View, node uint32) (links []link) {
	for _, e := range v.TypedEdges(node, nil) {
		incoming := e.Target == node && v.Types().At(e.Type).Directed
		if i := slices.IndexFunc(s.relations, func(r relation) bool { return r.edgeType == e.Type && r.incoming == incoming }); i >= 0 {
			links = append(links, link{e.Other(node), uint8(i)})
		}
	}
	return links
}

// A source is a graph, in a snapshot or in memory.
type source struct {
	node     func(uint32) store.Node
	features func(uint32) store.Features
	degree   func(uint32) int
	edges    func(uint32) ([]uint32, []float64)
	links    func(uint32) []link
	removed  func(uint32) bool // whether a number has lost its node since the training; nil if none has
}

// exact reads numeric properties as they are, since trees find their own ranges.
var exact = features.Encoder{Exact: true}

// stored returns a source that reads the reader's snapshot until ctx ends.
func (s *scheme) stored(ctx context.Context, r *model.Reader) *source {
	v, list := r.View, new(store.List)
	return &source{
		node: func(node uint32) store.Node {
			if v.Stopped(ctx) {
				return store.Node{}
			}
			return v.Node(node)
		},
		features: func(node uint32) store.Features { return exact.Of(v, node) },
		degree:   func(node uint32) int { edges, _ := v.Degree(node); return edges },
		edges: func(node uint32) ([]uint32, []float64) { // r.Neighbors gives none under the model features
			v.Edges(node, list)
			return list.IDs, list.Weights
		},
		links:   func(node uint32) []link { return s.linksOf(v, node) },
		removed: v.RemovedSince(s.removals),
	}
}

// inMemory returns a source that is safe for concurrent use. It reads the relations and removals from the view.
func (s *scheme) inMemory(ctx context.Context, v *store.View, g *csr.Graph, nodes []store.Node, rows *model.FeatureRows) *source {
	var links [][]link
	for node := 0; s.relations != nil && node < len(nodes) && !v.Stopped(ctx); node++ {
		links = append(links, nil)
		if nodes[node].ID != "" {
			links[node] = slices.Clip(s.linksOf(v, uint32(node)))
		}
	}
	removed := make([]bool, len(nodes))
	if since := v.RemovedSince(s.removals); since != nil {
		for node := range removed {
			removed[node] = since(uint32(node))
		}
	}
	return &source{
		node: func(node uint32) store.Node { return nodes[node] },
		features: func(node uint32) store.Features {
			indices, values := rows.Row(int(node))
			return store.Features{Indices: indices, Values: values}
		},
		degree: g.Len, edges: g.Neighbors,
		links:   func(node uint32) []link { return links[node] },
		removed: func(node uint32) bool { return removed[node] },
	}
}

func loadNodes(ctx context.Context, v *store.View) []store.Node {
	nodes := make([]store.Node, v.Head().Order)
	for number, node := range v.Nodes(ctx) {
		nodes[number] = node
	}
	return nodes
}

func loadFeatures(ctx context.Context, v *store.View, encoder features.Encoder) *model.FeatureRows {
	rows := new(model.FeatureRows)
	encoder.Scan(ctx, v, func(node uint32, f store.Features) { rows.Put(node, f.Indices, f.Values) })
	rows.UpTo(int(v.Head().Order))
	return rows
}

func (s *scheme) describe(from *source, node uint32) description {
	d := description{kind: from.node(node).Kind, degree: from.degree(node)}
	if s.columns != nil {
		d.features = from.features(node)
		d.reduced = s.columns.reduce(d.features)
	}
	return d
}

// subject reads a node as it is now.
func (s *scheme) subject(from *source, node uint32, vector []float32) *subject {
	sub := &subject{description: s.describe(from, node), vector: vector}
	look := func(n *neighbor) {
		record := from.node(n.number)
		if record.Split == s.split {
			n.known = s.classesOf(record.Labels)
		}
		if int(n.number) >= len(s.ids) || s.ids[n.number] != record.ID || from.removed != nil && from.removed(n.number) {
			n.newer = &description{}
			if record.ID != "" { // else the read has been stopped
				*n.newer = s.describe(from, n.number)
			}
		}
	}
	sub.setNeighbors(from, node, look)
	s.relate(sub, from, node, look)
	return sub
}

// setNeighbors lists a node's neighbours, and has look fill each in.
func (sub *subject) setNeighbors(from *source, node uint32, look func(*neighbor)) {
	targets, weights := from.edges(node)
	sub.neighbors, sub.weight = slices.Grow(sub.neighbors[:0], len(targets))[:len(targets)], 0
	for i := range targets {
		sub.weight += csr.Weight(weights, i)
	}
	for i, target := range targets {
		sub.neighbors[i] = neighbor{number: target, share: float32(csr.Weight(weights, i) / sub.weight)}
		look(&sub.neighbors[i])
	}
}

// relate lists the neighbours in each relation, with equal shares.
func (s *scheme) relate(sub *subject, from *source, node uint32, look func(*neighbor)) {
	if s.relations == nil {
		return
	}
	sub.related = make([][]neighbor, len(s.relations))
	for _, l := range from.links(node) {
		n := neighbor{number: l.other}
		if i, found := slices.BinarySearchFunc(sub.neighbors, l.other, func(n neighbor, other uint32) int { return cmp.Compare(n.number, other) }); found {
			n = sub.neighbors[i]
		} else {
			look(&n)
		}
		n.share = 1
		sub.related[l.relation] = append(sub.related[l.relation], n)
	}
}
