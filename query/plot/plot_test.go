package plot_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/plot"
)

const groups, members = 3, 30

// threeGroups returns a graph of three dense groups, labelled as such, in which every other node is a
// book; and one node without an edge.
func threeGroups(t *testing.T) *query.DB {
	t.Helper()
	db, err := query.Open("", &query.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	random := rand.New(rand.NewPCG(1, 2))
	err = db.Update(t.Context(), func(tx *query.Tx) error {
		errs := []error{tx.AddNode("alone")}
		for i := range groups * members {
			id, group := fmt.Sprint(i), i/members
			for range 6 {
				errs = append(errs, tx.SetEdge(id, fmt.Sprint(group*members+(i+1+random.IntN(members-1))%members), 1))
			}
			errs = append(errs, tx.SetLabels(id, fmt.Sprint("group ", group)), tx.SetKind(id, []string{"book", "user"}[i%2]), tx.SetProperty(id, "name", "node "+id))
		}
		return errors.Join(errs...)
	})
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func draw(t *testing.T, db *query.DB, o plot.Options) *plot.Map {
	t.Helper()
	sample, err := plot.Read(t.Context(), db, o)
	if err != nil {
		t.Fatal(err)
	}
	m, err := sample.Layout(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAMapAgreesWithTheDatabase(t *testing.T) {
	db := threeGroups(t)
	for _, perplexity := range []float64{1, 0} { // at 1 the layout itself needs fewer than ten neighbours
		m := draw(t, db, plot.Options{Perplexity: perplexity, K: groups, Properties: true})
		if len(m.Dots) != groups*members || m.Nodes != groups*members+1 || m.LeftOut != 1 || m.Color != plot.ByLabel {
			t.Fatalf("%d dots of %d nodes, %d left out, by %s", len(m.Dots), m.Nodes, m.LeftOut, m.Color)
		}
		labelOf := map[int]string{}
		for _, dot := range m.Dots {
			if label, seen := labelOf[dot.Cluster]; seen && label != dot.Labels[0] || dot.Properties["name"] != "node "+dot.ID {
				t.Errorf("%+v is in the cluster of %s", dot, label)
			}
			labelOf[dot.Cluster] = dot.Labels[0]
			want, err := db.Similar(t.Context(), dot.ID, 10, query.Exact())
			if err != nil || len(dot.Nearest) != len(want) {
				t.Fatalf("%s has %d nearest: %v", dot.ID, len(dot.Nearest), err)
			}
			for rank, hit := range dot.Nearest {
				if math.Abs(hit.Score-want[rank].Score) > 1e-4 || hit.ID == dot.ID {
					t.Errorf("%s, rank %d: got %v, want %v", dot.ID, rank, hit, want[rank])
				}
			}
		}
	}
}

func TestNearestListsLeaveOutWhatIsHiddenOrDisliked(t *testing.T) {
	db := threeGroups(t)
	similar := func(id string) (ids []string) {
		hits, err := db.Similar(t.Context(), id, 10, query.Exact())
		if err != nil {
			t.Fatal(err)
		}
		for _, hit := range hits {
			ids = append(ids, hit.ID)
		}
		return ids
	}
	var edges []query.TypedEdge
	for id, edgeType := range map[string]string{"0": "hide", "30": "dislike", "60": "quarrel"} {
		for _, other := range similar(id) {
			edges = append(edges, query.TypedEdge{Source: id, Target: other, Type: edgeType, Directed: edgeType != "quarrel", Weight: 1})
		}
	}
	err := errors.Join(db.SetMeaning(t.Context(), "quarrel", query.Dislike), db.Update(t.Context(), func(tx *query.Tx) (err error) {
		for _, edge := range edges {
			err = errors.Join(err, tx.SetTypedEdge(edge))
		}
		return err
	}))
	if err != nil {
		t.Fatal(err)
	}
	for _, dot := range draw(t, db, plot.Options{Perplexity: 4}).Dots {
		var got []string
		for _, hit := range dot.Nearest {
			got = append(got, hit.ID)
		}
		if want := similar(dot.ID); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s lists %v, want %v", dot.ID, got, want)
		}
	}
}

func TestAMisspeltKindAmongOthersIsAnError(t *testing.T) {
	_, err := plot.Read(t.Context(), threeGroups(t), plot.Options{Kinds: []string{"book", "uesr"}})
	if !errors.Is(err, query.ErrNoMatch) {
		t.Errorf("got %v", err)
	}
}

func TestASampleOfOneKind(t *testing.T) {
	db, o := threeGroups(t), plot.Options{Sample: 20, Kinds: []string{"book"}, Threads: 1}
	m := draw(t, db, o)
	if len(m.Dots) != 20 || m.Nodes != groups*members/2 {
		t.Errorf("%d dots of %d nodes", len(m.Dots), m.Nodes)
	}
	for _, dot := range m.Dots {
		if dot.Kind != "book" || dot.Properties != nil || dot.Cluster != plot.NoCluster {
			t.Errorf("%+v", dot)
		}
	}
	o.Threads = 3
	if !reflect.DeepEqual(m, draw(t, db, o)) {
		t.Error("the map depends on the number of threads")
	}
	if one := draw(t, db, plot.Options{Sample: 1}); len(one.Dots) != 1 || len(one.Dots[0].Nearest) != 0 {
		t.Errorf("%+v", one)
	}
}

func TestLoadGivesTheGraphBetweenTheDots(t *testing.T) {
	db := threeGroups(t)
	m := draw(t, db, plot.Options{Sample: 30, Edges: true, Properties: true})
	drawn, err := query.Open("", &query.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	defer drawn.Close()
	if _, err := drawn.Import(t.Context(), m.Load, nil); err != nil {
		t.Fatal(err)
	}
	describe := func(db *query.DB) (facts []any) {
		err := db.View(t.Context(), func(s *query.Snapshot) error {
			for _, dot := range m.Dots {
				node, _ := s.Node(dot.ID)
				facts = append(facts, node, s.Properties(dot.ID))
				for _, other := range m.Dots {
					facts = append(facts, s.Weight(dot.ID, other.ID))
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return facts
	}
	if len(m.Edges) == 0 || !reflect.DeepEqual(describe(drawn), describe(db)) {
		t.Errorf("the graph of the map, with %d edges, differs from the database's", len(m.Edges))
	}
}

func TestRefusals(t *testing.T) {
	db := threeGroups(t)
	for _, o := range []plot.Options{{Sample: -1}, {Sample: plot.MaxSample + 1}, {Perplexity: math.NaN()}, {Color: "red"}, {K: -1}, {K: 1 << 30}, {Threads: -1}} {
		if _, err := plot.Read(t.Context(), db, o); !errors.Is(err, query.ErrBadSetting) {
			t.Errorf("%+v: %v", o, err)
		}
	}
	if _, err := plot.Read(t.Context(), db, plot.Options{Kinds: []string{"film"}}); err == nil || !strings.Contains(err.Error(), `"film"`) {
		t.Errorf("an unknown kind: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sample, err := plot.Read(ctx, db, plot.Options{Progress: func(string, int, int) { cancel() }})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := sample.Layout(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled layout: %v", err)
	}
}
