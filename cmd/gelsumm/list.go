package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newList) }

func newList(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "list DB",
		Aliases: []string{"ls"},
		Short:   "List a database's graphs and their models",
		Long:    "Print graph<TAB>nodes<TAB>edges<TAB>models; the model trained last comes last.",
		Example: "  gelsumm list db",
		Args:    arguments(1, 1),
	}
	asJSON := addJSONFlag(command)
	command.RunE = a.action(func(_ context.Context, args []string) error {
		return a.readDB(args[0], func(db *query.DB) error {
			return a.eachGraph(db, func(_ string, graph *query.DB) error {
				stats, err := graph.Stats()
				if err != nil {
					return err
				}
				if *asJSON {
					return a.printJSON(stats)
				}
				var models []string
				for _, m := range stats.Models {
					models = append(models, m.Settings.Model)
				}
				return a.printRow(stats.Graph, strconv.Itoa(stats.Nodes), strconv.Itoa(stats.Edges), strings.Join(models, ","))
			})
		})
	})
	return command
}

// eachGraph calls use on the graph that --graph names, or else on all of them.
func (a *app) eachGraph(db *query.DB, use func(name string, graph *query.DB) error) error {
	if a.graph != "" {
		return use(a.graph, db)
	}
	names, err := db.Graphs()
	if err != nil {
		return err
	}
	for _, name := range names {
		graph, err := db.Graph(name)
		if err != nil {
			return err
		}
		if err := use(name, graph); err != nil {
			return err
		}
	}
	return nil
}
