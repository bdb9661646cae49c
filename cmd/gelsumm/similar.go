package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newSimilar) }

func newSimilar(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "similar DB NODE...",
		Short: "Print the nodes whose vectors are nearest",
		Long: `Print query<TAB>node<TAB>score, best first; the score is the cosine. A NODE of - reads ids
from standard input, one a line.`,
		Example: `  gelsumm similar db ada
  gelsumm similar db ada bob -k 3 --json`,
		Args: arguments(2, -1),
	}
	k := command.Flags().IntP("top", "k", 10, "results a node")
	command.Flags().Bool("exact", false, "compare with every node, as all searches now do")
	read, asJSON := addReadFlags(command), addJSONFlag(command)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if *k < 1 {
			return wrongCallf("k is %d; it must be at least 1", *k)
		}
		ids, err := a.nodeArguments(ctx, args[1:])
		if err != nil {
			return err
		}
		return a.readDB(args[0], func(db *query.DB) error {
			return a.printHits(ids, *asJSON, func(id string) ([]query.Hit, error) { return db.Similar(ctx, id, *k, read.options()...) })
		})
	})
	return command
}

// printHits prints what search finds for each id, and returns the errors of those without a vector.
func (a *app) printHits(ids []string, asJSON bool, search func(id string) ([]query.Hit, error)) error {
	var failures []error
	for _, id := range ids {
		hits, err := search(id)
		if err != nil && !isNodeError(err) {
			return err
		}
		failures = append(failures, err)
		for _, hit := range hits {
			if asJSON {
				err = a.printJSON(struct {
					Query string `json:"query"`
					query.Hit
				}{id, hit})
			} else {
				err = a.printRow(id, hit.ID, strconv.FormatFloat(hit.Score, 'f', 6, 64))
			}
			if err != nil {
				return err
			}
		}
	}
	return errors.Join(failures...)
}
