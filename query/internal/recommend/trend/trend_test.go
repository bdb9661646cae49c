package trend

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plainScores computes a board's scores from every edge.
func plainScores(ctx context.Context, v *store.View, b *Board) map[uint32]float64 {
	edges := slices.DeleteFunc(v.LoadTypedEdges(ctx, nil), func(e store.TypedEdge) bool { return e.Type != b.Type })
	timed := slices.ContainsFunc(edges, func(e store.TypedEdge) bool { return e.Time != store.NoTime })
	scores := map[uint32]float64{}
	for _, e := range edges {
		weight, plausible := 1.0, e.Time != store.NoTime && e.Time < time.Now().Add(maxClockSkew).UnixMilli()
		switch {
		case b.Window > 0 && (!plausible || e.Time+b.Window <= v.Types().Now()):
			continue
		case b.Window == 0 && plausible:
			weight = oldWeight + (1-oldWeight)*math.Exp2(min(float64(e.Time)-float64(b.present), 0)/float64(b.halfLife))
		case b.Window == 0 && timed:
			weight = oldWeight
		}
		directed := v.Types().At(e.Type).Directed
		if !directed || b.AtSource {
			scores[e.Source] += weight
		}
		if !directed || !b.AtSource {
			scores[e.Target] += weight
		}
	}
	return scores
}

func TestBoardsFollowEveryKindOfWrite(t *testing.T) {
	t.Parallel()
	s, err := store.Open("", store.Options{InMemory: true, ChunkEdges: 8})
	must(t, err)
	graph, err := s.Graph("g")
	must(t, err)
	boards, ctx := &Boards{Graph: graph, Group: parallel.NewGroup()}, t.Context()
	defer func() { boards.Group.End(store.ErrClosed); must(t, s.Close()) }()

	random, round := rand.New(rand.NewPCG(1, 2)), 0
	add := func(w *store.Writer, weights int) error {
		a := random.IntN(30)
		e := store.TypedEdge{
			Source: w.AddNode(strconv.Itoa(a)), Target: w.AddNode(strconv.Itoa((a + 1 + random.IntN(9)) % 30)),
			Weight: float64(2 - random.IntN(weights)), Time: store.NoTime,
		}
		if round > 10 { // the graph is plain at first
			times := []int64{store.NoTime, time.Now().Add(time.Hour).UnixMilli(), time.Now().AddDate(9, 0, 0).UnixMilli()}
			e.Time = append(times, slices.Repeat([]int64{int64(1e12 + 100*round - random.IntN(900))}, 200)...)[random.IntN(203)]
			e.Type = uint32(random.IntN(2))
			if e.Type == 1 {
				if _, err := w.DeclareType("saw", true); err != nil {
					return err
				}
			}
		}
		w.SetTypedEdge(e)
		return nil
	}
	change := func(w *store.Writer) error {
		if node := w.Number(strconv.Itoa(random.IntN(300))); node != csr.None {
			w.RemoveNode(node)
		}
		return errors.Join(add(w, 3), add(w, 3), add(w, 3), add(w, 3))
	}
	rebuilt, last := 0, map[Key]*Board{}
	for ; round < 300; round++ {
		must(t, graph.Write(ctx, change))
		refused := errors.New("refused")
		if err := graph.Write(ctx, func(w *store.Writer) error { return errors.Join(change(w), refused) }); !errors.Is(err, refused) {
			t.Fatal(err)
		}
		if round%7 == 6 {
			interrupted := false
			must(t, graph.WriteOptimistic(ctx, store.OptimisticTx{
				Change: func(w *store.Writer) (err error) {
					if !interrupted {
						interrupted, err = true, graph.Write(ctx, change)
					}
					return errors.Join(err, add(w, 2), add(w, 2))
				},
				Redo: func(*store.Writer, *store.View, store.Conflicts) error { return nil }, Began: func() {}, Ending: func() {},
			}))
		}
		v, err := graph.View()
		must(t, err)
		for _, key := range []Key{{}, {Type: 1}, {Type: 1, AtSource: true}, {Window: 1024}, {Type: 1, Window: 700}, {Window: int64(500 + round/50)}} {
			b, err := boards.Get(ctx, v, key)
			must(t, err)
			if last[key] != b {
				last[key], rebuilt = b, rebuilt+1
			}
			top, want := b.Top(100), plainScores(ctx, v, b)
			wrong := func(c Count) bool { return math.Abs(float64(c.Score)-want[c.Node]) > 1e-4 || b.Of(c.Node) != c }
			sorted := slices.IsSortedFunc(top, func(a, b Count) int { return int(math.Copysign(1, float64(b.Score-a.Score))) })
			if len(top) != len(want) || slices.ContainsFunc(top, wrong) || !sorted {
				t.Fatalf("round %d, %+v: got %v, want %v", round, key, top, want)
			}
		}
		v.Close()
	}
	if rebuilt > 60 {
		t.Errorf("boards were made %d times; only a new key or half-life should make one", rebuilt)
	}
}
