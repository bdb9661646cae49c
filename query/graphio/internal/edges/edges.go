// Package edges reads a file of edges: a table, an adjacency list, a matrix, or a document that holds a whole graph.
package edges

import (
	"fmt"

	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/input"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
)

// reader reads one file into a graph.
type reader struct {
	*input.Input
	graph *mapping.Mapper
	sink  mapping.Sink

	// A square matrix is read twice, first only to see whether it is symmetric.
	probing, asymmetric bool
}

// Read reads a file in any format that holds edges.
func Read(file *input.Input, sink mapping.Sink) error {
	file.Kind = ""
	in := &reader{Input: file, graph: mapping.New(file, sink), sink: sink}
	if err := in.readEdgeFormat(); err != nil {
		return err
	}
	return in.graph.Finish()
}

func (in *reader) readEdgeFormat() error {
	if (in.Format == formats.AdjacencyList || in.Format == formats.MatrixMarket || in.Format == formats.Matrix) && in.TypeColumn+in.TimeColumn != "" {
		return fmt.Errorf("the format %s has no column for --type-column or --time-column; --type gives all edges one type", in.Format)
	}
	if parsers[in.Format] != nil {
		return in.readDocument()
	} else if in.Lookalike != nil {
		return in.Lookalike
	}
	switch in.Format {
	case formats.AdjacencyList:
		return in.readAdjacency()
	case formats.NPY, formats.NPZ:
		return in.readArrayEdges()
	case formats.MatrixMarket:
		return in.readMatrixMarket()
	}
	return in.readEdgeTable()
}

func (in *reader) readEdgeTable() error {
	in.graph.OnlyEnds = true
	choices, text := in.Choices(), ""
	if in.Lines != nil {
		text = in.Lines.Ahead()
	}
	if choices.Matrix {
		in.Format = ""
	}
	layout := in.Layout()
	layout.Recognize = choices.EdgeHeader
	t, err := in.Table(layout, "weight")
	if err != nil {
		return err
	}
	if len(t.Sample) == 0 {
		return input.ExpectNoRows(t)
	}
	inferred, err := infer.Edges(t.Head, text, choices)
	if err := in.Accept(t, inferred.Remarks, err); err != nil {
		return err
	}
	if inferred.Matrix != nil {
		return in.readMatrixTable(t, inferred.Matrix)
	}
	if inferred.Kinds != nil {
		in.Kinds = inferred.Kinds
	}
	in.Directed = in.Directed || inferred.AllDirected
	in.graph.Refresh()
	return in.readEdgeRows(t, inferred)
}

// addEntry adds the edge that an entry of a matrix stands for. A zero adds only its nodes.
func (in *reader) addEntry(source, target string, value float64, weighted, symmetric bool) error {
	edge := mapping.Between(source, target)
	edge.Weight, edge.Weighted, edge.Undirected = value, weighted && value != 0, symmetric
	return in.graph.AddEdge(&edge)
}
