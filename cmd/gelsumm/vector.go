package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/internal/floattext"
	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newVector) }

func newVector(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "vector DB NODE...",
		Short: "Print nodes' vectors",
		Long: `Print one line per node: its id, then its numbers, separated by spaces. A NODE of - reads ids
from standard input, one per line. Nodes without a vector are named in the error, after the
others are printed.`,
		Example: `  gelsumm vector db ada bob
  gelsumm vector db - --json < ids.txt`,
		Args: arguments(2, -1),
	}
	read, asJSON := addReadFlags(command), addJSONFlag(command)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		ids, err := a.nodeArguments(ctx, args[1:])
		if err != nil {
			return err
		}
		return a.readDB(args[0], func(db *query.DB) error {
			const batchSize = 4096
			var failures []error
			for batch := range slices.Chunk(ids, batchSize) {
				vectors, err := db.Vectors(ctx, batch, read.options()...)
				if err != nil && !isNodeError(err) {
					return err
				}
				failures = append(failures, err)
				for i, vector := range vectors {
					if err := a.printVector(batch[i], vector, *asJSON); err != nil {
						return err
					}
				}
			}
			return errors.Join(failures...)
		})
	})
	return command
}

func (a *app) printVector(id string, vector []float32, asJSON bool) error {
	switch {
	case vector == nil:
		return nil
	case asJSON:
		return a.printJSON(struct {
			ID     string    `json:"id"`
			Vector []float32 `json:"vector"`
		}{id, vector})
	}
	if err := checkCell(id); err != nil {
		return err
	}
	a.stderr.clear()
	_, err := a.stdout.Write(append(floattext.Append(append(a.stdout.AvailableBuffer(), id...), ' ', vector), '\n'))
	return err
}
