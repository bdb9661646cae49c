package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newCheck) }

func newCheck(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "check DB",
		Short: "Verify the files, graphs, summaries and models against each other",
		Long: `Verify every graph, or the one that --graph names. --repair rebuilds damaged summaries and
models; damage to the files or to a graph itself needs a backup.`,
		Example: `  gelsumm check db
  gelsumm check db --repair`,
		Args: arguments(1, 1),
	}
	repair := command.Flags().Bool("repair", false, "rebuild the summaries and models that are damaged")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		open := a.readDB
		if *repair {
			open = a.writeDB
		}
		return open(args[0], func(db *query.DB) error {
			var failures []error
			err := a.eachGraph(db, func(name string, graph *query.DB) error {
				if err := a.checkGraph(ctx, name, graph, *repair); err != nil {
					failures = append(failures, fmt.Errorf("graph %q: %w", name, err))
				}
				return ctx.Err()
			})
			return errors.Join(append(failures, err)...)
		})
	})
	return command
}

func (a *app) checkGraph(ctx context.Context, name string, graph *query.DB, repair bool) error {
	if repair {
		rebuilt, err := graph.Repair(ctx)
		if err != nil {
			return err
		}
		a.report("graph %q: rebuilt %d of its summaries and models", name, rebuilt)
	}
	err := graph.Check(ctx)
	if err == nil {
		a.report("graph %q: ok", name)
	}
	return err
}
