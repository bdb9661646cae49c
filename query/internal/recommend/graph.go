package recommend

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync/atomic"
	"time"
	"unique"

	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/store"
)

// typesOf returns the graph's types. Their typical weights are estimates, which training replaces.
func typesOf(v *store.View) []ranker.Type {
	types := make([]ranker.Type, max(len(v.Types().List), 1))
	typical := math.Exp2(math.Round(math.Log2(v.Head().TypicalWeight()))) // rounded, so that a write seldom changes it
	for number := range types {
		types[number] = typeOf(v.Types().At(uint32(number)))
		types[number].Typical = typical
	}
	return types
}

func typeOf(t store.EdgeType) ranker.Type {
	switch t.Meaning() {
	case store.Dislike:
		return ranker.Type{Meaning: ranker.Dislike, Factor: 1}
	case store.Hide:
		return ranker.Type{Meaning: ranker.Hide}
	}
	return ranker.Type{Meaning: ranker.Interest, Factor: t.Factor}
}

// presentOf returns the graph's current time. If all its times are in the future, it returns the clock's.
func presentOf(v *store.View) int64 {
	now := v.Types().Now()
	if now == store.NoTime && slices.ContainsFunc(v.Types().List, func(t store.EdgeType) bool { return t.Timed > 0 }) {
		return time.Now().UnixMilli()
	}
	return now
}

// timeLimit returns the latest plausible time. An edge with a later one, such as a mistyped year, counts as having no time.
func timeLimit(v *store.View) int64 {
	const maxClockSkew = 24 * time.Hour
	if v.Types().Now() == store.NoTime {
		return math.MaxInt64
	}
	return time.Now().Add(maxClockSkew).UnixMilli()
}

// linkOf returns an edge as one of its nodes sees it.
func linkOf(e store.TypedEdge, node uint32, stored *store.Types, types []ranker.Type, timeLimit int64) ranker.Link {
	direction := ranker.Undirected
	if !stored.Plain() && stored.List[e.Type].Directed {
		direction = ranker.Incoming
		if e.Source == node {
			direction = ranker.Outgoing
		}
	}
	if e.Time > timeLimit {
		e.Time = ranker.NoTime
	}
	return ranker.Link{Node: e.Other(node), Role: ranker.RoleOf(e.Type, direction), Strength: ranker.Strength(e.Weight, types[e.Type].Typical), Time: e.Time}
}

// admit returns an error if training would need more than this many bytes. It reports whether the edges must then go
// to temporary files.
func admit(v *store.View, bytes int) (spills bool, err error) {
	const plainLink, typedLink, loadedLink = 8, 20, 16
	const matrixEntry = 8 // of the summary and its transpose, which have fewer entries than the graph has links
	head, edges := v.Head(), v.Types().Total(v.Head())
	link, loading := plainLink, plainLink
	if !v.Types().Plain() {
		link, loading = typedLink, loadedLink
	}
	held := ranker.TrainingBytes(int(head.Order), 2*edges, presentOf(v) != store.NoTime) + termBytes(v)
	work := fmt.Sprintf("training the recommender on %d nodes and %d edges", head.Nodes, edges)
	spills = budget.Admit(bytes, 2*edges*link+max(2*edges*loading, 2*edges*(link+matrixEntry)+held), work) != nil
	return spills, budget.Admit(bytes, held, work)
}

