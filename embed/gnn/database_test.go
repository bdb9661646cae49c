package gnn_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query"
)

const nodes, groups = 150, 3

var ctx = context.Background()

var models = []query.Settings{
	{Model: "gcn"}, {Model: "gcn", Refine: "mean", Summarizer: "graclus"}, {Model: "gcn", Loss: "vote", Restoration: "copy", Hops: 2},
	{Model: "chebnet", Refine: "none"},
	{Model: "sage", Fanout: 3}, {Model: "sage", Aggregator: "gcn"}, {Model: "sage", Aggregator: "pool"}, {Model: "sage", Aggregator: "lstm", Fanout: 2},
}

func small(s query.Settings) query.Settings {
	s.Dim, s.Epochs, s.Rate, s.Ratio, s.Dropout, s.InputDropout = 8, 25, 0.05, 0.5, 0.1, 0.1
	return s
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func group(u int) string { return fmt.Sprint("group ", u%groups) }

func split(u int) string { return []string{"train", "val", "test", "test", "test"}[u%5] }

// load adds a graph whose edges and features both tell a node's group. Ids start with prefix.
func load(prefix string, labels func(u int) []string, split func(u int) string) func(*query.Loader) error {
	return func(l *query.Loader) (err error) {
		random := rand.New(rand.NewPCG(1, uint64(len(prefix))))
		for u := range nodes {
			id := fmt.Sprint(prefix, u)
			word := uint32(u%groups*4 + random.IntN(4))
			err = errors.Join(err, l.SetFeatures(id, []uint32{word, 1000 + random.Uint32N(5)}, []float32{2, 1}), l.SetSplit(id, split(u)))
			for range 2 {
				err = errors.Join(err, l.AddEdge(id, fmt.Sprint(prefix, (u+groups*random.IntN(nodes))%nodes), 1))
			}
			for _, label := range labels(u) {
				err = errors.Join(err, l.AddLabel(id, label))
			}
		}
		return err
	}
}

func ownGroup(u int) []string { return []string{group(u)} }

func open(t *testing.T, dir string, fill func(*query.Loader) error) *query.DB {
	t.Helper()
	db, err := query.Open(dir, &query.Options{InMemory: dir == "", NoSync: true, Threads: 1, Refresh: query.RefreshOnRequest})
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	if fill != nil {
		_, err = db.Import(ctx, fill, nil)
		check(t, err)
	}
	return db
}

func predictAll(t *testing.T, db *query.DB) []query.Prediction {
	t.Helper()
	predictions, _, err := db.PredictAll(ctx)
	check(t, err)
	return predictions
}

func wantGroups(t *testing.T, db *query.DB, prefix string) {
	t.Helper()
	right := 0
	for u := range nodes {
		predictions, err := db.Predict(ctx, []string{fmt.Sprint(prefix, u)})
		check(t, err)
		if len(predictions) == 1 && predictions[0].Label == group(u) {
			right++
		}
	}
	if right < nodes*9/10 {
		t.Errorf("%d of %d are right", right, nodes)
	}
}

func lastModel(t *testing.T, db *query.DB) query.ModelStats {
	t.Helper()
	stats, err := db.Stats()
	check(t, err)
	return stats.Models[len(stats.Models)-1]
}

func near(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5*(1+math.Abs(float64(a))) }

func TestModelsLearnAndFollowWrites(t *testing.T) {
	for _, settings := range models {
		t.Run(fmt.Sprint(settings.Model, settings.Aggregator, settings.Refine, settings.Loss), func(t *testing.T) {
			db := open(t, "", load("", ownGroup, split))
			check(t, db.Train(ctx, small(settings)), db.Update(ctx, func(tx *query.Tx) error {
				return errors.Join(tx.SetEdge("new", "1", 1), tx.SetEdge("new", "4", 2), tx.SetFeatures("new", []uint32{5, 77}, []float32{1, 1}),
					tx.AddNode("gone"), tx.AddNode("alone"), tx.RemoveNode("gone"))
			}), db.Check(ctx))
			wantGroups(t, db, "")
			if got, err := db.Predict(ctx, []string{"new", "nobody"}); !errors.Is(err, query.ErrUnknownNode) || len(got) != 1 || got[0].Label != group(1) {
				t.Errorf("the new node gets %v, %v", got, err)
			}
			check(t, db.Refresh(ctx), db.Check(ctx))
			wantGroups(t, db, "")
			all, err := db.Export(ctx)
			check(t, err)
			for id, exported := range all.All() {
				if vector, err := db.Vector(ctx, id); err != nil || !slices.EqualFunc(vector, exported, near) {
					t.Fatalf("%s reads as %v, %v, and exports as %v", id, vector, err, exported)
				}
			}
			for _, p := range predictAll(t, db) {
				if lone, err := db.Predict(ctx, []string{p.ID}); err != nil || !near(lone[0].Probability, p.Probability) {
					t.Fatalf("%v is alone %v, %v", p, lone, err)
				}
			}
		})
	}
}

func TestIsolatedNodesAreComputedFromTheirFeatures(t *testing.T) {
	t.Parallel()
	const isolated = 60
	id := func(u int) string { return fmt.Sprint("alone ", u) }
	features := func(u int) ([]uint32, []float32) { return []uint32{uint32(u%groups*4 + u%4)}, []float32{1} }
	for _, model := range []string{"gcn", "chebnet", "sage", "blend"} {
		db := open(t, "", func(l *query.Loader) error {
			err := load("", ownGroup, split)(l)
			for u := range isolated {
				indices, values := features(u)
				err = errors.Join(err, l.SetFeatures(id(u), indices, values), l.AddLabel(id(u), group(u)), l.SetSplit(id(u), split(u)))
			}
			return err
		})
		settings := query.Settings{Model: model, Dim: 16, Ratio: 0.5}
		if model != "blend" {
			settings = small(settings)
		}
		for settings.Seed = range 2 { // the second generation is aligned with the first
			check(t, db.Train(ctx, settings))
		}
		if got := lastModel(t, db).Summary; got.Supernodes > nodes/2+1 {
			t.Errorf("%s: the summary is %+v", model, got)
		}
		check(t, db.Update(ctx, func(tx *query.Tx) (err error) {
			for neighbor := range tx.Neighbors("7") {
				err = errors.Join(err, tx.RemoveEdge("7", neighbor))
			}
			indices, values := features(7)
			return errors.Join(err, tx.SetFeatures("7", indices, values), tx.SetFeatures("late", indices, values), tx.SetEdge(id(0), id(3), 1))
		}), db.Check(ctx))
		twins, err := db.Vectors(ctx, []string{id(7), "7", "late"})
		check(t, err)
		if !slices.Equal(twins[0], twins[1]) || !slices.Equal(twins[0], twins[2]) || simd.Dot(twins[0], twins[0]) == 0 {
			t.Errorf("%s: isolated nodes with equal features have the vectors %v", model, twins)
		}
		all, err := db.Export(ctx)
		check(t, err)
		for id, exported := range all.All() {
			if vector, err := db.Vector(ctx, id); err != nil || !slices.EqualFunc(vector, exported, near) {
				t.Fatalf("%s: %s reads as %v, %v, and exports as %v", model, id, vector, err, exported)
			}
		}
		for u := range isolated {
			if got, err := db.Predict(ctx, []string{id(u)}, query.UseModel(model)); err != nil || got[0].Label != group(u) {
				t.Errorf("%s: %s gets %v, %v", model, id(u), got, err)
			}
		}
	}
}

func TestTestLabelsChangeNoPrediction(t *testing.T) {
	heldOut := func(u int) string { return []string{"train", "test"}[u%2] }
	for _, split := range []func(int) string{split, heldOut} {
		var dbs []*query.DB
		for _, testLabels := range [][]string{{group(0)}, {"unseen", "another"}, nil} {
			dbs = append(dbs, open(t, "", load("", func(u int) []string {
				if split(u) == "test" {
					return testLabels
				}
				return ownGroup(u)
			}, split)))
		}
		for _, settings := range models {
			settings = small(settings)
			settings.Epochs = 3
			for _, db := range dbs {
				check(t, db.Train(ctx, settings))
				if !slices.Equal(predictAll(t, db), predictAll(t, dbs[0])) {
					t.Errorf("%+v learns from test labels", settings)
				}
			}
		}
	}
}

func TestStoredSagePredictsAnUnseenGraph(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir, load("", ownGroup, split))
	settings := small(query.Settings{Model: "sage"})
	settings.Dim, settings.Epochs = 200, 5 // weights in several parts
	check(t, db.Train(ctx, settings), db.Close())
	db = open(t, dir, load("other ", func(int) []string { return nil }, split))
	wantGroups(t, db, "other ")
	check(t, db.Check(ctx))
	if lastModel(t, db).Generation != 1 {
		t.Error("it trained again")
	}
}

