package query

import (
	"context"
	"math"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/linkscore"
	"github.com/gelsumm/gelsumm/internal/sparse"
	"github.com/gelsumm/gelsumm/store"
)

// A linker scores pairs for one call. It is a linkscore.Graph that remembers the lists it has read.
type linker struct {
	*reader
	ctx     context.Context
	survey  *linkscore.Survey
	weights linkscore.Weights
	failed  error

	lists   *sparse.Map[rememberedList]
	entries int        // in lists
	whole   *Embedding // where a lone vector costs too much; else nil
}

type rememberedList struct {
	linkscore.Links // empty until it is needed
	length          int
}

// fittedWeights are weights with what they were fitted on.
type fittedWeights struct {
	weights     linkscore.Weights
	space       store.Space // of the generation
	settings    Settings
	edges       int
	edgeChanges float64
}

func (db *DB) withLinker(ctx context.Context, r *reader, use func(*linker) error) (err error) {
	l := &linker{reader: r, ctx: ctx, lists: sparse.New[rememberedList](r.view.Head().Order)}
	defer l.lists.Release()
	if !r.readsOneStep() {
		if l.whole, err = r.embedding(ctx, &db.options); err != nil {
			return err
		}
	}
	l.survey, l.weights = linkscore.NewSurvey(l), db.linkWeights(l)
	defer l.survey.Release()
	return use(l)
}

// linkWeights fits the weights once for each generation, and again if that outlives a tenth of the graph.
func (db *DB) linkWeights(l *linker) linkscore.Weights {
	head, name := l.view.Head(), l.model.Settings.Model
	if known, found := db.search.weights.Load(name); found {
		f := known.(fittedWeights)
		if f.space == l.model.Space && f.settings == l.model.Settings && math.Abs(head.EdgeChanges-f.edgeChanges) <= float64(f.edges)/10 {
			return f.weights
		}
	}
	weights := linkscore.Fit(l)
	if !l.Stopped() {
		db.search.weights.Store(name, fittedWeights{weights, l.model.Space, l.model.Settings, head.Edges, head.EdgeChanges})
	}
	return weights
}

func (l *linker) Order() uint32 { return l.view.Head().Order }

func (l *linker) TypicalWeight() float64 { return l.view.Head().TypicalWeight() }

func (l *linker) Stopped() bool { return l.view.Stopped(l.ctx) }

func (l *linker) Len(node uint32) int {
	if list := l.lists.Find(node); list != nil {
		return list.length
	}
	length, _ := l.view.Degree(node)
	l.remember(node, rememberedList{length: length})
	return length
}

func (l *linker) Links(node uint32) linkscore.Links {
	if list := l.lists.Find(node); list != nil && len(list.Targets) == list.length {
		return list.Links
	}
	var edges store.List
	l.view.Edges(node, &edges)
	if n := len(edges.IDs); n > 0 && edges.IDs[n-1] >= l.Order() {
		l.view.Damaged("node number %d has an edge to a node that does not exist", node)
		return linkscore.Links{}
	}
	links := linkscore.Links{Targets: edges.IDs, Weights: edges.Weights}
	l.remember(node, rememberedList{links, len(edges.IDs)})
	return links
}

func (l *linker) remember(node uint32, list rememberedList) {
	const mostEntries, overhead = 8 << 20, 16
	if l.entries += len(list.Targets) + overhead; l.entries > mostEntries {
		l.lists.Clear()
		l.entries = 0
	}
	*l.lists.At(node) = list
}

func (l *linker) Direction(node uint32, links linkscore.Links) []float32 {
	vector := make([]float32, l.model.Settings.Dim)
	if l.whole != nil {
		l.whole.restore(node, vector)
	} else {
		l.model.rule().Restore(relinked{l.reader, links}, node, vector)
	}
	return normalize(vector)
}

// relinked is the source for restoring one node as if it had these edges.
type relinked struct {
	embed.Source
	links linkscore.Links
}

func (r relinked) Neighbors(uint32) ([]uint32, []float64) { return r.links.Targets, r.links.Weights }
