package graphio

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// listSeparator returns the character between the ids in a cell of targets, or 0 if a cell is one id.
func (o Options) listSeparator() (separator byte, known bool) {
	separator, known = Options{Delimiter: o.TargetSeparator}.delimiter()
	if separator == table.WholeLine {
		separator = 0
	}
	return separator, known
}

// splitList returns the ids in a cell such as "a b", "a|b" or "['a', 'b']", or in a list of JSON or Parquet.
func splitList(cell string, separator byte) []string {
	items := table.Items(cell)
	if !strings.HasPrefix(cell, table.ListMark) {
		bracketed := strings.HasPrefix(cell, "[") && strings.HasSuffix(cell, "]") || table.IsAttributes(cell)
		if bracketed {
			cell = cell[1 : len(cell)-1]
		}
		items = strings.Split(cell, string(separator))
		for i, item := range items {
			if items[i] = strings.TrimSpace(item); bracketed {
				items[i] = strings.Trim(items[i], `'"`)
			}
		}
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// checkTargetLists asks if the targets seem to be lists of ids.
func (in *input) checkTargetLists(t *table.Table, c edgeColumns) error {
	sources, targets := t.Values(c.source), t.Values(c.target)
	for _, separator := range []byte(",;| ") {
		if in.TargetSeparator != "" || !holdsLists(sources, targets, separator) {
			continue
		}
		name := string(separator)
		if int(separator) < len(delimiterNames) {
			name = delimiterNames[separator]
		}
		return in.ask(t, fmt.Sprintf("%s seems to hold lists of nodes (the separator none keeps each cell as one id)", columnName(t, c.target)),
			reading{"--target-separator " + shellWord(name), "each row has several targets"})
	}
	return nil
}

// holdsLists tells lists of ids from names that have the separator in them, such as "San Jose" or "Ng, Al".
func holdsLists(sources, cells []string, separator byte) bool {
	if table.All(cells, func(cell string) bool { return strings.HasPrefix(cell, table.ListMark) && !strings.Contains(cell, "{") }) {
		return true
	}
	has := func(cell string) bool { return strings.IndexByte(cell, separator) >= 0 }
	if !slices.ContainsFunc(cells, has) || slices.ContainsFunc(sources, has) {
		return false
	}
	var items []string
	lengths := map[int]bool{}
	for _, cell := range cells {
		list := splitList(cell, separator)
		items, lengths[len(list)] = append(items, list...), true
	}
	slices.Sort(items)
	sources = slices.Sorted(slices.Values(sources))
	stem := func(item string) string { return strings.TrimRight(item, "0123456789") }
	numbered := table.All(items, func(item string) bool { return stem(item) != item && stem(item) == stem(items[0]) })
	known := len(slices.DeleteFunc(slices.Clone(items), func(item string) bool { _, found := slices.BinarySearch(sources, item); return !found }))
	prose := separator == ' ' || slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, ", ") && cell[0] != '[' })
	distinct := len(slices.Compact(slices.Clone(items)))
	// Names have few lengths and seldom share words, and a source with a list has just one row.
	shuffled := len(lengths) > 2 && 2*distinct <= len(items) && len(slices.Compact(slices.Clone(sources))) == len(sources) &&
		2*len(slices.Compact(slices.Sorted(slices.Values(cells)))) > len(cells)
	return numbered || 2*known > len(items) || shuffled || !prose && len(lengths) > 1 && distinct < len(items)
}

// addList adds an edge to each of a row's targets. A row with none adds its source.
func (r *edgeRows) addList(row []string) error {
	targets := splitList(table.Cell(row, r.columns.target), r.separator)
	source, err := idCell(r.table, row, r.columns.source)
	if err == nil {
		_, err = r.sink.addEnd(sourceSide, source)
	}
	records := r.report.Records
	row = slices.Clone(row)
	for i := 0; i < len(targets) && err == nil; i++ {
		row[r.columns.target] = targets[i]
		err = r.add(row)
	}
	r.report.Records = records + 1
	return err
}
