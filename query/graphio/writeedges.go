package graphio

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/gelsumm/gelsumm/query"
)

// edgeColumnNames are the columns of exported edges. A file has the first plainColumns, typedColumns or all.
var edgeColumnNames = []string{"source", "target", "weight", "type", "time", "directed"}

const plainColumns, typedColumns = 3, 5

// WriteEdges writes edges as EdgeList, TSV, CSV, JSONLines or Parquet, in the columns source,
// target and weight.
func WriteEdges(ctx context.Context, w io.Writer, format Format, edges iter.Seq[query.Edge]) error {
	return writeEdges(ctx, w, format, plainColumns, func(yield func(query.TypedEdge) bool) {
		edges(func(e query.Edge) bool { return yield(query.TypedEdge{Source: e.A, Target: e.B, Weight: e.Weight}) })
	})
}

// WriteTypedEdges writes a graph's edges as [WriteEdges] does, a directed one from its source to its
// target. If any has a type or a time, the columns type and time follow, and then the column directed
// if only some are. It returns the options with which [ReadEdges] reads the same edges back.
func WriteTypedEdges(ctx context.Context, w io.Writer, format Format, graph *query.Snapshot) (Options, error) {
	var options Options
	columns, undirected, scaled := plainColumns, false, false
	for _, t := range graph.Types() {
		if t.Edges == 0 {
			continue
		}
		options.Directed, undirected, scaled = options.Directed || t.Directed, undirected || !t.Directed, scaled || t.Factor != 1
		if t.Name != "" {
			columns, options.TypeColumn = typedColumns, "type"
		}
		if t.Timed > 0 {
			columns, options.TimeColumn = typedColumns, "time"
		}
	}
	switch {
	case options.Directed && undirected:
		columns = len(edgeColumnNames)
	case columns == plainColumns && !options.Directed && !scaled:
		return options, WriteEdges(ctx, w, format, graph.Edges())
	}
	return options, writeEdges(ctx, w, format, columns, graph.TypedEdges())
}

func writeEdges(ctx context.Context, w io.Writer, format Format, columns int, edges iter.Seq[query.TypedEdge]) error {
	if err := checkFormat("edges", format, edgeFormats); err != nil {
		return err
	}
	if format == Parquet {
		return writeParquetEdges(ctx, w, columns, edges)
	}
	gap := string(separator(format))
	text := edgeText{format: format, before: slices.Repeat([]string{gap}, columns), end: "\n"}
	text.before[0] = ""
	header := strings.Join(edgeColumnNames[:columns], gap) + "\n"
	switch format {
	case EdgeList:
		header, text.empty = "# "+header, `""`
	case JSONLines:
		for i, name := range edgeColumnNames[:columns] {
			text.before[i] = `,"` + name + `":`
		}
		header, text.before[0], text.empty, text.quote, text.end = "", `{"source":`, "null", `"`, "}\n"
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	_, _ = buffered.WriteString(header) // a failure stays, and Flush reports it
	first := true
	err := each(ctx, edges, func(edge query.TypedEdge) error {
		if first && format == EdgeList && looksDelimited(edge.Source, edge.Target) {
			return cannotHold(format, edge.Source, "a delimiter at its end, like its neighbour in the first row")
		}
		first = false
		line, err := text.append(buffered.AvailableBuffer(), edge)
		if err == nil {
			_, err = buffered.Write(line)
		}
		return err
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}

// edgeText is how a text format spells an edge.
type edgeText struct {
	format Format
	before []string // by column
	empty  string   // stands for no type or no time
	quote  string   // around a time
	end    string
}

func (t *edgeText) append(line []byte, edge query.TypedEdge) ([]byte, error) {
	line, sourceErr := appendID(append(line, t.before[0]...), t.format, edge.Source)
	line, targetErr := appendID(append(line, t.before[1]...), t.format, edge.Target)
	line = strconv.AppendFloat(append(line, t.before[2]...), edge.Weight, 'g', -1, 64)
	var typeErr error
	if len(t.before) > plainColumns {
		line = append(line, t.before[3]...)
		if edge.Type == "" {
			line = append(line, t.empty...)
		} else {
			line, typeErr = appendText(line, t.format, "type", edge.Type)
		}
		line = append(line, t.before[4]...)
		if edge.Time.IsZero() {
			line = append(line, t.empty...)
		} else {
			line = append(edge.Time.UTC().AppendFormat(append(line, t.quote...), time.RFC3339Nano), t.quote...)
		}
	}
	if len(t.before) > typedColumns {
		line = strconv.AppendBool(append(line, t.before[5]...), edge.Directed)
	}
	return append(line, t.end...), cmp.Or(sourceErr, targetErr, typeErr)
}

// each calls use on every item until it fails or ctx ends.
func each[T any](ctx context.Context, items iter.Seq[T], use func(T) error) error {
	for item := range items {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := use(item); err != nil {
			return err
		}
	}
	return nil
}

func writeParquetEdges(ctx context.Context, w io.Writer, columns int, edges iter.Seq[query.TypedEdge]) error {
	type plain struct {
		Source string  `parquet:"source"`
		Target string  `parquet:"target"`
		Weight float64 `parquet:"weight"`
	}
	type typed struct {
		plain
		Type string `parquet:"type,optional"`
		Time string `parquet:"time,optional"`
	}
	type mixed struct {
		typed
		Directed bool `parquet:"directed"`
	}
	asPlain := func(e query.TypedEdge) plain { return plain{e.Source, e.Target, e.Weight} }
	asTyped := func(e query.TypedEdge) typed {
		row := typed{plain: asPlain(e), Type: e.Type}
		if !e.Time.IsZero() {
			row.Time = e.Time.UTC().Format(time.RFC3339Nano)
		}
		return row
	}
	switch columns {
	case plainColumns:
		return writeEdgeRows(ctx, w, edges, asPlain)
	case typedColumns:
		return writeEdgeRows(ctx, w, edges, asTyped)
	}
	return writeEdgeRows(ctx, w, edges, func(e query.TypedEdge) mixed { return mixed{asTyped(e), e.Directed} })
}

func writeEdgeRows[Row any](ctx context.Context, w io.Writer, edges iter.Seq[query.TypedEdge], row func(query.TypedEdge) Row) error {
	writer := rowWriter[Row]{GenericWriter: parquet.NewGenericWriter[Row](w, parquet.Compression(&parquet.Snappy))}
	err := each(ctx, edges, func(e query.TypedEdge) error { return writer.add(row(e), len(e.Source)+len(e.Target)+len(e.Type)+8) })
	if err != nil {
		return err
	}
	return writer.Close()
}
