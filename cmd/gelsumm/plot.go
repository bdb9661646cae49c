package main

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
	"github.com/gelsumm/gelsumm/query/plot"
)

var plotFormats = []string{"html", "svg", "png", "tsv", "csv", "jsonl", "parquet", "graphml"}

func init() { register(newPlot) }

type plotFlags struct {
	output, format string
	options        plot.Options
	read           *readFlags
}

func newPlot(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "plot DB -o FILE",
		Short: "Draw the vectors in two dimensions, as a web page or a picture",
		Long: `Draw a dot for each node by t-SNE, so that nodes with similar vectors lie together. A large
graph is sampled. The file's extension chooses what is written: .html is a map to explore,
in one page that loads nothing; .svg and .png are pictures; .tsv, .csv, .jsonl and .parquet
hold the coordinates; and .graphml holds them with the edges, for Gephi. No file holds a
property unless --show or --properties asks for it.`,
		Example: `  gelsumm plot db -o map.html --show title
  gelsumm plot db --color kind --sample 20000 -o nodes.png
  gelsumm plot db --kind book -k 12 -o books.csv`,
		Args: arguments(1, 1),
	}
	f, flags := &plotFlags{read: addReadFlags(command)}, command.Flags()
	addOutputFlag(command, &f.output)
	flags.StringVar(&f.format, "format", "", "one of "+strings.Join(plotFormats, ", ")+" (default by extension)")
	flags.StringVar((*string)(&f.options.Color), "color", "", "colour by label, kind, cluster or none (default label if there are any, else kind)")
	flags.IntVar(&f.options.Sample, "sample", plot.DefaultSample, "the most `nodes` to draw")
	flags.StringArrayVar(&f.options.Kinds, "kind", nil, "draw only nodes of this `kind`; may be repeated")
	flags.IntVarP(&f.options.K, "clusters", "k", 0, "the `number` of clusters (default suits the graph)")
	flags.Float64Var(&f.options.Perplexity, "perplexity", plot.DefaultPerplexity, "about how many neighbours a dot stays near")
	flags.Uint64Var(&f.options.Seed, "seed", 0, "seeds the sample and the layout")
	flags.StringSliceVar(&f.options.Show, "show", nil, "put the properties with these `names` in an html or graphml file")
	flags.BoolVar(&f.options.Properties, "properties", false, "put all properties of the nodes drawn in an html or graphml file")
	flags.Bool("no-properties", true, "leave the nodes' properties out of the file")
	_ = flags.MarkHidden("no-properties") // the flag exists
	command.MarkFlagsMutuallyExclusive("show", "properties", "no-properties")
	complete(command, "format", plotFormats...)
	complete(command, "color", "label", "kind", "cluster", "none")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if f.output == "-" {
			f.format = cmp.Or(f.format, "svg")
		}
		f.format = cmp.Or(f.format, strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(strings.ToLower(f.output), ".gz")), "."))
		if f.format == "htm" {
			f.format = "html"
		}
		if err := cmp.Or(requireOutputOutside(args[0], f.output), f.check(flags.Changed("clusters"))); err != nil {
			return err
		}
		return a.writeOutput(f.output, func(w io.Writer) error { return a.plot(ctx, args[0], f, w) })
	})
	return command
}

// check also refuses the zeros that plot.Options takes for defaults.
func (f *plotFlags) check(hasK bool) error {
	switch {
	case !slices.Contains(plotFormats, f.format):
		return wrongCallf("format is %q; choose one of %s, by the file's extension or with --format", f.format, strings.Join(plotFormats, ", "))
	case (f.options.Properties || len(f.options.Show) > 0) && f.format != "html" && f.format != "graphml":
		return wrongCallf("the format %s holds no properties; leave out --show and --properties, or write html or graphml", f.format)
	case f.options.Sample == 0:
		return wrongCallf("sample is 0; it must be from 1 to %d", plot.MaxSample)
	case f.options.Perplexity == 0:
		return wrongCallf("perplexity is 0; it must be from 1 to %d", plot.MaxPerplexity)
	case hasK && f.options.K < 1:
		return wrongCallf("k is %d; it must be at least 1, or left out to have it chosen", f.options.K)
	}
	return f.options.Check()
}

func (a *app) plot(ctx context.Context, dir string, f *plotFlags, w io.Writer) error {
	o := f.options
	o.Model, o.NoTrain, o.Threads, o.Progress = f.read.model, f.read.noTrain, a.threads, a.progress
	o.Cluster, o.Edges = f.format != "svg" && f.format != "png", f.format == "graphml"
	if o.K > 0 {
		o.Color = cmp.Or(o.Color, plot.ByCluster)
	}
	var sample *plot.Sample
	err := a.readDB(dir, func(db *query.DB) (err error) {
		sample, err = plot.Read(ctx, db, o)
		return err
	})
	if err != nil {
		return err
	}
	m, err := sample.Layout(ctx)
	if err != nil {
		return err
	}
	m.Title = filepath.Base(dir)
	legible := true
	switch f.format {
	case "html":
		err = m.WriteHTML(w)
	case "svg":
		err = m.WriteSVG(w)
	case "png":
		legible, err = m.WritePNG(w)
	case "graphml":
		err = writeMapAsGraphML(ctx, w, m)
	default:
		err = graphio.WritePoints(ctx, w, graphio.Format(f.format), slices.Values(pointsOf(m)))
	}
	if err != nil {
		return err
	}
	a.report("drew %d of %s", len(m.Dots), count(m.Nodes, "node"))
	if m.LeftOut > 0 {
		a.report("left out %s without a vector", count(m.LeftOut, "node"))
	}
	if !legible {
		a.report("the PNG's font lacks some characters of the legend; an SVG shows every script")
	}
	return nil
}

// writeMapAsGraphML writes the graph between the dots, by way of a copy in memory.
func writeMapAsGraphML(ctx context.Context, w io.Writer, m *plot.Map) error {
	options := graphio.GraphMLOptions{Clusters: map[string]int{}, Coordinates: map[string][2]float64{}}
	for _, dot := range m.Dots {
		options.Coordinates[dot.ID] = [2]float64{dot.X, dot.Y}
		if dot.Cluster != plot.NoCluster {
			options.Clusters[dot.ID] = dot.Cluster
		}
	}
	drawn, err := query.Open("", &query.Options{InMemory: true})
	if err != nil {
		return err
	}
	if _, err = drawn.Import(ctx, m.Load, nil); err == nil {
		err = drawn.View(ctx, func(graph *query.Snapshot) error { return graphio.WriteGraphML(ctx, w, graph, options) })
	}
	return cmp.Or(err, drawn.Close())
}

func pointsOf(m *plot.Map) []graphio.Point {
	points := make([]graphio.Point, len(m.Dots))
	for i, dot := range m.Dots {
		points[i] = graphio.Point{ID: dot.ID, X: dot.X, Y: dot.Y, Kind: dot.Kind, Cluster: dot.Cluster}
		if len(dot.Labels) > 0 {
			points[i].Label = dot.Labels[0]
		}
	}
	return points
}
