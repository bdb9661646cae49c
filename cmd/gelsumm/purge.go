package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newPurge) }

func newPurge(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "purge DB",
		Short: "Erase from the files all that has been removed",
		Long: `Removed and overwritten data stays in a database's files until they happen to be rewritten. This
rewrites them now, for every graph, and needs as much free disk as they take. Reads and writes go
on meanwhile. Backups are not touched.`,
		Example: "  gelsumm purge db",
		Args:    arguments(1, 1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			if a.graph != "" {
				return wrongCallf("a purge covers every graph of a database; leave out --graph")
			}
			return a.writeDB(args[0], func(db *query.DB) error { return db.Purge(ctx) })
		}),
	}
}
