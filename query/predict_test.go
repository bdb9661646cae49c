package query

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// Each of so many circles has circleSize nodes, each linked to ten of them. A bridge joins two circles.
const circles, circleSize = 4, 30

func member(circle, i int) string { return fmt.Sprintf("%d-%d", circle, i%circleSize) }

func topic(circle int) string { return fmt.Sprint("topic", circle) }

func circleOf(id string) int { return int(id[0] - '0') }

func circleGraph(t *testing.T, db *DB) *DB {
	t.Helper()
	must(t, db.Update(t.Context(), func(tx *Tx) error {
		for circle := range circles {
			for i := range circleSize {
				for _, step := range []int{1, 2, 3, 7, 12} {
					must(t, tx.SetEdge(member(circle, i), member(circle, i+step), 1))
				}
			}
			must(t, tx.SetEdge(member(circle, 0), member((circle+1)%circles, 15), 1))
		}
		return nil
	}))
	return db
}

// label puts members from..to of every circle in a split, with the labels that labelsOf gives the circle.
func label(t *testing.T, db *DB, from, to int, split string, labelsOf func(circle int) []string) {
	t.Helper()
	must(t, db.Update(t.Context(), func(tx *Tx) error {
		for circle := range circles {
			for i := from; i < to; i++ {
				must(t, tx.SetLabels(member(circle, i), labelsOf(circle)...))
				must(t, tx.SetSplit(member(circle, i), split))
			}
		}
		return nil
	}))
}

func ownTopic(circle int) []string  { return []string{topic(circle)} }
func nextTopic(circle int) []string { return []string{topic((circle + 1) % circles)} }

func allPredictions(t *testing.T, db *DB, options ...ReadOption) []Prediction {
	t.Helper()
	predictions, _, err := db.PredictAll(t.Context(), options...)
	must(t, err)
	return predictions
}

func wantTopics(t *testing.T, db *DB, labelsOf func(int) []string) {
	t.Helper()
	got := map[string][]string{}
	for _, p := range allPredictions(t, db) {
		got[p.ID] = append(got[p.ID], p.Label)
	}
	for id, labels := range got {
		if slices.Sort(labels); !slices.Equal(labels, labelsOf(circleOf(id))) {
			t.Fatalf("%s is given %v", id, labels)
		}
	}
	if len(got) != circles*circleSize {
		t.Fatalf("%d nodes have a prediction", len(got))
	}
}

func TestPredictNeedsNoFeatures(t *testing.T) {
	t.Parallel()
	db := circleGraph(t, open(t, "", Options{}))
	label(t, db, 0, 6, "", ownTopic)
	wantTopics(t, db, ownTopic)
	var by Predictor
	for _, p := range allPredictions(t, db, ReportPredictor(&by)) {
		one, err := db.Predict(t.Context(), []string{p.ID}, TopLabels(circles+1))
		if err != nil || len(one) != circles || one[0].Label != p.Label || math.Abs(float64(one[0].Probability-p.Probability)) > 1e-4 {
			t.Fatalf("alone %v, %v; among all %v", one, err, p)
		}
		if sum := one[0].Probability + one[1].Probability + one[2].Probability + one[3].Probability; math.Abs(float64(sum)-1) > 1e-4 {
			t.Fatalf("%v add up to %v", one, sum)
		}
	}
	want := Predictor{Model: "netmf", Classifier: true, Fit: TrainingReport{Classes: circles, TrainingNodes: 24, ValidationNodes: 20, HeldOut: true, Accuracy: 1}}
	want.Parts, want.Inputs = []Share{{"vectors", 1}}, []Share{{"place in the graph", 1}}
	if !reflect.DeepEqual(by, want) {
		t.Errorf("answered by %+v", by)
	}
	setEdges(t, db, Edge{"new", member(2, 20), 1})
	got, err := db.Predict(t.Context(), []string{"nobody", "new"})
	if wantError(t, err, ErrUnknownNode); len(got) != 1 || got[0].Label != topic(2) {
		t.Errorf("a new node is given %v", got)
	}
}

func TestAClassifierForgetsARemovedNodeWhoseIDComesBack(t *testing.T) {
	t.Parallel()
	db := circleGraph(t, open(t, "", Options{Refresh: RefreshOnRequest}))
	label(t, db, 0, 6, "", ownTopic)
	wantTopics(t, db, ownTopic)
	heir := member(0, 20)
	removeNode(t, db, heir)
	for _, id := range []string{heir, "twin"} {
		setEdges(t, db, Edge{id, member(2, 20), 1}, Edge{id, member(2, 21), 1}, Edge{"fan of " + id, id, 1}, Edge{"fan of " + id, member(2, 22), 1})
	}
	fans := []string{"fan of " + heir, "fan of twin"}
	alone, err := db.Predict(t.Context(), fans)
	must(t, err)
	amongAll := slices.DeleteFunc(allPredictions(t, db), func(p Prediction) bool { return !slices.Contains(fans, p.ID) })
	for _, got := range [][]Prediction{alone, amongAll} {
		if got[0].Label != got[1].Label || math.Abs(float64(got[0].Probability-got[1].Probability)) > 0.01 {
			t.Errorf("the twins' fans are given %v", got)
		}
	}
}

func TestAPurgeTakesARemovedLabelFromAClassifier(t *testing.T) {
	t.Parallel()
	db := circleGraph(t, open(t, t.TempDir(), Options{Refresh: RefreshOnRequest, NoSync: true}))
	label(t, db, 0, 6, "", ownTopic)
	must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.SetLabels(member(0, 20), "secret") }))
	givesSecret := func() bool {
		return slices.ContainsFunc(allPredictions(t, db, TopLabels(circles+1)), func(p Prediction) bool { return p.Label == "secret" })
	}
	if !givesSecret() {
		t.Fatal("the label was never learned")
	}
	removeNode(t, db, member(0, 20))
	must(t, db.Purge(t.Context()))
	if givesSecret() {
		t.Error("the label is still predicted")
	}
}

