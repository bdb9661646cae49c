package eval_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"strconv"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/eval"
)

// clubs loads 200 people, each labelled with one of four clubs and with friends only there.
func clubs(l *query.Loader) (err error) {
	random := rand.New(rand.NewPCG(1, 2))
	for person := range 200 {
		id, club := strconv.Itoa(person), person/50
		err = errors.Join(err, l.AddLabel(id, "club "+strconv.Itoa(club)))
		for range 6 {
			err = errors.Join(err, l.AddEdge(id, strconv.Itoa(50*club+random.IntN(50)), 1))
		}
	}
	return err
}

// Two models are compared on a graph's labels and on its hidden edges.
func Example() {
	ctx := context.Background()
	db, err := query.Open("", &query.Options{InMemory: true})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Import(ctx, clubs, nil); err != nil {
		log.Fatal(err)
	}

	evaluation, err := eval.New(ctx, db, eval.Plan{
		Models: []query.Settings{{Model: "netmf", Dim: 16}, {Model: "deepwalk", Dim: 16}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for result, err := range evaluation.Results(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		if result.Settings != nil { // a model, and not a control
			fmt.Printf("%s: accuracy %.1f, AUC %.1f\n", result.Name, result.Labels.Accuracy, result.Links.AUC)
		}
	}
	// Output:
	// netmf: accuracy 1.0, AUC 0.9
	// deepwalk: accuracy 1.0, AUC 0.9
}
