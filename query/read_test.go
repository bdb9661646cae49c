package query

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

func TestALoneReadEqualsTheExport(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	planted(t, db, 300)
	for _, refine := range []string{"mean", "paper", "none"} {
		settings := quick
		settings.Refine = refine
		must(t, db.Train(t.Context(), settings))
		for id, want := range exported(t, db) {
			if got := vectorOf(t, db, id); !(distance(got, want) <= 1e-5) {
				t.Fatalf("under %s, %s reads as %v and is exported as %v", refine, id, got, want)
			}
		}
	}
	if generation := statsOf(t, db).Models[0].Generation; generation != 1 {
		t.Errorf("changing the refinement led to generation %d", generation)
	}
}

func TestEmbedEqualsTheDatabase(t *testing.T) {
	t.Parallel()
	g := testgraphs.Planted(1, 1200, 4, 3, false)
	for _, settings := range []Settings{{Dim: 8}, {Dim: 8, Ratio: 0.3, Seed: 2, Refine: "paper"}} {
		db := open(t, "", Options{Threads: 1})
		_, err := db.Import(t.Context(), loadOf(g), nil)
		must(t, errors.Join(err, db.Train(t.Context(), settings)))
		e, _, err := Embed(t.Context(), loadOf(g), settings, nil, &Options{Threads: 3})
		must(t, err)
		if !reflect.DeepEqual(collect(e), exported(t, db)) || e.Summary() != statsOf(t, db).SummaryStats {
			t.Errorf("with %+v they differ", settings)
		}
	}
}

func TestNodesWithoutVectors(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	planted(t, db, 40)
	_, err := db.Vector(t.Context(), "nobody")
	wantError(t, err, ErrUnknownNode)
	_, err = db.Vector(t.Context(), "1", NoTrain())
	wantError(t, err, ErrNotTrained)
	_, err = db.Vector(t.Context(), "1", UseModel("nonsense"))
	wantError(t, err, ErrBadSetting)
	wantError(t, db.Train(t.Context(), Settings{Ratio: 2}), ErrBadSetting)
	if models := statsOf(t, db).Models; len(models) != 0 {
		t.Fatal("a refused call trained a model")
	}

	vectorOf(t, db, "1")
	must(t, db.Update(t.Context(), func(tx *Tx) error { return errors.Join(tx.AddNode("alone"), tx.SetEdge("new", "newer", 1)) }))
	causes := map[string]error{"nobody": ErrUnknownNode, "alone": ErrNoSignal, "new": ErrNotEmbedded}
	for id := range causes {
		_, err := db.Vector(t.Context(), id)
		for other, cause := range causes {
			if errors.Is(err, cause) != (other == id) {
				t.Errorf("%s gives %v", id, err)
			}
		}
	}
	vectors, err := db.Vectors(t.Context(), []string{"alone", "1"})
	if wantError(t, err, ErrNoSignal); vectors[0] != nil || !slices.Equal(vectors[1], vectorOf(t, db, "1")) {
		t.Errorf("a batch gives %v", vectors)
	}
	e, err := db.Export(t.Context(), NoTrain())
	must(t, err)
	all := collect(e)
	if noSignal, notEmbedded := e.Zeros(); noSignal != 1 || notEmbedded != 2 || !dense.AllZero(all["new"]) || len(all) != e.Len() {
		t.Errorf("the export counts %d and %d zeros", noSignal, notEmbedded)
	}

	setEdges(t, db, Edge{"newer", "1", 1})
	if vector := vectorOf(t, db, "new"); dense.AllZero(vector) {
		t.Error("a component that was linked to trained nodes has zero vectors")
	}
}

func TestDegenerateGraphsGiveFiniteVectors(t *testing.T) {
	t.Parallel()
	var star, clique, wild []Edge
	for i := range uint32(12) {
		star = append(star, Edge{"hub", name(i), 1})
		wild = append(wild, Edge{name(i), name(i + 1), math.Pow(1e9, float64(i%3)-1)})
		for j := range i {
			clique = append(clique, Edge{name(i), name(j), 1})
		}
	}
	graphs := map[string][]Edge{"empty": nil, "one edge": star[:1], "star": star, "clique": clique, "wild weights": wild}
	for shape, edges := range graphs {
		for isolated := range 3 {
			db := open(t, "", Options{})
			setEdges(t, db, edges...)
			for i := range isolated {
				must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.AddNode(fmt.Sprint("alone", i)) }))
			}
			for _, model := range []string{"netmf", "deepwalk", "line"} {
				must(t, db.Train(t.Context(), Settings{Model: model, Dim: 16, Ratio: float64(isolated) / 4, Refine: []string{"mean", "paper", "none"}[isolated]}))
				for id, vector := range exported(t, db) {
					if size := distance(vector, make([]float32, 16)); !(size < math.Inf(1)) || (size == 0) != (len(id) == len("alone0")) {
						t.Errorf("%s, %s: %s has %v", shape, model, id, vector)
					}
				}
			}
			must(t, db.Close())
		}
	}
}

func TestANewNodeIsAtOnceLikeItsCommunity(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	planted(t, db, 400)
	must(t, db.Train(t.Context(), quick))
	setEdges(t, db, Edge{"new", "3", 1}, Edge{"new", "7", 1}, Edge{"new", "11", 1})
	hits, err := db.Similar(t.Context(), "new", 10)
	must(t, err)
	for i, hit := range hits {
		node, _ := strconv.Atoi(hit.ID)
		want := dense.Cosine(vectorOf(t, db, "new"), vectorOf(t, db, hit.ID))
		if node%4 != 3 || math.Abs(hit.Score-want) > 1e-5 || i > 0 && hit.Score > hits[i-1].Score {
			t.Errorf("hit %d is %+v, with cosine %v", i, hit, want)
		}
	}
	if len(hits) != 10 || statsOf(t, db).Models[0].Generation != 1 {
		t.Errorf("%d hits, and %+v", len(hits), statsOf(t, db).Models)
	}
}

func TestAReadOfAllNodesEmbedsTheNewOnes(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	planted(t, db, 200)
	must(t, db.Train(t.Context(), quick))
	setEdges(t, db, Edge{"1", "near", 1})
	exported(t, db)
	if statsOf(t, db).Models[0].Generation != 1 {
		t.Error("a node that has a vector started a training")
	}
	setEdges(t, db, Edge{"new", "newer", 1})
	if dense.AllZero(exported(t, db)["new"]) {
		t.Error("a new component is exported as zeros")
	}
	setEdges(t, db, Edge{"late", "later", 1})
	if c, err := db.Cluster(t.Context(), 2); err != nil || c.LeftOut != 0 {
		t.Errorf("got %+v, %v", c, err)
	}
}
