package query_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/gelsumm/gelsumm/query"
)

// friends returns a database with two circles of friends, joined by one edge.
func friends(ctx context.Context) *query.DB {
	db, err := query.Open("", &query.Options{InMemory: true})
	if err != nil {
		log.Fatal(err)
	}
	_, err = db.Import(ctx, func(l *query.Loader) error {
		return errors.Join(
			l.AddEdge("ada", "bob", 3), l.AddEdge("bob", "cy", 1), l.AddEdge("cy", "ada", 1),
			l.AddEdge("dee", "eli", 1), l.AddEdge("eli", "fay", 1), l.AddEdge("fay", "dee", 1),
			l.AddEdge("cy", "dee", 0.1), l.AddNode("gus"),
		)
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	return db
}

func Example() {
	ctx := context.Background()
	db, err := query.Open("", &query.Options{InMemory: true}) // or query.Open("folder", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	err = db.Update(ctx, func(tx *query.Tx) error {
		return errors.Join(tx.SetEdge("ada", "bob", 1), tx.SetEdge("bob", "cy", 2))
	})
	if err != nil {
		log.Fatal(err)
	}
	vector, err := db.Vector(ctx, "ada") // the first read trains
	fmt.Println(len(vector), err)
	// Output: 128 <nil>
}

func ExampleDB_Vector() {
	ctx := context.Background()
	db := friends(ctx)
	defer db.Close()

	_, err := db.Vector(ctx, "gus")
	fmt.Println(errors.Is(err, query.ErrNoSignal))
	_, err = db.Vector(ctx, "hal")
	fmt.Println(errors.Is(err, query.ErrUnknownNode))
	// Output:
	// true
	// true
}

func ExampleDB_Similar() {
	ctx := context.Background()
	db := friends(ctx)
	defer db.Close()

	hits, err := db.Similar(ctx, "eli", 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hits[0].ID)
	// Output: fay
}

func ExampleDB_Train() {
	ctx := context.Background()
	db := friends(ctx)
	defer db.Close()

	if err := db.Train(ctx, query.Settings{Model: "netmf", Dim: 16, Window: 5}); err != nil {
		log.Fatal(err)
	}
	var generation uint64
	vector, err := db.Vector(ctx, "ada", query.ReportGeneration(&generation))
	fmt.Println(len(vector), generation, err)
	// Output: 16 1 <nil>
}

func ExampleDB_View() {
	ctx := context.Background()
	db := friends(ctx)
	defer db.Close()

	err := db.View(ctx, func(s *query.Snapshot) error {
		for id, weight := range s.Neighbors("ada") {
			fmt.Println(id, weight)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// bob 3
	// cy 1
}
