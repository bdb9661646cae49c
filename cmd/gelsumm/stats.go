package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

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
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		return a.readDB(args[0], func(db *query.DB) error {
			s, err := db.Stats()
			if err != nil {
				return err
			}
			kinds, err := countKinds(ctx, db)
			if err != nil {
				return err
			}
			if *asJSON {
				return a.printJSON(struct {
					query.Stats
					Kinds map[string]int `json:"kinds,omitempty"`
				}{s, kinds})
			}
			line := func(key, format string, args ...any) { // a failure stays in the buffer until it is flushed
				fmt.Fprintf(a.stdout, "%-19s %s\n", key, fmt.Sprintf(format, args...))
			}
			line("graph", "%s", s.Graph)
			line("nodes", "%d", s.Nodes)
			for _, kind := range slices.Sorted(maps.Keys(kinds)) {
				line("kind", "%s: %s", displayName(kind), count(kinds[kind], "node"))
			}
			line("edges", "%d", s.Edges)
			for _, t := range s.Types {
				line("type", "%s: %s, %s, factor %s, keep %s%s",
					displayName(t.Name), count(t.Edges, "edge"), describeDirection(t), formatValue(t.Factor), formatKeep(t.Keep), describeMeaning(t))
			}
			line("supernodes", "%d", s.Supernodes)
			line("superedges", "%d", s.Superedges)
			line("ratio", "%.4g", s.Ratio)
			line("kl_error", "%.1f", s.KLError)
			line("description_length", "%.1f", s.DescriptionLength)
			line("stopped_short", "%t", s.StoppedShort)
			if s.Isolated > 0 {
				line("isolated", "%d", s.Isolated)
			}
			if s.RatioLowered && len(s.Models) == 0 {
				line("ratio_lowered", "%s", describeLoweredRatio(s.SummaryStats))
			}
			for _, m := range s.Models {
				line("model", "%s: %s, generation %d, drift %.3g, stale %t, device %s",
					m.Settings.Model, describeSettings(m.Settings), m.Generation, m.Drift, m.Stale, cmp.Or(m.Device, "none"))
				if m.Summary.RatioLowered {
					line("ratio_lowered", "%s: %s", m.Settings.Model, describeLoweredRatio(m.Summary))
				}
				if m.GPUFailure != "" {
					line("gpu_failure", "%s: %q", m.Settings.Model, m.GPUFailure)
				}
				if m.Settings.Supervised() {
					line("fit", "%s: %s", m.Settings.Model, describeTraining(m.Fit))
				}
			}
			return nil
		})
	})
	return command
}

// countKinds counts the nodes of each kind. Those without one are left out.
func countKinds(ctx context.Context, db *query.DB) (map[string]int, error) {
	kinds := map[string]int{}
	err := db.View(ctx, func(s *query.Snapshot) error {
		for node := range s.Nodes() {
			if node.Kind != "" {
				kinds[node.Kind]++
			}
		}
		return nil
	})
	return kinds, err
}

// displayName quotes the name of a kind or a type if it is empty, or would not print as it is.
func displayName(name string) string {
	if quoted := strconv.Quote(name); name == "" || quoted != `"`+name+`"` {
		return quoted
	}
	return name
}
