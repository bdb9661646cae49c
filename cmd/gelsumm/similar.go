package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newSimilar) }

func newSimilar(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "similar DB NODE...",
		Short: "Print the nodes whose vectors are nearest",
		Long: `Print query<TAB>node<TAB>score, best first. The score is the cosine. A NODE of - reads ids from
standard input, one per line. One call for many nodes is much faster than a call for each.
No result is a node that the query dislikes, or that a hide joins it to.

The search is approximate, so it may miss a few nodes, and pages made with --offset may overlap.
--exact compares every node.

--model features compares the stored features, such as text embeddings, and needs no training.
--vector then takes an embedding from outside. With --space features it does so under blend too.`,
		Example: `  gelsumm similar db ada
  gelsumm similar db ada bob -k 3 --kind book --min-score 0.5 --json
  gelsumm similar db dune --where 'price < 20 and in_stock' --show title,price
  gelsumm similar db --model features --vector '0.12 -0.4 ...'`,
		Args: arguments(1, -1),
	}
	flags := addSearchFlags(command)
	exact := command.Flags().Bool("exact", false, "compare with every node")
	numbers := command.Flags().String("vector", "", "search by these `numbers`, separated by spaces or commas, in place of a NODE")
	space := command.Flags().String("space", "", "what --vector is: features, or a vector of the model (default model, unless it could be either)")
	complete(command, "space", "features", "model")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		options, err := flags.options()
		if err != nil {
			return err
		}
		if *exact {
			options = append(options, query.Exact())
		}
		byVector := command.Flags().Changed("vector")
		if byVector == (len(args) > 1) {
			return wrongCallf("give either nodes or --vector; the form is: gelsumm %s", command.Use)
		}
		searchBy := (*query.DB).SimilarToVector
		switch {
		case *space != "" && !byVector:
			return wrongCallf("--space needs --vector")
		case *space == "features":
			searchBy = (*query.DB).SimilarToFeatures
		case *space == "model":
			options = append(options, query.InModelSpace())
		case *space != "":
			return wrongCallf("space is %q; choose from features, model", *space)
		}
		if byVector {
			vector, err := parseVector(*numbers)
			if err != nil {
				return err
			}
			return a.search(ctx, args[0], flags, func(db *query.DB) error {
				return a.printHits([]string{"vector"}, flags, func(string) ([]query.Hit, error) {
					return searchBy(db, ctx, vector, flags.k, options...)
				})
			})
		}
		ids, err := a.nodeArguments(ctx, args[1:])
		if err != nil {
			return err
		}
		return a.search(ctx, args[0], flags, func(db *query.DB) error {
			return inBatches(ids, flags.k,
				func(batch []string) ([][]query.Hit, error) { return db.SimilarToEach(ctx, batch, flags.k, options...) },
				func(id string, hit query.Hit) error { return a.printHit(id, hit, flags) })
		})
	})
	return command
}

func parseVector(text string) (vector []float32, err error) {
	for _, field := range strings.Fields(strings.ReplaceAll(strings.Trim(text, " []"), ",", " ")) {
		x, err := strconv.ParseFloat(field, 32)
		if err != nil {
			return nil, wrongCallf("--vector holds %.40q, which is not a 32-bit number", field)
		}
		vector = append(vector, float32(x))
	}
	return vector, nil
}
