package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newExpand) }

func newExpand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "expand DB NODE...",
		Short: "Print the nodes within some hops",
		Long: `Print query<TAB>node<TAB>hops for every other node within --hops steps, nearest first. A NODE of -
reads ids from standard input, one per line. No step crosses a hide or a dislike.`,
		Example: `  gelsumm expand db ada --hops 2
  gelsumm expand db ada --hops 3 --type follows --direction out --kind user`,
		Args: arguments(2, -1),
	}
	flags := addTraversalFlags(command, nil)
	hops := command.Flags().Int("hops", 1, "the most `steps` from the query")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		options, err := flags.options()
		if err != nil {
			return err
		}
		ids, err := a.nodeArguments(ctx, args[1:])
		if err != nil {
			return err
		}
		return a.search(ctx, args[0], flags.searchFlags, func(db *query.DB) error {
			return eachQuery(len(ids), func(i int) error {
				found, err := db.Expand(ctx, ids[i], *hops, options...)
				for j := 0; j < len(found) && err == nil; j++ {
					err = a.printNeighbor(ids[i], found[j], flags)
				}
				return err
			})
		})
	})
	return command
}

func (a *app) printNeighbor(id string, n query.Neighbor, flags *traversalFlags) error {
	object := func(properties query.Properties) any {
		return struct {
			Query string `json:"query"`
			query.Neighbor
			Properties query.Properties `json:"properties,omitzero"`
		}{id, n, properties}
	}
	return a.printNode(flags, n.ID, object, []string{id, n.ID, strconv.Itoa(n.Hops)}, nil)
}
