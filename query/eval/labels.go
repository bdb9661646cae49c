package eval

import (
	"context"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/eval/internal/measure"
)

// A LabelSplit says how the task Labels divided the labelled nodes.
type LabelSplit struct {
	Classes     int
	Train, Test int  // nodes
	MultiLabel  bool // some node has several labels
	Random      bool // the graph has no split, so its labelled nodes were halved at random
}

// LabelScores are those of a logistic regression on the vectors.
type LabelScores struct {
	// Accuracy is the share of the test nodes' labels that it finds when told how many each node has.
	// Where nodes have several, that is top-k micro-F1.
	Accuracy float64
}

// labelTask gives a model the whole graph, and no test node's label.
type labelTask struct {
	*measure.Classification
	graph   *csr.Graph
	threads int
}

func newLabelTask(e *Evaluation) (task, error) {
	c, err := measure.NewClassification(e.data.labels, e.data.splits, e.random(splitStream))
	if err != nil {
		return nil, err
	}
	e.data.withholdTest(c)
	e.Labels = &LabelSplit{Classes: c.Classes, Train: len(c.Train), Test: len(c.Test), MultiLabel: c.MultiLabel, Random: c.Random}
	return &labelTask{c, e.data.graph, e.plan.Options.Threads}, nil
}

func (t *labelTask) score(ctx context.Context, m *method) error {
	if m.embed == nil {
		return nil
	}
	vectors, err := m.vectors(ctx, t.graph)
	if err != nil {
		return err
	}
	accuracy, err := t.Score(ctx, vectors, t.threads)
	m.Labels = &LabelScores{Accuracy: accuracy}
	return err
}

func (*labelTask) controls() []*method { return nil }
