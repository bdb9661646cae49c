package query

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

const blendNodes = 400

var smallBlend = Settings{Model: "blend", Dim: 32}

// A featureKind makes up the features of a node, which tell of its community u % 4.
type featureKind func(u uint32) ([]uint32, []float32)

func wordsOf(u uint32) (indices []uint32, values []float32) {
	random := rand.New(rand.NewPCG(1, uint64(u)))
	for word := range uint32(200) {
		if chance := random.Float64(); chance < 0.02 || word%4 == u%4 && chance < 0.25 {
			indices, values = append(indices, 1000*word), append(values, float32(1+random.IntN(3)))
		}
	}
	return indices, values
}

func textVectorOf(u uint32) (indices []uint32, values []float32) {
	random := rand.New(rand.NewPCG(2, uint64(u)))
	for j := range uint32(48) {
		x := random.NormFloat64()
		if j%4 == u%4 {
			x += 2
		}
		indices, values = append(indices, j), append(values, float32(x))
	}
	return indices, values
}

func measurementsOf(u uint32) ([]uint32, []float32) {
	random := rand.New(rand.NewPCG(3, uint64(u)))
	return []uint32{0, 1}, []float32{1e6 + 1e4*(float32(u%4)+random.Float32()/10), 1e-3 * (float32(u%2) + random.Float32()/10)}
}

// described loads four communities whose nodes have features.
func described(features featureKind) func(*Loader) error {
	return func(l *Loader) error {
		err := loadOf(testgraphs.Planted(1, blendNodes, 4, 4, true))(l)
		for u := range uint32(blendNodes) {
			indices, values := features(u)
			err = errors.Join(err, l.SetFeatures(name(u), indices, values))
		}
		return err
	}
}

func trainedBlend(t *testing.T, dir string, features featureKind) *DB {
	t.Helper()
	db := open(t, dir, Options{Refresh: RefreshOnRequest})
	_, err := db.Import(t.Context(), described(features), nil)
	must(t, errors.Join(err, db.Train(t.Context(), smallBlend)))
	return db
}

func setFeatures(t *testing.T, db *DB, id string, features featureKind, like uint32) {
	t.Helper()
	indices, values := features(like)
	must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.SetFeatures(id, indices, values) }))
}

func wantCommunity(t *testing.T, db *DB, id string, community int) {
	t.Helper()
	hits, err := db.Similar(t.Context(), id, 5)
	must(t, err)
	for _, hit := range hits {
		if u, err := strconv.Atoi(hit.ID); err == nil && u%4 != community {
			t.Fatalf("%s should be in community %d, and is near %v", id, community, hits)
		}
	}
}

func TestBlendPlacesANodeByItsFeaturesAlone(t *testing.T) {
	t.Parallel()
	for kind, features := range map[string]featureKind{"words": wordsOf, "text vectors": textVectorOf, "measurements": measurementsOf} {
		t.Run(kind, func(t *testing.T) {
			db := trainedBlend(t, "", features)
			wantCommunity(t, db, "0", 0)
			for community := range uint32(4) {
				setFeatures(t, db, "new", features, blendNodes+community)
				wantCommunity(t, db, "new", int(community))
			}
			setFeatures(t, db, "twin", features, blendNodes+3)
			if hits, err := db.Similar(t.Context(), "twin", 1); err != nil || hits[0].ID != "new" {
				t.Errorf("got %v, %v", hits, err)
			}
		})
	}
}

func TestBlendSaysWhyANodeHasNoVector(t *testing.T) {
	t.Parallel()
	ctx, bare := t.Context(), open(t, "", Options{})
	planted(t, bare, 40)
	wantError(t, bare.Train(ctx, smallBlend), ErrNoFeatures)

	db := trainedBlend(t, "", wordsOf)
	must(t, db.Update(ctx, func(tx *Tx) error {
		return errors.Join(tx.AddNode("blank"), tx.SetFeatures("foreign", []uint32{7}, []float32{1}))
	}))
	_, err := db.Vector(ctx, "blank")
	wantError(t, err, ErrNoSignal)
	_, err = db.Vector(ctx, "foreign")
	wantError(t, err, ErrNotEmbedded)
	must(t, db.Refresh(ctx))
	vectorOf(t, db, "foreign")

	// A node with no features takes those of a neighbour that is as new as itself.
	setFeatures(t, db, "item", wordsOf, blendNodes+2)
	setEdges(t, db, Edge{"blank", "item", 1})
	wantCommunity(t, db, "blank", 2)
}

