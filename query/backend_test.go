package query

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/graph"

	"github.com/gelsumm/gelsumm/query/internal/model"
)

// bothBackEnds returns two handles on a trained graph that has some of everything. It has more nodes than fit in
// a page of an iterator or a block of an export.
func bothBackEnds(t testing.TB, nodes int) (local, connected *DB) {
	dir := t.TempDir()
	local = open(t, dir, Options{Serve: true, NoSync: true, Refresh: RefreshOnRequest})
	planted(t, local, nodes)
	connected = open(t, dir, Options{Connect: true})
	must(t, connected.Update(t.Context(), func(tx *Tx) (err error) {
		for node := range uint32(60) {
			id, at := name(node), time.Unix(1e9+int64(node), 0)
			err = errors.Join(err, tx.SetKind(id, "item"), tx.SetLabels(id, name(node%4)), tx.SetFeatures(id, []uint32{node}, []float32{1}),
				tx.SetProperty(id, "stock", node), tx.SetProperty(id, "price", 2.0), tx.SetProperty(id, "new", true),
				tx.SetTypedEdge(TypedEdge{Source: id, Target: name(node + 4), Type: "saw", Directed: true, Weight: 2, Time: at}))
		}
		return errors.Join(err, tx.RemoveNode("70"), tx.AddNode("alone"), tx.SetValue("offset", "7"))
	}))
	must(t, connected.SetFeatureProperties(t.Context(), "new"))
	must(t, connected.Train(t.Context(), quick))
	must(t, connected.PrepareRecommender(t.Context()))
	return local, connected
}

func values(all ...any) []any { return all }

func listed[K, V any](seq iter.Seq2[K, V]) (all []any) {
	for k, v := range seq {
		all = append(all, k, v)
	}
	return all
}

