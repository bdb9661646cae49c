package eval

import (
	"context"

	"github.com/gelsumm/gelsumm/query/eval/internal/measure"
)

// A LinkSplit says how many edges the task Links hid. It spares a spanning forest, so a graph with
// few cycles loses fewer than the plan asks for.
type LinkSplit struct {
	Hidden int
	Edges  int // the hidden ones included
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
	l, err := measure.NewLinkPrediction(e.data.graph, e.plan.Hide, e.random(hideStream))
	if err != nil {
		return nil, err
	}
	e.Links = &LinkSplit{Hidden: l.Hidden.CountPairs(), Edges: e.data.graph.CountPairs()}
	return &linkTask{l, e.plan.Options.Threads}, nil
}

func (t *linkTask) score(ctx context.Context, c *contender) error {
	scorer := c.scorer
	if c.embed != nil {
		vectors, err := c.vectors(ctx, t.Kept)
		if err != nil {
			return err
		}
		scorer = measure.Cosine(vectors)
	}
	if scorer == nil {
		return nil
	}
	hits, err := t.Hits(ctx, scorer, t.threads)
	c.Links = &LinkScores{AUC: t.AUC(scorer), HitsAt10: hits}
	return err
}

func (t *linkTask) controls() []*contender {
	return []*contender{{Result: Result{Name: "adamic-adar"}, scorer: measure.AdamicAdar(t.Kept)}}
}
