package write

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// Nodes writes a table of nodes, with a column for each property.
func Nodes(ctx context.Context, w io.Writer, format formats.Format, graph *query.Snapshot) error {
	if err := formats.Check("nodes", format, formats.Nodes); err != nil {
		return err
	}
	properties, err := listProperties(ctx, format, graph)
	if err != nil {
		return err
	}
	if format == formats.Parquet {
		return writeParquetNodes(ctx, w, graph, properties)
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	if format == formats.JSONLines {
		encoder := json.NewEncoder(buffered)
		err = each(ctx, graph.Nodes(), func(node query.Node) error {
			return encoder.Encode(nodeRecord(node, graph.Properties(node.ID), properties))
		})
	} else {
		err = writeDelimitedNodes(ctx, buffered, format, graph, properties)
	}
	if err != nil {
		return err
	}
	return buffered.Flush()
}

// exportedProperty is a column of exported nodes.
type exportedProperty struct {
	name, header string
	holds        infer.PropertyType // of all its values
	readsAs      infer.PropertyType // what a reader would make of its first value
	spelled      bool               // some value is not a list that JSON Lines and Parquet can hold as one
}

// listProperties lists the graph's properties by name. A header gives the type where a reader
// would mistake the column's type or its use.
func listProperties(ctx context.Context, format formats.Format, graph *query.Snapshot) ([]exportedProperty, error) {
	found := map[string]exportedProperty{}
	err := each(ctx, graph.Nodes(), func(node query.Node) error {
		for name, value := range graph.Properties(node.ID) {
			p, known := found[name]
			if !known {
				p.readsAs = infer.TypeOfCell(table.PropertyText(value))
			}
			p.holds, p.spelled = p.holds.With(typeOfValue(value)), p.spelled || !isListOfWords(value)
			found[name] = p
		}
		if len(found)+len(infer.ExportedNodeColumns) > limits.MaxColumns {
			return fmt.Errorf("the nodes have more names of properties than the limit of %d columns", limits.MaxColumns)
		}
		return nil
	})
	var properties []exportedProperty
	for _, name := range slices.Sorted(maps.Keys(found)) {
		p := found[name]
		p.name, p.header = name, name
		_, suffix := infer.CutPropertyType(name)
		misread := (format == formats.TSV || format == formats.CSV) && p.holds == infer.TextProperty && p.readsAs != infer.TextProperty
		p.spelled = p.spelled || format == formats.TSV || format == formats.CSV
		if misread || p.holds == infer.TimeProperty || p.holds == infer.ListProperty && p.spelled || suffix != "" || slices.Contains(infer.ExportedNodeColumns, strings.ToLower(name)) {
			p.header += ":" + string(p.holds)
		}
		properties = append(properties, p)
	}
	return properties, err
}

func typeOfValue(value any) infer.PropertyType {
	switch value.(type) {
	case bool:
		return infer.BoolProperty
	case int64:
		return infer.IntProperty
	case float64:
		return infer.FloatProperty
	case time.Time:
		return infer.TimeProperty
	case []any:
		return infer.ListProperty
	}
	return infer.TextProperty
}

// isListOfWords reports whether a value is a list of texts that a reader would take for nothing else.
func isListOfWords(value any) bool {
	items, _ := value.([]any)
	return len(items) > 0 && !slices.ContainsFunc(items, func(item any) bool {
		text, _ := item.(string)
		return infer.TypeOfCell(text) != infer.TextProperty || strings.HasPrefix(text, "{")
	})
}

func writeDelimitedNodes(ctx context.Context, w *bufio.Writer, format formats.Format, graph *query.Snapshot, properties []exportedProperty) error {
	header := slices.Clone(infer.ExportedNodeColumns)
	for _, p := range properties {
		header = append(header, p.header)
	}
	writeRow := func(cells []string) (err error) {
		line := w.AvailableBuffer()
		for i, cell := range cells {
			if i > 0 {
				line = append(line, separator(format))
			}
			if i > 1 && table.IsNumber(cell) && !strings.Contains(cell, ",") { // no formula, and a float such as -1e-09 stays one
				line = append(line, cell...)
				continue
			}
			line, err = appendText(line, format, header[i], cell)
			if err != nil {
				return err
			}
		}
		_, err = w.Write(append(line, '\n'))
		return err
	}
	if err := writeRow(header); err != nil {
		return err
	}
	var cells []string
	return each(ctx, graph.Nodes(), func(node query.Node) error {
		const labelCell = 2
		cells = append(cells[:0], node.ID, node.Kind, "", node.Split)
		values := graph.Properties(node.ID)
		for _, p := range properties {
			cells = append(cells, table.PropertyText(values[p.name]))
		}
		if len(node.Labels) == 0 {
			return writeRow(cells)
		}
		for _, cells[labelCell] = range node.Labels {
			if err := writeRow(cells); err != nil {
				return err
			}
		}
		return nil
	})
}

// nodeRecord is a node as a JSON object.
func nodeRecord(node query.Node, values query.Properties, properties []exportedProperty) map[string]any {
	record := map[string]any{"id": node.ID, "kind": node.Kind, "label": append([]string{}, node.Labels...), "split": node.Split}
	for _, p := range properties {
		switch value := values[p.name].(type) {
		case nil:
		case float64:
			record[p.header] = json.Number(table.PropertyText(value))
		case []any:
			record[p.header] = value
			if p.spelled {
				record[p.header] = table.PropertyText(value)
			}
		default:
			record[p.header] = value
		}
	}
	return record
}

func writeParquetNodes(ctx context.Context, w io.Writer, graph *query.Snapshot, properties []exportedProperty) error {
	leaves := map[infer.PropertyType]parquet.Node{
		infer.TextProperty: parquet.String(), infer.BoolProperty: parquet.Leaf(parquet.BooleanType),
		infer.IntProperty: parquet.Int(64), infer.FloatProperty: parquet.Leaf(parquet.DoubleType),
		infer.TimeProperty: parquet.String(), infer.ListProperty: parquet.String(),
	}
	columns := parquet.Group{"id": parquet.String(), "kind": parquet.String(), "label": parquet.Repeated(parquet.String()), "split": parquet.String()}
	for _, p := range properties {
		columns[p.header] = parquet.Optional(leaves[p.holds])
		if !p.spelled {
			columns[p.header] = parquet.Repeated(parquet.String())
		}
	}
	schema := parquet.NewSchema("node", columns)
	writer := rowWriter[any]{GenericWriter: parquet.NewGenericWriter[any](w, schema, parquet.Compression(&parquet.Snappy))}
	err := each(ctx, graph.Nodes(), func(node query.Node) error {
		values := graph.Properties(node.ID)
		record, size := nodeRecord(node, nil, nil), len(node.ID)+len(properties)
		for _, p := range properties {
			value := values[p.name]
			whole, isInt := value.(int64)
			switch text := table.PropertyText(value); {
			case !p.spelled:
				items, _ := value.([]any)
				words := make([]string, len(items))
				for i, item := range items {
					words[i] = item.(string)
				}
				record[p.header], size = words, size+len(text)
			case value == nil:
			case p.holds == infer.TextProperty, p.holds == infer.TimeProperty, p.holds == infer.ListProperty:
				record[p.header], size = &text, size+len(text)
			case p.holds == infer.FloatProperty && isInt:
				record[p.header] = pointerTo(float64(whole))
			default:
				record[p.header] = pointerTo(value)
			}
		}
		return writer.add(record, size)
	})
	if err != nil {
		return err
	}
	return writer.Close()
}

// pointerTo keeps the Parquet writer from taking a zero for a null.
func pointerTo(value any) any {
	pointer := reflect.New(reflect.TypeOf(value))
	pointer.Elem().Set(reflect.ValueOf(value))
	return pointer.Interface()
}
