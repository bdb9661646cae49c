// Package table reads delimited text, JSON Lines and Parquet as rows of text under one type. It
// works out a text file's delimiter, title and header, and leaves the columns' meaning to its caller.
package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// sampleRows is how many rows a guess rests on.
const sampleRows = 1000

// ListMark comes before each item of a cell that holds a list. No id or label starts with it,
// since it is not UTF-8, and no text file has it, since those have no zero byte.
const ListMark = "\x00\xff"

// A Head is what is known of a table before its rows are read. It is plain data.
type Head struct {
	Names     []string   // nil without a header
	Comment   []string   // without a header, the comment above the first row, if it has a field for each column
	Sample    [][]string // the first rows
	Width     int        // columns: the header's, or the usual row's
	Delimiter byte       // 0 unless the file is delimited text
	JSON      bool       // the file is JSON Lines, and any Names are its keys, sorted

	// Declared holds "text" or "float" for the columns that the format declares so, whatever their cells look like.
	Declared map[int]string
	// Late holds the first value of each column that has none in the sample, where that is known.
	Late map[int]string
	// Further holds times from after the sample, which settle the order of a date's parts.
	Further []string
	// Index lists the columns that pandas saved as a frame's named index.
	Index []int
	// Nested marks the columns that are keys of an inner JSON object.
	Nested map[int]bool
	// FirstKey is the JSON key with which the file starts, of those that have a value.
	FirstKey string
}

// Table is a file's rows.
type Table struct {
	Head
	Notes []string // what was skipped or assumed

	// Next returns a row in a slice that it reuses, or io.EOF. It starts with the rows of the sample.
	// A row of text may have any length.
	Next func() ([]string, error)
	// Unseen, unless it is nil, is told of each value under a JSON key that is no column.
	Unseen func(key, cell string) error
	// Absent holds, by column, the cell of a JSON object that lacks the key.
	Absent map[int]string
}

// Each calls use on every row.
func (t *Table) Each(use func(row []string) error) error {
	for {
		row, err := t.Next()
		if err == nil {
			err = use(row)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// Values returns the sample's cells in a column, empty ones aside, or else its first late value.
func (t *Head) Values(column int) []string {
	cells := values(t.Sample, column)
	if late := t.Late[column]; cells == nil && late != "" {
		return []string{late}
	}
	return cells
}

// Columns lists the columns that have a name or a value in the sample.
func (t *Head) Columns() []int {
	var columns []int
	for i := range t.Width {
		filled := func(row []string) bool { return Cell(row, i) != "" }
		if filled(t.Names) || slices.ContainsFunc(t.Sample, filled) {
			columns = append(columns, i)
		}
	}
	return columns
}

// Fits reports whether a row has the table's width, empty fields at its end aside. Under a header it may be shorter.
func (t *Head) Fits(row []string) bool {
	return len(Trimmed(row)) <= t.Width && (len(row) >= t.Width || t.Names != nil)
}

// IsID reports whether a cell can be a node id.
func IsID(cell string) bool { return cell != "" && !strings.HasPrefix(cell, ListMark) }

// ID returns the node id in a row.
func (t *Head) ID(row []string, column int) (string, error) {
	switch id := Cell(row, column); {
	case IsID(id):
		return id, nil
	case id == "":
		return "", fmt.Errorf("no node id in %s", t.ColumnName(column))
	}
	return "", fmt.Errorf("%s holds a list or an object, not a node id", t.ColumnName(column))
}

// ColumnName spells a column for a message.
func (t *Head) ColumnName(column int) string {
	if name := Cell(t.Names, column); name != "" {
		return fmt.Sprintf("%.40q", name)
	}
	return "column " + strconv.Itoa(column+1)
}

// ColumnNames spells the first few columns for a message.
func (t *Head) ColumnNames(columns []int) string {
	const most = 8
	var names []string
	for _, column := range columns[:min(len(columns), most)] {
		names = append(names, t.ColumnName(column))
	}
	if len(columns) > most {
		names = append(names, fmt.Sprintf("and %d more", len(columns)-most))
	}
	return strings.Join(names, ", ")
}

// Cell returns a row's cell, which is empty if the row lacks it.
func Cell(row []string, column int) string {
	if column < 0 || column >= len(row) {
		return ""
	}
	return row[column]
}

// Items returns the items of a list cell; any other cell that is not empty is one item.
func Items(cell string) []string {
	if list, ok := strings.CutPrefix(cell, ListMark); ok {
		return strings.Split(list, ListMark)
	}
	return Trimmed([]string{cell})
}

// All reports whether there are cells and each passes test.
func All(cells []string, test func(string) bool) bool {
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(cell string) bool { return !test(cell) })
}

func values(rows [][]string, column int) []string {
	var cells []string
	for _, row := range rows {
		if cell := Cell(row, column); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

// commonest returns the most frequent number and its count; of equals, the one that occurs last.
func commonest(numbers []int) (number, count int) {
	counts := map[int]int{}
	for _, n := range numbers {
		counts[n]++
		if counts[n] >= count {
			number, count = n, counts[n]
		}
	}
	return number, count
}

// Fields spells a number of fields.
func Fields(n int) string {
	if n == 1 {
		return "1 field"
	}
	return fmt.Sprintf("%d fields", n)
}
