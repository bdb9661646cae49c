package main

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

// graphFiles are the files that make up a graph, and the flags that say how to read them.
type graphFiles struct {
	edges, nodes, features, labels, split, partition []string
	options                                          graphio.Options
	duplicates                                       string
}

func addGraphFileFlags(command *cobra.Command) *graphFiles {
	g := new(graphFiles)
	flags, o := command.Flags(), &g.options
	flags.StringArrayVar(&g.nodes, "nodes", nil, "a `file` of node ids, or a table with id, kind, label, split and feature columns")
	flags.StringArrayVar(&g.features, "features", nil, "a `file` of features: \"node index:value ...\", a table, or .npy")
	flags.StringArrayVar(&g.labels, "labels", nil, "a `file` of node and label")
	flags.StringArrayVar(&g.split, "split", nil, "a `file` of node and train, val or test")
	flags.StringArrayVar(&g.partition, "partition", nil, "a `file` of node and supernode, to use in place of the summarizer's")
	flags.StringVar(&g.duplicates, "duplicates", "max", "a repeated edge keeps the max of its weights, or their sum")
	flags.StringVar((*string)(&o.Format), "format", "", "the input's format: edgelist, tsv, csv, adjlist, mtx, jsonl, parquet, svm or npy")
	flags.StringVar(&o.Delimiter, "delimiter", "", "one character, or tab, comma, semicolon, space or none")
	flags.StringVar(&o.Header, "header", "", "whether the first row names the columns: yes or no")
	flags.StringVar(&o.Comments, "comments", "", "the `characters` that start a comment line, or none (default \"#%\")")
	flags.StringVar(&o.Decimal, "decimal", "", "the decimal mark: point or comma")
	flags.IntVar(&o.Skip, "skip", 0, "`lines` to pass over at the start")
	flags.StringVar(&o.Source, "source", "", "the `column` of an edge's first node, by name or position from 1")
	flags.StringVar(&o.Target, "target", "", "the `column` of an edge's second node")
	flags.StringVar(&o.Weight, "weight", "", "the `column` of an edge's weight, or none")
	flags.StringVar(&o.ID, "id-column", "", "the `column` of ids in a table of nodes, or none if row i is node i")
	flags.StringVar(&o.Label, "label-column", "", "the `column` of labels in a table of nodes")
	complete(command, "format", "edgelist", "tsv", "csv", "adjlist", "mtx", "jsonl", "parquet", "svm", "npy")
	complete(command, "delimiter", "tab", "comma", "semicolon", "space", "none")
	complete(command, "duplicates", "max", "sum")
	complete(command, "header", "yes", "no")
	complete(command, "decimal", "point", "comma")
	return g
}

func (g *graphFiles) paths() []string {
	return slices.Concat(g.nodes, g.edges, g.features, g.labels, g.split, g.partition)
}

// check refuses bad flags and missing files before any work.
func (g *graphFiles) check() error {
	if err := g.options.Validate(); err != nil {
		return wrongCall{err}
	}
	paths := g.paths()
	switch stdin := slices.Index(paths, "-"); {
	case g.duplicates != "max" && g.duplicates != "sum":
		return wrongCallf("duplicates is %q; choose from max, sum", g.duplicates)
	case len(paths) == 0:
		return wrongCallf("name a file to read, or - for standard input")
	case stdin >= 0 && slices.Contains(paths[stdin+1:], "-"):
		return wrongCallf("standard input can be read only once")
	}
	for _, path := range paths {
		if err := checkInput(path); err != nil {
			return err
		}
	}
	return nil
}

// readGraphFiles reads every file into sink, nodes first so that they keep their order.
func (a *app) readGraphFiles(ctx context.Context, g *graphFiles, sink *query.Loader) error {
	nodes := &nodeRecorder{Sink: sink, wanted: len(g.features) > 0}
	// The layout flags describe the edge files, or the others if there are no edge files.
	layout := g.options
	if len(g.edges) > 0 {
		layout = graphio.Options{ID: layout.ID, Label: layout.Label, Decimal: layout.Decimal}
	}
	unlabelled, nodeLayout := layout, layout
	if unlabelled.Label = ""; len(g.labels) > 0 {
		nodeLayout = unlabelled
	}
	readPartition := func(ctx context.Context, r io.Reader, _ graphio.Sink, o graphio.Options) (graphio.Report, error) {
		return graphio.ReadPartition(ctx, r, sink.SetSupernode, o)
	}
	for _, kind := range []struct {
		paths   []string
		read    func(context.Context, io.Reader, graphio.Sink, graphio.Options) (graphio.Report, error)
		sink    graphio.Sink
		options graphio.Options
	}{
		{g.nodes, graphio.ReadNodes, nodes, nodeLayout},
		{g.edges, graphio.ReadEdges, sink, g.options},
		{g.features, graphio.ReadFeatures, sink, unlabelled},
		{g.labels, graphio.ReadLabels, sink, layout},
		{g.split, graphio.ReadSplit, sink, unlabelled},
		{g.partition, readPartition, sink, unlabelled},
	} {
		for _, path := range kind.paths {
			kind.options.Name, kind.options.RowIDs = inputName(path), nodes.ids
			err := a.readInput(ctx, path, func(r io.Reader) error {
				report, err := kind.read(ctx, r, kind.sink, kind.options)
				if err == nil {
					a.report("%s", report)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// nodeRecorder notes the order of the nodes, which names the rows of a .npy matrix.
type nodeRecorder struct {
	graphio.Sink
	wanted bool
	ids    []string
}

func (r *nodeRecorder) AddNode(id string) error {
	if r.wanted {
		r.ids = append(r.ids, strings.Clone(id))
	}
	return r.Sink.AddNode(id)
}
