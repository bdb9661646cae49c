package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

// mostReported is how many clusters the report describes: a screenful.
const mostReported = 20

func init() { register(newCluster) }

func newCluster(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "cluster DB",
		Short: "Group the nodes whose vectors are alike",
		Long: `Print node<TAB>cluster for every node that has a vector. Clusters are numbered from 0, the
largest first. Without -k there is one for each sizeable community of the graph. The report
describes the largest clusters by size, commonest labels and typical members.`,
		Example: `  gelsumm cluster db > clusters.tsv
  gelsumm cluster db -k 12 --kind book --describe`,
		Args: arguments(1, 1),
	}
	k := command.Flags().IntP("clusters", "k", 0, "the `number` of clusters (default suits the graph)")
	describe := command.Flags().Bool("describe", false, "print a row for each cluster instead: cluster, size, labels, typical members")
	kinds := command.Flags().StringArray("kind", nil, "cluster only nodes of this `kind`; may be repeated")
	read, asJSON := addReadFlags(command), addJSONFlag(command)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if command.Flags().Changed("clusters") && *k < 1 {
			return wrongCallf("k is %d; it must be at least 1, or left out to have it chosen", *k)
		}
		var clustering *query.Clustering
		err := a.readDB(args[0], func(db *query.DB) (err error) {
			clustering, err = db.Cluster(ctx, *k, withKinds(read.options(), *kinds)...)
			return err
		})
		if err != nil {
			return err
		}
		if *describe {
			a.reportClustering(clustering, 0)
			return a.printClusters(clustering, *asJSON)
		}
		if err := a.printMembers(clustering, *asJSON); err != nil {
			return err
		}
		err = a.stdout.Flush() // so that on a terminal the report comes last
		a.reportClustering(clustering, mostReported)
		return err
	})
	return command
}

func withKinds(options []query.ReadOption, kinds []string) []query.ReadOption {
	if len(kinds) == 0 {
		return options
	}
	return append(options, query.OfKind(kinds...))
}

func (a *app) printMembers(c *query.Clustering, asJSON bool) (err error) {
	type member struct {
		ID      string `json:"node"`
		Cluster int    `json:"cluster"`
	}
	for id, number := range c.All() {
		if asJSON {
			err = a.printJSON(member{id, number})
		} else {
			err = a.printRow(id, strconv.Itoa(number))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printClusters(c *query.Clustering, asJSON bool) (err error) {
	type numbered struct {
		Number int `json:"cluster"`
		query.Cluster
	}
	for number, cluster := range c.Clusters {
		if asJSON {
			err = a.printJSON(numbered{number, cluster})
		} else {
			err = a.printRow(strconv.Itoa(number), strconv.Itoa(cluster.Size), listLabels(cluster, "%s (%d)"), strings.Join(cluster.Typical, ", "))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listLabels spells each of a cluster's labels, and its count, in this format.
func listLabels(cluster query.Cluster, format string) string {
	var labels []string
	for _, l := range cluster.Labels {
		labels = append(labels, fmt.Sprintf(format, l.Label, l.Nodes))
	}
	return strings.Join(labels, ", ")
}

// reportClustering describes up to most clusters, quoting users' text so that it cannot steer a terminal.
func (a *app) reportClustering(c *query.Clustering, most int) {
	const brief = 3 // labels and members, so that a cluster fits a line
	a.report("%s of %s's vectors", count(len(c.Clusters), "cluster"), c.Model)
	for number, cluster := range c.Clusters[:min(len(c.Clusters), most)] {
		line := fmt.Sprintf("%3d: %s", number, count(cluster.Size, "node"))
		cluster.Labels = cluster.Labels[:min(len(cluster.Labels), brief)]
		if len(cluster.Labels) > 0 {
			line += "; labels " + listLabels(cluster, "%.40q (%d)")
		}
		a.report("%s; typical %s", line, strings.Trim(fmt.Sprintf("%.40q", cluster.Typical[:min(len(cluster.Typical), brief)]), "[]"))
	}
	if most > 0 && len(c.Clusters) > most {
		a.report("and %d more; --describe lists them all", len(c.Clusters)-most)
	}
	if c.LeftOut > 0 {
		a.report("left out %s without a vector", count(c.LeftOut, "node"))
	}
}
