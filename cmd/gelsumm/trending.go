package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newTrendingCommand) }

func newTrendingCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "trending DB",
		Short: "Print the nodes that have gained the most edges lately",
		Long: `Print node<TAB>score, highest first. With --window the score is the number of the node's edges in
that time, up to the graph's latest. Without it, every edge counts, and less as it ages.
It needs no model, and sees every write.`,
		Example: `  gelsumm trending db --kind item
  gelsumm trending db --type bought --window 24h --where in_stock --vary brand=2`,
		Args: arguments(1, 1),
	}
	flags, edges := addListFlags(command), addEdgeTypeFlags(command, "count edges of this `type` (default the most frequent type of interest)",
		"for a directed type: out counts the edges that reach a node; in counts those that leave it")
	rules := addRuleFlags(command, flags.properties)
	window := command.Flags().String("window", "", "count only the edges of this last `duration`, such as 90m, 12h, 30d or 2w")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		options, err := a.listOptions(ctx, flags, edges, rules)
		if err != nil {
			return err
		}
		if command.Flags().Changed("window") {
			length, err := parseKeep(*window)
			if err != nil || length == 0 {
				return wrongCallf("--window is %.40q; give a duration from 1ms to 290 years, such as 90m, 12h, 30d or 2w", *window)
			}
			options = append(options, query.Window(length))
		}
		return a.search(ctx, args[0], flags, func(db *query.DB) error {
			boost, err := rules.boostOption(ctx, db)
			if err != nil {
				return err
			}
			var unknown []string
			hits, err := db.Trending(ctx, flags.k, append(options, boost, query.ReportUnknown(&unknown))...)
			a.reportUnknown("--among has", unknown)
			for i := 0; i < len(hits) && err == nil; i++ {
				err = a.printTrending(hits[i], flags)
			}
			return err
		})
	})
	return command
}

func (a *app) printTrending(hit query.Hit, flags *searchFlags) error {
	if err := flags.properties.check(); err != nil {
		return err
	}
	if *flags.asJSON {
		return a.printJSON(struct {
			query.Hit
			Properties query.Properties `json:"properties,omitzero"`
		}{hit, flags.properties.shown(hit.ID)})
	}
	return a.printRow(append([]string{hit.ID, strconv.FormatFloat(hit.Score, 'f', 6, 64)}, flags.properties.cells(hit.ID)...)...)
}