// loadTrainingGraph reads the graph without the edges that mean hide.
func loadTrainingGraph(ctx context.Context, v *store.View, area *spill.Area) (*ranker.TrainingGraph, error) {
	loading := area.Part()
	defer loading.Close()
	order := v.Head().Order
	w := &ranker.TrainingGraph{Types: typesOf(v), Kinds: make([]string, order), Now: presentOf(v), Area: area}
	kinds := map[string]string{}
	for number, node := range v.Nodes(ctx) {
		if _, known := kinds[node.Kind]; !known {
			kinds[node.Kind] = node.Kind
		}
		w.Kinds[number] = kinds[node.Kind]
	}
	edges, logs, counts := loadEdges(ctx, v, loading), make([]float64, len(w.Types)), make([]float64, len(w.Types))
	if v.Err() != nil {
		return nil, v.Err()
	}
	for e := range edges {
		counts[e.Type]++
		if e.Weight != 1 {
			logs[e.Type] += math.Log(e.Weight)
		}
	}
	for number := range w.Types {
		w.Types[number].Typical = math.Exp(logs[number] / max(counts[number], 1))
	}
	stored, latest := v.Types(), timeLimit(v)
	err := w.Fill(order, func(add func(uint32, ranker.Link)) {
		for e := range edges {
			if w.Types[e.Type].Meaning != ranker.Hide {
				add(e.Source, linkOf(e, e.Source, stored, w.Types, latest))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if w.Links.Len() > 0 {
		describe(ctx, v, w)
	}
	if summary := model.CurrentSummary(v, ""); summary.TableGroup != 0 {
		w.Supernodes = summary.Partition(v).Supernode
	}
	return w, nil
}

// loadEdges reads every edge. The result yields them in order, and may be used more than once.
func loadEdges(ctx context.Context, v *store.View, area *spill.Area) iter.Seq[store.TypedEdge] {
	if !v.Types().Plain() {
		return slices.Values(v.LoadTypedEdges(ctx, area))
	}
	lists := v.LoadGraph(ctx, area) // takes a quarter of the memory of typed edges
	return func(yield func(store.TypedEdge) bool) {
		for node := range uint32(lists.Order()) {
			targets, weights := lists.Neighbors(node)
			for i, target := range targets {
				if node < target && !yield(store.TypedEdge{Source: node, Target: target, Weight: csr.Weight(weights, i), Time: store.NoTime}) {
					return
				}
			}
		}
	}
}

// A cachedNode holds what has been read or computed for a node, for one model.
type cachedNode struct {
	memo  store.Memo // points back to this struct; embedding it saves a cache miss
	model *ranker.Model
	ranker.Node
	record atomic.Pointer[store.Node]  // nil until it is needed
	whole  atomic.Pointer[ranker.Node] // likewise, if Node is a sample
}

// graph implements ranker.Graph on a snapshot.
type graph struct {
	ctx   context.Context
	view  *store.View
	memos store.Memos
	model *ranker.Model
	order uint32

	edges []store.TypedEdge
}

func (g *graph) cachedNode(number uint32) *cachedNode {
	if memo := g.memos.At(number); memo != nil {
		if c, ours := memo.Value.(*cachedNode); ours && c.model == g.model {
			return c
		}
	}
	c := &cachedNode{model: g.model}
	c.memo.Value = c
	if g.isLargeHub(number) {
		edges, counts := g.view.SampleEdges(number)
		g.fill(&c.Node, number, edges, counts)
	} else {
		g.edges = g.view.TypedEdges(number, g.edges)
		g.fill(&c.Node, number, g.edges, nil)
	}
	const overhead = 160
	g.memos.Charge(overhead + c.Bytes())
	g.memos.Put(number, &c.memo)
	return c
}

// isLargeHub reports whether a node has so many edges that it is read as a sample. Every write to a node makes it be read again.
func (g *graph) isLargeHub(number uint32) bool {
	const least = 16384
	if g.model.IsTrained() {
		return g.model.Degree(number) > least
	}
	edges, _ := g.view.Degree(number)
	return edges > least
}

// fill gives a node these edges. counts is nil, or says how many edges each stands for.
func (g *graph) fill(node *ranker.Node, number uint32, edges []store.TypedEdge, counts []float32) {
	node.Links = ranker.MakeLinks(len(edges))
	latest, types := timeLimit(g.view), g.view.Types()
	for i, e := range edges {
		switch {
		case e.Other(number) >= g.order:
			g.view.Damaged("node number %d has an edge to a node that does not exist", number)
			return
		case g.model.Types[e.Type].Meaning == ranker.Hide:
			node.Hidden = append(node.Hidden, e.Other(number))
		case counts != nil:
			node.AddSample(linkOf(e, number, types, g.model.Types, latest), counts[i])
		default:
			node.Add(linkOf(e, number, types, g.model.Types, latest))
		}
	}
	node.IsSample = counts != nil
}

func (g *graph) Whole(number uint32) *ranker.Node {
	c := g.cachedNode(number)
	if !c.IsSample {
		return &c.Node
	}
	whole := c.whole.Load()
	if whole == nil {
		whole = &ranker.Node{}
		g.fill(whole, number, g.view.TypedEdges(number, nil), nil)
		if g.view.Err() == nil {
			g.memos.Charge(whole.Bytes())
			c.whole.Store(whole)
		}
	}
	return whole
}

func (g *graph) Toward(number, other uint32) *ranker.Node {
	node := g.Node(number)
	if node.IsSample {
		node = &ranker.Node{}
		g.fill(node, number, g.view.EdgesBetween(number, other), nil)
	}
	return node
}

func (g *graph) record(number uint32) *store.Node {
	c := g.cachedNode(number)
	record := c.record.Load()
	if record == nil {
		record = new(g.view.Node(number))
		record.Kind = unique.Make(record.Kind).Value() // interned, so that filters compare bytes that are in the CPU cache
		const overhead, labelOverhead = 96, 16
		bytes := overhead + len(record.ID) + len(record.Kind)
		for _, label := range record.Labels {
			bytes += labelOverhead + len(label)
		}
		g.memos.Charge(bytes)
		if g.view.Err() == nil {
			c.record.Store(record)
		}
	}
	return record
}

func (g *graph) Order() uint32 { return g.order }

// Has reads nothing for a node that has a memo, since removing the node clears its memo.
func (g *graph) Has(number uint32) bool {
	return number < g.order && (g.memos.At(number) != nil || g.view.Node(number).ID != "")
}

func (g *graph) Node(number uint32) *ranker.Node { return &g.cachedNode(number).Node }
func (g *graph) Kind(number uint32) string       { return g.record(number).Kind }
func (g *graph) ID(number uint32) string         { return g.record(number).ID }
func (g *graph) Charge(bytes int)                { g.memos.Charge(bytes) }
func (g *graph) Stopped() bool                   { return g.view.Stopped(g.ctx) }
