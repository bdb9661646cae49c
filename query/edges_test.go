package query

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/store"
)

const day = 24 * time.Hour

func typedEdgesOf(t *testing.T, db *DB) (edges []TypedEdge) {
	t.Helper()
	must(t, db.View(t.Context(), func(s *Snapshot) error {
		edges = slices.SortedFunc(s.TypedEdges(), compareEdges)
		return nil
	}))
	return edges
}

// importSummed imports edges as a transaction, or with rewrite beside enough new nodes to write the graph anew.
func importSummed(t *testing.T, db *DB, rewrite bool, edges ...TypedEdge) {
	t.Helper()
	const padding = 200
	pad := func(add func(string) error, prefix string) (err error) {
		for i := range uint32(padding) {
			err = errors.Join(err, add(prefix+name(i)))
		}
		return err
	}
	must(t, db.local().graph.Write(t.Context(), func(w *store.Writer) error { // which does not wake the expirer
		defer db.local().models.Follow(w)
		return pad((&Tx{writer: w}).AddNode, "stored")
	}))
	_, err := db.Import(t.Context(), func(l *Loader) (err error) {
		if rewrite {
			err = pad(l.AddNode, "imported")
		}
		for _, e := range edges {
			err = errors.Join(err, l.AddTypedEdge(e))
		}
		return err
	}, &ImportOptions{SumDuplicates: true})
	must(t, err)
}

// eachWayToAdd runs a test with each way of adding weight to edges.
func eachWayToAdd(t *testing.T, test func(t *testing.T, db *DB, add func(...TypedEdge))) {
	for _, way := range []string{"update", "small import", "large import"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			db := open(t, "", Options{})
			test(t, db, func(edges ...TypedEdge) {
				if way == "update" {
					writeEdges(t, db, edges...)
				} else {
					importSummed(t, db, way == "large import", edges...)
				}
			})
		})
	}
}

func viewedAt(source, target string, at time.Time) TypedEdge {
	return TypedEdge{Source: source, Target: target, Type: "viewed", Directed: true, Weight: 1, Time: at}
}

func TestRemoveEdgeLeavesNoTypedEdgeOrRefuses(t *testing.T) {
	t.Parallel()
	edge := func(source, target, edgeType string) TypedEdge {
		return TypedEdge{Source: source, Target: target, Type: edgeType, Directed: true, Weight: 1}
	}
	for what, c := range map[string]struct {
		edges   []TypedEdge
		left    int
		refused bool
	}{
		"several types":     {edges: []TypedEdge{edge("a", "b", "viewed"), edge("a", "b", "bought"), edge("b", "a", "viewed")}},
		"the way back":      {edges: []TypedEdge{edge("a", "b", ""), edge("b", "a", "")}, left: 1},
		"a hide":            {edges: []TypedEdge{edge("a", "b", "follows"), edge("b", "a", "hide")}, left: 2, refused: true},
		"typed and untyped": {edges: []TypedEdge{edge("a", "b", ""), edge("a", "b", "bought")}, left: 2, refused: true},
	} {
		db := open(t, "", Options{})
		writeEdges(t, db, c.edges...)
		must(t, db.Update(t.Context(), func(tx *Tx) error {
			if err := tx.RemoveEdge("a", "b"); errors.Is(err, ErrInvalid) != c.refused {
				t.Errorf("%s: got %v", what, err)
			}
			return nil
		}))
		if left := typedEdgesOf(t, db); len(left) != c.left {
			t.Errorf("%s: %v are left", what, left)
		}
	}
}

func TestEdgesAndNeighborsIncludeTypesOfFactor0(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	must(t, db.SetFactor(t.Context(), "blocked", 0))
	writeEdges(t, db, TypedEdge{Source: "a", Target: "b", Weight: 2}, TypedEdge{Source: "a", Target: "b", Type: "blocked", Weight: 1},
		TypedEdge{Source: "c", Target: "a", Type: "blocked", Weight: 1})
	must(t, db.View(t.Context(), func(s *Snapshot) error {
		if got := slices.Collect(s.Edges()); !slices.Equal(got, []Edge{{"a", "b", 2}, {"a", "c", 0}}) {
			t.Errorf("the edges are %v", got)
		}
		if got := maps.Collect(s.Neighbors("a")); !maps.Equal(got, map[string]float64{"b": 2, "c": 0}) {
			t.Errorf("the neighbours are %v", got)
		}
		if !s.HasEdge("a", "c") || s.HasEdge("b", "c") {
			t.Error("HasEdge is wrong")
		}
		return nil
	}))
}

