package query

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"
)

func importEdges(t *testing.T, db *DB, edges ...Edge) {
	t.Helper()
	_, err := db.Import(t.Context(), func(l *Loader) (err error) {
		for _, e := range edges {
			err = errors.Join(err, l.AddEdge(e.A, e.B, e.Weight))
		}
		return err
	}, nil)
	must(t, err)
}

func removeNode(t *testing.T, db *DB, id string) {
	t.Helper()
	must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.RemoveNode(id) }))
}

// ring links each of n nodes to the next two.
func ring(prefix string, n int) (edges []Edge) {
	for i := range 2 * n {
		edges = append(edges, Edge{fmt.Sprint(prefix, i/2), fmt.Sprint(prefix, (i/2+1+i%2)%n), 1})
	}
	return edges
}

func TestRecommendingAfterARemovalAndAnImport(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	importEdges(t, db, ring("old", 400)...)
	must(t, db.Train(t.Context(), Settings{Dim: 8, Ratio: 1}))
	removeNode(t, db, "old7")
	importEdges(t, db, ring("new", 200)...)
	wantAll(t, recommended(t, db, "new1", 3), "new")
}

// endsAfter is a context that is cancelled once it has been asked so many times.
type endsAfter struct {
	context.Context
	left int
}

func (c *endsAfter) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestRecommenderTrainingMayBeStoppedWhileItLoadsTheGraph(t *testing.T) {
	t.Parallel()
	db := trainedGraph(t, "", Options{})
	for checks := range 4 {
		wantError(t, db.local().recommender.Train(&endsAfter{t.Context(), checks}, 1, true), context.Canceled)
	}
}

// shopWithAHit has 60 users in 3 groups. Each has 5 of its group's 12 items, and all have the item "hit".
func shopWithAHit(t *testing.T, dir string) *DB {
	t.Helper()
	db, random := open(t, dir, Options{Refresh: RefreshOnRequest, NoSync: true}), rand.New(rand.NewPCG(1, 0))
	var events []TypedEdge
	for u := range 60 {
		for _, i := range random.Perm(12)[:5] {
			events = append(events, event(fmt.Sprint("user", u), "buys", fmt.Sprintf("item%d-%d", u%3, i), 0))
		}
		events = append(events, event(fmt.Sprint("user", u), "buys", "item-hit", 0))
	}
	record(t, db, events...)
	must(t, db.Train(t.Context(), quick))
	must(t, db.PrepareRecommender(t.Context()))
	return db
}

func TestANewNodeInheritsNothingFromARemovedOne(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, heir string
		imported   int // edges that come with the new nodes
	}{
		{"by a write", "item-heir", 0},
		{"under the same id", "item-hit", 0},
		{"by a small import", "item-heir", 5},
		{"by an import that rewrites the graph", "item-heir", 400},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			db := shopWithAHit(t, dir)
			removeNode(t, db, "item-hit")
			if c.imported > 0 {
				importEdges(t, db, append([]Edge{{c.heir, "far0", 1}, {"item-twin", "far0", 1}}, ring("far", c.imported)...)...)
			}
			for _, item := range []string{c.heir, "item-twin"} {
				record(t, db, event("user0", "buys", item, 0), event("user3", "buys", item, 0))
			}
			check := func(db *DB) {
				for _, user := range []string{"user1", "user6", "user9"} {
					scores, err := db.LinkScores(t.Context(), [][2]string{{user, c.heir}, {user, "item-twin"}}, OfType("buys"))
					must(t, err)
					if math.Abs(scores[0]-scores[1]) > 1e-4 {
						t.Errorf("for %s the twins score %v", user, scores)
					}
				}
				popular := recommended(t, db, "unknown", 100, OrPopular(nil), OfType("buys"))
				popular = slices.DeleteFunc(popular, func(r Recommendation) bool { return r.ID != c.heir && r.ID != "item-twin" })
				if len(popular) != 2 || popular[0].Score != popular[1].Score {
					t.Errorf("%s has a removed node's place among the popular", c.heir)
				}
				wantRecommenderTrainings(t, db, 0)
			}
			must(t, db.Close())
			db = open(t, dir, Options{Refresh: RefreshOnRequest, NoSync: true})
			check(db)
			importEdges(t, db, ring("later", 800)...)
			check(db)
		})
	}
}

func TestANodeWithOnlyFeaturesIsRecommendedUnderARemovedNodesNumber(t *testing.T) {
	t.Parallel()
	db := trainedBlend(t, "", wordsOf)
	must(t, db.PrepareRecommender(t.Context()))
	removeNode(t, db, "78")
	setFeatures(t, db, "heir", wordsOf, 1001)
	setFeatures(t, db, "twin", wordsOf, 1001)
	reached := map[string]int{}
	for node := range uint32(78) {
		for _, r := range recommended(t, db, name(node), 20) {
			reached[r.ID]++
		}
	}
	if reached["twin"] == 0 || reached["heir"] < reached["twin"] { // a tie goes by id
		t.Errorf("the heir reaches %d lists, and its twin %d", reached["heir"], reached["twin"])
	}
}

func TestAModelMadeOnAFullDiskIsStoredOnceThereIsRoom(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it needs a file system that has no free space")
	}
	// The database keeps its open files, and measures the free space wherever the link leads.
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "db")
	leadTo := func(target string) {
		must(t, errors.Join(os.Symlink(target, link+".next"), os.Rename(link+".next", link)))
	}
	leadTo(dir)
	db := trainedGraph(t, link, Options{NoSync: true})
	leadTo("/proc")
	wantError(t, db.Update(t.Context(), func(tx *Tx) error { return tx.AddNode("more") }), ErrDiskFull)
	lists := someLists(t, db)
	leadTo(dir)
	must(t, db.PrepareRecommender(t.Context()))
	wantRecommenderTrainings(t, db, 1)
	must(t, db.Close())

	db = open(t, dir, Options{ReadOnly: true})
	must(t, db.PrepareRecommender(t.Context()))
	wantLists(t, db, lists)
}

func TestOneMistypedYearLeavesRecencyAlone(t *testing.T) {
	t.Parallel()
	for _, year := range []int{2023, time.Now().Year() + 70} {
		db := open(t, "", Options{})
		typo := event("user0", "buys", "book-typo", 0)
		typo.Time = typo.Time.AddDate(year-opening.Year(), 0, 0)
		events := []TypedEdge{typo, event("user0", "buys", "book-last", 1000)}
		for i := range 20 {
			events = append(events, event(fmt.Sprint("user", i), "buys", "book-old", i), event(fmt.Sprint("user", 1+i/2), "buys", "book-new", 999))
		}
		record(t, db, events...)
		if got := recommended(t, db, "unknown", 4, OrPopular(nil)); got[0].ID != "book-new" {
			t.Errorf("with an edge from %d, the popular books are %v", year, got)
		}
		known := recommended(t, db, "user0", 4, Known())
		score := func(id string) float64 {
			return known[slices.IndexFunc(known, func(r Recommendation) bool { return r.ID == id })].Score
		}
		if year > time.Now().Year() && score("book-last") < score("book-old")+1 {
			t.Errorf("with an edge from %d, its user's known books are %v", year, known)
		}
	}
}
