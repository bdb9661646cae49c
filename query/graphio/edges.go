package graphio

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// ReadEdges reads a whole graph (GraphML, GEXF, GML, Pajek, DOT, SIF, N-Quads or JSON),
// an edge list (delimited text, JSON Lines, Parquet or xlsx), an adjacency list, or a Matrix Market,
// NumPy or SciPy file, any of them compressed or zipped. An [os.File] may be a directory of Parquet
// parts. Repeats, self loops and zero weights are passed on for
// the sink to count; a negative or non-finite weight is an error.
func ReadEdges(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	options.Kind = ""
	return read(ctx, r, sink, options, func(in *input) error {
		if err := in.readEdgeFormat(); err != nil {
			return err
		}
		if in.sink.edges == 0 {
			in.note("warning: the file has no edges")
		}
		return in.sink.finish(in.note)
	})
}

func (in *input) readEdgeFormat() error {
	if (in.Format == AdjacencyList || in.Format == MatrixMarket || in.Format == Matrix) && in.TypeColumn+in.TimeColumn != "" {
		return fmt.Errorf("the format %s has no column for --type-column or --time-column; --type gives all edges one type", in.Format)
	}
	if parsers[in.Format] != nil {
		return in.readDocument()
	} else if in.lookalike != nil {
		return in.lookalike
	}
	switch in.Format {
	case AdjacencyList:
		return in.readAdjacency()
	case NPY, NPZ:
		return in.readArrayEdges()
	case MatrixMarket:
		return in.readMatrixMarket()
	}
	return in.readEdgeTable()
}

func (in *input) readEdgeTable() error {
	in.sink.onlyEnds = true
	choices, text := in.choices(), ""
	if in.lines != nil {
		text = in.lines.Ahead()
	}
	if choices.Matrix {
		in.Format = ""
	}
	layout := in.layout()
	layout.Recognize = choices.EdgeHeader
	t, err := in.table(layout, "weight")
	if err != nil {
		return err
	}
	if len(t.Sample) == 0 {
		return expectNoRows(t)
	}
	inferred, err := infer.Edges(t.Head, text, choices)
	if err := in.accept(t, inferred.Remarks, err); err != nil {
		return err
	}
	if inferred.Matrix != nil {
		return in.readMatrixTable(t, inferred.Matrix)
	}
	return in.readEdgeRows(t, inferred)
}

// expectNoRows meets the fault, if there is one, that left a table without a sample.
func expectNoRows(t *table.Table) error {
	if t.Next == nil {
		return nil
	}
	return t.Each(func([]string) error {
		return errors.New("the first row comes too late to tell the layout from; pass over the lines before it with --skip")
	})
}
