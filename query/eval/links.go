package eval

import (
	"context"
	"fmt"
	"time"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/eval/internal/measure"
)

// A LinkPlan says what the task Links hides.
type LinkPlan struct {
	Split Split // the default is ByTime where the edges have times
}

// A LinkSplit says how many edges the task Links hid, which may be fewer than the plan asks for. AtRandom spares
// a spanning forest. The other splits count only new pairs of nodes that both have an earlier edge.
type LinkSplit struct {
	Hidden int
	Edges  int       // the hidden ones included
	Split  Split     // the one that was used
	Cut    time.Time // under ByTime, the moment from which all is hidden
}

// LinkScores are those of the cosine between two nodes' vectors.
type LinkScores struct {
	AUC      float64 // the chance that a hidden edge outscores a random pair without an edge
	HitsAt10 float64 // the share of a node's hidden edges that are among its ten best new neighbours
}

// linkTask gives a model the kept edges alone.
type linkTask struct {
	*measure.LinkPrediction
	threads int
}

func newLinkTask(e *Evaluation) (task, error) {
	events := e.data.embeddedEvents()
	split := &LinkSplit{Edges: e.data.graph.CountPairs(), Split: e.plan.Links.Split.orDefault(events, e.plan.Hide)}
	l, err := e.hideLinks(events, split)
	if err != nil {
		return nil, err
	}
	split.Hidden, e.Links = l.Hidden.CountPairs(), split
	return &linkTask{l, e.plan.Options.Threads}, nil
}

// hideLinks also sets the split's Cut.
func (e *Evaluation) hideLinks(events []measure.Event, split *LinkSplit) (*measure.LinkPrediction, error) {
	data, random := e.data, e.random(hideStream)
	if split.Split == AtRandom {
		return measure.NewLinkPrediction(data.graph, e.plan.Hide, random)
	}
	h, err := split.Split.hide(events, len(data.ids), e.plan.Hide, random)
	if err != nil {
		return nil, err
	}
	split.Cut = split.Split.cut(h)
	var kept csr.Edges
	for _, event := range h.Kept {
		kept.Add(event.Source, event.Target, event.Weight)
	}
	l, err := measure.NewLaterLinkPrediction(data.graph, kept.Graph(len(data.ids), true), random)
	if err != nil {
		return nil, fmt.Errorf("%w; hide a larger share, or choose the split %s", err, AtRandom)
	}
	return l, nil
}

func shapesVectors(t query.EdgeType) bool { return t.Meaning == query.Interest && t.Factor > 0 }

// embeddedEvents returns the events that shape the vectors, weighted as the models see them. Both ends ask for each.
func (d *dataset) embeddedEvents() (events []measure.Event) {
	for _, e := range d.events {
		if t := d.types[e.Type]; shapesVectors(t) {
			e.Forward, e.Backward, e.Weight = true, true, t.Factor*e.Weight
			events = append(events, e)
		}
	}
	return events
}

func (t *linkTask) score(ctx context.Context, m *method) error {
	scorer := m.scorer
	if m.embed != nil {
		vectors, err := m.vectors(ctx, t.Kept)
		if err != nil {
			return err
		}
		scorer = measure.Cosine(vectors)
	}
	if scorer == nil {
		return nil
	}
	hits, err := t.Hits(ctx, scorer, t.threads)
	m.Links = &LinkScores{AUC: t.AUC(scorer), HitsAt10: hits}
	return err
}

func (t *linkTask) controls() []*method {
	return []*method{{Result: Result{Name: "adamic-adar"}, scorer: measure.AdamicAdar(t.Kept)}}
}
