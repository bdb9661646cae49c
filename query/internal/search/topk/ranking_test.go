package topk

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestRankingKeepsWhatSortingWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, k := range []int{1, 3, 10, 1000} {
		ranking := Ranking{K: k, Floor: 5}
		ranking.Offer(Hit{ID: "nan", Score: math.NaN()})
		var want []Hit
		for _, i := range random.Perm(200) {
			hit := Hit{ID: strconv.Itoa(i), Score: float64(random.IntN(20))} // with many ties
			ranking.Offer(hit)
			if hit.Score >= 5 {
				want = append(want, hit)
			}
		}
		slices.SortFunc(want, Compare)
		if got := ranking.Best(); !slices.Equal(got, want[:min(k, len(want))]) {
			t.Errorf("k = %d: got %v", k, got)
		}
	}
}
