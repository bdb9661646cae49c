package query_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A consumer stores its offset with its events, so that after a crash it counts none twice.
func ExampleTx_AddWeight() {
	ctx := context.Background()
	db, err := query.Open("", &query.Options{InMemory: true})
	check(err)
	defer db.Close()

	check(db.SetFactor(ctx, "bought", 5))
	for offset, action := range []string{"viewed", "viewed", "bought"} {
		event := query.TypedEdge{Source: "user:7", Target: "item:7", Type: action, Directed: true, Weight: 1}
		check(db.Update(ctx, func(tx *query.Tx) error {
			return errors.Join(tx.AddWeight(event), tx.SetValue("offset", fmt.Sprint(offset+1)))
		}))
	}
	check(db.View(ctx, func(s *query.Snapshot) error {
		for e := range s.EdgesOf("item:7", query.In) {
			fmt.Println(e.Source, e.Type, e.Weight)
		}
		fmt.Println("the models see", s.Weight("user:7", "item:7"))
		fmt.Println("resume at", s.Value("offset"))
		return nil
	}))
	// Output:
	// user:7 bought 1
	// user:7 viewed 2
	// the models see 7
	// resume at 3
}

func ExampleDB_SetKeep() {
	ctx := context.Background()
	db, err := query.Open("", &query.Options{InMemory: true})
	check(err)
	defer db.Close()

	check(db.SetKeep(ctx, "viewed", 30*24*time.Hour))
	check(db.Update(ctx, func(tx *query.Tx) error {
		return errors.Join(
			tx.SetTypedEdge(query.TypedEdge{Source: "ada", Target: "skis", Type: "viewed", Weight: 1, Time: time.Now().AddDate(0, -6, 0)}),
			tx.SetTypedEdge(query.TypedEdge{Source: "ada", Target: "tent", Type: "viewed", Weight: 1, Time: time.Now()}),
			tx.SetProperty("tent", "price", 120),
		)
	}))
	check(db.Expire(ctx)) // only to wait for it
	check(db.View(ctx, func(s *query.Snapshot) error {
		for e := range s.EdgesOf("ada", query.Out, "viewed") {
			fmt.Println(e.Target, s.Properties(e.Target))
		}
		return nil
	}))
	// Output: tent map[price:120]
}
