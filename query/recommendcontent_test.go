package query

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

var genres = []string{"crime with detectives", "cooking tasty soups", "travel by train", "poetry that rhymes"}

// shelve gives some books of each genre a title, and as many readers a profile. It adds no edge.
func shelve(t *testing.T, db *DB, prefix string, books, readers int) {
	t.Helper()
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for g, genre := range genres {
			for i := range books {
				id := fmt.Sprintf("book%d-%s%d", g, prefix, i)
				err = errors.Join(err, tx.SetKind(id, "book"), tx.SetProperty(id, "about", fmt.Sprintf("A book of %s, part%d", genre, i%9)))
			}
			for i := range readers {
				id := fmt.Sprintf("user%d-%s%d", g, prefix, i)
				err = errors.Join(err, tx.SetKind(id, "user"), tx.SetProperty(id, "about", fmt.Sprintf("town%d age%d", g, i%5)))
			}
		}
		return err
	}))
}

func TestACatalogueIsEnoughToRecommendNewItemsAndForNewUsers(t *testing.T) {
	t.Parallel()
	ctx, dir, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(1, 0))
	db := open(t, dir, Options{Refresh: RefreshOnRequest})
	must(t, db.SetFeatureProperties(ctx, "about"))
	shelve(t, db, "", 20, 30)
	var events []TypedEdge
	for u := range 120 {
		for _, i := range random.Perm(20)[:6] {
			events = append(events, event(fmt.Sprintf("user%d-%d", u%4, u/4), "buys", fmt.Sprintf("book%d-%d", u%4, i), random.IntN(1000)))
		}
	}
	record(t, db, events...)
	shelve(t, db, "early", 2, 1)
	must(t, db.Train(ctx, quick))
	must(t, db.PrepareRecommender(ctx))
	shelve(t, db, "late", 100, 1)

	for _, user := range []string{"user2-early0", "user2-late0"} {
		wantAll(t, recommended(t, db, user, 5), "book2")
	}
	basket, err := db.RecommendForBasket(ctx, []BasketItem{{ID: "book3-late7"}}, 5)
	must(t, err)
	wantAll(t, basket, "book3")

	// The user lacks 14 books of the genre that have readers, and 102 that have none.
	list := recommended(t, db, "user1-3", 100, OfKind("book"))
	wantAll(t, list, "book1")
	if !holds(list, "book1-early0") && !holds(list, "book1-early1") || strings.Contains(list[0].ID, "late") {
		t.Errorf("the list lacks the early books, or starts with a late one: %v", list)
	}

	gone := list[len(list)/2].ID
	removeNode(t, db, gone)
	list = recommended(t, db, "user1-3", 100, OfKind("book"))
	if holds(list, gone) {
		t.Errorf("%s is offered after its removal", gone)
	}
	must(t, db.Close())
	if again := recommended(t, open(t, dir, Options{Refresh: RefreshOnRequest}), "user1-3", 100, OfKind("book")); !reflect.DeepEqual(again, list) {
		t.Errorf("after a reopening the list is %v, not %v", again, list)
	}
}

func TestFeaturesThatComeAfterTheTrainingMakeTheRecommenderStale(t *testing.T) {
	t.Parallel()
	db := bookshop(t)
	must(t, db.SetFeatureProperties(t.Context(), "about"))
	must(t, db.PrepareRecommender(t.Context()))
	shelve(t, db, "", 12, 0)
	if drift := metricsOf(t, db).Drift["recommender"]; drift < 1 {
		t.Errorf("the drift is %v", drift)
	}
}

func TestPurgeTrainsAgainARecommenderThatIndexedARemovedNode(t *testing.T) {
	t.Parallel()
	db := trainedBlend(t, t.TempDir(), wordsOf)
	must(t, db.PrepareRecommender(t.Context()))
	removeNode(t, db, "78")
	must(t, db.Purge(t.Context()))
	if drift := metricsOf(t, db).Drift["recommender"]; drift != 0 {
		t.Errorf("the drift is %v, so the recommender is the old one", drift)
	}
}
