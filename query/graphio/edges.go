package graphio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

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
	in.preamble = in.readPreamble()
	isMatrix := in.Format == Matrix
	if isMatrix {
		in.Format = ""
	}
	layout := in.layout()
	layout.Recognize = in.recognizeEdgeHeader
	var firstObject string
	if in.Format == JSONLines && in.lines != nil {
		firstObject = in.firstLine("#/")
	}
	t, err := in.table(layout, "weight")
	if err != nil {
		return err
	}
	if len(t.Sample) == 0 {
		return expectNoRows(t)
	}
	if in.Format == JSONLines && len(t.Sample) == 1 && isDocument(t) {
		return errors.New("one JSON document, not JSON Lines, which has an edge a line (in pandas, orient='records', lines=True)")
	}
	if in.preamble.konect {
		t.Comment = nil // its banner names no columns
	}
	if isMatrix || in.Source+in.Target+in.TypeColumn+in.TimeColumn == "" && table.IsMatrix(t.Names, t.Sample) {
		return in.readMatrixTable(t)
	}
	c, err := in.findEdgeColumns(t, firstObject)
	if err != nil {
		return err
	}
	in.describeEdgeColumns(t, c)
	if t.Absent != nil {
		t.Absent[c.weight] = "1"
	}
	rows := in.newEdgeRows(t, c)
	checked := t.Names != nil || in.Weight == "" // a chosen weight settles what uneven rows mean
	counts := in.suspectCountLine(t)
	err = t.Each(func(row []string) error {
		if counts != nil {
			counts = counts.after(in.lines.Number, table.Cell(row, c.source), table.Cell(row, c.target))
		}
		if rows.separator != 0 && len(table.Trimmed(row)) <= t.Width {
			return rows.addList(row)
		}
		if len(row) != t.Width || row[len(row)-1] == "" {
			if checked && !fits(t, row) || len(row) <= max(c.source, c.target) {
				if counts != nil && counts.rows == 1 {
					return fmt.Errorf("%s where other rows have %d; if they count the nodes and edges, use --skip %d, "+
						"and if the file is an adjacency list, --format adjlist", table.Fields(len(row)), t.Width, counts.line)
				}
				return in.unevenRow(t, row)
			}
		}
		return rows.add(row)
	})
	if err != nil {
		return err
	}
	return in.checkCountLine(counts)
}

// isDocument reports whether an object has lists or objects under two keys, and no text that could be an edge's end.
func isDocument(t *table.Table) bool {
	nested := 0
	for _, cell := range t.Sample[0] {
		if strings.HasPrefix(cell, table.ListMark) {
			nested++
		} else if cell != "" && !among(cell, "true false") {
			return false
		}
	}
	return nested >= 2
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

// fits reports whether a row has the table's width, empty fields at its end aside. Under a header
// it may be shorter.
func fits(t *table.Table, row []string) bool {
	return len(table.Trimmed(row)) <= t.Width && (len(row) >= t.Width || t.Names != nil)
}

func (in *input) unevenRow(t *table.Table, row []string) error {
	n, lengths := len(table.Trimmed(row)), map[int]bool{}
	for _, row := range t.Sample {
		lengths[len(table.Trimmed(row))] = true
	}
	switch lists := "if the file is an adjacency list use " + in.adjacencyFlags(t); {
	case t.Names != nil:
		return fmt.Errorf("%s where the header has %d; quote a field that holds the delimiter, or set --delimiter", table.Fields(n), t.Width)
	case n < 2:
		return fmt.Errorf("%s, but an edge needs two; %s, and if this is a title, --skip", table.Fields(n), lists)
	case len(lengths) > 2 || lengths[1]:
		return fmt.Errorf("%s where other rows have %d; %s", table.Fields(n), t.Width, lists)
	default:
		return fmt.Errorf("%s where other rows have %d; %s, or take just the first two fields with --weight none", table.Fields(n), t.Width, lists)
	}
}
