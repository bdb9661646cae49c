package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newDrop) }

func newDrop(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "drop DB (--graph NAME | --model NAME)",
		Short: "Delete a model, or a whole graph",
		Long:  "With --model, delete that model of the graph. With --graph alone, delete the graph and its models.\nThe disk is freed at once, and a drop works on a disk too full for other writes.\n'gelsumm purge' erases any copy that remains in the files.",
		Example: `  gelsumm drop db --model deepwalk
  gelsumm drop db --graph old`,
		Args: arguments(1, 1),
	}
	model := command.Flags().String("model", "", "the model to delete")
	complete(command, "model", modelNames...)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		// An empty --model, as from an unset shell variable, must not delete the graph.
		if *model == "" && (a.graph == "" || command.Flags().Changed("model")) {
			return wrongCallf("name what to delete with --model or --graph")
		}
		options := a.writerOptions()
		options.Serve = false // a connected reader's snapshot would keep the disk from being freed
		return a.outliveServers(never, func() error {
			return a.withDB(args[0], options, func(db *query.DB) error {
				if *model != "" {
					return db.DropModel(ctx, *model)
				}
				return db.DropGraph(ctx, a.graph)
			})
		})
	})
	return command
}
