package recommend

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sparse"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search"
	"github.com/gelsumm/gelsumm/store"
)

// A Linker scores pairs for one call. It is a Graph that remembers the lists it has read.
type Linker struct {
	*model.Reader
	ctx      context.Context
	survey   *Survey
	weights  Weights
	searches search.Cache
	Failed   error // what stopped it, other than a node

	lists   *sparse.Map[rememberedList]
	entries int          // in lists
	whole   *model.Whole // where a lone vector costs too much; else nil
}

type rememberedList struct {
	Links  // empty until it is needed
	length int
}

// fittedWeights are weights with what they were fitted on.
type fittedWeights struct {
	weights     Weights
	space       store.Space // of the generation
	settings    embed.Settings
	edges       int
	edgeChanges float64
}

// A Cache keeps the fitted weights of one graph, by model. The zero value is empty.
type Cache struct{ weights sync.Map }

// With calls use with a linker.
func (c *Cache) With(ctx context.Context, r *model.Reader, searches search.Cache, use func(*Linker) error) (err error) {
	l := &Linker{Reader: r, ctx: ctx, searches: searches, lists: sparse.New[rememberedList](r.View.Head().Order)}
	defer l.lists.Release()
	if !r.ReadsOneStep() {
		if l.whole, err = r.Whole(ctx); err != nil {
			return err
		}
	}
	l.survey, l.weights = NewSurvey(l), c.linkWeights(l)
	defer l.survey.Release()
	return use(l)
}

// linkWeights fits the weights once for each generation, and again if that outlives a tenth of the graph.
func (c *Cache) linkWeights(l *Linker) Weights {
	head, name := l.View.Head(), l.Model.Settings.Model
	if known, found := c.weights.Load(name); found {
		f := known.(fittedWeights)
		if f.space == l.Model.Space && f.settings == l.Model.Settings && math.Abs(head.EdgeChanges-f.edgeChanges) <= float64(f.edges)/10 {
			return f.weights
		}
	}
	weights := Fit(l)
	if !l.Stopped() {
		c.weights.Store(name, fittedWeights{weights, l.Model.Space, l.Model.Settings, head.Edges, head.EdgeChanges})
	}
	return weights
}

// Order is part of Graph.
func (l *Linker) Order() uint32 { return l.View.Head().Order }

// TypicalWeight is part of Graph.
func (l *Linker) TypicalWeight() float64 { return l.View.Head().TypicalWeight() }

// Stopped is part of Graph.
func (l *Linker) Stopped() bool { return l.View.Stopped(l.ctx) }

// Len is part of Graph.
func (l *Linker) Len(node uint32) int {
	if list := l.lists.Find(node); list != nil {
		return list.length
	}
	length, _ := l.View.Degree(node)
	l.remember(node, rememberedList{length: length})
	return length
}

// Links is part of Graph.
func (l *Linker) Links(node uint32) Links {
	if list := l.lists.Find(node); list != nil && len(list.Targets) == list.length {
		return list.Links
	}
	var edges store.List
	l.View.Edges(node, &edges)
	if n := len(edges.IDs); n > 0 && edges.IDs[n-1] >= l.Order() {
		l.View.Damaged("node number %d has an edge to a node that does not exist", node)
		return Links{}
	}
	links := Links{Targets: edges.IDs, Weights: edges.Weights}
	l.remember(node, rememberedList{links, len(edges.IDs)})
	return links
}

func (l *Linker) remember(node uint32, list rememberedList) {
	const mostEntries, overhead = 8 << 20, 16
	if l.entries += len(list.Targets) + overhead; l.entries > mostEntries {
		l.lists.Clear()
		l.entries = 0
	}
	*l.lists.At(node) = list
}

// Direction is part of Graph.
func (l *Linker) Direction(node uint32, links Links) []float32 {
	vector := make([]float32, l.Model.Settings.Dim)
	if l.whole != nil {
		l.whole.Restore(node, vector)
	} else {
		l.Model.Rule().Restore(relinked{l.Reader, links}, node, vector)
	}
	return dense.Normalize(vector)
}

// relinked is the source for restoring one node as if it had these edges.
type relinked struct {
	embed.Source
	links Links
}

func (r relinked) Neighbors(uint32) ([]uint32, []float64) { return r.links.Targets, r.links.Weights }

// A Result is a recommended node with its reasons.
type Result struct {
	search.Hit
	Shared, Related []string
}

// Score returns the score of an edge between two nodes.
func (l *Linker) Score(a, b uint32) float64 {
	if l.Len(b) < l.Len(a) {
		a, b = b, a
	}
	l.survey.From(a, b)
	return l.weights.Score(l.survey, b)
}

// Recommend returns an error only about the node; any other is left in l.Failed.
func (l *Linker) Recommend(q *search.Criteria, id string, most int) ([]Result, error) {
	v := l.View
	origin := v.Number(id)
	vector, err := l.Vector(id)
	if err != nil && !errors.Is(err, model.ErrNotEmbedded) {
		return nil, err
	}
	l.survey.From(origin)
	nodes := l.survey.Shortlist(2*q.K+30, func(node uint32) bool { return q.Keep == nil || q.Keep(node, v.Node(node)) })
	if len(nodes) < q.K && vector != nil {
		nodes = l.fillByVector(q, search.Target{Vector: vector, Node: origin}, nodes)
	}
	best, numbers := search.Ranking{K: q.K, Floor: q.Floor}, map[string]uint32{}
	for _, scored := range l.weights.Rank(l.survey, nodes, q.K) {
		if scored.Score >= best.Floor {
			id := v.Node(scored.Node).ID
			numbers[id] = scored.Node
			best.Offer(search.Hit{ID: id, Score: scored.Score})
		}
	}
	named := func(reasons []Scored) (ids []string) {
		for _, reason := range reasons[:min(len(reasons), most)] {
			ids = append(ids, v.Node(reason.Node).ID)
		}
		return ids
	}
	var results []Result
	for _, hit := range best.Best() {
		result := Result{Hit: hit}
		if most > 0 {
			shared, related := l.survey.Reasons(numbers[hit.ID])
			result.Shared, result.Related = named(shared), named(related)
		}
		results = append(results, result)
	}
	return results, nil
}

// fillByVector adds the nearest nodes by vector to a shortlist that the paths have left short.
func (l *Linker) fillByVector(q *search.Criteria, t search.Target, nodes []uint32) []uint32 {
	wider := &search.Criteria{Keep: q.Keep, K: q.K + l.Len(t.Node), Floor: -1}
	hits := make([][]search.Hit, 1)
	l.Failed = search.Nearest(l.ctx, l.Reader, l.searches, wider, []search.Target{t}, hits)
	for _, hit := range hits[0] {
		if node := l.View.Number(hit.ID); node != csr.None && !l.survey.Linked(node) {
			nodes = append(nodes, node)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
