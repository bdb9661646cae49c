// Package write writes vectors, edges, nodes and points as files that read back exactly.
package write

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
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
)

// An EdgeLayout is what a file must hold for a graph's edges to read back. The zero value suits plain edges.
type EdgeLayout struct {
	Named, Timed         bool // some edge has a type, or a time
	Directed, Undirected bool // some edge is

	meanings map[string]query.Meaning // by type; nil if each type's name tells its meaning
}

// LayoutOf returns the layout for a graph with these types.
func LayoutOf(types []query.EdgeType) (l EdgeLayout) {
	meanings, empty := map[string]query.Meaning{}, new(query.Loader) // which knows only what names mean
	for _, t := range types {
		if t.Edges == 0 {
			continue
		}
		l.Named, l.Timed = l.Named || t.Name != "", l.Timed || t.Timed > 0
		l.Directed, l.Undirected = l.Directed || t.Directed, l.Undirected || !t.Directed
		meanings[t.Name] = t.Meaning
		if t.Meaning != empty.Meaning(t.Name) {
			l.meanings = meanings
		}
	}
	return l
}

// Columns returns how many of formats.EdgeColumns a table needs.
func (l EdgeLayout) Columns() int {
	switch {
	case l.meanings != nil:
		return formats.MeaningColumns
	case l.Directed:
		return formats.DirectedColumns
	case l.Named || l.Timed:
		return formats.TypedColumns
	}
	return formats.PlainColumns
}

// Edges writes a table with a row for each edge.
func Edges(ctx context.Context, w io.Writer, format formats.Format, layout EdgeLayout, edges iter.Seq[query.TypedEdge]) error {
	if err := formats.Check("edges", format, formats.Edges); err != nil {
		return err
	}
	if format == formats.Parquet {
		return writeParquetEdges(ctx, w, layout, edges)
	}
	columns, gap := layout.Columns(), string(separator(format))
	text := edgeText{format: format, before: slices.Repeat([]string{gap}, columns), end: "\n", meanings: layout.meanings}
	text.before[0] = ""
	header := strings.Join(formats.EdgeColumns[:columns], gap) + "\n"
	switch format {
	case formats.EdgeList:
		header, text.empty = "# "+header, `""`
	case formats.JSONLines:
		for i, name := range formats.EdgeColumns[:columns] {
			text.before[i] = `,"` + name + `":`
		}
		header, text.before[0], text.empty, text.quote, text.end = "", `{"source":`, "null", `"`, "}\n"
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	_, _ = buffered.WriteString(header) // a failure stays, and Flush reports it
	first := true
	err := each(ctx, edges, func(edge query.TypedEdge) error {
		if first && format == formats.EdgeList && formats.LooksDelimited(edge.Source, edge.Target) {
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
	format formats.Format
	before []string // by column
	empty  string   // stands for no type or no time
	quote  string   // around a time or a meaning
	end    string

	meanings map[string]query.Meaning
}

func (t *edgeText) append(line []byte, edge query.TypedEdge) ([]byte, error) {
	line, sourceErr := appendID(append(line, t.before[0]...), t.format, edge.Source)
	line, targetErr := appendID(append(line, t.before[1]...), t.format, edge.Target)
	line = strconv.AppendFloat(append(line, t.before[2]...), edge.Weight, 'g', -1, 64)
	var typeErr error
	if len(t.before) > formats.PlainColumns {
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
	if len(t.before) > formats.TypedColumns {
		line = strconv.AppendBool(append(line, t.before[5]...), edge.Directed)
	}
	if t.meanings != nil {
		line = append(append(line, t.before[6]...), t.quote...)
		line = append(append(line, t.meanings[edge.Type]...), t.quote...)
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

func writeParquetEdges(ctx context.Context, w io.Writer, layout EdgeLayout, edges iter.Seq[query.TypedEdge]) error {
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
	type full struct {
		mixed
		Meaning string `parquet:"meaning"`
	}
	asPlain := func(e query.TypedEdge) plain { return plain{e.Source, e.Target, e.Weight} }
	asTyped := func(e query.TypedEdge) typed {
		row := typed{plain: asPlain(e), Type: e.Type}
		if !e.Time.IsZero() {
			row.Time = e.Time.UTC().Format(time.RFC3339Nano)
		}
		return row
	}
	asMixed := func(e query.TypedEdge) mixed { return mixed{asTyped(e), e.Directed} }
	switch layout.Columns() {
	case formats.PlainColumns:
		return writeEdgeRows(ctx, w, edges, asPlain)
	case formats.TypedColumns:
		return writeEdgeRows(ctx, w, edges, asTyped)
	case formats.DirectedColumns:
		return writeEdgeRows(ctx, w, edges, asMixed)
	}
	return writeEdgeRows(ctx, w, edges, func(e query.TypedEdge) full { return full{asMixed(e), string(layout.meanings[e.Type])} })
}

func writeEdgeRows[Row any](ctx context.Context, w io.Writer, edges iter.Seq[query.TypedEdge], row func(query.TypedEdge) Row) error {
	writer := rowWriter[Row]{GenericWriter: parquet.NewGenericWriter[Row](w, parquet.Compression(&parquet.Snappy))}
	err := each(ctx, edges, func(e query.TypedEdge) error { return writer.add(row(e), len(e.Source)+len(e.Target)+len(e.Type)+8) })
	if err != nil {
		return err
	}
	return writer.Close()
}