func TestAnEdgeGoesAsItsTypeDoes(t *testing.T) {
	t.Parallel()
	eachWayToAdd(t, func(t *testing.T, db *DB, add func(...TypedEdge)) {
		for _, edgeType := range []string{"", "follows"} {
			must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.DeclareType(edgeType, true) }))
		}
		edges := []TypedEdge{{Source: "1", Target: "2", Weight: 1}, {Source: "2", Target: "1", Weight: 2}, {Source: "2", Target: "1", Type: "follows", Weight: 3}}
		add(edges...)
		for i := range edges {
			edges[i].Directed = true
		}
		if got := typedEdgesOf(t, db); !slices.Equal(got, edges) {
			t.Errorf("got %v", got)
		}
		_, err := db.Import(t.Context(), func(l *Loader) error { return l.DeclareType("follows", false) }, nil)
		wantError(t, err, ErrInvalid)
	})
}

func TestAMistypedYearExpiresNothing(t *testing.T) {
	t.Parallel()
	eachWayToAdd(t, func(t *testing.T, db *DB, add func(...TypedEdge)) {
		must(t, db.SetKeep(t.Context(), "viewed", 30*day))
		add(viewedAt("a", "old", monday.Add(-31*day)), viewedAt("a", "b", monday.Add(-day)), viewedAt("a", "c", monday))
		add(viewedAt("a", "typo", monday.AddDate(700, 0, 0)))
		must(t, db.Expire(t.Context()))
		if left := typedEdgesOf(t, db); len(left) != 3 {
			t.Errorf("%v are left", left)
		}
	})
}

func TestATimeThatTheClockHasPassedSinceStillExpiresNothing(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	must(t, db.SetKeep(t.Context(), "viewed", 30*day))
	var soon time.Time
	must(t, db.Update(t.Context(), func(tx *Tx) error {
		soon = time.Now().Add(time.Second)
		return errors.Join(tx.AddWeight(viewedAt("a", "typo", soon)), tx.AddWeight(viewedAt("a", "b", monday)))
	}))
	if time.Until(soon) < time.Millisecond {
		t.Skip("the clock passed the edge before it was written")
	}
	time.Sleep(time.Until(soon))
	writeEdges(t, db, viewedAt("a", "typo", monday), viewedAt("typo", "a", monday))
	must(t, errors.Join(db.SetFactor(t.Context(), "viewed", 2), db.Expire(t.Context())))
	if left := typedEdgesOf(t, db); len(left) != 3 {
		t.Errorf("%v are left", left)
	}
}

func TestSetExpirySaysHowManyEdgesItRemoves(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	for i := range uint32(10) {
		writeEdges(t, db, viewedAt("a", name(i), monday.Add(time.Duration(i)*day)))
	}
	for _, c := range [][2]int{{6, 3}, {6, 0}, {2, 4}, {0, 0}} {
		if removed, err := db.SetExpiry(t.Context(), "viewed", time.Duration(c[0])*day); err != nil || removed != c[1] {
			t.Errorf("keeping %d days removes %d edges, %v; want %d", c[0], removed, err, c[1])
		}
	}
}

func TestAddingToAnExpiredEdgeStartsAnew(t *testing.T) {
	t.Parallel()
	eachWayToAdd(t, func(t *testing.T, db *DB, add func(...TypedEdge)) {
		must(t, db.SetKeep(t.Context(), "viewed", day))
		later := monday.Add(2 * day)
		must(t, db.local().graph.Write(t.Context(), func(w *store.Writer) error { // which does not wake the expirer
			defer db.local().models.Follow(w)
			tx := &Tx{writer: w}
			return errors.Join(tx.AddWeight(viewedAt("a", "b", monday)), tx.AddWeight(viewedAt("a", "c", monday)), tx.AddWeight(viewedAt("a", "d", later)))
		}))
		add(viewedAt("a", "b", later), viewedAt("a", "c", time.Time{}))
		must(t, db.Expire(t.Context()))
		want := []TypedEdge{viewedAt("a", "b", later), viewedAt("a", "c", time.Time{}), viewedAt("a", "d", later)}
		if got := typedEdgesOf(t, db); !slices.Equal(got, want) {
			t.Errorf("got %v", got)
		}
	})
}
