package measure

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query/internal/analysis/classify"
)

// Classification is the task of telling the labels of test nodes from those of training nodes.
type Classification struct {
	Train, Test []uint32
	Classes     int
	MultiLabel  bool // some node has several labels
	Random      bool // the graph has no split, so its labelled nodes were halved

	classes [][]uint32 // by node
}

// NewClassification divides the labelled nodes by their splits. If the train or the test split is empty,
// the nodes without a split fill it. If both are, each gets half. Nodes of the val split take no part.
func NewClassification(labels [][]string, splits []string, random *rand.Rand) (*Classification, error) {
	c := &Classification{classes: make([][]uint32, len(labels))}
	numbers, parts := map[string]uint32{}, map[string][]uint32{}
	for node, own := range labels {
		for _, label := range own {
			if _, known := numbers[label]; !known {
				numbers[label] = uint32(len(numbers))
			}
			c.classes[node] = append(c.classes[node], numbers[label])
		}
		if len(own) > 0 {
			parts[splits[node]] = append(parts[splits[node]], uint32(node))
		}
		c.MultiLabel = c.MultiLabel || len(own) > 1
	}
	c.Classes, c.Train, c.Test = len(numbers), parts["train"], parts["test"]
	switch rest := parts[""]; {
	case c.Train == nil && c.Test == nil:
		shuffle(random, rest)
		c.Train, c.Test, c.Random = rest[:len(rest)/2], rest[len(rest)/2:], true
	case c.Train == nil:
		c.Train = rest
	case c.Test == nil:
		c.Test = rest
	}
	switch {
	case c.Classes == 0:
		return nil, errors.New("no node has a label")
	case c.Classes == 1:
		return nil, errors.New("there is only one label")
	case c.Classes > classify.MaxClasses:
		return nil, fmt.Errorf("there are %d different labels, over the limit of %d", c.Classes, classify.MaxClasses)
	case len(c.Train) == 0 || len(c.Test) == 0:
		return nil, fmt.Errorf("the split leaves %d labelled nodes to train on and %d to test", len(c.Train), len(c.Test))
	}
	return c, nil
}

// Score fits a logistic regression to the training nodes' vectors. It returns the share of the test
// nodes' labels that it finds when told how many each has: accuracy, or top-k micro-F1.
func (c *Classification) Score(ctx context.Context, vectors dense.Matrix, threads int) (float64, error) {
	samples := classify.Samples{Vectors: gather(vectors, c.Train), Classes: c.Classes, MultiLabel: c.MultiLabel}
	for _, node := range c.Train {
		samples.Labels = append(samples.Labels, c.classes[node])
	}
	model, err := classify.Fit(ctx, samples, threads)
	if err != nil {
		return 0, err
	}
	found, all := 0.0, 0
	for nodes := range slices.Chunk(c.Test, classify.BlockRows) {
		logits := model.Logits(gather(vectors, nodes), threads)
		for i, node := range nodes {
			own := c.classes[node]
			found += expectedInTop(logits.Row(i), len(own), own)
			all += len(own)
		}
	}
	return found / float64(all), nil
}
