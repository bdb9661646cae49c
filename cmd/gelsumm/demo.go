package main

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

//go:generate go run ./internal/importgraph stdlib.adjlist
//go:embed stdlib.adjlist
var stdlibImports string

const demoNextSteps = `
Next, on a file of your own with two ids a line:

  gelsumm embed edges.tsv -o vectors.txt    every node's vector, in one step
  gelsumm import db edges.tsv               store the graph
  gelsumm similar db NODE                   train on the first read, then search
  echo '+ NODE new' | gelsumm update db     the new node has a vector at once`

func init() { register(newDemo) }

func newDemo(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "demo",
		Short:   "Embed the import graph of Go's standard library, and show similar packages",
		Example: "  gelsumm demo",
		Args:    arguments(0, 0),
	}
	asJSON := addJSONFlag(command)
	command.RunE = a.action(func(ctx context.Context, _ []string) error {
		options := a.options()
		options.InMemory = true
		return a.withDB("", options, func(db *query.DB) error { return a.demo(ctx, db, *asJSON) })
	})
	return command
}

func (a *app) demo(ctx context.Context, db *query.DB, asJSON bool) error {
	report, err := db.Import(ctx, func(loader *query.Loader) error {
		_, err := graphio.ReadEdges(ctx, strings.NewReader(stdlibImports), loader, graphio.Options{Format: graphio.AdjacencyList})
		return err
	}, nil)
	if err != nil {
		return err
	}
	a.report("Go's standard library: %d packages, joined by %d imports. The nearest by vector:\n", report.Nodes, report.Edges)
	familiar := []string{"net/http", "crypto/aes", "go/parser", "image/png", "compress/gzip", "encoding/json"}
	search := func(id string) ([]query.Hit, error) { return db.Similar(ctx, id, 4) }
	if asJSON {
		return a.printHits(familiar, &searchFlags{asJSON: new(true), properties: new(propertyFlags)}, search)
	}
	for _, id := range familiar {
		hits, err := search(id)
		if err != nil {
			return err
		}
		var names []string
		for _, hit := range hits {
			names = append(names, hit.ID)
		}
		a.stderr.clear()
		fmt.Fprintf(a.stdout, "  %-15s %s\n", id, strings.Join(names, ", "))
	}
	err = a.stdout.Flush()
	if err == nil {
		a.report(demoNextSteps)
	}
	return err
}