func TestSeveralLabelsWithNoSplit(t *testing.T) {
	labels := func(u int) []string { return []string{group(u), "also"}[:1+u%groups/2] }
	db := open(t, "", load("", labels, func(int) string { return "" }))
	got, err := db.Predict(ctx, []string{"1", "2"}, query.UseModel("gcn"))
	check(t, err)
	if len(got) != 3 || got[0].Label != group(1) || got[1].ID != "2" || got[2].Probability < 0.5 {
		t.Errorf("got %v", got)
	}
	if fit := lastModel(t, db).Fit; !fit.HeldOut || fit.ValidationNodes != nodes/5 || fit.Accuracy < 0.9 {
		t.Errorf("the fit is %+v", fit)
	}
}

func TestDenseFeaturesInAnyUnits(t *testing.T) {
	db := open(t, "", func(l *query.Loader) (err error) {
		for u := range nodes {
			id := fmt.Sprint(u)
			err = errors.Join(err, l.AddLabel(id, group(u)), l.SetFeatures(id, []uint32{0, 1}, []float32{2020 + float32(u%groups), 1e9 * float32(u%7)}))
		}
		return err
	})
	wantGroups(t, db, "")
	check(t, db.Train(ctx, query.Settings{Model: "gcn"}))
	wantGroups(t, db, "")
}

