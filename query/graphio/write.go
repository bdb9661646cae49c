package graphio

import (
	"context"
	"io"
	"iter"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/write"
)

// Vectors are the vectors to write, in a stable order. All may reuse its slice between steps.
type Vectors interface {
	Len() int
	Dim() int
	All() iter.Seq2[string, []float32]
}

// WriteVectors writes vectors as Word2Vec, Word2VecBinary, TSV, CSV, JSONLines, Parquet or NPZ.
// Every format reads back as the same float32 values.
func WriteVectors(ctx context.Context, w io.Writer, format Format, vectors Vectors) error {
	return write.Vectors(ctx, w, format, vectors)
}

// WriteEdges writes a graph's edges as EdgeList, TSV, CSV, JSONLines or Parquet, in the columns source, target
// and weight. Further columns follow as far as they are needed: type and time, directed if some edges are, and
// meaning if some type's name does not tell it. [ReadEdges] reads the same edges back.
func WriteEdges(ctx context.Context, w io.Writer, format Format, graph *query.Snapshot) error {
	return write.Edges(ctx, w, format, write.LayoutOf(graph.Types()), graph.TypedEdges())
}

// WriteSuperedges writes the Superedges of a [query.Summary] as [WriteEdges] writes plain edges.
func WriteSuperedges(ctx context.Context, w io.Writer, format Format, edges iter.Seq[query.Edge]) error {
	return write.Edges(ctx, w, format, write.EdgeLayout{}, func(yield func(query.TypedEdge) bool) {
		edges(func(e query.Edge) bool { return yield(query.TypedEdge{Source: e.A, Target: e.B, Weight: e.Weight}) })
	})
}

// WriteNodes writes a graph's nodes as TSV, CSV, JSONLines or Parquet, in the columns id, kind, label
// and split, and one for each property. In TSV and CSV a node has a row for each of its labels, and in
// the others a list. [ReadNodes] reads them back if Options.Properties is "all".
func WriteNodes(ctx context.Context, w io.Writer, format Format, graph *query.Snapshot) error {
	return write.Nodes(ctx, w, format, graph)
}

// GraphMLOptions add to the nodes what a graph does not store. A node that a map lacks gets no value.
type GraphMLOptions struct {
	Clusters    map[string]int        // the attribute cluster
	Coordinates map[string][2]float64 // the attributes x and y, at which Gephi draws the node
}

// WriteGraphML writes a graph for Gephi, networkx and [ReadEdges]. Nodes have the attributes kind,
// label, split and their properties, and edges weight, type, time and meaning. If a node has several labels,
// every node has labels, a JSON list, in place of label. A property gets "property." before its name
// if one of these attributes, or of the options', has that name.
func WriteGraphML(ctx context.Context, w io.Writer, graph *query.Snapshot, options GraphMLOptions) error {
	return write.Document(ctx, w, graph, write.GraphMLOptions(options))
}

// A Point is a node's place on a map, such as package plot makes.
type Point struct {
	ID      string  `json:"id" parquet:"id"`
	X       float64 `json:"x" parquet:"x"`
	Y       float64 `json:"y" parquet:"y"`
	Kind    string  `json:"kind" parquet:"kind"`
	Label   string  `json:"label" parquet:"label"`
	Cluster int     `json:"cluster" parquet:"cluster"`
}

// WritePoints writes a row for each point as TSV, CSV, JSONLines or Parquet, in the columns id, x, y,
// kind, label and cluster.
func WritePoints(ctx context.Context, w io.Writer, format Format, points iter.Seq[Point]) error {
	return write.Points(ctx, w, format, func(yield func(write.Point) bool) {
		points(func(p Point) bool { return yield(write.Point(p)) })
	})
}
