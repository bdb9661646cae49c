package main

import (
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newRestore) }

func newRestore(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "restore DB FILE",
		Short:   "Make a database from a backup, in a new or empty folder",
		Example: "  gelsumm restore copy db.backup",
		Args:    arguments(2, 2),
		RunE: a.action(func(ctx context.Context, args []string) error {
			if err := cmp.Or(a.refuseGraph(), checkInput(args[1])); err != nil {
				return err
			}
			return a.readInput(ctx, args[1], func(r io.Reader) (err error) {
				if isGzipName(args[1]) {
					if r, err = gzip.NewReader(r); err != nil {
						return fmt.Errorf("%s is not a gelsumm backup, or its start is damaged: %w", args[1], err)
					}
				}
				return query.Restore(ctx, args[0], r)
			})
		}),
	}
}
