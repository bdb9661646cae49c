package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/internal/atomicfile"
	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newBackup) }

func newBackup(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "backup DB -o FILE",
		Short:   "Write all graphs and models to one file, which only you can read",
		Example: "  gelsumm backup db -o db.backup",
		Args:    arguments(1, 1),
	}
	var output string
	addOutputFlag(command, &output)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := cmp.Or(requireOutputOutside(args[0], output), a.refuseGraph()); err != nil {
			return err
		}
		return a.readDB(args[0], func(db *query.DB) error {
			return a.writeOutputWith(atomicfile.WritePrivate, output, func(w io.Writer) error { return db.Backup(ctx, w) })
		})
	})
	return command
}

func (a *app) refuseGraph() error {
	if a.graph != "" {
		return wrongCallf("a backup holds every graph of a database; leave out --graph")
	}
	return nil
}
