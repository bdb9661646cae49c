package bulk

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/gelsumm/gelsumm/internal/limits"
)

const testSupernodes = 20

type testSuperedges [testSupernodes][testSupernodes]float64

// checkAltered checks a random graph, with weights over six orders of magnitude, against its superedges as alter leaves them.
func checkAltered(t *testing.T, random *rand.Rand, alter func(*testSuperedges)) error {
	t.Helper()
	const nodes = 100
	var l Loader
	var w testSuperedges
	var err error
	for u := range nodes {
		err = cmp.Or(err, l.SetSupernode(strconv.Itoa(u), strconv.Itoa(u%testSupernodes)))
		for v := range u {
			weight := math.Pow(10, 6*random.Float64()-3)
			err = cmp.Or(err, l.AddEdge(strconv.Itoa(u), strconv.Itoa(v), weight))
			w[u%testSupernodes][v%testSupernodes] += weight
		}
	}
	alter(&w)
	for _, i := range random.Perm(testSupernodes * testSupernodes) {
		p, q := i/testSupernodes, i%testSupernodes
		err = cmp.Or(err, l.AddSuperedge(strconv.Itoa(p), strconv.Itoa(q), w[p][q]))
	}
	if err != nil {
		t.Fatal(err)
	}
	batch, _ := l.Finish(1)
	return batch.CheckSuperedges()
}

func TestSuperedgesAreCheckedBeyondTheirVolumes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		if err := checkAltered(t, random, func(*testSuperedges) {}); err != nil {
			t.Fatal(err)
		}
		s := random.Perm(testSupernodes)
		err := checkAltered(t, random, func(w *testSuperedges) {
			moved := min(w[s[0]][s[1]], w[s[2]][s[3]], 0.01)
			w[s[0]][s[1]] -= moved
			w[s[2]][s[3]] -= moved
			w[s[0]][s[3]] += moved
			w[s[2]][s[1]] += moved
		})
		if !errors.Is(err, limits.ErrInvalid) {
			t.Fatalf("swapping the ends of two light edges among supernodes %v gave %v", s[:4], err)
		}
	}
}

func TestASuperedgeNeedsAWeight(t *testing.T) {
	var l Loader
	if err := l.SetSupernode("a", "p"); err != nil {
		t.Fatal(err)
	}
	for _, weight := range []float64{-1, math.NaN(), math.Inf(1)} {
		if err := l.AddSuperedge("p", "p", weight); !errors.Is(err, limits.ErrInvalid) {
			t.Errorf("weight %v gave %v", weight, err)
		}
	}
}
