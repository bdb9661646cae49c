package graphio

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
)

// Files are the paths of the files that together make up a graph. A path such as book.xlsx#Edges,
// which names no file itself, sets [Options.Part] for the file before the #.
type Files struct {
	Nodes, Edges, Features, Labels, Split, Partition []string

	// Superedges are edge files over the supernodes of Partition, for [query.Loader.AddSuperedge].
	Superedges []string

	// Options describe the edge files, or the others if there are no edge files. ID, Label, Kind,
	// Properties, IntegerIDs and Decimal always apply to the others too. Name and RowIDs are set for each file.
	Options Options

	// KindOf gives, by path, the kind of the nodes that a file other than an edge file names, in place of Options.Kind.
	KindOf map[string]string

	// Open calls read on the contents of a path. If it is nil, paths name files. Errors and reports
	// call the path "-" standard input, for an Open that treats it so.
	Open func(path string, read func(io.Reader) error) error

	// Report, unless it is nil, is called after each file has been read. The last file's notes
	// end with the warnings about the ids of all the files.
	Report func(Report)

	// HasEdge, unless it is nil, reports whether a node has an edge in the graph that is being added to.
	// It spares labels for such nodes the warning that they match no edge.
	HasEdge func(id string) bool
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

// Load reads every file into the loader of an import. The node files come first, so that nodes keep
// their order, which also names the rows of a .npy matrix or a table without ids.
func (f Files) Load(ctx context.Context, loader *query.Loader) error {
	labels, unread := labelRecorder{loader, map[string]bool{}}, len(f.Paths())
	nodes := &nodeRecorder{TypedSink: labels, wanted: len(f.Features)+len(f.Edges) > 0}
	edgeLayout, layout := f.Options, f.Options
	if len(f.Edges) > 0 {
		layout = Options{ID: layout.ID, Label: layout.Label, Kind: layout.Kind, IntegerIDs: layout.IntegerIDs, Decimal: layout.Decimal}
	}
	edgeLayout.Properties, layout.Properties = nil, nil
	unlabelled, nodeLayout := layout, layout
	unlabelled.Label = ""
	if len(f.Labels) > 0 {
		nodeLayout = unlabelled
	}
	nodeLayout.Properties = f.Options.Properties
	if len(f.Nodes) > 1 {
		nodeLayout.sharedProperties = map[string]bool{}
	}
	readPartition := func(ctx context.Context, r io.Reader, _ Sink, o Options) (Report, error) {
		return ReadPartition(ctx, r, loader.SetSupernode, o)
	}
	superedges := &superedgeSink{loader: loader}
	for _, group := range []struct {
		paths   []string
		read    func(context.Context, io.Reader, Sink, Options) (Report, error)
		sink    Sink
		options Options
	}{
		{f.Nodes, ReadNodes, nodes, nodeLayout},
		{f.Edges, ReadEdges, loader, edgeLayout},
		{f.Features, ReadFeatures, loader, unlabelled},
		{f.Labels, ReadLabels, labels, layout},
		{f.Split, ReadSplit, loader, unlabelled},
		{f.Partition, readPartition, loader, unlabelled},
		{f.Superedges, ReadEdges, superedges, Options{IntegerIDs: layout.IntegerIDs, Decimal: layout.Decimal}},
	} {
		for _, path := range group.paths {
			options := group.options
			options.Name, options.Kind = pathName(path), cmp.Or(f.KindOf[path], options.Kind)
			options.RowIDs = nodes.ofKind(options.Kind)
			if file, part := splitPart(path); part != "" {
				path, options.Part = file, part
			}
			err := f.open(path, func(r io.Reader) error {
				report, err := group.read(ctx, r, group.sink, options)
				unread--
				if err == nil && f.Report != nil {
					if unread == 0 {
						report.Notes = append(report.Notes, f.idNotes(loader, labels.labelled)...)
					}
					f.Report(report)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	if len(f.Superedges) > 0 && !superedges.given {
		return fmt.Errorf("%s holds no superedges", pathName(f.Superedges[0]))
	}
	for _, choice := range nodeLayout.Properties {
		if len(f.Nodes) != 1 && choice != infer.AllProperties && !nodeLayout.sharedProperties[choice] {
			return fmt.Errorf("--properties %s: no table given to --nodes has such a column", choice)
		}
	}
	return nil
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

// nodeRecorder notes the order of the nodes, which names the rows of a .npy matrix.
type nodeRecorder struct {
	TypedSink
	wanted bool
	ids    []string
}

func (r *nodeRecorder) AddNode(id string) error {
	if r.wanted {
		r.ids = append(r.ids, strings.Clone(id))
	}
	return r.TypedSink.AddNode(id)
}

// ofKind returns the ids so far, or those of one kind as its files spell them.
func (r *nodeRecorder) ofKind(kind string) (ids []string) {
	if kind == "" {
		return r.ids
	}
	for _, id := range r.ids {
		if bare, ok := strings.CutPrefix(id, kind+":"); ok {
			ids = append(ids, bare)
		}
	}
	return ids
}

// labelRecorder notes which nodes are given labels.
type labelRecorder struct {
	TypedSink
	labelled map[string]bool
}

func (r labelRecorder) AddLabel(id, label string) error {
	if !r.labelled[id] {
		r.labelled[strings.Clone(id)] = true
	}
	return r.TypedSink.AddLabel(id, label)
}
