package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

// shownEdges is how many edges a dry run prints, to show the ids as they would be stored.
const shownEdges = 5

// dryRun imports the files into a database in memory, and prints how they were read and what they hold.
func (a *app) dryRun(ctx context.Context, files *graphFiles) error {
	options := a.options()
	options.InMemory, options.Connect = true, false
	db, err := query.Open("", options)
	if err != nil {
		return err
	}
	defer db.Close()
	files.Report = func(report graphio.Report) { fmt.Fprintln(a.stdout, report) } // a failure stays in the buffer until it is flushed
	report, err := files.Import(ctx, db, files.importOptions())
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "would keep %s and %s, merge %s, and drop %s and %s\n", count(report.Nodes, "node"), count(report.Edges, "edge"),
		count(report.Duplicates, "duplicate"), count(report.SelfLoops, "self loop"), count(report.ZeroWeights, "zero weight"))
	return db.View(ctx, func(s *query.Snapshot) error {
		a.printNodeCounts(s)
		a.printEdgeCounts(s)
		a.report("a dry run: nothing was stored")
		return nil
	})
}

func (a *app) printNodeCounts(s *query.Snapshot) {
	nodes := map[string]int{}
	for node := range s.Nodes() {
		indices, _ := s.Features(node.ID)
		for what, has := range map[string]bool{
			"of the kind " + displayName(node.Kind): node.Kind != "", "with labels": len(node.Labels) > 0,
			"in the split " + node.Split: node.Split != "", "with features": len(indices) > 0,
		} {
			if has {
				nodes[what]++
			}
		}
		for name := range s.Properties(node.ID) {
			nodes["with the property "+displayName(name)]++
		}
	}
	for _, what := range slices.Sorted(maps.Keys(nodes)) {
		fmt.Fprintf(a.stdout, "%s %s\n", count(nodes[what], "node"), what)
	}
}

func (a *app) printEdgeCounts(s *query.Snapshot) {
	timed := false
	for _, t := range s.Types() {
		name := "with no type"
		if t.Name != "" {
			name = "of the type " + displayName(t.Name)
		}
		fmt.Fprintf(a.stdout, "%s %s, %s%s\n", count(t.Edges, "edge"), name, describeDirection(t), describeMeaning(t))
		timed = timed || t.Timed > 0
	}
	var earliest, latest time.Time
	shown := 0
	for edge := range s.TypedEdges() {
		shown++
		if shown <= shownEdges {
			link := map[bool]string{false: "--", true: "->"}[edge.Directed]
			fmt.Fprintf(a.stdout, "edge %q %s %q, weight %s\n", edge.Source, link, edge.Target, formatValue(edge.Weight))
		} else if !timed {
			break
		}
		if !edge.Time.IsZero() && (earliest.IsZero() || edge.Time.Before(earliest)) {
			earliest = edge.Time
		}
		if edge.Time.After(latest) {
			latest = edge.Time
		}
	}
	if timed {
		fmt.Fprintf(a.stdout, "times from %s to %s\n", earliest.Format(time.RFC3339), latest.Format(time.RFC3339))
	}
}
