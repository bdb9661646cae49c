package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

var vectorFormats = []string{"word2vec", "word2vec-binary", "tsv", "csv", "jsonl", "parquet", "npz"}

func init() { register(newExport) }

func newExport(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "export DB -o FILE",
		Short: "Write all vectors, or the graph, its nodes or its summary, to a file",
		Long: `Write all vectors in the format of the file's extension: .txt (word2vec text), .bin
(word2vec binary), .tsv, .csv, .jsonl, .parquet or .npz. A further .gz compresses it.
A node without an edge gets zeros. A .graphml file gets the whole graph, for Gephi or networkx.`,
		Example: `  gelsumm export db -o vectors.txt
  gelsumm export db --what graph -o edges.parquet
  gelsumm export db --what nodes -o nodes.csv
  gelsumm export db --clusters 8 -o graph.graphml`,
		Args: arguments(1, 1),
	}
	var output, chosen, what string
	addOutputFlag(command, &output)
	command.Flags().StringVar(&chosen, "format", "", "word2vec, word2vec-binary, tsv, csv, jsonl, parquet, npz, edgelist or graphml (default by extension)")
	command.Flags().StringVar(&what, "what", "vectors", "vectors, nodes, or the edges of the graph or the summary")
	complete(command, "format", append([]string{"edgelist", "graphml"}, vectorFormats...)...)
	complete(command, "what", "vectors", "graph", "nodes", "summary")
	read, asJSON := addReadFlags(command), addJSONFlag(command)
	clusters := addClustersFlag(command)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		switch graphML, clustered := namesGraphML(output, chosen), command.Flags().Changed("clusters"); {
		case clustered && (!graphML || *clusters < 0):
			return wrongCallf("--clusters takes a number from 0, and needs a .graphml file; gelsumm cluster prints clusters alone")
		case graphML && (*asJSON || what != "graph" && command.Flags().Changed("what")):
			return wrongCallf("GraphML holds the whole graph; leave out --what and --json")
		case graphML:
			if err := requireOutputOutside(args[0], output); err != nil {
				return wrongCall{err}
			}
			return a.exportGraphML(ctx, args[0], output, *clusters, read.options())
		}
		formatOf := graphio.EdgeFormat
		switch what {
		case "vectors":
			formatOf = graphio.VectorFormat
		case "nodes":
			formatOf = graphio.NodeFormat
		case "graph", "summary":
		default:
			return wrongCallf("what is %q; choose from vectors, graph, nodes, summary", what)
		}
		if *asJSON {
			chosen = cmp.Or(chosen, string(graphio.JSONLines))
		}
		format, err := formatOf(output, graphio.Format(chosen))
		if err := cmp.Or(requireOutputOutside(args[0], output), err); err != nil {
			return wrongCall{err}
		}
		if what != "vectors" {
			return a.readDB(args[0], func(db *query.DB) error {
				return a.writeOutput(output, func(w io.Writer) error { return a.exportGraph(ctx, db, w, format, what, read.model) })
			})
		}
		return a.writeVectors(ctx, output, format, func() (embedding *query.Embedding, err error) {
			err = a.readDB(args[0], func(db *query.DB) error {
				embedding, err = db.Export(ctx, read.options()...)
				return err
			})
			return embedding, err
		})
	})
	return command
}

// writeVectors opens the output before it calls compute, so that a bad path costs no work.
func (a *app) writeVectors(ctx context.Context, path string, format graphio.Format, compute func() (*query.Embedding, error)) error {
	var embedding *query.Embedding
	err := a.writeOutput(path, func(w io.Writer) (err error) {
		embedding, err = compute()
		if err != nil {
			return err
		}
		return graphio.WriteVectors(ctx, w, format, embedding)
	})
	if err != nil {
		return err
	}
	a.report("wrote %s of %s as %s, from %s", count(embedding.Len(), "vector"), count(embedding.Dim(), "number"), format, embedding.Settings().Model)
	if settings := embedding.Settings(); settings.Supervised() {
		a.report("%s learned these vectors from labels, so they reveal the training labels; --model chooses another", settings.Model)
	}
	noSignal, notEmbedded := embedding.Zeros()
	if noSignal > 0 {
		lacking := "edge that shapes the vectors"
		if embedding.Settings().Model == "features" {
			lacking = "features"
		}
		a.report("wrote zeros for %s with no %s", count(noSignal, "node"), lacking)
	}
	if notEmbedded > 0 {
		a.report("wrote zeros for %s not embedded yet; gelsumm train embeds them", count(notEmbedded, "node"))
	}
	return nil
}

func (a *app) exportGraph(ctx context.Context, db *query.DB, w io.Writer, format graphio.Format, what, model string) error {
	return db.View(ctx, func(snapshot *query.Snapshot) error {
		switch what {
		case "nodes":
			return graphio.WriteNodes(ctx, w, format, snapshot)
		case "summary":
			summary, err := snapshot.Summary(model)
			if err != nil {
				return err
			}
			return graphio.WriteSuperedges(ctx, w, format, summary.Superedges)
		}
		return graphio.WriteEdges(ctx, w, format, snapshot)
	})
}
