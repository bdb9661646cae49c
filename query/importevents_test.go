package query

import (
	"errors"
	"testing"
	"time"
)

func TestAnImportCountsEventsOnce(t *testing.T) {
	t.Parallel()
	for _, nodes := range []int{2, 400} { // so that an import rewrites the graph, or is a transaction
		dir := t.TempDir()
		server := open(t, dir, Options{Serve: true, NoSync: true})
		for _, db := range []*DB{server, open(t, dir, Options{Connect: true})} {
			must(t, ignoring(ErrNoGraph, db.DropGraph(t.Context(), DefaultGraph)))
			must(t, errorOf(db.Import(t.Context(), loadWith(nodes), nil)))
			for _, step := range []struct {
				days   []int
				rating float64 // of one more row, if not 0
				want   float64
				err    error
			}{
				{days: []int{1, 3, 2, 2}, want: 3}, // one row is there twice
				{days: []int{1, 2, 3}, want: 3},
				{days: []int{4, 5}, want: 5},
				{days: []int{5}, want: 5},
				{days: []int{5, 6}, want: 6},                  // logs that touch,
				{days: []int{4, 5, 6, 7, 8}, want: 8},         // and that overlap
				{days: []int{0, 9}, want: 8, err: ErrInvalid}, // the first may be counted or not
				{days: []int{6, 7}, rating: 4, want: 4},
			} {
				on := func(day int, weight float64) TypedEdge {
					return TypedEdge{Source: "ada", Target: "tea", Type: "bought", Weight: weight, Time: monday.Add(time.Duration(day) * 24 * time.Hour)}
				}
				_, err := db.Import(t.Context(), func(l *Loader) (err error) {
					for _, day := range step.days {
						err = errors.Join(err, l.AddEvent(on(day, 1)))
					}
					if step.rating != 0 {
						err = errors.Join(err, l.AddTypedEdge(on(9, step.rating)))
					}
					return err
				}, nil)
				if !errors.Is(err, step.err) {
					t.Fatalf("the days %v give %v, want %v", step.days, err, step.err)
				}
				must(t, db.View(t.Context(), func(s *Snapshot) error {
					if e, _ := s.TypedEdge("ada", "tea", "bought"); e.Weight != step.want {
						t.Errorf("beside %d nodes, after the days %v the weight is %v, want %v", nodes, step.days, e.Weight, step.want)
					}
					return nil
				}))
			}
		}
	}
}