func TestTwoClassesAreRanked(t *testing.T) {
	t.Parallel()
	db := open(t, "", load("", func(u int) []string { return []string{fmt.Sprint(u%groups == 0)} }, split))
	check(t, db.Train(ctx, small(query.Settings{Model: "gcn"})))
	if fit := lastModel(t, db).Fit; fit.Positive != "true" || fit.ROCAUC < 0.9 || fit.AveragePrecision < 0.9 {
		t.Errorf("the fit is %+v", fit)
	}
}

func TestEmbedEqualsTheDatabase(t *testing.T) {
	db := open(t, "", load("", ownGroup, split))
	for _, model := range []string{"gcn", "sage"} {
		settings := small(query.Settings{Model: model})
		all, _, err := query.Embed(ctx, load("", ownGroup, split), settings, nil, nil)
		check(t, err, db.Train(ctx, settings))
		for id, want := range all.All() {
			if got, err := db.Vector(ctx, id); err != nil || !slices.EqualFunc(got, want, near) {
				t.Fatalf("%s: %s is %v, %v; want %v", model, id, got, err, want)
			}
		}
	}
}

func TestRetrainingKeepsVectorsInPlace(t *testing.T) {
	for _, model := range []string{"gcn", "sage"} {
		db, settings := open(t, "", load("", ownGroup, split)), small(query.Settings{Model: model})
		var vectors [2][]float32
		for seed := range vectors {
			settings.Seed = uint64(seed)
			check(t, db.Train(ctx, settings))
			var err error
			vectors[seed], err = db.Vector(ctx, "7")
			check(t, err)
		}
		a, b := vectors[0], vectors[1]
		if cosine := float64(simd.Dot(a, b)) / math.Sqrt(float64(simd.Dot(a, a)*simd.Dot(b, b))); !(cosine > 0.85) {
			t.Errorf("%s: the cosine between generations is %v", model, cosine)
		}
	}
}

func TestDriftAndDivergence(t *testing.T) {
	db := open(t, "", load("", ownGroup, split))
	settings := small(query.Settings{Model: "gcn", Scale: "none"})
	check(t, db.Train(ctx, settings))
	before := predictAll(t, db)
	check(t, db.Update(ctx, func(tx *query.Tx) error {
		return errors.Join(tx.SetLabels("5", group(0)), tx.SetFeatures("0", []uint32{0}, []float32{3e38}))
	}))
	if drift := lastModel(t, db).Drift; drift != 2.0/nodes {
		t.Errorf("the drift is %v", drift)
	}
	if err := db.Train(ctx, settings); !errors.Is(err, query.ErrDiverged) || !slices.Equal(before, predictAll(t, db)) {
		t.Errorf("got %v, or the stored model changed", err)
	}
}

func TestMissingInputIsNamed(t *testing.T) {
	db := open(t, "", func(l *query.Loader) error { return l.AddEdge("a", "b", 1) })
	if _, _, err := db.PredictAll(ctx, query.UseModel("gcn")); !errors.Is(err, query.ErrNoFeatures) || !errors.Is(err, query.ErrNoLabels) || !strings.Contains(err.Error(), "--features") {
		t.Errorf("got %v", err)
	}
	check(t, db.Update(ctx, func(tx *query.Tx) error { return tx.SetFeatures("a", []uint32{0}, []float32{1}) }))
	check(t, db.Train(ctx, query.Settings{Model: "sage", Loss: "unsupervised", Epochs: 1}))
	if _, _, err := db.PredictAll(ctx); errors.Is(err, query.ErrNoFeatures) || !errors.Is(err, query.ErrNoLabels) {
		t.Errorf("got %v", err)
	}
	for _, model := range []string{"sage", "netmf"} {
		if _, _, err := db.PredictAll(ctx, query.UseModel(model)); !errors.Is(err, query.ErrBadSetting) {
			t.Errorf("%s: got %v", model, err)
		}
	}
}
