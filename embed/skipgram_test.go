package embed

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

// quickSkipGrams are both models, cut down to train in milliseconds.
var quickSkipGrams = map[string]Settings{
	"deepwalk":    {Model: "deepwalk", Dim: 20, Walks: 4, WalkLength: 20},
	"line":        {Model: "line", Dim: 21, Samples: 600},
	"line first":  {Model: "line", Dim: 16, Samples: 600, Order: "first"},
	"line second": {Model: "line", Dim: 16, Samples: 600, Order: "second"},
}

func skipGramJob(t testing.TB, g *csr.Graph, s Settings, threads int) Job {
	t.Helper()
	s, err := s.Resolved()
	if err != nil {
		t.Fatal(err)
	}
	return Job{Summary: g, Nodes: g.Order(), Settings: s, Threads: threads}
}

func skipGramRows(t testing.TB, g *csr.Graph, s Settings, threads int) dense.Matrix {
	t.Helper()
	job := skipGramJob(t, g, s, threads)
	trained, err := Train(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	if r := trained.Rows; r.Rows != g.Order() || r.Cols != job.Settings.Dim || len(r.Data) != r.Rows*r.Cols {
		t.Fatalf("got %d by %d in %d numbers", r.Rows, r.Cols, len(r.Data))
	}
	return trained.Rows
}

func rowLength(row []float32) float64 { return math.Sqrt(float64(simd.Dot(row, row))) }

// nearestAgree returns the share of rows whose nearest other row, by cosine, has the same number modulo groups.
func nearestAgree(rows dense.Matrix, groups int) float64 {
	agree := 0
	for p := range rows.Rows {
		nearest, best := -1, math.Inf(-1)
		for q := range rows.Rows {
			if score := float64(simd.Dot(rows.Row(p), rows.Row(q))) / rowLength(rows.Row(q)); q != p && score > best {
				nearest, best = q, score
			}
		}
		if nearest%groups == p%groups {
			agree++
		}
	}
	return float64(agree) / float64(rows.Rows)
}

func TestSkipGramsFindCommunities(t *testing.T) {
	// Only the weights of this clique tell its communities apart.
	var clique csr.Edges
	testgraphs.EachEdge(testgraphs.Clique(60), func(u, v uint32, _ float64) {
		if u%4 == v%4 {
			clique.Add(u, v, 5e101)
		} else {
			clique.Add(u, v, 1e100)
		}
	})
	for name, s := range quickSkipGrams {
		for _, g := range []*csr.Graph{testgraphs.Planted(1, 120, 4, 6, true), clique.Graph(60, false)} {
			if share := nearestAgree(skipGramRows(t, g, s, 4), 4); share < 0.9 {
				t.Errorf("%s, %d nodes: %.2f have their nearest in their community", name, g.Order(), share)
			}
		}
	}
}

func TestSkipGramsRepeatOnOneThread(t *testing.T) {
	g := testgraphs.Planted(1, 40, 2, 3, true)
	for name, s := range quickSkipGrams {
		first := skipGramRows(t, g, s, 1)
		if !slices.Equal(first.Data, skipGramRows(t, g, s, 1).Data) {
			t.Errorf("%s: one seed gave two results", name)
		}
		s.Seed++
		if slices.Equal(first.Data, skipGramRows(t, g, s, 1).Data) {
			t.Errorf("%s: two seeds gave one result", name)
		}
	}
}

func TestEverySkipGramSettingCounts(t *testing.T) {
	g := testgraphs.Planted(1, 20, 2, 3, true)
	for model, changes := range map[string][]func(*Settings){
		"deepwalk": {
			func(s *Settings) { s.Walks++ }, func(s *Settings) { s.WalkLength++ }, func(s *Settings) { s.Window = 100 },
			func(s *Settings) { s.Epochs = 2 }, func(s *Settings) { s.Rate = 0.01 },
			func(s *Settings) { s.Negatives = 1 }, func(s *Settings) { s.Negatives = 12 },
		},
		"line": {
			func(s *Settings) { s.Samples++ }, func(s *Settings) { s.Order = "second" },
			func(s *Settings) { s.Rate = 0.01 }, func(s *Settings) { s.Negatives = 6 },
		},
	} {
		before := skipGramRows(t, g, quickSkipGrams[model], 1)
		for _, change := range changes {
			s := quickSkipGrams[model]
			change(&s)
			if slices.Equal(before.Data, skipGramRows(t, g, s, 1).Data) {
				t.Errorf("%+v changes nothing", s)
			}
		}
	}
}

func TestSkipGramsOnDegenerateSummaries(t *testing.T) {
	graphs := testgraphs.Degenerate()
	graphs["one loop"] = &csr.Graph{Offsets: []int{0, 0, 1}, Targets: []uint32{1}, Weights: []float64{2}}
	graphs["loops and extreme weights"] = &csr.Graph{
		Offsets: []int{0, 1, 2, 2, 4, 6, 7},
		Targets: []uint32{0, 1, 3, 4, 3, 5, 4},
		Weights: []float64{1e100, 1e-100, 1e100, 1e-100, 1e-100, 1, 1},
	}
	for graphName, g := range graphs {
		for name, s := range quickSkipGrams {
			for _, s.Dim = range []int{1, s.Dim} {
				rows := skipGramRows(t, g, s, 1)
				for p := range rows.Rows {
					if length := rowLength(rows.Row(p)); (length > 0) != (g.Len(uint32(p)) > 0) || length > 50 {
						t.Errorf("%s, dim %d, on %s: row %d has length %v", name, s.Dim, graphName, p, length)
					}
				}
			}
		}
	}
}

// Walks on tiny components repeat nodes most, which is where steps add up.
func TestDeepWalkStaysBoundedOnTinyGraphs(t *testing.T) {
	for _, g := range []*csr.Graph{testgraphs.Clique(2), testgraphs.Clique(3), testgraphs.Star(5)} {
		for _, s := range []Settings{{}, {Window: 100, Walks: 3}, {Negatives: 100, Walks: 3}, {Rate: 0.1}} {
			s.Model, s.Dim = "deepwalk", 16
			if length := rowLength(skipGramRows(t, g, s, 1).Data); length > 50 {
				t.Errorf("%d nodes, %+v: the rows have length %v", g.Order(), s, length)
			}
		}
	}
}

func TestLineHalvesHaveUnitLength(t *testing.T) {
	g := testgraphs.Planted(1, 10, 2, 3, false)
	for _, dim := range []int{1, 2, 7, 32} {
		rows := skipGramRows(t, g, Settings{Model: "line", Dim: dim, Samples: 50}, 1)
		for p := range rows.Rows {
			for half := range slices.Chunk(rows.Row(p), (dim+1)/2) {
				if length := rowLength(half); math.Abs(length-1) > 1e-5 {
					t.Errorf("dim %d: half of row %d has length %v", dim, p, length)
				}
			}
		}
	}
}

func TestSkipGramsReportProgress(t *testing.T) {
	for name, s := range quickSkipGrams {
		var mutex sync.Mutex
		left := map[string]int{}
		job := skipGramJob(t, testgraphs.Planted(1, 50, 2, 3, false), s, 3)
		job.Progress = func(stage string, done, total int) {
			mutex.Lock()
			defer mutex.Unlock()
			if least, seen := left[stage]; !seen || total-done < least {
				left[stage] = total - done
			}
		}
		if _, err := Train(t.Context(), job); err != nil || len(left) == 0 {
			t.Fatalf("%s: error %v after %d stages", name, err, len(left))
		}
		for stage, n := range left {
			if n != 0 {
				t.Errorf("%s ended with %d left", stage, n)
			}
		}
	}
}

// Neither training could be finished, nor its samples held in memory.
func TestEndlessSkipGramsCancelInLittleMemory(t *testing.T) {
	for _, s := range []Settings{{Model: "deepwalk", Walks: 10_000, Epochs: 100_000}, {Model: "line", Samples: 10_000_000}} {
		ctx, cancel := context.WithCancel(t.Context())
		job := skipGramJob(t, testgraphs.Planted(1, 500, 2, 3, false), s, 2)
		job.Progress = func(_ string, done, _ int) {
			if done > 0 {
				cancel()
			}
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Train(ctx, job)
		runtime.ReadMemStats(&after)
		cancel()
		if bytes := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, context.Canceled) || bytes > 8<<20 {
			t.Errorf("%s: error %v after allocating %d bytes", s.Model, err, bytes)
		}
	}
}

// BenchmarkSkipGrams trains with the defaults on a graph the size of PubMed's summary.
func BenchmarkSkipGrams(b *testing.B) {
	g := testgraphs.Planted(1, 4000, 20, 5, true)
	for _, model := range []string{"deepwalk", "line"} {
		for _, threads := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/threads=%d", model, threads), func(b *testing.B) {
				for b.Loop() {
					skipGramRows(b, g, Settings{Model: model}, threads)
				}
			})
		}
	}
}
