package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// Part is one of several Parquet files that make up a table.
type Part struct {
	Name string
	// Open returns the file, which is not read again once the next is opened.
	Open func() (*io.SectionReader, error)
	// Keys and Values are columns that the file leaves out, since all its rows agree on them.
	Keys, Values []string
}

type partsReader struct {
	table *Table
	parts []Part // the first is being read
	first string
	file  *parquetReader
	order []int // the place in the table of each of the file's columns, and then of its keys; or -1
	row   []string
}

// ParquetParts reads files that have the same columns, in any order, as one. It keeps the number
// of the last row returned in *number.
func ParquetParts(parts []Part, number *int) (*Table, error) {
	r := &partsReader{table: &Table{}, parts: parts, first: parts[0].Name}
	return r.table, r.table.Prefetch(r.next, number)
}

func (r *partsReader) next() ([]string, error) {
	for len(r.parts) > 0 {
		row, err := r.nextInPart()
		if err == nil {
			return row, nil
		} else if err != io.EOF { //nolint:errorlint // a wrapped EOF is damage
			return nil, fmt.Errorf("%.200q: %w", r.parts[0].Name, err)
		}
		r.parts, r.file = r.parts[1:], nil
	}
	return nil, io.EOF
}

func (r *partsReader) nextInPart() ([]string, error) {
	if r.file == nil {
		if err := r.open(r.parts[0]); err != nil {
			return nil, err
		}
	}
	row, err := r.file.next()
	if err != nil {
		return nil, err
	}
	for i, place := range r.order {
		if i < len(row) {
			r.row[place] = row[i]
		} else if place >= 0 {
			r.row[place] = r.parts[0].Values[i-len(row)]
		}
	}
	return r.row, nil
}

func (r *partsReader) open(part Part) error {
	file, err := part.Open()
	if err != nil {
		return err
	}
	r.file, err = openParquet(file)
	if err != nil {
		return err
	}
	own := r.file.table()
	names := slices.Clone(own.Names)
	for _, key := range part.Keys {
		if !slices.Contains(names, key) {
			own.Names = append(own.Names, key)
		} else {
			key = "" // the file's own column stands
		}
		names = append(names, key)
	}
	t := r.table
	if t.Names == nil {
		t.Names, t.Width, t.Declared, t.Index, r.row = own.Names, len(own.Names), own.Declared, own.Index, make([]string, len(own.Names))
	}
	sorted := slices.Sorted(slices.Values(own.Names))
	if !slices.Equal(sorted, slices.Sorted(slices.Values(t.Names))) {
		return fmt.Errorf("its columns are %.200s, but those of %.200q are %.200s; name the files to read one by one",
			fmt.Sprintf("%q", own.Names), r.first, fmt.Sprintf("%q", t.Names))
	} else if len(slices.Compact(sorted)) < t.Width {
		return errors.New("two columns have the same name")
	}
	places := map[string]int{}
	for i, name := range t.Names {
		places[name] = i + 1
	}
	r.order = r.order[:0]
	for i, name := range names {
		if name == "" && i >= len(r.file.columns) {
			r.order = append(r.order, -1)
		} else {
			r.order = append(r.order, places[name]-1)
		}
	}
	return nil
}
