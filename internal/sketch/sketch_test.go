package sketch

import (
	"math"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
)

// of returns what Add adds to a vector of length 1, for the neighbours from lo up to hi.
func of(lo, hi uint32, weights []float64) []float32 {
	var neighbors []uint32
	for node := lo; node < hi; node++ {
		neighbors = append(neighbors, node)
	}
	vector := make([]float32, 1024)
	vector[0] = 1
	Add(vector, 1, neighbors, weights)
	vector[0]--
	return vector
}

func TestSketchesHaveTheCosineOfTheirLists(t *testing.T) {
	for shared := uint32(0); shared <= 100; shared += 25 {
		if got := dense.Cosine(of(0, 100, nil), of(100-shared, 200-shared, nil)); math.Abs(got-float64(shared)/100) > 0.1 {
			t.Errorf("%d of 100 shared neighbours give a cosine of %.2f", shared, got)
		}
	}
}

func TestWeightsCountOnlyAgainstEachOther(t *testing.T) {
	for _, weight := range []float64{1e-100, 3, 1e100} {
		if got := of(0, 3, []float64{weight, weight, weight}); !slices.Equal(got, of(0, 3, nil)) {
			t.Errorf("equal weights of %v change the sketch", weight)
		}
	}
}

func TestASketchLeavesTheLeadingCoordinatesAlone(t *testing.T) {
	neighbors := make([]uint32, 501)
	for i := range neighbors {
		neighbors[i] = uint32(i)
	}
	for dim, leading := range map[int]int{1: 0, 32: 0, 40: 8, 128: 64} {
		vector := slices.Repeat([]float32{1}, dim)
		Add(vector, 1, neighbors, nil)
		if got := slices.IndexFunc(vector, func(x float32) bool { return x != 1 }); got != leading {
			t.Errorf("of %d coordinates, the first to change is %d", dim, got)
		}
	}
}
