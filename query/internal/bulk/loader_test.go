package bulk

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/gelsumm/gelsumm/internal/limits"
)

func TestEachSpellingIsOneNode(t *testing.T) {
	ids := []string{"7", "07", "0", "00", "9999999", "10000000", "-7", "7.0", "x", "263"}
	var l Loader
	for _, id := range slices.Concat(ids, ids) {
		if err := l.AddNode(id); err != nil {
			t.Fatal(err)
		}
	}
	batch, _ := l.Finish(0)
	if got := batch.IDs; !slices.Equal(got, ids) {
		t.Errorf("got %q", got)
	}
}

func TestRules(t *testing.T) {
	for sum, weight := range map[bool]float64{false: 3, true: 5} {
		var l Loader
		if err := errors.Join(l.AddEdge("a", "b", 2), l.AddEdge("b", "a", 3), l.AddEdge("c", "c", 1), l.AddEdge("a", "d", 0)); err != nil {
			t.Fatal(err)
		}
		for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
			if err := l.AddEdge("e", "f", bad); !errors.Is(err, limits.ErrInvalid) {
				t.Errorf("weight %v: %v", bad, err)
			}
		}
		l.Sum = sum
		batch, _ := l.Finish(0)
		if want := (Report{Nodes: 4, Edges: 1, Duplicates: 1, SelfLoops: 1, ZeroWeights: 1}); batch.Report != want || batch.Graph.Weights[0] != weight {
			t.Errorf("sum %v: got %+v with weights %v", sum, batch.Report, batch.Graph.Weights)
		}
	}
}

func TestQueuedEdgesAreNumberedInTheirTurn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var integers, words Loader // only the first queues
	for range 20 * queueLength {
		a, b, weight := strconv.Itoa(random.IntN(2000)), strconv.Itoa(random.IntN(2_000_000)), float64(random.IntN(300))
		if random.IntN(300) == 0 {
			b = a
		}
		if err := errors.Join(integers.AddEdge(a, b, weight), words.AddEdge("n"+a, "n"+b, weight)); err != nil {
			t.Fatal(err)
		}
	}
	integers.Sum, words.Sum = true, true
	got, _ := integers.Finish(0)
	want, _ := words.Finish(0)
	if got.Report != want.Report || !reflect.DeepEqual(got.Graph, want.Graph) || !slices.EqualFunc(got.IDs, want.IDs, func(a, b string) bool { return "n"+a == b }) {
		t.Errorf("the graphs differ: %+v and %+v", got.Report, want.Report)
	}
}
