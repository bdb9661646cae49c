package graphio

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query"
)

// WriteEdges writes edges as EdgeList, TSV, CSV, JSONLines or Parquet, in the columns source,
// target and weight.
func WriteEdges(ctx context.Context, w io.Writer, format Format, edges iter.Seq[query.Edge]) error {
	if err := checkFormat("edges", format, edgeFormats); err != nil {
		return err
	}
	if format == Parquet {
		return writeParquetEdges(ctx, w, edges)
	}
	gap := string(separator(format))
	header, around := strings.ReplaceAll(edgeHeader, ",", gap)+"\n", [4]string{"", gap, gap, "\n"}
	switch format {
	case EdgeList:
		header = edgeListHeader + "\n"
	case JSONLines:
		header, around = "", [4]string{`{"source":`, `,"target":`, `,"weight":`, "}\n"}
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	_, _ = buffered.WriteString(header) // a failure stays, and Flush reports it
	first := true
	err := eachEdge(ctx, edges, func(edge query.Edge) error {
		if first && format == EdgeList && looksDelimited(edge.A, edge.B) {
			return cannotHold(format, edge.A, "a delimiter at its end, like its neighbour in the first row")
		}
		first = false
		line, sourceErr := appendID(append(buffered.AvailableBuffer(), around[0]...), format, edge.A)
		line, targetErr := appendID(append(line, around[1]...), format, edge.B)
		if err := cmp.Or(sourceErr, targetErr); err != nil {
			return err
		}
		line = strconv.AppendFloat(append(line, around[2]...), edge.Weight, 'g', -1, 64)
		_, err := buffered.Write(append(line, around[3]...))
		return err
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}

func eachEdge(ctx context.Context, edges iter.Seq[query.Edge], use func(query.Edge) error) error {
	for edge := range edges {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := use(edge); err != nil {
			return err
		}
	}
	return nil
}
