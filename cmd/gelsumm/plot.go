package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/cmd/gelsumm/internal/scatter"
	"github.com/gelsumm/gelsumm/cmd/gelsumm/internal/tsne"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query"
)

const (
	maxPlotNodes  = 50_000
	maxPerplexity = 200
)

func init() { register(newPlot) }

type plotFlags struct {
	output, format, colour string
	sample                 int
	perplexity             float64
	seed                   uint64
	read                   *readFlags
}

func newPlot(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "plot DB -o FILE",
		Short: "Draw the vectors in two dimensions, as SVG or PNG",
		Long: `Draw a dot for each node by t-SNE, so that nodes with like vectors lie together.
A large graph is sampled. In an SVG, pointing at a dot shows its id.`,
		Example: `  gelsumm plot db -o nodes.svg
  gelsumm plot db --color kind --sample 20000 -o nodes.png`,
		Args: arguments(1, 1),
	}
	f, flags := &plotFlags{read: addReadFlags(command)}, command.Flags()
	addOutputFlag(command, &f.output)
	flags.StringVar(&f.format, "format", "", "svg or png (default by extension)")
	flags.StringVar(&f.colour, "color", "", "colour by label, kind or none (default label if there are any, else kind)")
	flags.IntVar(&f.sample, "sample", 5000, "the most `nodes` to draw")
	flags.Float64Var(&f.perplexity, "perplexity", 30, "about how many neighbours a dot stays near")
	flags.Uint64Var(&f.seed, "seed", 0, "seeds the sample and the layout")
	complete(command, "format", "svg", "png")
	complete(command, "color", "label", "kind", "none")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if f.output == "-" {
			f.format = cmp.Or(f.format, "svg")
		}
		f.format = cmp.Or(f.format, strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(strings.ToLower(f.output), ".gz")), "."))
		if err := cmp.Or(requireOutputOutside(args[0], f.output), f.check()); err != nil {
			return err
		}
		return a.writeOutput(f.output, func(w io.Writer) error { return a.plot(ctx, args[0], f, w) })
	})
	return command
}

func (f *plotFlags) check() error {
	switch {
	case f.format != "svg" && f.format != "png":
		return wrongCallf("format is %q; name the file .svg or .png, or choose one of them with --format", f.format)
	case !slices.Contains([]string{"", "label", "kind", "none"}, f.colour):
		return wrongCallf("color is %q; choose from label, kind, none", f.colour)
	case f.sample < 1 || f.sample > maxPlotNodes:
		return wrongCallf("sample is %d; it must be from 1 to %d", f.sample, maxPlotNodes)
	case !(f.perplexity >= 1 && f.perplexity <= maxPerplexity):
		return wrongCallf("perplexity is %v; it must be from 1 to %d", f.perplexity, maxPerplexity)
	}
	return nil
}

func (a *app) plot(ctx context.Context, dir string, f *plotFlags, w io.Writer) error {
	var sample *vectorSample
	err := a.readDB(dir, func(db *query.DB) (err error) {
		sample, err = sampleVectors(ctx, db, f)
		return err
	})
	if err != nil {
		return err
	}
	title, dots, err := groupNodes(sample.nodes, f.colour)
	if err != nil {
		return err
	}
	dense.NormalizeRows(sample.vectors) // so that distance follows the cosine, as in similar
	points, err := tsne.Layout(ctx, sample.vectors, tsne.Options{Perplexity: f.perplexity, Seed: f.seed, Threads: a.threads, Progress: a.progress})
	if err != nil {
		return err
	}
	for i, point := range points {
		dots[i].X, dots[i].Y = point[0], point[1]
	}
	picture, legible := scatter.New(title, dots), true
	if f.format == "svg" {
		err = picture.WriteSVG(w)
	} else {
		legible, err = picture.WritePNG(w)
	}
	if err != nil {
		return err
	}
	a.report("drew %d of %s", len(dots), count(sample.all, "node"))
	if sample.zeros > 0 {
		a.report("left out %s without a vector", count(sample.zeros, "node"))
	}
	if !legible {
		a.report("the PNG's font lacks some characters of the legend; an SVG shows every script")
	}
	return nil
}

// vectorSample is a uniform sample of the nodes that have a vector.
type vectorSample struct {
	nodes      []query.Node
	vectors    dense.Matrix
	all, zeros int
}

func sampleVectors(ctx context.Context, db *query.DB, f *plotFlags) (*vectorSample, error) {
	embedding, err := db.Export(ctx, f.read.options()...)
	if err != nil {
		return nil, err
	}
	s := &vectorSample{vectors: dense.New(min(f.sample, embedding.Len()), embedding.Dim())}
	random := rand.New(rand.NewPCG(f.seed, 1))
	for id, vector := range embedding.All() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if s.all++; !slices.ContainsFunc(vector, func(x float32) bool { return x != 0 }) {
			s.zeros++
			continue
		}
		place := len(s.nodes)
		if place < f.sample {
			s.nodes = append(s.nodes, query.Node{})
		} else if place = random.IntN(s.all - s.zeros); place >= f.sample {
			continue
		}
		s.nodes[place].ID = id
		copy(s.vectors.Row(place), vector)
	}
	if len(s.nodes) == 0 {
		return nil, errors.New("no node has a vector, so there is nothing to draw")
	}
	s.vectors.Rows, s.vectors.Data = len(s.nodes), s.vectors.Data[:len(s.nodes)*embedding.Dim()]
	return s, db.View(ctx, func(snapshot *query.Snapshot) error {
		for i := range s.nodes {
			if node, exists := snapshot.Node(s.nodes[i].ID); exists {
				s.nodes[i] = node
			}
		}
		return nil
	})
}

// groupNodes returns a dot for each node, grouped by its first label or its kind, and which it was.
func groupNodes(nodes []query.Node, asked string) (by string, dots []scatter.Dot, err error) {
	if by = cmp.Or(asked, "kind"); asked == "" && slices.ContainsFunc(nodes, func(n query.Node) bool { return len(n.Labels) > 0 }) {
		by = "label"
	}
	dots = make([]scatter.Dot, len(nodes))
	for i, node := range nodes {
		if dots[i].Name = node.ID; by == "kind" {
			dots[i].Group = node.Kind
		} else if by == "label" && len(node.Labels) > 0 {
			dots[i].Group = node.Labels[0]
		}
	}
	if by == asked && by != "none" && !slices.ContainsFunc(dots, func(d scatter.Dot) bool { return d.Group != "" }) {
		return "", nil, fmt.Errorf("none of the nodes to draw has a %s; leave out --color", by)
	}
	return by, dots, nil
}
