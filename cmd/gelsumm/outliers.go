package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newOutliers) }

func newOutliers(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "outliers DB",
		Short: "Print the nodes that least fit their neighbours",
		Long: `Print node<TAB>score, the most unusual first. The score is near 0 if a node's vector is similar to
its neighbours' vectors. It is high if they differ, as for an account that links at random. A node
without an edge has no score.`,
		Example: `  gelsumm outliers db -k 20
  gelsumm outliers db --kind user --json`,
		Args: arguments(1, 1),
	}
	k := command.Flags().IntP("top", "k", 0, "the `number` of nodes to print (default all)")
	kinds := command.Flags().StringArray("kind", nil, "print only nodes of this `kind`; may be repeated")
	read, asJSON := addReadFlags(command), addJSONFlag(command)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if command.Flags().Changed("top") && *k < 1 {
			return wrongCallf("k is %d; it must be at least 1", *k)
		}
		var hits []query.Hit
		err := a.readDB(args[0], func(db *query.DB) (err error) {
			hits, err = db.Outliers(ctx, *k, withKinds(read.options(), *kinds)...)
			return err
		})
		for i := 0; i < len(hits) && err == nil; i++ {
			if *asJSON {
				err = a.printJSON(hits[i])
			} else {
				err = a.printRow(hits[i].ID, strconv.FormatFloat(hits[i].Score, 'f', 6, 64))
			}
		}
		return err
	})
	return command
}
