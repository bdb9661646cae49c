package sample

import (
	"math"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

// mustFollow checks that draw gives each index within five standard deviations of its share.
func mustFollow(t *testing.T, weights []float64, draw func() int) {
	t.Helper()
	const draws = 50_000
	counts, total, heaviest := make([]float64, len(weights)), 0.0, slices.Max(weights)
	for range draws {
		counts[draw()]++
	}
	for _, w := range weights {
		total += w / heaviest
	}
	for i, w := range weights {
		p := w / heaviest / total
		if math.Abs(counts[i]-draws*p) > 5*math.Sqrt(draws*p*(1-p)) {
			t.Fatalf("weights %v: %d was drawn %v times, want about %.0f", weights, i, counts[i], draws*p)
		}
	}
}

func TestRandomIsUniform(t *testing.T) {
	r, even := New(0, 0), slices.Repeat([]float64{1}, 7)
	mustFollow(t, even, func() int { return r.IntN(7) })
	mustFollow(t, even, func() int { return int(7 * r.Float64()) })
	mustFollow(t, even, func() int { return int(7 * float64(r.Float32())) })
}

func TestStreamsRepeatAndDoNotOverlap(t *testing.T) {
	seen := map[uint64]bool{}
	for seed := range uint64(20) {
		for stream := range uint64(20) {
			r, again := New(seed, stream), New(seed, stream)
			for range 20 {
				x := r.Uint64()
				if seen[x] || x != again.Uint64() {
					t.Fatalf("seed %d, stream %d gave %d", seed, stream, x)
				}
				seen[x] = true
			}
		}
	}
}

func TestAliasFollowsItsWeights(t *testing.T) {
	r := New(1, 0)
	for _, weights := range [][]float64{
		{3}, {1, 1, 1}, {0, 5, 0, 1, 0}, {0.1, 0.2, 0.3, 0.4, 9, 0.7},
		{1e-100, 1e100, 2e100, 1}, {5e-324, 1e-323}, {math.MaxFloat64, math.MaxFloat64 / 2},
	} {
		alias := NewAlias(weights)
		mustFollow(t, weights, func() int { return int(alias.Draw(&r)) })
	}
}

func TestWalksFollowEdgeWeights(t *testing.T) {
	r := New(1, 0)
	for _, weighted := range []bool{false, true} {
		g := testgraphs.Union(testgraphs.Isolated(1), testgraphs.Planted(1, 8, 2, 3, weighted))
		walker, _ := NewWalker(nil, g)
		path := make([]uint32, 3)
		walker.Walk(&r, 0, path)
		if !slices.Equal(path, []uint32{0, 0, 0}) {
			t.Errorf("an isolated node walks %v", path)
		}
		for u := uint32(1); u < 9; u++ {
			row := make([]float64, g.Order())
			targets, weights := g.Neighbors(u)
			for i, v := range targets {
				row[v] = csr.Weight(weights, i)
			}
			mustFollow(t, row, func() int {
				walker.Walk(&r, u, path)
				if next, _ := g.Neighbors(path[1]); path[0] != u || !slices.Contains(next, path[2]) {
					t.Fatalf("%v is no walk from %d", path, u)
				}
				return int(path[1])
			})
		}
	}
}
