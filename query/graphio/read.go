package graphio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/edges"
	"github.com/gelsumm/gelsumm/query/graphio/internal/input"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/nodes"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// A Sink takes what a reader finds. It is usually a [query.Loader], which describes each method. Naming a node
// adds it. A Sink must copy the strings and slices that it keeps.
type Sink interface {
	AddNode(id string) error
	AddTypedEdge(edge query.TypedEdge) error
	SetKind(id, kind string) error
	AddLabel(id, label string) error
	SetSplit(id, split string) error
	SetFeatures(id string, indices []uint32, values []float32) error
	SetProperty(id, name string, value any) error
	SetSupernode(id, supernode string) error

	DeclareType(edgeType string, directed bool) error
	DeclareMeaning(edgeType string, meaning query.Meaning) error
	Directed(edgeType string) bool
	Meaning(edgeType string) query.Meaning
}

// ReadEdges reads a whole graph (GraphML, GEXF, GML, Pajek, DOT, SIF, N-Quads or JSON), an edge list (delimited
// text, JSON Lines, Parquet or xlsx), an adjacency list, or a Matrix Market, NumPy or SciPy file. Any of them
// may be compressed or zipped, and an [os.File] may be a directory of Parquet parts. Repeats, self loops and
// zero weights are passed on for the sink to count. A non-finite weight is an error. So is a negative one, unless it
// is a dislike or the sink is a loader that sums duplicates.
func ReadEdges(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, input.Options(options), edges.Read)
}

// ReadNodes reads a list of ids, one per line, or a table whose header names an id column and any
// of kind, label and split. Its other columns of numbers are features, unless Options.Properties
// keeps them as properties. Sink.AddNode is called once per row, in order.
func ReadNodes(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, input.Options(options).ForNodes(), nodes.Read)
}

// ReadFeatures reads sparse lines of "node index:value ...", a NumPy or SciPy matrix with a row
// per node, or a table of an id and numbers.
func ReadFeatures(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, input.Options(options).ForNodes(), nodes.Features)
}

// ReadLabels reads rows of a node and a label. A node with several labels has a row for each, or
// a list in JSON Lines and Parquet.
func ReadLabels(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, input.Options(options).ForNodes(), nodes.Labels)
}

// ReadSplit reads rows of a node and its split: train, val or test.
func ReadSplit(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, input.Options(options).ForNodes(), nodes.Split)
}

// ReadPartition reads rows of a node and the name of its supernode.
func ReadPartition(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, input.Options(options).ForNodes(), nodes.Partition)
}

func read(ctx context.Context, r io.Reader, sink Sink, options input.Options, parse func(*input.Input, mapping.Sink) error) (Report, error) {
	r, again := source.Replay(r)
	report, err := input.Read(ctx, r, options, func(in *input.Input) error { return parse(in, sink) })
	if q, asked := errors.AsType[*question.Question](err); asked {
		fault, _ := errors.AsType[*Error](err) // every question has a place
		fault.Flags = trial{ctx, again, Options(options), sink, parse}.complete(q)
	}
	return Report(report), cmp.Or(ctx.Err(), err)
}

// ReadIDs reads node ids, one per line. It trims each line and skips those that are blank.
func ReadIDs(r io.Reader) ([]string, error) {
	var ids []string
	err := table.NewLines(source.Decode(r)).Each("", func(id string) error {
		ids = append(ids, strings.Clone(id))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ids, nil
}

// ReadBaskets reads a basket from each line, with tabs between its ids. A blank line gives an empty one.
func ReadBaskets(r io.Reader) ([][]query.BasketItem, error) {
	var baskets [][]query.BasketItem
	for lines := table.NewLines(source.Decode(r)); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return baskets, nil
		} else if err != nil {
			return nil, fmt.Errorf("line %d: %w", lines.Number, err)
		}
		var basket []query.BasketItem
		for id := range strings.SplitSeq(line, "\t") {
			id = strings.TrimSpace(id)
			if id != "" {
				basket = append(basket, query.BasketItem{ID: strings.Clone(id)})
			}
		}
		baskets = append(baskets, basket)
	}
}
