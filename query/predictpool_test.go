package query

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const accounts, devices = 500, 60

func account(i int) string { return fmt.Sprint("account", i) }

// openAccount adds an account that pays one device and is paid by another. It is fraudulent if it pays one of the
// first tenth, which have a high risk. No two accounts are neighbours, and nothing else tells them apart.
func openAccount(tx *Tx, id string, pays, paidBy int) error {
	return errors.Join(tx.SetProperty(id, "plan", "basic"),
		tx.SetTypedEdge(TypedEdge{Source: id, Target: fmt.Sprint("device", pays), Type: "paid", Directed: true, Weight: 1}),
		tx.SetTypedEdge(TypedEdge{Source: fmt.Sprint("device", paidBy), Target: id, Type: "paid", Weight: 1}))
}

// fraudGraph labels the accounts outside the split train by labelOf.
func fraudGraph(t *testing.T, labelOf func(truth string) string) *DB {
	db, random := open(t, "", Options{Refresh: RefreshOnRequest}), rand.New(rand.NewPCG(1, 2))
	must(t, db.SetFeatureProperties(t.Context(), "risk", "plan"))
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for i := range devices {
			err = errors.Join(err, tx.SetProperty(fmt.Sprint("device", i), "risk", devices-i))
		}
		for i := range accounts {
			pays, label, split := random.IntN(devices), "honest", []string{"train", "train", "train", "val", "test"}[i%5]
			if pays < devices/10 {
				label = "fraud"
			}
			if split != "train" {
				label = labelOf(label)
			}
			err = errors.Join(err, openAccount(tx, account(i), pays, random.IntN(devices)), tx.SetLabels(account(i), label), tx.SetSplit(account(i), split))
		}
		return err
	}))
	must(t, db.Train(t.Context(), quick))
	return db
}

func TestPredictReadsTypesDirectionsAndProperties(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), fraudGraph(t, func(truth string) string { return truth })
	var by, named Predictor
	all := allPredictions(t, db, ReportPredictor(&by))
	outgoing := 0.0
	for _, input := range by.Inputs {
		if strings.Contains(input.Name, "outgoing paid") {
			outgoing += input.Share
		}
	}
	if fit := by.Fit; fit.Positive != "fraud" || fit.ROCAUC < 0.99 || fit.AveragePrecision < 0.95 || by.Parts[0].Name != "trees" || outgoing < by.Parts[0].Share/2 {
		t.Fatalf("answered by %+v", by)
	}
	allPredictions(t, db, UseModel("netmf"), ReportPredictor(&named))
	if len(named.Parts) != 1 || named.Fit.AveragePrecision >= by.Fit.AveragePrecision {
		t.Errorf("a named model answers by %+v", named)
	}
	for _, p := range all {
		if one, err := db.Predict(ctx, []string{p.ID}); err != nil || one[0].Label != p.Label || math.Abs(float64(one[0].Probability-p.Probability)) > 1e-4 {
			t.Fatalf("alone %v, %v; among all %v", one, err, p)
		}
	}

	// The new nodes take the numbers of removed ones, and the last pair is linked to nothing that was embedded.
	must(t, db.Update(ctx, func(tx *Tx) error {
		return errors.Join(tx.RemoveNode(account(0)), tx.RemoveNode("device3"), openAccount(tx, "payer", 1, 50), openAccount(tx, "payee", 50, 1), tx.SetEdge("x", "y", 1))
	}))
	got, err := db.Predict(ctx, []string{"payer", "payee", "x"})
	if err != nil || len(got) != 3 || got[0].Label != "fraud" || got[1].Label != "honest" {
		t.Errorf("new nodes are given %v, %v", got, err)
	}

	other := fraudGraph(t, func(string) string { return "fraud" })
	if !slices.Equal(all, allPredictions(t, other)) {
		t.Error("labels outside the split train changed a prediction")
	}
}

func TestPredictIgnoresAGraphThatSaysNothing(t *testing.T) {
	t.Parallel()
	const nodes, classes = 300, 3
	for _, edges := range []int{0, 4 * nodes} {
		db, random := open(t, "", Options{}), rand.New(rand.NewPCG(1, 2))
		must(t, db.SetFeatureProperties(t.Context(), "text"))
		must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
			for i := range nodes {
				text := fmt.Sprintf("topic%d-%d word%d word%d", i%classes, random.IntN(3), random.IntN(50), random.IntN(50))
				err = errors.Join(err, tx.SetProperty(account(i), "text", text), tx.SetLabels(account(i), topic(i%classes)))
			}
			return errors.Join(err, linkAtRandom(tx, random, nodes, edges))
		}))
		var by Predictor
		allPredictions(t, db, ReportPredictor(&by))
		must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.SetProperty("new", "text", "Topic2 is new") }))
		got, err := db.Predict(t.Context(), []string{"new"})
		if err != nil || got[0].Label != topic(2) || by.Fit.Accuracy < 0.99 || edges > 0 && by.Inputs[0].Name != "text" {
			t.Errorf("with %d edges: %v, %v, by %+v", edges, got, err, by)
		}
	}
}

