package eval

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/query"
)

func TestAModelIsGivenNothingThatItIsTestedOn(t *testing.T) {
	const n = 60
	data := &dataset{graph: testgraphs.Planted(1, n, 3, 3, true), splits: make([]string, n)}
	for node := range n {
		data.ids, data.labels = append(data.ids, strconv.Itoa(node)), append(data.labels, []string{strconv.Itoa(node % 3)})
		data.indices, data.values = append(data.indices, []uint32{0}), append(data.values, []float32{1})
	}
	plan, planErr := Plan{}.resolved()
	e, err := newEvaluation(data, plan)
	if err := errors.Join(planErr, err); err != nil {
		t.Fatal(err)
	}
	train, kept := e.tasks[0].(*labelTask).Train, e.tasks[1].(*linkTask).Kept
	db, err := query.Open("", &query.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	_, importErr := db.Import(t.Context(), data.loader(kept, true), nil)
	given, err := readDataset(t.Context(), db, Plan{Models: []query.Settings{{Model: "blend"}}})
	if err := errors.Join(importErr, err); err != nil {
		t.Fatal(err)
	}
	for node := range uint32(n) {
		labels, split, trains := given.labels[node], given.splits[node], slices.Contains(train, node)
		if (labels != nil) != trains || (split == "train") != trains || len(given.indices[node]) != 1 {
			t.Errorf("node %d (trains: %v) was given labels %v in split %q", node, trains, labels, split)
		}
	}
	if !slices.Equal(given.graph.Targets, kept.Targets) || !slices.Equal(given.graph.Weights, kept.Weights) {
		t.Error("the edges given are not the kept ones")
	}
}
