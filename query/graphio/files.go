package graphio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/idcheck"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/input"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/nodes"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
)

// Files are the paths of the files that together make up a graph. A path such as book.xlsx#Edges,
// which names no file itself, sets [Options.Part] for the file before the #.
type Files struct {
	Nodes, Edges, Features, Labels, Split, Partition []string

	// Superedges are edge files over the supernodes of Partition, for [query.Loader.AddSuperedge].
	Superedges []string

	// Options describe the edge files, or the others if there are no edge files. Those on ids, labels, properties,
	// numbers and the encoding always apply to the others too. Name and RowIDs are set for each file.
	Options Options

	// KindOf gives, by path, the kind of the nodes that a file other than an edge file names, in place of Options.Kind.
	KindOf map[string]string

	// Open calls read on the contents of a path. If it is nil, paths name files. Errors and reports
	// call the path "-" standard input, for an Open that treats it so.
	Open func(path string, read func(io.Reader) error) error

	// Report is called after each file has been read. The last file's notes end with the warnings about the
	// ids of all the files. If Report is nil, the notes go to [slog.Default] as warnings.
	Report func(Report)
}

// Paths returns the path of every file, in the order in which [Files.Load] reads them.
func (f Files) Paths() []string {
	paths := slices.Concat(f.Nodes, f.Edges, f.Features, f.Labels, f.Split, f.Partition, f.Superedges)
	for i, path := range paths {
		paths[i], _ = splitPart(path)
	}
	return paths
}

// splitPart cuts a path at the last # that has the path of a file before it.
func splitPart(path string) (file, part string) {
	for end := len(path); end > 0 && strings.Contains(path, source.PartMark); end = strings.LastIndex(path[:end], source.PartMark) {
		if info, err := os.Stat(path[:end]); err == nil && (end == len(path) || !info.IsDir()) {
			return path[:end], strings.TrimPrefix(path[end:], source.PartMark)
		}
	}
	return path, ""
}

// Import adds the files to a graph, all or nothing, as [query.DB.Import] does. options may be nil.
func (f Files) Import(ctx context.Context, db *query.DB, options *query.ImportOptions) (query.ImportReport, error) {
	return db.Import(ctx, func(loader *query.Loader) error {
		if len(f.Labels)+len(f.Nodes) == 0 {
			return f.Load(ctx, loader)
		}
		return db.View(ctx, func(stored *query.Snapshot) error { return f.load(ctx, loader, hasEdgeIn(stored)) })
	}, options)
}

// hasEdgeIn returns a test of whether a node has a stored edge, or nil if none has.
func hasEdgeIn(stored *query.Snapshot) func(id string) bool {
	if !slices.ContainsFunc(stored.Types(), func(t query.EdgeType) bool { return t.Edges > 0 }) {
		return nil
	}
	return func(id string) bool {
		for range stored.Neighbors(id) {
			return true
		}
		return false
	}
}

// Load reads every file into a loader, such as that of [query.Embed]. The node files come first, so that nodes
// keep their order, which also names the rows of a .npy matrix or a table without ids.
func (f Files) Load(ctx context.Context, loader *query.Loader) error { return f.load(ctx, loader, nil) }

