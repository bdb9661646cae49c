package main

import (
	"slices"
	"strconv"
	"testing"

	"github.com/gelsumm/gelsumm/internal/bulk"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

func TestEvalGivesAModelNothingThatItIsTestedOn(t *testing.T) {
	const n = 60
	data := &dataset{graph: testgraphs.Planted(1, n, 3, 3, true), splits: make([]string, n)}
	for node := range n {
		data.ids, data.labels = append(data.ids, strconv.Itoa(node)), append(data.labels, []string{strconv.Itoa(node % 3)})
		data.indices, data.values = append(data.indices, []uint32{0}), append(data.values, []float32{1})
	}
	e, err := (&app{quiet: true}).newEvaluation(data, &evalFlags{task: "all", hide: 0.1}, 0)
	if err != nil {
		t.Fatal(err)
	}
	var loader bulk.Loader
	if err := data.loader(e.links.Kept, true)(&loader); err != nil {
		t.Fatal(err)
	}
	given := bulk.Finish(&loader, false)
	for node := range uint32(n) {
		a, trains := given.Attributes[node], slices.Contains(e.labels.Train, node)
		if (a.Labels != nil) != trains || (a.Split == "train") != trains || len(a.Indices) != 1 {
			t.Errorf("node %d (trains: %v) was given as %+v", node, trains, a)
		}
	}
	if !slices.Equal(given.Graph.Targets, e.links.Kept.Targets) || !slices.Equal(given.Graph.Weights, e.links.Kept.Weights) {
		t.Error("the edges given are not the kept ones")
	}
}
