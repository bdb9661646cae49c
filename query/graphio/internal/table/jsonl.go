package table

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// JSONLines reads a JSON object, or array, a line. The columns are the keys of the first objects,
// those of objects within them as outer.inner, and those in optional. Numbers keep their spelling.
func JSONLines(lines *Lines, optional ...string) (*Table, error) {
	return Keys(nil).JSONLines(lines, optional...)
}

var errTooManyKeys = fmt.Errorf("the objects have more than the limit of %d keys", limits.MaxColumns)

// JSONLines is the function [JSONLines], with a column for each of the keys as well.
func (all Keys) JSONLines(lines *Lines, optional ...string) (*Table, error) {
	t := &Table{Head: Head{JSON: true, Nested: map[int]bool{}, Late: map[int]string{}}, Absent: map[int]string{}}
	var records []any
	for peek := lines.Peek(); len(records) < sampleRows; {
		record, err := nextRecord(peek)
		if err != nil {
			break
		}
		records = append(records, record)
	}
	if records == nil {
		_, err := nextRecord(lines)
		return nil, err
	}
	eachFilledKey(FirstLine(lines.Ahead(), "#/"), func(key string) { t.FirstKey = cmp.Or(t.FirstKey, key) })
	keys := map[string]bool{}
	for _, record := range records {
		if object, ok := record.(map[string]any); ok {
			for key := range object {
				keys[key] = true
			}
			for _, key := range optional {
				keys[key] = true
			}
		}
	}
	if _, isObject := records[0].(map[string]any); isObject {
		for key := range all {
			keys[key] = true
		}
	}
	inner := innerKeys(records, keys)
	maps.Copy(keys, inner)
	if len(keys) > limits.MaxColumns {
		return nil, errTooManyKeys
	}
	t.Names = slices.Sorted(maps.Keys(keys))
	for i, name := range t.Names {
		t.Late[i], t.Nested[i] = cellOf(all[name]), inner[name]
	}
	for _, record := range records[:min(len(records), 1+blockSize/(1+len(keys)))] {
		t.Sample = append(t.Sample, t.cells(nil, record))
	}
	t.Declared = map[int]string{}
	for _, record := range append(records, map[string]any(all)) {
		object, _ := record.(map[string]any)
		for key, value := range members(object, inner) {
			if _, isText := value.(string); isText {
				column, _ := slices.BinarySearch(t.Names, key)
				t.Declared[column] = "text"
			}
		}
	}
	t.Width = usualWidth(t.Sample)
	if t.Names != nil {
		t.Width = len(t.Names)
	}
	var row []string
	t.Next = func() ([]string, error) {
		record, err := nextRecord(lines)
		if _, isObject := record.(map[string]any); err == nil && isObject != (t.Names != nil) {
			return nil, errors.New("the file mixes JSON objects and arrays")
		}
		if object, ok := record.(map[string]any); ok && t.Unseen != nil {
			for key, value := range object {
				if !keys[key] && err == nil {
					err = t.Unseen(key, cellOf(value))
				}
			}
		}
		row = t.cells(row[:0], record)
		return row, err
	}
	return t, nil
}

func nextRecord(lines *Lines) (record any, err error) {
	var line string
	for line == "" || line[0] == '#' || strings.HasPrefix(line, "//") {
		line, err = lines.Next()
		if err != nil {
			return nil, err
		}
		line = trim(strings.TrimSpace(line))
	}
	return decodeRecord(line)
}

func decodeRecord(line string) (record any, err error) {
	if !utf8.ValidString(line) {
		return nil, fmt.Errorf("the line is %w", limits.ErrNotUTF8)
	}
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.UseNumber()
	if err := decoder.Decode(&record); err != nil {
		return nil, fmt.Errorf("not JSON Lines, which has one whole object a line: %s", err.Error())
	}
	if decoder.InputOffset() != int64(len(line)) || line[0] != '{' && line[0] != '[' {
		return nil, errors.New("not JSON Lines, which has one object a line and nothing else")
	}
	if list, _ := record.([]any); len(list) > limits.MaxColumns {
		return nil, fmt.Errorf("the row has more than the limit of %d columns", limits.MaxColumns)
	} else if len(list) > 0 && strings.HasPrefix(cellOf(list[0]), ListMark) {
		return nil, errors.New("a JSON list of records; JSON Lines has one a line (in pandas, lines=True)")
	}
	return record, nil
}

func (t *Table) cells(row []string, record any) []string {
	switch record := record.(type) {
	case []any:
		for _, value := range record {
			row = append(row, cellOf(value))
		}
	case map[string]any:
		for i, name := range t.Names {
			if value, ok := member(record, name); ok {
				row = append(row, cellOf(value))
			} else {
				row = append(row, t.Absent[i])
			}
		}
	}
	return row
}

// cellOf writes a JSON value as a cell. An object is a list of one item, its text.
func cellOf(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []any:
		var list strings.Builder
		for _, item := range value {
			if listLength(item) != listLength(value[0]) { // its numbers would have no fixed places
				return objectCell
			}
			list.WriteString(ListMark + cellOf(item))
		}
		return list.String()
	case map[string]any:
		text, _ := json.Marshal(value) // it was just decoded
		return ListMark + string(text)
	}
	return fmt.Sprint(value)
}

func listLength(value any) int {
	list, _ := value.([]any)
	return len(list)
}
