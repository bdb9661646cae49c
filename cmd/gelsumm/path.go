package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newPath) }

func newPath(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "path DB A B",
		Short: "Print a shortest path between two nodes",
		Long: `Print the nodes of a shortest path from A to B, one per line, and fail if there is none. No step
crosses a hide or a dislike. --kind, --label and --where say which nodes may lie between the ends,
with or without --within.

--cost weight takes an edge's weight as its length, and --cost inverse prefers heavy edges.`,
		Example: `  gelsumm path db ada bob
  gelsumm path db paris rome --type road --direction out --cost weight`,
		Args: arguments(3, 3),
	}
	flags := addTraversalFlags(command, nil)
	cost := command.Flags().String("cost", "hops", "what a step costs: hops, weight or inverse")
	complete(command, "cost", "hops", "weight", "inverse")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		options, err := flags.options()
		if err != nil {
			return err
		}
		switch *cost {
		case "hops":
		case "weight":
			options = append(options, query.ByWeight())
		case "inverse":
			options = append(options, query.ByInverseWeight())
		default:
			return wrongCallf("cost is %q; choose from hops, weight, inverse", *cost)
		}
		return a.search(ctx, args[0], flags.searchFlags, func(db *query.DB) error {
			path, err := db.Path(ctx, args[1], args[2], options...)
			for i := 0; i < len(path.Nodes) && err == nil; i++ {
				err = a.printStep(path.Nodes[i], flags)
			}
			if err == nil && *cost != "hops" {
				a.report("the path costs %g", path.Cost)
			}
			return err
		})
	})
	return command
}

func (a *app) printStep(id string, flags *traversalFlags) error {
	object := func(properties query.Properties) any {
		return struct {
			Node       string           `json:"node"`
			Properties query.Properties `json:"properties,omitzero"`
		}{id, properties}
	}
	return a.printNode(flags, id, object, []string{id}, nil)
}
