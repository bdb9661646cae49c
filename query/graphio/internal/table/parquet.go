package table

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"codeberg.org/sbinet/npyio/npy/float16"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// maxIndexLevels is how many levels of an index are looked at.
const maxIndexLevels = 8

type parquetReader struct {
	rows    parquet.RowReader
	columns []parquetColumn
	index   []int // see Head.Index
	batch   []parquet.Row
	pending []parquet.Row
	err     error             // what follows pending
	leaves  [][]parquet.Value // of the row being spelled
	row     []string
}

// Parquet reads a Parquet file. It keeps the number of the last row returned in *number.
func Parquet(file io.ReaderAt, size int64, number *int) (*Table, error) {
	reader, err := openParquet(io.NewSectionReader(file, 0, size))
	if err != nil {
		return nil, err
	}
	t := reader.table()
	return t, t.Prefetch(reader.next, number)
}

func openParquet(whole *io.SectionReader) (reader *parquetReader, err error) {
	defer recoverDamage(&err)
	if err := checkFooter(whole); err != nil {
		return nil, damaged(err)
	}
	opened, err := parquet.OpenFile(whole, whole.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	paths := opened.Schema().Columns()
	if len(paths) > limits.MaxColumns {
		return nil, fmt.Errorf("the file has more than the limit of %d columns", limits.MaxColumns)
	}
	if err := checkPages(whole, opened); err != nil {
		return nil, damaged(err)
	}
	reader = &parquetReader{rows: parquet.NewGenericReader[any](opened), columns: parquetColumns(opened), batch: make([]parquet.Row, prefetchedRows)}
	reader.addPandasIndex(opened)
	reader.leaves, reader.row = make([][]parquet.Value, len(paths)), make([]string, len(reader.columns))
	if !slices.ContainsFunc(opened.RowGroups(), func(group parquet.RowGroup) bool { return group.NumRows() != 0 }) && opened.NumRows() == 0 {
		reader.err = io.EOF // the library cannot seek in the empty group that pyarrow writes
	}
	return reader, nil
}

// addPandasIndex finds the columns of a named index. pandas keeps one that is a range only in its metadata.
func (r *parquetReader) addPandasIndex(file *parquet.File) {
	var pandas struct {
		Index []json.RawMessage `json:"index_columns"`
	}
	text, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &pandas) // other writers have none
	for _, level := range pandas.Index[:min(len(pandas.Index), maxIndexLevels)] {
		var index struct {
			Name              string
			Start, Stop, Step int64
		}
		if json.Unmarshal(level, &index.Name) != nil && json.Unmarshal(level, &index) != nil || index.Name == "" || strings.HasPrefix(index.Name, "__index") {
			continue
		}
		column := slices.IndexFunc(r.columns, func(c parquetColumn) bool { return c.name == index.Name })
		if column < 0 && index.Step != 0 && (index.Stop-index.Start+index.Step-int64(cmp.Compare(index.Step, 0)))/index.Step == file.NumRows() {
			column, r.columns = len(r.columns), append(r.columns, parquetColumn{name: index.Name, cell: func([][]parquet.Value) string {
				index.Start += index.Step
				return strconv.FormatInt(index.Start-index.Step, 10)
			}})
		}
		if column >= 0 {
			r.index = append(r.index, column)
		}
	}
}

// table returns the columns, without rows.
func (r *parquetReader) table() *Table {
	t := &Table{Head: Head{Width: len(r.columns), Index: r.index, Declared: map[int]string{}}}
	for i, column := range r.columns {
		t.Names = append(t.Names, column.name)
		if column.declared != "" {
			t.Declared[i] = column.declared
		}
	}
	return t
}

func (r *parquetReader) next() (row []string, err error) {
	defer recoverDamage(&err)
	if len(r.pending) == 0 && r.err == nil {
		n, err := r.rows.ReadRows(r.batch)
		r.pending, r.err = r.batch[:n], err
		if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a short page
			r.err = damaged(err)
		} else if n == 0 {
			r.err = io.EOF
		}
	}
	if len(r.pending) == 0 {
		return nil, r.err
	}
	if textBytes(r.pending[0]) > limits.MaxLine {
		return nil, fmt.Errorf("a row has more text than the limit of %d bytes", limits.MaxLine)
	}
	r.pending[0].Range(func(i int, values []parquet.Value) bool {
		r.leaves[i] = values
		return true
	})
	for i, column := range r.columns {
		r.row[i] = column.cell(r.leaves)
	}
	r.pending = r.pending[1:]
	return r.row, nil
}

// textBytes adds up a row's strings, which a dictionary can make far larger than the file.
func textBytes(row parquet.Row) (total int) {
	for _, value := range row {
		if value.Kind() == parquet.ByteArray {
			total += len(value.ByteArray())
		}
	}
	return total
}

// parquetText returns the function that spells a column's values.
func parquetText(column parquet.Type) func(parquet.Value) string {
	if logical := column.LogicalType(); logical != nil {
		switch logical := logical.Value.(type) {
		case *format.IntType:
			if !logical.IsSigned && column.Kind() == parquet.Int32 {
				return func(v parquet.Value) string { return strconv.FormatUint(uint64(v.Uint32()), 10) }
			} else if !logical.IsSigned {
				return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }
			}
		case *format.DecimalType:
			return func(v parquet.Value) string { return decimalText(v, int(min(max(logical.Scale, 0), 100))) }
		case *format.TimestampType:
			return timeText(logical.Unit, time.RFC3339Nano)
		case *format.TimeType:
			return timeText(logical.Unit, "15:04:05.999999999")
		case *format.DateType:
			return dateText
		case *format.UUIDType:
			return func(v parquet.Value) string {
				b := v.ByteArray()
				return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
			}
		}
	}
	if column.Kind() == parquet.Int96 {
		return int96Text
	}
	if column.Kind() == parquet.Float {
		return func(v parquet.Value) string { return strconv.FormatFloat(float64(v.Float()), 'f', -1, 32) }
	}
	if column.Kind() == parquet.Double {
		return func(v parquet.Value) string { return strconv.FormatFloat(v.Double(), 'f', -1, 64) }
	}
	return parquet.Value.String
}

func halfText(v parquet.Value) string {
	half := float16.Float16Frombits(binary.LittleEndian.Uint16(v.ByteArray()))
	return strconv.FormatFloat(float64(half.Float32()), 'f', -1, 64)
}

func decimalText(v parquet.Value, scale int) string {
	n := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		n.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		n.SetInt64(v.Int64())
	default: // big-endian two's complement
		b := v.ByteArray()
		n.SetBytes(b)
		if len(b) > 0 && b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	number := new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
	digits, _ := number.FloatPrec() // a decimal fraction ends
	return number.FloatString(digits)
}

// recoverDamage turns the panics that the Parquet library raises on a damaged file into an error.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}

func damaged(cause any) error { return fmt.Errorf("damaged or unsupported Parquet: %v", cause) }
