package classify

import (
	"math"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
)

// The expected rows are scikit-learn's decision_function at (1, 0), with tol=1e-10.
func TestRegressionMatchesScikitLearn(t *testing.T) {
	x := dense.Matrix{Rows: 5, Cols: 2, Data: []float32{1, 0, 0.8, 0.6, 0, 1, -1, 0, 0.6, -0.8}}
	for name, c := range map[string]struct {
		y           [][]uint32
		independent bool
		want        []float32
	}{
		"softmax":     {[][]uint32{{0}, {0}, {1}, {2}, {1}}, false, []float32{0.7316, 0.3760, -1.1076}},
		"binary":      {[][]uint32{{0}, {0}, {1}, {1}, {1}}, false, []float32{0.0462, -0.0462}}, // halved, for two rows
		"independent": {[][]uint32{{0, 1}, {0}, {1}, {1}, {1}}, true, []float32{0.3553, 0.5271}},
	} {
		model, err := Fit(t.Context(), Samples{Vectors: x, Labels: c.y, Classes: len(c.want), MultiLabel: c.independent}, 0)
		if err != nil {
			t.Fatal(err)
		}
		got := model.Logits(x, 0).Row(0)
		if !slices.EqualFunc(got, c.want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 2e-3 }) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
