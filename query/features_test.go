package query

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var byFeatures = UseModel("features")

// embeddings are the plain model of a graph's features.
type embeddings map[string][]float32

func clustered(random *rand.Rand, dim int) []float32 {
	centre, vector := rand.New(rand.NewPCG(random.Uint64N(20), 0)), make([]float32, dim)
	for i := range vector {
		vector[i] = float32(centre.NormFloat64() + 0.7*random.NormFloat64())
	}
	return vector
}

// put gives the nodes from first on new features. Every other one is of the kind "even".
func (e embeddings) put(t *testing.T, db *DB, random *rand.Rand, first, count uint32, dim int) {
	t.Helper()
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for node := first; node < first+count; node++ {
			id := name(node)
			e[id] = clustered(random, dim)
			err = errors.Join(err, tx.SetDenseFeatures(id, e[id]), tx.SetKind(id, []string{"even", "odd"}[node%2]))
		}
		return err
	}))
}

func (e embeddings) nearest(query []float32, k int) (hits []Hit) {
	for id, vector := range e {
		var ab, aa, bb float64
		for i, x := range vector {
			a, b := float64(x), float64(query[i])
			ab, aa, bb = ab+a*b, aa+a*a, bb+b*b
		}
		hits = append(hits, Hit{id, ab / math.Sqrt(aa*bb)})
	}
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) })
	return hits[:min(k, len(hits))]
}

func wantHits(t *testing.T, got, want []Hit) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b Hit) bool { return a.ID == b.ID && math.Abs(a.Score-b.Score) < 1e-5 }) {
		t.Fatalf("found %v, want %v", got, want)
	}
}

func TestTheModelFeaturesFollowsWrites(t *testing.T) {
	t.Parallel()
	db, ctx := open(t, "", Options{}), t.Context()
	stored, random := embeddings{}, rand.New(rand.NewPCG(1, 1))
	compare := func(dim int) {
		t.Helper()
		for range 10 { // the second search builds the index
			query := clustered(random, dim)
			for _, options := range [][]ReadOption{{byFeatures, NoTrain()}, {byFeatures, Exact()}} {
				hits, err := db.SimilarToVector(ctx, query, 5, options...)
				must(t, err)
				wantHits(t, hits, stored.nearest(query, 5))
			}
			hits, err := db.SimilarToFeatures(ctx, query, 5, Where(func(n Node) bool { return n.Kind == "odd" }))
			must(t, err)
			odd := slices.DeleteFunc(stored.nearest(query, len(stored)), func(h Hit) bool { return h.ID[len(h.ID)-1]%2 == 0 })
			wantHits(t, hits, odd[:5])
		}
	}
	stored.put(t, db, random, 0, 600, 24)
	compare(24)
	stored.put(t, db, random, 550, 100, 24)
	must(t, db.Update(ctx, func(tx *Tx) error {
		delete(stored, "1")
		delete(stored, "3")
		return errors.Join(tx.RemoveNode("1"), tx.SetFeatures("3", nil, nil), tx.SetEdge("5", "plain", 1))
	}))
	compare(24)
	if got := vectorOf(t, db, "7", byFeatures); !slices.Equal(got, stored["7"]) {
		t.Errorf("the vector is %v, and the features %v", got, stored["7"])
	}
	wantError(t, errorOf(db.Similar(ctx, "plain", 3, byFeatures)), ErrNoSignal)
	wantError(t, errorOf(db.SimilarToFeatures(ctx, clustered(random, 16), 3)), ErrInvalid)
	wantError(t, errorOf(db.SimilarToFeatures(ctx, clustered(random, 32), 3)), ErrInvalid)
	for _, dim := range []int{40, 16} { // another embedding model takes over
		stored.put(t, db, random, 0, 650, dim)
		compare(dim)
	}
	if models := statsOf(t, db).Models; len(models) > 0 {
		t.Errorf("the reads trained %v", models)
	}
}

func TestAQueryThatIsTooShortNamesALongerNode(t *testing.T) {
	t.Parallel()
	db, random, stored := open(t, "", Options{}), rand.New(rand.NewPCG(1, 1)), embeddings{}
	stored.put(t, db, random, 0, 50, 24)
	search := func() error { return errorOf(db.SimilarToFeatures(t.Context(), clustered(random, 24), 3)) }
	for _, stray := range []uint32{31, 7} {
		must(t, search())
		stored.put(t, db, random, stray, 1, 40)
		if err := search(); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), fmt.Sprintf(`"%d"`, stray)) {
			t.Errorf("got %v, want an error that names %d", err, stray)
		}
		stored.put(t, db, random, stray, 1, 24)
	}
}

func TestAFirstSearchThatMeetsClosingSaysSo(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	db := open(t, dir, Options{NoSync: true})
	embeddings{}.put(t, db, random, 0, 50, 24)
	must(t, db.Close())
	db = open(t, dir, Options{NoSync: true})
	db.local().background.End(ErrClosed) // the first step of Close
	wantError(t, errorOf(db.SimilarToFeatures(t.Context(), clustered(random, 24), 3)), ErrClosed)
}

