package estimate

import (
	"errors"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/store"
	"github.com/gelsumm/gelsumm/summarize"
)

func defaults(t *testing.T) embed.Settings {
	t.Helper()
	settings, err := embed.Settings{}.Resolved()
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

// needOf returns the estimate behind a refusal.
func needOf(t *testing.T, err error) int {
	t.Helper()
	var refusal *budget.Error
	if !errors.As(err, &refusal) {
		t.Fatalf("got %v, want a refusal", err)
	}
	return refusal.Need
}

func TestWorkFitsItsEstimateWhichGrowsWithTheGraph(t *testing.T) {
	settings, graph := defaults(t), Size{Nodes: 1e6, Edges: 1e7, Text: 1e7}
	denser, weighted := graph, graph
	denser.Edges, weighted.Weighted = 10*graph.Edges, true
	for name, work := range map[string]func(Budget, Size) error{
		"import":      func(b Budget, z Size) error { return b.Import(z, Size{}) },
		"import into": func(b Budget, z Size) error { return b.Import(Size{Nodes: 2, Edges: 1}, z) },
		"restore":     func(b Budget, z Size) error { return b.Restoring(settings, z, z.Nodes/5) },
		"embed":       func(b Budget, z Size) error { return b.Embed(settings, z, z.LikelySummary(settings)) },
	} {
		need := func(z Size) int { return needOf(t, work(Budget{Bytes: 1}, z)) }
		if err := errors.Join(work(Budget{}, denser), work(Budget{Bytes: need(graph)}, graph)); err != nil {
			t.Errorf("%s, with no budget or the estimate: %v", name, err)
		}
		if err := work(Budget{Bytes: need(graph) - 1}, graph); !errors.Is(err, budget.ErrExceeded) {
			t.Errorf("%s, just under the estimate: %v", name, err)
		}
		lists := 2 * 4 * denser.Edges // each edge is a uint32 at both its ends
		if need(denser) <= max(need(graph), lists) || need(weighted) <= need(graph) {
			t.Errorf("%s needs %d, %d with ten times the edges, and %d with weights", name, need(graph), need(denser), need(weighted))
		}
	}
}

func TestALikelySummaryBoundsTheRealOne(t *testing.T) {
	g := testgraphs.Planted(1, 500, 5, 6, false)
	for _, ratio := range []float64{0, 0.02, 0.5} {
		result, err := summarize.Summarize(t.Context(), g, summarize.Options{Ratio: ratio})
		if err != nil {
			t.Fatal(err)
		}
		summary, _, _ := g.Contract(nil, result.Partition, 1)
		likely := Size{Nodes: g.Order(), Edges: g.CountPairs()}.LikelySummary(embed.Settings{Ratio: ratio})
		if likely.Order != summary.Order() || likely.Entries < len(summary.Targets) {
			t.Errorf("ratio %v: expected %+v, but there are %d supernodes and %d entries", ratio, likely, summary.Order(), len(summary.Targets))
		}
	}
}

func TestMeasureCountsTheTextOnlyUnderABudget(t *testing.T) {
	s, err := store.Open("", store.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	graph, err := s.Graph("g")
	if err != nil {
		t.Fatal(err)
	}
	err = graph.WriteAlone(t.Context(), func(w *store.Writer) error {
		w.Create()
		w.SetTypedEdge(store.PlainEdge(w.AddNode("ada"), w.AddNode(strings.Repeat("x", 1000)), 2))
		w.SetNode(w.Number("ada"), store.Node{ID: "ada", Kind: "user", Labels: []string{"red"}})
		return nil
	})
	v, viewErr := graph.View()
	if err := errors.Join(err, viewErr); err != nil {
		t.Fatal(err)
	}
	defer v.Close()
	want := Size{Nodes: 2, Edges: 1, Weighted: true, Text: 1003, LongIDs: 1000, AttributeText: len("user") + len("red") + LabelBytes}
	if got := (Budget{Bytes: 1}).Measure(t.Context(), v); got != want || !strings.Contains(got.String(), "of text") {
		t.Errorf("got %#v (%[1]v), want %#v", got, want)
	}
	if got := (Budget{}).Measure(t.Context(), v); got != Stored(v.Head()) {
		t.Errorf("with no budget, got %#v", got)
	}
}