func (f Files) load(ctx context.Context, loader *query.Loader, hasEdge func(id string) bool) error {
	labels, unread := labelRecorder{loader, map[string]bool{}}, len(f.Paths())
	order := &nodeRecorder{Sink: labels, wanted: len(f.Features)+len(f.Edges) > 0}
	edgeLayout, layout := f.Options, f.Options
	if len(f.Edges) > 0 {
		layout = f.Options.shared()
	}
	edgeLayout.Properties, layout.Properties, edgeLayout.NodeColumns, layout.NodeColumns = nil, nil, nil, nil
	unlabelled, nodeLayout := layout, layout
	unlabelled.Label = ""
	if len(f.Labels) > 0 {
		nodeLayout = unlabelled
	}
	nodeLayout.Properties, nodeLayout.NodeColumns = f.Options.Properties, f.Options.NodeColumns
	var spaces []string       // of ids, which the files of nodes declare
	var found map[string]bool // the chosen properties that one of several tables has
	if len(f.Nodes) > 1 {
		found = map[string]bool{}
	}
	listed := map[string][]string{} // the ids in each file of nodes, if there are edge files
	readNodes := func(ctx context.Context, r io.Reader, sink Sink, o Options) (Report, error) {
		return read(ctx, r, sink, input.Options(o).ForNodes(), func(in *input.Input, sink mapping.Sink) error {
			in.SharedProperties = found
			before := len(order.ids)
			err := nodes.Read(in, sink)
			if len(f.Edges) > 0 && len(order.ids) > before {
				listed[o.Name] = order.ids[before:]
			}
			if in.Kind != o.Kind {
				spaces = append(spaces, in.Kind)
			}
			return err
		})
	}
	superedges := &superedgeSink{Sink: new(query.Loader), loader: loader}
	for _, group := range []struct {
		paths   []string
		read    func(context.Context, io.Reader, Sink, Options) (Report, error)
		sink    Sink
		options Options
	}{
		{f.Nodes, readNodes, order, nodeLayout},
		{f.Edges, ReadEdges, loader, edgeLayout},
		{f.Features, ReadFeatures, loader, unlabelled},
		{f.Labels, ReadLabels, labels, layout},
		{f.Split, ReadSplit, loader, unlabelled},
		{f.Partition, ReadPartition, loader, unlabelled},
		{f.Superedges, ReadEdges, superedges, Options{IntegerIDs: layout.IntegerIDs, Decimal: layout.Decimal, Encoding: layout.Encoding, Kinds: []string{input.OneKind}, Verbatim: true}},
	} {
		for _, path := range group.paths {
			options := group.options
			options.Name, options.Kind = pathName(path), cmp.Or(f.KindOf[path], options.Kind)
			options.RowIDs = order.ofKind(options.Kind)
			if file, part := splitPart(path); part != "" {
				path, options.Part = file, part
			}
			err := f.open(path, func(r io.Reader) error {
				report, err := group.read(ctx, r, group.sink, options)
				unread--
				if err != nil {
					if !slices.Contains(f.Edges, path) {
						f.checkShared(err)
					}
					return err
				}
				if unread == 0 {
					report.Notes = slices.Concat(report.Notes, idcheck.Warnings(loader, labels.labelled, hasEdge), idcheck.Strangers(loader, listed, hasEdge))
				}
				f.report(ctx, report)
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	if len(f.Superedges) > 0 && !superedges.given {
		return fmt.Errorf("%s holds no superedges", pathName(f.Superedges[0]))
	}
	if err := idcheck.Spaces(loader, spaces); err != nil {
		return err
	}
	for _, choice := range nodeLayout.Properties {
		if len(f.Nodes) != 1 && choice != infer.AllProperties && !found[choice] {
			return fmt.Errorf("--properties %s: no table given to --nodes has such a column", choice)
		}
	}
	return nil
}

// shared returns the options that apply to every file.
func (o Options) shared() Options {
	shared := Options{
		ID: o.ID, Label: o.Label, Kind: o.Kind, LabelSeparator: o.LabelSeparator, Decimal: o.Decimal, Encoding: o.Encoding,
		IntegerIDs: o.IntegerIDs, SkipIncomplete: o.SkipIncomplete, Verbatim: o.Verbatim,
	}
	if len(o.Kinds) == 1 {
		shared.Kinds = o.Kinds
	}
	return shared
}

// checkShared corrects a question on a file of nodes, if its flags would describe other files.
func (f Files) checkShared(err error) {
	q, asked := errors.AsType[*question.Question](err)
	if !asked {
		return
	}
	fault, _ := errors.AsType[*Error](err)
	has := func(flag string) bool { return slices.Contains(question.Split(fault.Flags), flag) }
	switch {
	case len(f.Edges) > 0 && (has("--header") || has("--comments") || has("--time-format")):
		fault.Flags, q.Hints = "", append(q.Hints, "these flags would describe the edge files, so import this file on its own")
	case len(f.Paths())-len(f.Edges) > 1 && has("--id-column"):
		fault.Flags, q.Hints = "", append(q.Hints, "--id-column would describe every file of nodes, so import this file on its own")
	}
}

func (f Files) report(ctx context.Context, report Report) {
	if f.Report != nil {
		f.Report(report)
		return
	}
	for _, note := range report.Notes {
		slog.WarnContext(ctx, strings.TrimPrefix(note, "warning: "), "file", report.Name)
	}
}

func (f Files) open(path string, read func(io.Reader) error) error {
	if f.Open != nil {
		return f.Open(path, read)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}

func pathName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}
