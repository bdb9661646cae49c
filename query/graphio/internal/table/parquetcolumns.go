package table

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// objectCell stands for a map, a list of records or a ragged list of lists, which is no id, label or feature.
const objectCell = ListMark + "{…}"

// parquetColumn makes one cell from the values of one or more of a file's leaf columns.
type parquetColumn struct {
	name     string
	declared string
	cell     func(leaves [][]parquet.Value) string
}

// parquetColumns gives a column to each plain value, list of them, Spark vector, map and list of records.
func parquetColumns(file *parquet.File) (columns []parquetColumn) {
	paths := file.Schema().Columns()
	elements := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	for i := 0; i < len(paths); {
		leaf, _ := file.Schema().Lookup(paths[i]...)
		path, leaves := paths[i], 1
		var column parquetColumn
		repeated := repeatedPrefix(file.Schema(), path)
		switch record, fields := vectorFields(paths, i, repeated); {
		case fields != nil:
			path, leaves, column.cell = record, len(fields), sparkVector(fields)
		case repeated == nil:
			column = plainColumn(i, leaf, elements[i])
		default:
			leaves = countUnder(paths[i:], repeated)
			if leaves == 1 {
				column = plainColumn(i, leaf, elements[i])
			} else {
				column.cell = objectColumn(i)
			}
			path = repeated[:max(1, len(repeated)-1)]
		}
		column.name = strings.Join(path, ".")
		columns, i = append(columns, column), i+leaves
	}
	return columns
}

