package store

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestASampleOfAHubStandsForAllItsEdges(t *testing.T) {
	const leaves = 1200
	for name, isTyped := range map[string]func(i int) bool{
		"plain": func(int) bool { return false },
		"typed": func(int) bool { return true },
		"mixed": func(i int) bool { return i%3 == 0 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, g := openTest(t, "", Options{Badger: tinyBadger(t), ChunkEdges: 16})
			must(t, g.Write(t.Context(), func(w *Writer) (err error) {
				hub := w.AddNode("hub")
				for i := range leaves {
					e := PlainEdge(hub, w.AddNode(fmt.Sprint(i)), 1)
					if isTyped(i) {
						e.Type, err = w.DeclareType("viewed", true)
					}
					w.SetTypedEdge(e)
				}
				return err
			}))
			v, err := g.View()
			must(t, err)
			defer v.Close()
			all := v.TypedEdges(0, nil)
			edges, counts := v.SampleEdges(0)
			must(t, v.Err())
			total := 0.0
			for i, e := range edges {
				total += float64(counts[i])
				if !slices.Contains(all, e) || i > 0 && edges[i-1].Compare(e) >= 0 {
					t.Fatalf("%v is no edge, or is out of order", e)
				}
			}
			if len(edges) > leaves/5 || math.Abs(total-leaves) > 1 || edges[len(edges)-1] != all[leaves-1] {
				t.Errorf("%d edges stand for %v, and end with %v", len(edges), total, edges[len(edges)-1])
			}
			if edges, counts := v.SampleEdges(1); len(edges) != 1 || counts != nil {
				t.Errorf("a leaf has %v, with the counts %v", edges, counts)
			}
		})
	}
}
