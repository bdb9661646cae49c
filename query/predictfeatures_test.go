package query

import (
	"math"
	"math/rand/v2"
	"testing"
)

// describeCircles gives each member of a circle features that hint at it, but are mostly noise.
func describeCircles(t *testing.T, db *DB) *DB {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	must(t, db.Update(t.Context(), func(tx *Tx) error {
		for node := range circles * circleSize {
			features := make([]float32, circles)
			for i := range features {
				features[i] = float32(random.NormFloat64())
			}
			features[node/circleSize]++
			must(t, tx.SetDenseFeatures(member(node/circleSize, node), features))
		}
		return nil
	}))
	label(t, db, 0, 6, "", ownTopic)
	return db
}

func TestPredictReadsEdgesUnderTheModelFeatures(t *testing.T) {
	t.Parallel()
	db := circleGraph(t, describeCircles(t, open(t, "", Options{})))
	must(t, db.Train(t.Context(), Settings{Model: "features"}))
	for _, options := range [][]ReadOption{nil, {byFeatures}} {
		for _, p := range allPredictions(t, db, options...) {
			one, err := db.Predict(t.Context(), []string{p.ID}, options...)
			if err != nil || one[0].Label != p.Label || math.Abs(float64(one[0].Probability-p.Probability)) > 1e-4 {
				t.Fatalf("alone %v, %v; among all %v", one, err, p)
			}
		}
	}
}

func TestNewEdgesRefreshTheClassifierOfTheModelFeatures(t *testing.T) {
	t.Parallel()
	db := describeCircles(t, open(t, "", Options{Refresh: RefreshBeforeRead}))
	must(t, db.Train(t.Context(), Settings{Model: "features"}))
	var before, after Predictor
	allPredictions(t, db, ReportPredictor(&before))
	allPredictions(t, circleGraph(t, db), ReportPredictor(&after))
	if before.Fit.Accuracy > 0.8 || after.Fit.Accuracy < 0.9 {
		t.Errorf("the accuracy is %v without edges, and %v with them", before.Fit.Accuracy, after.Fit.Accuracy)
	}
}

func TestInputsSayWhatTheVectorsAreMadeOf(t *testing.T) {
	t.Parallel()
	db := describeCircles(t, open(t, "", Options{Refresh: RefreshBeforeRead}))
	wantInput := func(model, want string) {
		t.Helper()
		var by Predictor
		allPredictions(t, db, UseModel(model), ReportPredictor(&by))
		if len(by.Inputs) != 1 || by.Inputs[0].Name != want {
			t.Errorf("under %s the inputs are %v, want %q", model, by.Inputs, want)
		}
	}
	wantInput("blend", "features")
	circleGraph(t, db)
	wantInput("blend", "features and place in the graph")
	wantInput("features", "features")
}
