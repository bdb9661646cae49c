package scale

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
)

// table returns the features of 50 nodes, given each value from its column and a normal deviate.
func table(columns int, value func(column int, normal float64) float64) dense.Sparse {
	random, s := rand.New(rand.NewPCG(1, 2)), dense.Sparse{Rows: 50, Cols: columns, Offsets: []int{0}}
	for range s.Rows {
		for j := range columns {
			if x := value(j, random.NormFloat64()); x != 0 {
				s.Indices, s.Values = append(s.Indices, uint32(j)), append(s.Values, float32(x))
			}
		}
		s.Offsets = append(s.Offsets, len(s.Values))
	}
	return s
}

func words(_ int, x float64) float64 { return max(math.Floor(x), 0) }

func TestAutoTellsEmbeddingsFromMeasurements(t *testing.T) {
	for name, c := range map[string]struct {
		features dense.Sparse
		byRow    bool
	}{
		"words":                 {table(64, words), true},
		"a fading embedding":    {table(64, func(j int, x float64) float64 { return x / float64(1+j) }), true},
		"positive measurements": {table(64, func(j int, x float64) float64 { return 10 + float64(j) + x }), false},
		"mixed units":           {table(64, func(j int, x float64) float64 { return x * math.Pow(10, float64(j%7)) }), false},
		"a narrow table":        {table(5, func(_ int, x float64) float64 { return x }), false},
	} {
		if s := Fit(c.features, "auto"); s.ByRow != c.byRow || !s.Valid() {
			t.Errorf("%s: scaled by rows is %v", name, s.ByRow)
		}
	}
}

func TestFitCountsKeepsTheCommonestColumnsAndFavoursTheRarer(t *testing.T) {
	features := dense.Sparse{Rows: 5, Cols: 9, Offsets: []int{0, 2, 3, 4, 5, 6}, Indices: []uint32{2, 8, 2, 5, 7, 6}, Values: slices.Repeat([]float32{1}, 6)}
	s := FitCounts(features, "auto", 4)
	if !slices.Equal(s.Columns, []uint32{2, 5, 6, 7}) {
		t.Fatalf("kept %v", s.Columns)
	}
	var input dense.Sparse
	s.Apply(&input, []uint32{2, 5, 8}, []float32{1, 1, 1})
	if len(input.Values) != 2 || input.Values[0] >= input.Values[1] {
		t.Errorf("got %v", input.Values)
	}
}