func TestBlendGivesTheSameVectorsEveryWay(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	db := trainedBlend(t, dir, wordsOf)
	for _, refine := range []string{"paper", "none", "mean"} {
		settings := smallBlend
		settings.Refine = refine
		must(t, db.Train(ctx, settings))
		e, _, err := Embed(ctx, described(wordsOf), settings, nil, &Options{Threads: 1})
		must(t, err)
		stored := exported(t, db)
		for id, vector := range collect(e) {
			if !(distance(vector, stored[id]) < 1e-5 && distance(vector, vectorOf(t, db, id)) < 1e-5) {
				t.Fatalf("%s: node %s differs", refine, id)
			}
		}
	}
	setFeatures(t, db, "new", wordsOf, blendNodes)
	before := exported(t, db)
	must(t, db.Close())
	db = open(t, dir, Options{Refresh: RefreshOnRequest})
	for _, id := range []string{"0", "new"} {
		if !slices.Equal(before[id], vectorOf(t, db, id)) {
			t.Errorf("node %s differs after reopening", id)
		}
	}
}

func TestBlendIsAlignedAcrossARefresh(t *testing.T) {
	t.Parallel()
	db := trainedBlend(t, "", wordsOf)
	for u := range uint32(20) {
		setFeatures(t, db, name(blendNodes+u), wordsOf, blendNodes+u)
	}
	if drift := statsOf(t, db).Models[0].Drift; drift != 20.0/blendNodes {
		t.Errorf("the drift is %v", drift)
	}
	before, reseeded := exported(t, db), smallBlend
	reseeded.Seed = 5
	must(t, db.Train(t.Context(), reseeded))
	for id, vector := range exported(t, db) {
		if cosine := dense.Cosine(vector, before[id]); cosine < 0.8 {
			t.Errorf("node %s turned to a cosine of %.2f", id, cosine)
		}
	}
}

func TestRepairRebuildsADamagedProjection(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), trainedBlend(t, "", wordsOf)
	before := vectorOf(t, db, "0")
	must(t, db.local().graph.Write(ctx, func(w *store.Writer) error {
		w.SetRow(model.Read(&w.View).Find("blend").TableGroup.Table('j'), 0, []float32{1})
		return nil
	}))
	wantError(t, db.Check(ctx), ErrDamaged)
	if rebuilt, err := db.Repair(ctx); err != nil || rebuilt != 1 || !(distance(before, vectorOf(t, db, "0")) < 1e-5) {
		t.Errorf("got %d, %v", rebuilt, err)
	}
}

func TestBlendOnDegenerateInput(t *testing.T) {
	t.Parallel()
	same := func(uint32) ([]uint32, []float32) { return []uint32{3}, []float32{2} }
	wild := func(u uint32) ([]uint32, []float32) { return []uint32{u % 50, 60}, []float32{3e38, -1e-40} }
	for _, features := range []featureKind{same, wild, wordsOf, textVectorOf} {
		for _, settings := range []Settings{{Dim: 1}, {Dim: 2, Scale: "columns"}, {Dim: 24, Scale: "rows"}, {Dim: 24}} {
			for _, nodes := range []uint32{1, 30} {
				settings.Model = "blend"
				e, _, err := Embed(t.Context(), func(l *Loader) (err error) {
					for u := range nodes {
						indices, values := features(u)
						err = errors.Join(err, l.SetFeatures(name(u), indices, values))
					}
					return err
				}, settings, nil, nil)
				must(t, err)
				for id, vector := range e.All() {
					if !dense.Finite(vector) || dense.AllZero(vector) && settings.Dim > 1 {
						t.Fatalf("%+v: node %s of %d has %v", settings, id, nodes, vector)
					}
				}
			}
		}
	}
}
