package roc

import (
	"math"
	"slices"
	"testing"
)

func TestMeasuresWithATie(t *testing.T) {
	c := Of([]float32{0.1, 0.4, 0.4, 0.8}, []bool{false, false, true, true})
	if c.AUC != 0.875 || math.Abs(c.AveragePrecision-5.0/6) > 1e-12 || !slices.Equal(c.Placements, []float64{1, 0.75, 0.75, 1}) {
		t.Errorf("got %+v", c)
	}
	if c := Of([]float32{1, 2}, []bool{true, true}); c.AUC != 0 || c.AveragePrecision != 0 {
		t.Errorf("without negatives, got %+v", c)
	}
}
