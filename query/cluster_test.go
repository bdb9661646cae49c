package query

import (
	"maps"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/budget"
)

func TestClusterFindsTheCircles(t *testing.T) {
	t.Parallel()
	db := circleGraph(t, open(t, "", Options{}))
	label(t, db, 0, 6, "", ownTopic)
	must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.SetLabels("lone", "none") }))
	for _, k := range []int{circles, 0} {
		c, err := db.Cluster(t.Context(), k)
		must(t, err)
		numbers := maps.Collect(c.All())
		if len(c.Clusters) != circles || c.LeftOut != 1 || c.Model != "netmf" || len(numbers) != circles*circleSize {
			t.Fatalf("k %d: got %+v", k, c)
		}
		for id, number := range numbers {
			got := c.Clusters[number]
			if got.Size != circleSize || !slices.Equal(got.Labels, []LabelCount{{topic(circleOf(id)), 6}}) ||
				len(got.Typical) != describedBy || circleOf(got.Typical[0]) != circleOf(id) {
				t.Fatalf("k %d: %s is in %+v", k, id, got)
			}
		}
	}
	some, err := db.Cluster(t.Context(), 2, WithLabel(topic(0), topic(1)))
	if err != nil || len(some.Clusters) != 2 || some.Clusters[0].Size != 6 || some.LeftOut != 0 {
		t.Errorf("filtered: got %+v, %v", some, err)
	}
	wantError(t, errorOf(db.Cluster(t.Context(), 0, OfKind("absent"))), ErrNoMatch)
	if none, err := db.Cluster(t.Context(), 0, Where(func(Node) bool { return false })); err != nil || len(none.Clusters) > 0 {
		t.Errorf("of no node: got %+v, %v", none, err)
	}
	for _, k := range []int{-1, circles*circleSize + 1, 1 << 30} {
		wantError(t, errorOf(db.Cluster(t.Context(), k)), ErrBadSetting)
	}
}

func TestClusterLeavesOutARemovedNode(t *testing.T) {
	t.Parallel()
	db, removed := circleGraph(t, open(t, "", Options{})), member(0, 3)
	must(t, db.Train(t.Context(), Settings{}))
	must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.RemoveNode(removed) }))
	c, err := db.Cluster(t.Context(), 0)
	must(t, err)
	numbers := maps.Collect(c.All())
	if _, kept := numbers[removed]; kept || len(c.Clusters) != circles || len(numbers) != circles*circleSize-1 {
		t.Errorf("got %+v", c)
	}
}

func TestOutliersPutsANodeOfEveryCircleFirst(t *testing.T) {
	t.Parallel()
	db := circleGraph(t, open(t, "", Options{}))
	for circle := range circles {
		setEdges(t, db, Edge{"odd", member(circle, 5), 1}, Edge{"odd", member(circle, 21), 1})
	}
	must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.SetLabels("lone", "none") }))
	all, err := db.Outliers(t.Context(), 0)
	if err != nil || len(all) != circles*circleSize+1 || all[0].ID != "odd" {
		t.Fatalf("got %v, %v", all, err)
	}
	for _, c := range []struct {
		k     int
		floor float64
	}{{3, -1}, {0, all[2].Score}} {
		if first, err := db.Outliers(t.Context(), c.k, MinScore(c.floor)); err != nil || len(first) >= len(all) || !slices.Equal(first[:3], all[:3]) {
			t.Errorf("%v: got %v, %v", c, first, err)
		}
	}
	wantError(t, errorOf(db.Outliers(t.Context(), -1)), ErrBadSetting)
}

func TestAnalysesObeyTheBudget(t *testing.T) {
	t.Parallel()
	db := circleGraph(t, open(t, "", Options{}))
	label(t, db, 0, 6, "", ownTopic)
	must(t, db.Train(t.Context(), Settings{}))
	// This is the least budget, to 4 KiB, in which the vectors can be restored, so nothing more fits.
	for db.local().env.Budget.Bytes = budget.Base; errorOf(db.Export(t.Context())) != nil; {
		db.local().env.Budget.Bytes += 4 << 10
	}
	wantError(t, errorOf(db.Cluster(t.Context(), 2)), ErrOverBudget)
	wantError(t, errorOf(db.Outliers(t.Context(), 2)), ErrOverBudget)
	wantError(t, errorOf(db.Predict(t.Context(), []string{member(0, 9)})), ErrOverBudget)
}
