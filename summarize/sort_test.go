package summarize

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortByRiseIsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	got := make([]proposal, 5000)
	for p := range got {
		got[p] = proposal{rise: float64(random.IntN(41)-20) / 7 * math.Pow10(random.IntN(40)-20), p: uint32(p)}
	}
	want := slices.Clone(got)
	slices.SortStableFunc(want, func(a, b proposal) int { return cmp.Compare(a.rise, b.rise) })
	sortByRise(got, make([]proposal, len(got)))
	if !slices.Equal(got, want) {
		t.Fatal("the orders differ")
	}
}
