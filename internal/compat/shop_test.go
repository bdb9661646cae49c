package compat

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

const (
	shopName     = "shop"
	users, items = 80, 40
)

var opening = time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC)

func user(i int) string { return fmt.Sprint("user:", i) }

// event is user i's nth, which leads to an item of the user's taste. Items are named as the sampled nodes are.
func event(i, n int, action string) query.TypedEdge {
	return query.TypedEdge{
		Source: user(i), Target: id((i + 4*n) % items), Type: action, Directed: true, Weight: 1, Time: opening.AddDate(0, 0, i).Add(time.Duration(n) * time.Hour),
	}
}

// fillShop stores what a service leaves behind: a recommender, blend and a whitened model, a type of factor 0, a dislike,
// an expiry, a time in the future, nodes without edges, and removed nodes whose numbers have been used again. It also drops a graph.
func fillShop(t *testing.T, root *query.DB) {
	dropped, err := root.Graph("dropped")
	must(t, err)
	must(t, dropped.Update(t.Context(), func(tx *query.Tx) error { return tx.SetEdge("a", "b", 1) }))
	must(t, root.DropGraph(t.Context(), "dropped"))

	db, err := root.Graph(shopName)
	must(t, err)
	must(t, errors.Join(db.SetFactor(t.Context(), "blocked", 0), db.SetMeaning(t.Context(), "returned", query.Dislike), db.SetKeep(t.Context(), "bought", 1000*24*time.Hour)))
	must(t, db.Update(t.Context(), func(tx *query.Tx) (err error) {
		for i := range items {
			err = errors.Join(err, tx.SetKind(id(i), "item"), tx.SetProperty(id(i), "price", float64(i)/2),
				tx.SetDenseFeatures(id(i), []float32{float32(i % 4), float32(i%3) - 1, 0.5}))
		}
		for i := range users {
			err = errors.Join(err, tx.SetKind(user(i), "user"), tx.AddWeight(event(i, 5, "blocked")), tx.AddNode(fmt.Sprint("session:", i)))
			err = errors.Join(err, tx.AddWeight(event(i, 7, "returned")))
			for n := range 5 {
				err = errors.Join(err, tx.AddWeight(event(i, n, "bought")))
			}
		}
		mistyped := event(0, 6, "bought")
		mistyped.Time = mistyped.Time.AddDate(200, 0, 0)
		return errors.Join(err, tx.AddWeight(mistyped), tx.SetDenseFeatures("unsold", []float32{1, 0, 0.5}))
	}))
	for _, settings := range []query.Settings{{Model: "blend"}, {Model: "netmf", Whiten: 1}} {
		settings.Ratio, settings.Dim = 0.8, 8
		must(t, db.Train(t.Context(), settings))
	}
	must(t, db.PrepareRecommender(t.Context()))
	must(t, db.Update(t.Context(), func(tx *query.Tx) error {
		return errors.Join(tx.RemoveNode(user(10)), tx.RemoveNode(id(30)), tx.RemoveNode("session:3"))
	}))
	must(t, db.Update(t.Context(), func(tx *query.Tx) error {
		return errors.Join(tx.SetKind(user(users), "user"), tx.AddWeight(event(users, 0, "bought")))
	}))
}

// openShop opens a copy of the shop that release 4f022e0 stored.
func openShop(t *testing.T) *query.DB {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/format-2-4f022e0/db")))
	db, err := query.Open(dir, &query.Options{MustExist: true, Graph: shopName})
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

// The lists come from the stored recommender, or from a new one.
func TestAStoredShopRecommends(t *testing.T) {
	t.Parallel()
	db := openShop(t)
	for _, i := range []int{1, 2, users} {
		list, err := db.Recommend(t.Context(), user(i), 3, query.OfType("bought"), query.OfKind("item"))
		must(t, err)
		if len(list) != 3 {
			t.Errorf("%s gets %v", user(i), list)
		}
	}
	must(t, db.Check(t.Context()))
}
