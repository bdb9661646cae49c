package boost

import (
	"reflect"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
)

func TestTreesLearnWhatNoLineSeparates(t *testing.T) {
	t.Parallel()
	const rows = 600
	for _, s := range []Samples{{Classes: 2}, {Classes: 6}, {Classes: 3, MultiLabel: true}} {
		random := sample.New(1, 0)
		s.Inputs = dense.New(rows, 4)
		for row := range rows {
			x := s.Inputs.Row(row)
			x[0], x[1], x[2] = float32(random.IntN(3)), 1e6*float32(random.IntN(2)), random.Float32()
			s.Labels, s.Folds = append(s.Labels, []uint32{uint32(x[0]+3e-6*x[1]+0.5) % uint32(s.Classes)}), append(s.Folds, row%3-1)
		}
		forests, err := Fit(t.Context(), s, 1)
		if again, _ := Fit(t.Context(), s, 2); err != nil || !reflect.DeepEqual(forests, again) {
			t.Fatalf("the threads change the result, or %v", err)
		}
		p, gains := make([]float32, s.Classes), make([]float64, 4)
		for row := 1; row < rows; row += 3 {
			forests[0].Probabilities(p, s.Inputs.Row(row))
			if p[s.Labels[row][0]] < 0.8 {
				t.Fatalf("%d classes: %v gives %v", s.Classes, s.Inputs.Row(row), p)
			}
		}
		forests[0].AddGains(gains)
		if slices.Max(gains[2:]) > gains[0]/4 {
			t.Errorf("%d classes: the gains are %v", s.Classes, gains)
		}
	}
}
