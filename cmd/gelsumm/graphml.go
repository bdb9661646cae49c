package main

import (
	"context"
	"io"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

// noClusters is the value of export's --clusters when it is not given.
const noClusters = -1

func addClustersFlag(command *cobra.Command) *int {
	k := command.Flags().Int("clusters", noClusters, "in GraphML, give each node one of this `number` of clusters; 0 suits the graph")
	command.Flags().Lookup("clusters").DefValue = "0" // so that the help shows no default
	return k
}

// namesGraphML reports whether a format, or else the extension of a path, asks for GraphML.
func namesGraphML(path, format string) bool {
	return format == string(graphio.GraphML) || format == "" && strings.HasSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".graphml")
}

func (a *app) exportGraphML(ctx context.Context, dir, output string, clusters int, read []query.ReadOption) error {
	return a.readDB(dir, func(db *query.DB) error {
		return a.writeOutput(output, func(w io.Writer) error {
			var options graphio.GraphMLOptions
			if clusters != noClusters {
				clustering, err := db.Cluster(ctx, clusters, read...)
				if err != nil {
					return err
				}
				a.reportClustering(clustering, 0)
				options.Clusters = maps.Collect(clustering.All())
			}
			return db.View(ctx, func(graph *query.Snapshot) error { return graphio.WriteGraphML(ctx, w, graph, options) })
		})
	})
}