func TestPredictWithstandsWildValuesAndWeights(t *testing.T) {
	t.Parallel()
	// The label follows from the age in one graph, and in the other from which device an account shares with others.
	for _, byAge := range []bool{true, false} {
		db, random := open(t, "", Options{}), rand.New(rand.NewPCG(1, 2))
		must(t, db.SetFeatureProperties(t.Context(), "age"))
		must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
			for i := range accounts {
				age, device := random.Float64(), random.IntN(devices)
				err = errors.Join(err, tx.SetProperty(account(i), "age", age), tx.SetLabels(account(i), fmt.Sprint(byAge && age < 0.1 || !byAge && device < devices/10)),
					tx.SetTypedEdge(TypedEdge{Source: account(i), Target: fmt.Sprint("device", device), Type: "uses", Weight: 1}),
					tx.SetTypedEdge(TypedEdge{Source: account(i), Target: fmt.Sprint("shop", random.IntN(devices)), Type: "pays", Weight: 1e9}))
			}
			return errors.Join(err, tx.SetProperty(account(0), "age", 1e300))
		}))
		must(t, db.Train(t.Context(), quick))
		var by Predictor
		allPredictions(t, db, ReportPredictor(&by))
		if by.Fit.ROCAUC < 0.97 {
			t.Errorf("by age %t: %+v", byAge, by)
		}
	}
}

func TestAPredictionMayBeStoppedAtAnyStep(t *testing.T) {
	t.Parallel()
	db, ids := circleGraph(t, describeCircles(t, open(t, "", Options{}))), []string{member(1, 9), member(2, 20)}
	must(t, db.Train(t.Context(), quick))
	want, err := db.Predict(t.Context(), ids)
	must(t, err)
	for checks := 0; ; checks++ {
		got, err := db.Predict(&endsAfter{Context: t.Context(), left: checks}, ids)
		if err == nil && slices.Equal(got, want) {
			return
		}
		if got != nil || !errors.Is(err, context.Canceled) {
			t.Fatalf("stopped after %d checks: %v, %v", checks, got, err)
		}
	}
}

// inputsOnRandomEdges returns the shares of the inputs, where the label follows from the properties a and b alone.
func inputsOnRandomEdges(t *testing.T, edges int, labelOf func(a, b bool) bool) map[string]float64 {
	db, random := open(t, "", Options{}), rand.New(rand.NewPCG(1, 2))
	must(t, db.SetFeatureProperties(t.Context(), "a", "b"))
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for i := range accounts {
			a, b := random.IntN(2) == 0, random.IntN(2) == 0
			err = errors.Join(err, tx.SetProperty(account(i), "a", a), tx.SetProperty(account(i), "b", b), tx.SetLabels(account(i), fmt.Sprint(labelOf(a, b))))
		}
		return errors.Join(err, linkAtRandom(tx, random, accounts, edges))
	}))
	var by Predictor
	allPredictions(t, db, ReportPredictor(&by))
	shares := map[string]float64{}
	for _, input := range by.Inputs {
		shares[input.Name] = input.Share
	}
	return shares
}

func TestNoiseIsNotAMainInput(t *testing.T) {
	t.Parallel()
	if shares := inputsOnRandomEdges(t, 2*accounts, func(a, b bool) bool { return a != b }); shares["a"]+shares["b"] < 0.6 {
		t.Errorf("the inputs are %v", shares)
	}
}

func TestAveragedInputsAreNamed(t *testing.T) {
	t.Parallel()
	for edges, averaged := range map[int]string{0: "a", 2 * accounts: "a averaged over the graph"} {
		shares := inputsOnRandomEdges(t, edges, func(a, _ bool) bool { return a })
		if shares[averaged] <= shares["b averaged over the graph"] || shares["features averaged over the graph"] > 0 {
			t.Errorf("with %d edges the inputs are %v", edges, shares)
		}
	}
}

func linkAtRandom(tx *Tx, random *rand.Rand, nodes, edges int) (err error) {
	for range edges {
		u := random.IntN(nodes)
		err = errors.Join(err, tx.SetEdge(account(u), account((u+1+random.IntN(nodes-1))%nodes), 1))
	}
	return err
}
