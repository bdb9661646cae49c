package perceptron

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// groupsOf draws each group's relevant row from a softmax of truth. The first input is noise.
func groupsOf(random *rand.Rand, count int, truth func(x []float32, context int) float64) (groups []Group) {
	for i := range count {
		var g Group
		relevant, best := 0, math.Inf(-1)
		for row := range 12 {
			x := []float32{float32(random.NormFloat64()), float32(random.NormFloat64()), float32(random.NormFloat64())}
			g.Inputs, g.Rows = append(g.Inputs, x...), append(g.Rows, Row{Label: Irrelevant, Context: i % 2})
			if drawn := truth(x, i%2) - math.Log(random.ExpFloat64()); drawn > best {
				relevant, best = row, drawn
			}
		}
		g.Rows[relevant].Label = Relevant
		groups = append(groups, g)
	}
	return groups
}

func TestScoresAreLogOddsEvenWhereNoLineFits(t *testing.T) {
	truth := func(x []float32, _ int) float64 { return float64(x[1]) - 2*math.Abs(float64(x[2])) }
	groups := groupsOf(rand.New(rand.NewPCG(1, 1)), 3000, truth)
	n, err := Train(t.Context(), groups, 3, 2)
	if err != nil {
		t.Fatal(err)
	}
	var scratch []float32
	level := n.Apply([]float32{0, 0, 0.5}, 0, &scratch) + 1
	for _, x := range [][]float32{{0, 1, 0.5}, {0, 0, 1}, {0, 0, -1}, {1, 0, 0.5}, {-1, -1, -0.5}} {
		if got := float64(n.Apply(x, 0, &scratch) - level); math.Abs(got-truth(x, 0)) > 0.4 {
			t.Errorf("%v scores %.2f, not %.2f", x, got, truth(x, 0))
		}
	}
	again, _ := Train(t.Context(), groups, 3, 2)
	if !slices.Equal(n.Weights, again.Weights) || !n.Valid(3, 2) || n.Valid(4, 2) {
		t.Error("a second training differs, or the shape is misjudged")
	}
}

func TestTrainingStopsWithItsContext(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Train(ended, []Group{{}}, 1, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
