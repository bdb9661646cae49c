package query

import (
	"errors"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/store"
)

func writeEdges(t *testing.T, db *DB, edges ...TypedEdge) {
	t.Helper()
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for _, e := range edges {
			err = errors.Join(err, tx.AddWeight(e))
		}
		return err
	}))
}

func typeOf(t *testing.T, db *DB, name string) EdgeType {
	t.Helper()
	for _, edgeType := range statsOf(t, db).Types {
		if edgeType.Name == name {
			return edgeType
		}
	}
	t.Fatalf("there is no type %q", name)
	return EdgeType{}
}

// modelWeight returns the weight between two nodes that summaries and models see.
func modelWeight(t *testing.T, db *DB, a, b string) (weight float64) {
	t.Helper()
	must(t, db.local().view(func(v *store.View) error {
		weight = v.Weight(v.Number(a), v.Number(b))
		return nil
	}))
	return weight
}

func excludedFor(t *testing.T, db *DB, id string) (ids []string) {
	t.Helper()
	must(t, db.local().view(func(v *store.View) error {
		for _, other := range v.Excluded(v.Number(id)) {
			ids = append(ids, v.Node(other).ID)
		}
		return nil
	}))
	return ids
}

func TestOnlyAnInterestShapesVectors(t *testing.T) {
	t.Parallel()
	db, ctx := open(t, "", Options{}), t.Context()
	writeEdges(t, db, TypedEdge{Source: "a", Target: "b", Weight: 2}, TypedEdge{Source: "a", Target: "b", Type: "rated", Directed: true, Weight: 1})
	want := func(meaning Meaning, weight float64, ofSource, ofTarget []string) {
		t.Helper()
		must(t, db.Check(ctx))
		if got, shaping := typeOf(t, db, "rated").Meaning, modelWeight(t, db, "a", "b"); got != meaning || shaping != weight {
			t.Errorf("got %s and weight %v, want %s and %v", got, shaping, meaning, weight)
		}
		if a, b := excludedFor(t, db, "a"), excludedFor(t, db, "b"); !slices.Equal(a, ofSource) || !slices.Equal(b, ofTarget) {
			t.Errorf("%s excludes %v for the source and %v for the target", meaning, a, b)
		}
	}
	want(Interest, 3, nil, nil)
	must(t, db.SetFactor(ctx, "rated", 0))
	want(Hide, 2, []string{"b"}, []string{"a"})
	must(t, db.SetMeaning(ctx, "rated", Interest))
	want(Interest, 2, nil, nil)
	must(t, errors.Join(db.SetMeaning(ctx, "rated", Dislike), db.SetFactor(ctx, "rated", 5)))
	want(Dislike, 2, []string{"b"}, nil)
	must(t, db.SetMeaning(ctx, "rated", Interest))
	want(Interest, 7, nil, nil)
	must(t, db.SetMeaning(ctx, "", Hide))
	want(Interest, 5, []string{"b"}, []string{"a"})
	wantError(t, db.SetMeaning(ctx, "rated", "like"), ErrInvalid)
}

func TestATypeNamedAfterAMeaningHasIt(t *testing.T) {
	t.Parallel()
	for _, meaning := range []Meaning{Dislike, Hide} {
		written, imported := open(t, "", Options{}), open(t, "", Options{})
		e := TypedEdge{Source: "a", Target: "b", Type: string(meaning), Weight: 1}
		writeEdges(t, written, e)
		_, err := imported.Import(t.Context(), func(l *Loader) error { return l.AddTypedEdge(e) }, nil)
		must(t, err)
		for _, db := range []*DB{written, imported} {
			if got := typeOf(t, db, e.Type).Meaning; got != meaning || modelWeight(t, db, "a", "b") != 0 {
				t.Errorf("type %s means %s", e.Type, got)
			}
		}
	}
}