func TestBothBackEndsGiveTheSameAnswers(t *testing.T) {
	t.Parallel()
	local, connected := bothBackEnds(t, 2100)
	ctx, ids := t.Context(), []string{"1", "nobody", "alone", "100"}
	inStock := WhereProperties(func(_ Node, p Properties) bool { stock, _ := p["stock"].(int64); return stock > 20 })
	odd := Where(func(n Node) bool { return n.ID[len(n.ID)-1]%2 == 1 })
	inView := func(read func(*Snapshot) []any) func(*DB) []any {
		return func(db *DB) (found []any) {
			err := db.View(ctx, func(s *Snapshot) error { found = read(s); return nil })
			return append(found, err)
		}
	}
	for what, read := range map[string]func(*DB) []any{
		"Vector": func(db *DB) []any {
			var generation uint64
			return append(values(db.Vector(ctx, "1", ReportGeneration(&generation))), generation)
		},
		"Vectors":         func(db *DB) []any { return values(db.Vectors(ctx, ids)) },
		"Similar":         func(db *DB) []any { return values(db.SimilarToEach(ctx, ids, 5, Exact(), odd, Offset(1))) },
		"SimilarToVector": func(db *DB) []any { return values(db.SimilarToVector(ctx, vectorOf(t, db, "2"), 5, Exact(), inStock)) },
		"SimilarToFeatures": func(db *DB) []any {
			return values(db.SimilarToFeatures(ctx, slices.Repeat([]float32{1, 2, 3}, 20), 5, Exact(), inStock))
		},
		"Expand": func(db *DB) []any { return values(db.Expand(ctx, "1", 3, OfType("saw"), InDirection(Out), odd)) },
		"Path": func(db *DB) []any {
			return append(values(db.Path(ctx, "1", "99", ByWeight(), odd)), errorOf(db.Path(ctx, "1", "alone")))
		},
		"Related": func(db *DB) []any {
			return append(values(db.RelatedToBasket(ctx, []BasketItem{{ID: "1"}, {ID: "nobody"}}, 5, WithPaths(), odd, Within())),
				errorOf(db.Related(ctx, "1", 5, MaxWork(1))))
		},
		"Retrieve": func(db *DB) []any {
			return values(db.Retrieve(ctx, slices.Repeat([]float32{1, 2, 3}, 20), 5, Exact(), Seeds(30), WithPaths(), inStock))
		},
		"a misspelt kind": func(db *DB) []any { return values(db.Similar(ctx, "1", 5, OfKind("itme"))) },
		"Recommend": func(db *DB) []any {
			var popular []int
			var properties map[string]Properties
			found := values(db.RecommendForEach(ctx, ids, 5, Explain(2), inStock, WithProperties(&properties),
				OrPopular(func(i int) { popular = append(popular, i) })))
			return append(found, popular, properties)
		},
		"a basket": func(db *DB) []any {
			return values(db.RecommendForBasket(ctx, []BasketItem{{ID: "1", Weight: 2}, {ID: "nobody", Weight: 0}}, 5, odd))
		},
		"rules": func(db *DB) []any {
			var unknown []string
			boost := Boost(func(_ Node, p Properties) float64 { stock, _ := p["stock"].(int64); return float64(stock) }, "59")
			found := values(db.Recommend(ctx, "1", 5, boost, odd, Vary("new", 2), Without("57"), Novelty(0.5)))
			found = append(found, values(db.Recommend(ctx, "1", 9, Among(ids...), ReportUnknown(&unknown)))...)
			return append(append(found, values(db.Recommend(ctx, "1", 9, Among()))...), unknown)
		},
		"Trending": func(db *DB) []any { return values(db.Trending(ctx, 5, OfType("saw"), Window(time.Minute), inStock)) },
		"LinkScores": func(db *DB) []any {
			return values(db.LinkScores(ctx, [][2]string{{"1", "9"}}, OfType("saw"), InDirection(In)))
		},
		"Outliers": func(db *DB) []any { return values(db.Outliers(ctx, 0, odd, MinScore(0.1))) },
		"Predict": func(db *DB) []any {
			var predictor Predictor
			return append(values(db.Predict(ctx, ids, UseModel(Models()[0]), TopLabels(2), ReportPredictor(&predictor))), predictor)
		},
		"PredictAll": func(db *DB) []any { return values(db.PredictAll(ctx, UseModel(Models()[0]))) },
		"Cluster": func(db *DB) []any {
			c, err := db.Cluster(ctx, 3, odd)
			return values(c, err)
		},
		"Export": func(db *DB) []any {
			e, err := db.Export(ctx)
			must(t, err)
			return slices.Concat(values(collect(e), e.Len(), e.Dim(), e.Settings(), e.Summary()), values(e.Zeros()), values(e.Device()))
		},
		"Stats":    func(db *DB) []any { return values(db.Stats()) },
		"Settings": func(db *DB) []any { return values(db.Settings("")) },
		"Graphs":   func(db *DB) []any { return values(db.Graphs()) },
		"lookups": inView(func(s *Snapshot) []any {
			return slices.Concat(values(s.Node("1")), values(s.Node("70")), values(s.Features("3")), values(s.TypedEdge("1", "5", "saw")),
				values(s.Properties("30"), s.Weight("1", "5"), s.HasEdge("1", "5"), s.Value("offset"), s.Types(), s.FeatureProperties(), maps.Collect(s.Values())),
				listed(s.Neighbors("5")), values(slices.Collect(s.EdgesOf("5", In))))
		}),
		"iterators": inView(func(s *Snapshot) []any {
			summary, err := s.Summary("")
			must(t, err)
			return values(slices.Collect(s.Nodes()), slices.Collect(s.Edges()), slices.Collect(s.TypedEdges()),
				listed(summary.Supernodes), slices.Collect(summary.Superedges))
		}),
		"a misspelt type": inView(func(s *Snapshot) []any { return values(slices.Collect(s.TypedEdges("swa")), errorOf(s.GonumOf("swa"))) }),
		"Gonum": inView(func(s *Snapshot) []any {
			g, err := s.Gonum()
			must(t, err)
			five := g.NodeNamed("5").ID()
			return values(graph.NodesOf(g.From(five)), graph.NodesOf(g.Directed().To(five)))
		}),
	} {
		want, got := comparableForm(read(local)), comparableForm(read(connected))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %.600s\nwant %.600s", what, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

// comparableForm replaces each error by its text and the causes that it matches.
func comparableForm(answers []any) []any {
	for i, answer := range answers {
		if err, is := answer.(error); is {
			answers[i] = values(err.Error(), slices.DeleteFunc(slices.Clone(causes), func(cause error) bool { return !errors.Is(err, cause) }))
		}
	}
	return answers
}

func TestAMisspeltTypeFailsASnapshot(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	setEdges(t, db, Edge{"a", "b", 1})
	wantError(t, db.View(t.Context(), func(s *Snapshot) error { return errorOf(s.GonumOf("bougth")) }), ErrNoMatch)
	wantError(t, db.View(t.Context(), func(s *Snapshot) error { _ = slices.Collect(s.TypedEdges("bougth")); return nil }), ErrNoMatch)
}

func TestAnExportThroughTheSocketCountsAgainstTheBudgetUntilItIsSent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	local := open(t, dir, Options{Serve: true, NoSync: true, MemoryBytes: 1 << 30})
	planted(t, local, 100)
	must(t, local.Train(t.Context(), quick))
	connected, loads := open(t, dir, Options{Connect: true}), local.local().env.Loads
	received := &receivedVectors{db: connected}
	o := &readOptions{receive: func(decode func(any) error) (any, error) {
		if loads.TryAcquire(model.LoadShares) {
			t.Error("the whole budget is free while the vectors are sent")
			loads.Release(model.LoadShares)
		}
		return received.add(decode)
	}}
	must(t, errorOf(exportCall.on(t.Context(), connected, o, none{})))
	if len(received.ids) != 100 || !loads.TryAcquire(model.LoadShares) {
		t.Errorf("%d vectors came, or the budget is still taken", len(received.ids))
	}
}

func TestABackupThroughTheSocketRestores(t *testing.T) {
	t.Parallel()
	local, connected := bothBackEnds(t, 100)
	dir := t.TempDir()
	must(t, Restore(t.Context(), dir, bytes.NewReader(backupOf(t, connected))))
	if !reflect.DeepEqual(exported(t, open(t, dir, Options{})), exported(t, local)) {
		t.Error("the restored vectors differ")
	}
}
