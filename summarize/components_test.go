package summarize

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
)

func TestBothWaysFindTheSameComponents(t *testing.T) {
	for seed := range uint64(200) {
		const order = 100
		random := rand.New(rand.NewPCG(seed, 0))
		var edges csr.Edges
		for range seed {
			if u, v := random.Uint32N(order), random.Uint32N(order); u != v {
				edges.Add(u, v, 1)
			}
		}
		g := edges.Graph(order, false)
		wantOf, wantSizes := components(g)
		if of, sizes := componentsInOrder(g); !slices.Equal(of, wantOf) || !slices.Equal(sizes, wantSizes) {
			t.Fatalf("seed %d: got %v, want %v", seed, of, wantOf)
		}
	}
}