func TestSparseFeaturesOfAnySize(t *testing.T) {
	t.Parallel()
	db, ctx := open(t, "", Options{}), t.Context()
	must(t, db.Update(ctx, func(tx *Tx) error {
		return errors.Join(tx.SetFeatures("a", []uint32{1, 50_000}, []float32{3, 4}), tx.SetFeatures("tiny", []uint32{50_000}, []float32{1e-35}),
			tx.SetFeatures("huge", []uint32{1}, []float32{1e35}), tx.SetFeatures("apart", []uint32{2}, []float32{1}),
			tx.SetFeatures("zero", []uint32{2}, []float32{0}), tx.SetFeatures("hidden", []uint32{1}, []float32{1}),
			tx.SetTypedEdge(TypedEdge{Source: "hidden", Target: "a", Type: "hide", Weight: 1}))
	}))
	hits, err := db.Similar(ctx, "a", 9, byFeatures)
	must(t, err)
	wantHits(t, hits, []Hit{{"tiny", 0.8}, {"huge", 0.6}, {"apart", 0}})
	padded := make([]float32, 60_000)
	padded[2] = 1
	hits, err = db.SimilarToFeatures(ctx, padded, 1)
	must(t, err)
	wantHits(t, hits, []Hit{{"apart", 1}})
	must(t, db.Update(ctx, func(tx *Tx) error { return tx.SetFeatures("wide", []uint32{1 << 20}, []float32{1}) }))
	wantError(t, errorOf(db.Similar(ctx, "a", 9, byFeatures)), ErrBadSetting)
}

func TestEveryReadWorksOnceFeaturesIsChosen(t *testing.T) {
	t.Parallel()
	dir, ctx := t.TempDir(), t.Context()
	db, stored := open(t, dir, Options{NoSync: true}), embeddings{}
	wantError(t, db.Train(ctx, Settings{Model: "features", Dim: 8}), ErrBadSetting)
	must(t, db.Train(ctx, Settings{Model: "features"}))
	planted(t, db, 100)
	wantError(t, errorOf(db.Vector(ctx, "1")), ErrNoFeatures)
	random := rand.New(rand.NewPCG(2, 2))
	must(t, db.Update(ctx, func(tx *Tx) (err error) {
		for node := range uint32(80) {
			err = errors.Join(err, tx.SetLabels(name(node), name(node%4)))
		}
		return err
	}))
	for _, dim := range []int{12, 20} {
		stored.put(t, db, random, 0, 110, dim)
		must(t, errors.Join(errorOf(db.Cluster(ctx, 3)), errorOf(db.Outliers(ctx, 3)), errorOf(db.Recommend(ctx, "105", 3)),
			errorOf(db.Predict(ctx, []string{"90"}, byFeatures)), db.Refresh(ctx), db.Check(ctx)))
	}
	must(t, db.Close())
	db = open(t, dir, Options{NoSync: true})
	for id, vector := range exported(t, db) {
		if !slices.Equal(vector, stored[id]) {
			t.Fatalf("%s is exported as %v, and has the features %v", id, vector, stored[id])
		}
	}
	must(t, db.DropModel(ctx, "features"))
	if got := len(vectorOf(t, db, "1")); got != 128 {
		t.Errorf("without the model features, a vector has %d numbers", got)
	}
}

func TestAVectorIsNeverSearchedInAnotherSpace(t *testing.T) {
	t.Parallel()
	db, ctx, stored := open(t, "", Options{}), t.Context(), embeddings{}
	planted(t, db, 200)
	stored.put(t, db, rand.New(rand.NewPCG(3, 3)), 0, 200, 32)
	for _, model := range []string{"netmf", "blend"} {
		must(t, db.Train(ctx, Settings{Model: model, Dim: 32}))
		wantError(t, errorOf(db.SimilarToVector(ctx, stored["9"], 1)), ErrBadSetting)
		hits, err := db.SimilarToVector(ctx, vectorOf(t, db, "9"), 1, InModelSpace())
		must(t, err)
		wantHits(t, hits, []Hit{{"9", 1}})
		found := 0
		for id, features := range stored {
			hits, err := db.SimilarToFeatures(ctx, features, 10)
			must(t, err)
			if slices.ContainsFunc(hits, func(h Hit) bool { return h.ID == id }) {
				found++
			}
		}
		if found < 190 {
			t.Errorf("under %s, %d of 200 nodes are found by their own features", model, found)
		}
	}
	wantError(t, errorOf(db.SimilarToFeatures(ctx, stored["9"], 1, UseModel("netmf"))), ErrBadSetting)
	wantError(t, errorOf(db.Similar(ctx, "9", 1, InModelSpace())), ErrBadSetting)
}
