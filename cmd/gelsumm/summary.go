package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newSummary) }

func newSummary(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "summary DB",
		Short: "Print each node's supernode",
		Long: `Print node<TAB>supernode for the summary of the model trained last, or for the graph's
default summary. It trains nothing. "gelsumm export --what summary" writes the superedges.`,
		Example: "  gelsumm summary db | head",
		Args:    arguments(1, 1),
	}
	read, asJSON := addReadFlags(command), addJSONFlag(command)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		return a.readDB(args[0], func(db *query.DB) error {
			return db.View(ctx, func(snapshot *query.Snapshot) error {
				summary, err := snapshot.Summary(read.model)
				if err != nil {
					return err
				}
				for id, supernode := range summary.Supernodes {
					if *asJSON {
						err = a.printJSON(struct {
							Node      string `json:"node"`
							Supernode int    `json:"supernode"`
						}{id, supernode})
					} else {
						err = a.printRow(id, strconv.Itoa(supernode))
					}
					if err != nil {
						return err
					}
				}
				return nil
			})
		})
	})
	return command
}
