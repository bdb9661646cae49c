package graphio_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

// This imports a CSV file with the columns user, item, rating and time.
func ExampleFiles_Import() {
	db, err := query.Open("", &query.Options{InMemory: true})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	files := graphio.Files{
		Edges:   []string{"testdata/ratings.csv"},
		Options: graphio.Options{Kinds: []string{"user", "item"}, Weight: "rating", TimeColumn: "time", DislikeBelow: new(3.0)},
	}
	report, err := files.Import(context.Background(), db, nil)
	fmt.Println(report.Nodes, "nodes and", report.Edges, "edges", err)
	// Output: 5 nodes and 4 edges <nil>
}
