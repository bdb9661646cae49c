package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newStats) }

func newStats(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "stats DB",
		Short:   "Describe a graph, its summary and its models",
		Example: "  gelsumm stats db --json",
		Args:    arguments(1, 1),
	}
	asJSON := addJSONFlag(command)
	command.RunE = a.action(func(_ context.Context, args []string) error {
		return a.readDB(args[0], func(db *query.DB) error {
			s, err := db.Stats()
			if err != nil {
				return err
			}
			if *asJSON {
				return a.printJSON(s)
			}
			line := func(key, format string, args ...any) { // a failure stays in the buffer until it is flushed
				fmt.Fprintf(a.stdout, "%-19s %s\n", key, fmt.Sprintf(format, args...))
			}
			line("graph", "%s", s.Graph)
			line("nodes", "%d", s.Nodes)
			line("edges", "%d", s.Edges)
			line("supernodes", "%d", s.Supernodes)
			line("superedges", "%d", s.Superedges)
			line("ratio", "%.4g", s.Ratio)
			line("kl_error", "%.1f", s.KLError)
			line("description_length", "%.1f", s.DescriptionLength)
			line("stopped_short", "%t", s.StoppedShort)
			for _, m := range s.Models {
				line("model", "%s: %s, generation %d, drift %.3g, stale %t, device %s",
					m.Settings.Model, describeSettings(m.Settings), m.Generation, m.Drift, m.Stale, cmp.Or(m.Device, "none"))
				if m.Settings.Supervised() {
					line("fit", "%s: %s", m.Settings.Model, describeFit(m.Fit))
				}
			}
			return nil
		})
	})
	return command
}
