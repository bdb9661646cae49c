package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// checkTargetLists asks if the targets seem to be lists of ids.
func (in *inference) checkTargetLists(t *table.Head, c EdgeColumns) error {
	sources, targets := t.Values(c.Source), t.Values(c.Target)
	for _, separator := range []byte(",;| ") {
		if in.TargetSeparator != "" || !holdsLists(sources, targets, separator) {
			continue
		}
		name := map[byte]string{',': "comma", ';': "semicolon", '|': "|", ' ': "space"}[separator]
		has := func(cell string) bool { return strings.IndexByte(cell, separator) >= 0 }
		lists := question.If("a row may have several targets", "--target-separator "+question.Quote(name))
		q := in.ask(t, fmt.Sprintf("%s seems to hold lists of nodes (the separator none keeps each cell as one id)", t.ColumnName(c.Target)), lists)
		row := firstRow(t, c.Target, has)
		if !slices.ContainsFunc(t.Sample[row+1:], func(row []string) bool { return has(table.Cell(row, c.Target)) }) && len(targets) >= patternRows {
			q = in.ask(t, fmt.Sprintf("%s has %.40q, unlike its other ids; correct the cell, or say how to read it", t.ColumnName(c.Target), table.Cell(t.Sample[row], c.Target)),
				question.If("it is one id", "--target-separator none"), lists)
		}
		return show(t, row, q)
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
		list := table.SplitList(cell, string(separator))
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

// adjacencyFlags are the flags that read a table as an adjacency list. A number that lists itself is of two kinds.
func (c Choices) adjacencyFlags(t *table.Head) string {
	if !c.hasKinds() && slices.ContainsFunc(t.Sample, ListsItself) {
		return "--format adjlist --kinds user,item"
	}
	return "--format adjlist"
}

// ListsItself reports whether a row of an adjacency list has its own number among its neighbours.
func ListsItself(row []string) bool {
	return table.IsInteger(row[0]) && slices.Contains(row[1:], row[0])
}

// AdjacencyDelimiter picks what separates the neighbours. Rows differ in length and many have one
// field, so it goes by the rows that have several.
func AdjacencyDelimiter(text, marks string) byte {
	const delimiters = ";,\t"
	var counts [len(delimiters)]int
	several, numbers := 0, true
	var heads, lists []string // of lines with one tab
	for line := range table.DataLines(text, marks) {
		if strings.ContainsAny(line, delimiters+" ") {
			several++
		}
		if head, list, _ := strings.Cut(line, "\t"); list != "" && !strings.Contains(list, "\t") {
			heads, lists = append(heads, head), append(lists, list)
		}
		numbers = numbers && strings.Trim(line, "0123456789 \t:") == ""
		for i := range delimiters {
			if strings.IndexByte(line, delimiters[i]) >= 0 {
				counts[i]++
			}
		}
	}
	for i, count := range counts {
		if 2*count > several && !numbers && (delimiters[i] != '\t' || !holdsLists(heads, lists, ' ')) {
			return delimiters[i]
		}
	}
	return table.Spaces
}