// repeatedPrefix returns a path as far as its first repeated field, or nil.
func repeatedPrefix(node parquet.Node, path []string) []string {
	if leaf, _ := node.(*parquet.Schema).Lookup(path...); leaf.MaxRepetitionLevel == 0 {
		return nil
	}
	for depth, name := range path {
		fields := node.Fields()
		node = fields[slices.IndexFunc(fields, func(f parquet.Field) bool { return f.Name() == name })]
		if node.Repeated() {
			return path[:depth+1]
		}
	}
	return nil
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// countUnder counts the first paths that start with prefix.
func countUnder(paths [][]string, prefix []string) (n int) {
	for n < len(paths) && hasPrefix(paths[n], prefix) {
		n++
	}
	return n
}

func plainColumn(i int, leaf parquet.LeafColumn, element format.SchemaElement) (column parquetColumn) {
	text := parquetText(leaf.Node.Type())
	if _, half := element.LogicalType.Value.(*format.Float16Type); half { // the library's schema omits this type
		text = halfText
	}
	decimal, _ := element.LogicalType.Value.(*format.DecimalType)
	if _, isText := element.LogicalType.Value.(*format.StringType); isText {
		column.declared = "text"
	} else if kind := leaf.Node.Type().Kind(); kind == parquet.Float || kind == parquet.Double || decimal != nil && decimal.Scale > 0 {
		column.declared = "float"
	}
	var inner int
	column.cell = func(leaves [][]parquet.Value) string {
		switch values := leaves[i]; {
		case isNull(values):
			return ""
		case leaf.MaxRepetitionLevel == 0:
			return text(values[0])
		case leaf.MaxRepetitionLevel > 1 && !isRectangular(values, leaf.MaxRepetitionLevel, &inner):
			return objectCell
		default:
			return listCell(values, text)
		}
	}
	return column
}

// isRectangular reports whether the innermost lists all have the length *inner, which the first sets.
func isRectangular(values []parquet.Value, depth int, inner *int) bool {
	start := 0
	for end := 1; end <= len(values); end++ {
		if end == len(values) || values[end].RepetitionLevel() < depth {
			*inner = cmp.Or(*inner, end-start)
			if end-start != *inner {
				return false
			}
			start = end
		}
	}
	return true
}

func isNull(values []parquet.Value) bool { return len(values) == 1 && values[0].IsNull() }

func listCell(values []parquet.Value, text func(parquet.Value) string) string {
	var list strings.Builder
	for _, value := range values {
		list.WriteString(ListMark)
		if !value.IsNull() {
			list.WriteString(text(value))
		}
	}
	return list.String()
}

func objectColumn(first int) func([][]parquet.Value) string {
	return func(leaves [][]parquet.Value) string {
		if isNull(leaves[first]) {
			return ""
		}
		return objectCell
	}
}

// sparkFields are the fields of a vector of Spark's. Its type is 0 if it is sparse, and 1 if dense.
var sparkFields = []string{"type", "size", "indices", "values"}

// vectorFields finds a record that starts at the leaf first and has values, a type or indices, and no
// fields but a vector's. It returns the record's path and the leaf of each field, or nils.
func vectorFields(paths [][]string, first int, repeated []string) (record []string, fields map[string]int) {
	record = paths[first][:len(paths[first])-1]
	if repeated != nil {
		record = repeated[:max(0, len(repeated)-2)] // without the field and its list
	}
	if len(record) == 0 || first > 0 && hasPrefix(paths[first-1], record) {
		return nil, nil
	}
	fields = map[string]int{}
	for i := first; i < len(paths) && hasPrefix(paths[i], record); i++ {
		field := paths[i][len(record)]
		isList := len(paths[i]) > len(record)+1
		if _, again := fields[field]; again || !slices.Contains(sparkFields, field) || isList != (field == "indices" || field == "values") {
			return nil, nil
		}
		fields[field] = i
	}
	has := func(field string) bool { _, ok := fields[field]; return ok }
	if !has("values") || !has("type") && !has("indices") {
		return nil, nil
	}
	return record, fields
}

func sparkVector(fields map[string]int) func([][]parquet.Value) string {
	number := func(v parquet.Value) string {
		if v.Kind() == parquet.Double {
			return strconv.FormatFloat(v.Double(), 'g', -1, 64)
		}
		return v.String()
	}
	return func(leaves [][]parquet.Value) string {
		field := func(name string) []parquet.Value {
			if i, ok := fields[name]; ok {
				return leaves[i]
			}
			return []parquet.Value{parquet.NullValue()}
		}
		kind, size, indices, values := field("type")[0], field("size")[0], field("indices"), field("values")
		switch dense := !kind.IsNull() && kind.String() == "1"; {
		case isNull(values) && (dense || size.IsNull()):
			return ""
		case dense:
			return listCell(values, number)
		case !kind.IsNull() && kind.String() != "0", size.IsNull(), len(indices) != len(values), isNull(indices) != isNull(values):
			return objectCell
		}
		var cell strings.Builder
		cell.WriteString(ListMark + size.String())
		for i, index := range indices {
			if !index.IsNull() {
				cell.WriteString(ListMark + index.String() + pairMark + number(values[i]))
			}
		}
		cell.WriteString(ListMark + pairMark)
		return cell.String()
	}
}

// timeText spells a count of units since 1970, or since midnight.
func timeText(unit format.TimeUnit, layout string) func(parquet.Value) string {
	at := func(n int64) time.Time { return time.Unix(0, n) }
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		at = time.UnixMilli
	case *format.MicroSeconds:
		at = time.UnixMicro
	}
	return func(v parquet.Value) string { return at(v.Int64()).UTC().Format(layout) }
}

const secondsPerDay = 24 * 60 * 60

func dateText(v parquet.Value) string {
	return time.Unix(int64(v.Int32())*secondsPerDay, 0).UTC().Format(time.DateOnly)
}

// int96Text spells the timestamps of Spark and Impala: nanoseconds since midnight, then a Julian day.
func int96Text(v parquet.Value) string {
	const julian1970 = 2_440_588
	b := v.Bytes()
	days := int64(binary.LittleEndian.Uint32(b[8:])) - julian1970
	return time.Unix(days*secondsPerDay, int64(binary.LittleEndian.Uint64(b))).UTC().Format(time.RFC3339Nano)
}
