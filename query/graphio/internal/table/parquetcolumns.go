package table

import (
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// objectCell stands for a map or a list of records, which is no id, label or feature.
const objectCell = ListMark + "{…}"

// parquetColumn makes one cell from the values of one or more of a file's leaf columns.
type parquetColumn struct {
	name     string
	declared string
	cell     func(leaves [][]parquet.Value) (string, error)
}

// parquetColumns gives a column to each plain value, list of them, Spark vector, map and list of records.
func parquetColumns(file *parquet.File) (columns []parquetColumn) {
	paths := file.Schema().Columns()
	elements := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	for i := 0; i < len(paths); {
		leaf, _ := file.Schema().Lookup(paths[i]...)
		path, leaves := paths[i], 1
		var column parquetColumn
		switch repeated := repeatedPrefix(file.Schema(), path); {
		case isSparkVector(paths[i:]):
			path, leaves, column.cell = path[:len(path)-1], len(sparkFields), sparkVector(i)
		case repeated == nil:
			column = plainColumn(i, leaf, elements[i])
		default:
			if leaves = countUnder(paths[i:], repeated); leaves == 1 {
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
		if node = fields[slices.IndexFunc(fields, func(f parquet.Field) bool { return f.Name() == name })]; node.Repeated() {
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
	if _, isText := element.LogicalType.Value.(*format.StringType); isText {
		column.declared = "text"
	} else if kind := leaf.Node.Type().Kind(); kind == parquet.Float || kind == parquet.Double {
		column.declared = "float"
	}
	column.cell = func(leaves [][]parquet.Value) (string, error) {
		switch values := leaves[i]; {
		case isNull(values):
			return "", nil
		case leaf.MaxRepetitionLevel == 0:
			return text(values[0]), nil
		default:
			return listCell(values, text), nil
		}
	}
	return column
}

func isNull(values []parquet.Value) bool { return len(values) == 1 && values[0].IsNull() }

func listCell(values []parquet.Value, text func(parquet.Value) string) string {
	var list strings.Builder
	for _, value := range values {
		if list.WriteString(ListMark); !value.IsNull() {
			list.WriteString(text(value))
		}
	}
	return list.String()
}

func objectColumn(first int) func([][]parquet.Value) (string, error) {
	return func(leaves [][]parquet.Value) (string, error) {
		if isNull(leaves[first]) {
			return "", nil
		}
		return objectCell, nil
	}
}

// sparkFields are the fields of a vector of Spark's. Its type is 0 if it is sparse, and 1 if dense.
var sparkFields = []string{"type", "size", "indices", "values"}

func isSparkVector(paths [][]string) bool {
	parent := paths[0][:len(paths[0])-1]
	for i, field := range sparkFields {
		if len(parent) == 0 || i >= len(paths) || !hasPrefix(paths[i], append(slices.Clone(parent), field)) {
			return false
		}
	}
	return true
}

func sparkVector(first int) func([][]parquet.Value) (string, error) {
	number := func(v parquet.Value) string {
		if v.Kind() == parquet.Double {
			return strconv.FormatFloat(v.Double(), 'g', -1, 64)
		}
		return v.String()
	}
	return func(leaves [][]parquet.Value) (string, error) {
		kind, size, indices, values := leaves[first][0], leaves[first+1][0], leaves[first+2], leaves[first+3]
		switch {
		case kind.IsNull(), kind.Int64() == 1 && isNull(values):
			return "", nil
		case kind.Int64() == 1:
			return listCell(values, number), nil
		case kind.Int64() != 0 || size.IsNull() || len(indices) != len(values) || isNull(indices) != isNull(values):
			return "", errors.New("the Spark vector is neither dense nor sparse with a size and a value for each index")
		}
		var cell strings.Builder
		cell.WriteString(ListMark + size.String())
		for i, index := range indices {
			if !index.IsNull() {
				cell.WriteString(ListMark + index.String() + pairMark + number(values[i]))
			}
		}
		cell.WriteString(ListMark + pairMark)
		return cell.String(), nil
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
