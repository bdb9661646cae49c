package summarize

import (
	"context"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

func TestMatchPairsAlongTheHeaviestCuts(t *testing.T) {
	var ring csr.Edges
	for u := range uint32(6) {
		ring.Add(u, (u+1)%6, float64(9-u%2*8))
	}
	for seed := range uint64(10) {
		if got := Match(ring.Graph(6, false), 6, seed, 0).Supernode; !slices.Equal(got, []uint32{0, 0, 1, 1, 2, 2}) {
			t.Errorf("seed %d: got %v", seed, got)
		}
	}
}

func TestGraclusReachesTheRatioOrSaysSo(t *testing.T) {
	graphs := testgraphs.Degenerate()
	graphs["planted"] = testgraphs.Planted(1, 500, 5, 4, true)
	for name, g := range graphs {
		result, err := Graclus(context.Background(), g, Options{Ratio: 0.3})
		if err != nil {
			t.Fatal(err)
		}
		count, members := result.Partition.Count, result.Partition.Members()
		if count < result.Target || result.StoppedShort != (count > result.Target) || name == "planted" && count != 150 {
			t.Errorf("%s: %d supernodes for a target of %d", name, count, result.Target)
		}
		for p := range uint32(count) {
			if members.Len(p) == 0 {
				t.Errorf("%s: supernode %d is empty", name, p)
			}
		}
	}
}