func TestPredictNeedsTwoLabels(t *testing.T) {
	t.Parallel()
	db := circleGraph(t, open(t, "", Options{}))
	label(t, db, 0, 6, "", func(int) []string { return []string{"fraud"} })
	wantError(t, errorOf(db.Predict(t.Context(), []string{member(0, 9)})), ErrInvalid)
	label(t, db, 0, 6, "", ownTopic)
	wantTopics(t, db, ownTopic)
}

func TestPredictGivesSeveralLabels(t *testing.T) {
	t.Parallel()
	db := circleGraph(t, open(t, "", Options{}))
	labelsOf := func(circle int) []string { return []string{"all", topic(circle)} }
	label(t, db, 0, 20, "train", labelsOf)
	wantTopics(t, db, labelsOf)
}

func TestAClassifierLearnsNothingFromValidationOrTestLabels(t *testing.T) {
	t.Parallel()
	var predictions [][]Prediction
	for accuracy, labelsOf := range []func(int) []string{func(int) []string { return []string{"other", "wrong"} }, ownTopic} {
		db := circleGraph(t, open(t, "", Options{}))
		label(t, db, 0, 5, "train", ownTopic)
		label(t, db, 5, 15, "val", labelsOf)
		label(t, db, 15, 25, "test", labelsOf)
		label(t, db, 25, 30, "", labelsOf)
		var by Predictor
		predictions = append(predictions, allPredictions(t, db, ReportPredictor(&by), TopLabels(2)))
		if by.Fit.Accuracy != float64(accuracy) || by.Fit.HeldOut || by.Fit.ValidationNodes != 40 {
			t.Errorf("got %+v", by.Fit)
		}
	}
	if !slices.Equal(predictions[0], predictions[1]) {
		t.Error("labels outside the split train changed a prediction")
	}
}

func TestAFitOutlivesItsCallerAndIsShared(t *testing.T) {
	t.Parallel()
	var reports atomic.Int64
	began, release := make(chan struct{}), make(chan struct{})
	db := circleGraph(t, open(t, "", Options{Progress: func(stage string, _, _ int) {
		if stage == "classify" && reports.Add(1) == 1 {
			close(began)
			<-release
		}
	}}))
	label(t, db, 0, 6, "", ownTopic)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-began; cancel() }()
	wantError(t, errorOf(db.Predict(ctx, []string{member(0, 9)})), context.Canceled)
	close(release)
	db.local().background.Wait()
	once := reports.Load()
	var calling sync.WaitGroup
	for circle := range circles {
		calling.Go(func() {
			if got, err := db.Predict(t.Context(), []string{member(circle, 9)}); err != nil || got[0].Label != topic(circle) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
	if calling.Wait(); reports.Load() != once {
		t.Error("the classifier was fitted again")
	}
}

func TestAClassifierFollowsTheLabelsUnderEachPolicy(t *testing.T) {
	t.Parallel()
	for _, policy := range []RefreshPolicy{RefreshInBackground, RefreshBeforeRead, RefreshOnRequest} {
		db := circleGraph(t, open(t, "", Options{Refresh: policy}))
		label(t, db, 0, 6, "test", ownTopic)
		wantError(t, errorOf(db.Predict(t.Context(), []string{member(0, 9)})), ErrNoLabels)
		label(t, db, 0, 6, "train", ownTopic)
		wantTopics(t, db, ownTopic)
		label(t, db, 0, 7, "train", nextTopic)
		var by Predictor
		allPredictions(t, db, ReportPredictor(&by))
		if waited := by.Fit.TrainingNodes == 7*circles; waited != (policy == RefreshBeforeRead) {
			t.Errorf("policy %d: answered from %d training nodes", policy, by.Fit.TrainingNodes)
		}
		if db.local().background.Wait(); policy == RefreshOnRequest {
			must(t, db.Refresh(t.Context()))
		}
		wantTopics(t, db, nextTopic)
	}
}

func TestAClassifierDoesNotOutliveItsVectors(t *testing.T) {
	t.Parallel()
	db := circleGraph(t, open(t, "", Options{}))
	label(t, db, 0, 6, "", ownTopic)
	wantTopics(t, db, ownTopic)
	must(t, db.Train(t.Context(), Settings{Dim: 16, Seed: 5}))
	wantTopics(t, db, ownTopic)
	must(t, db.DropGraph(t.Context(), DefaultGraph))
	label(t, circleGraph(t, db), 0, 6, "", nextTopic)
	must(t, db.Train(t.Context(), Settings{Dim: 16, Seed: 5}))
	wantTopics(t, db, nextTopic)
}

func TestPredictLearnsThatNeighboursDiffer(t *testing.T) {
	t.Parallel()
	const nodes = 400
	db := open(t, "", Options{})
	must(t, db.Update(t.Context(), func(tx *Tx) error {
		for u := range nodes {
			for _, step := range []int{1, 3, 5} {
				must(t, tx.SetEdge(fmt.Sprint(u), fmt.Sprint((u+step)%nodes), 1))
			}
			if u%7 > 0 {
				must(t, tx.SetLabels(fmt.Sprint(u), fmt.Sprint(u%2)))
			}
		}
		return nil
	}))
	for _, p := range allPredictions(t, db) {
		if parity := fmt.Sprint(p.ID[len(p.ID)-1] % 2); p.Label != parity {
			t.Fatalf("got %v", p)
		}
	}
}
