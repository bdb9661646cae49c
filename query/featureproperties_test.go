package query

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/query/internal/features"
	"github.com/gelsumm/gelsumm/store"
)

func TestPropertiesServeAsFeatures(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	db := open(t, dir, Options{NoSync: true, Refresh: RefreshOnRequest})
	must(t, db.SetFeatureProperties(ctx, "price"))
	planted(t, db, 80)
	set := func(id, name string, value any) {
		must(t, db.Update(ctx, func(tx *Tx) error { return tx.SetProperty(id, name, value) }))
	}
	must(t, db.Update(ctx, func(tx *Tx) (err error) {
		for node := range uint32(70) {
			err = errors.Join(err, tx.SetProperty(name(node), "title", fmt.Sprint("about topic", node%4)))
		}
		return errors.Join(err, tx.SetDenseFeatures("3", []float32{1, 2}), tx.SetDenseFeatures("75", []float32{1}))
	}))
	wantError(t, db.SetFeatureProperties(ctx, ""), ErrInvalid)
	must(t, db.SetFeatureProperties(ctx, "title", "price", "title"))
	must(t, db.local().view(func(v *store.View) error {
		scanned := 0
		features.Scan(ctx, v, func(node uint32, f store.Features) {
			scanned++
			if !f.Equal(features.Of(v, node)) || !slices.IsSorted(f.Indices) {
				t.Errorf("a scan gives node %d %v, and a lookup %v", node, f, features.Of(v, node))
			}
		})
		if scanned != 71 {
			t.Errorf("%d nodes have features", scanned)
		}
		return nil
	}))

	must(t, db.Train(ctx, Settings{Model: "blend", Dim: 8}))
	set("new", "title", "about topic1")
	before := vectorOf(t, db, "new")
	set("new", "title", "about topic2")
	if distance(before, vectorOf(t, db, "new")) == 0 {
		t.Error("the vector does not follow the title")
	}
	changes := func() (n int) {
		must(t, db.local().view(func(v *store.View) error { n = v.Head().NodeChanges; return nil }))
		return n
	}
	start := changes()
	set("1", "stock", 3)
	set("1", "price", 3)
	set("1", "price", 3)
	must(t, db.SetFeatureProperties(ctx, "price", "title"))
	if changes() != start+1 {
		t.Errorf("%d changes count towards drift, want 1", changes()-start)
	}

	planted(t, db, 400)
	must(t, db.Close())
	must(t, open(t, dir, Options{}).View(ctx, func(s *Snapshot) error {
		if names := s.FeatureProperties(); !slices.Equal(names, []string{"price", "title"}) {
			t.Errorf("after an import and a reopening, the names are %q", names)
		}
		return nil
	}))
}

func TestTheModelFeaturesLeavesPropertiesOut(t *testing.T) {
	t.Parallel()
	db, ctx, stored := open(t, "", Options{}), t.Context(), embeddings{}
	stored.put(t, db, rand.New(rand.NewPCG(1, 1)), 0, 100, 8)
	must(t, db.SetFeatureProperties(ctx, "title"))
	must(t, db.Update(ctx, func(tx *Tx) error {
		return errors.Join(tx.SetProperty("7", "title", "dune"), tx.SetProperty("plain", "title", "emma"))
	}))
	for range 3 { // the second search builds the index
		hits, err := db.SimilarToFeatures(ctx, stored["7"], 3)
		must(t, err)
		wantHits(t, hits, stored.nearest(stored["7"], 3))
	}
	wantError(t, errorOf(db.Vector(ctx, "plain", byFeatures)), ErrNoSignal)
	exported, err := db.Export(ctx, byFeatures)
	must(t, err)
	for id, vector := range exported.All() {
		if id != "plain" && !slices.Equal(vector, stored[id]) {
			t.Errorf("the vector of %s is %v, and its features %v", id, vector, stored[id])
		}
	}
}
