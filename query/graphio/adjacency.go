package graphio

import (
	"errors"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// maxNeighbours is the most that one line of an adjacency list may name.
const maxNeighbours = 1 << 21

// watchedLists is how many lines are searched for a node that lists itself.
const watchedLists = 1000

// readAdjacency reads lines of a node and then its neighbours. A colon may follow the node.
func (in *input) readAdjacency() error {
	in.sink.onlyEnds = true
	layout := in.layout()
	if layout.Delimiter == 0 {
		layout.Delimiter = in.adjacencyDelimiter(layout.Marks())
	}
	splitter := table.Splitter{Delimiter: layout.Delimiter, Lines: in.lines, Most: maxNeighbours, Hashes: in.Comments == "none"}
	header, twoKinds := in.Header == "yes", len(in.Kinds) > 0
	return in.lines.Each(layout.Marks(), func(line string) error {
		if header {
			header = false
			return nil
		}
		if node, rest, ok := strings.Cut(line+" ", ": "); ok && !strings.ContainsAny(node, " \t,;\"") {
			line = node + string(layout.Delimiter) + rest
		} else if node, rest, ok := strings.Cut(line, "\t"); ok && !strings.Contains(node, `"`) {
			line = node + string(layout.Delimiter) + rest
		}
		row, err := splitter.Split(line)
		switch {
		case err != nil || len(table.Trimmed(row)) == 0:
			return err
		case slices.ContainsFunc(row, func(cell string) bool { return table.IsAttributes(cell) || strings.HasPrefix(cell, "{'") }):
			return errors.New("edge attributes in an adjacency list; save the graph as an edge list")
		}
		if in.report.Records++; !twoKinds && in.report.Records <= watchedLists && listsItself(row) {
			twoKinds = true
			in.note("node %s lists itself; if the lists are of another kind of node, --kinds user,item keeps the ids apart", row[0])
		}
		if _, err := in.sink.addEnd(sourceSide, row[0]); err != nil {
			return err
		}
		for _, neighbour := range row[1:] {
			if neighbour == "" {
				continue // a spreadsheet pads short rows
			}
			if err := in.sink.AddEdge(row[0], neighbour, 1); err != nil {
				return err
			}
		}
		return nil
	})
}

// adjacencyFlags are the flags that read a table as an adjacency list. A number that lists itself is of two kinds.
func (in *input) adjacencyFlags(t *table.Table) string {
	if len(in.Kinds) == 0 && slices.ContainsFunc(t.Sample, listsItself) {
		return "--format adjlist --kinds user,item"
	}
	return "--format adjlist"
}

func listsItself(row []string) bool {
	return table.IsInteger(row[0]) && slices.Contains(row[1:], row[0])
}

// adjacencyDelimiter picks what separates the neighbours. Rows differ in length and many have one
// field, so it goes by the rows that have several.
func (in *input) adjacencyDelimiter(marks string) byte {
	const delimiters = ";,\t"
	var counts [len(delimiters)]int
	several, numbers := 0, true
	var heads, lists []string // of lines with one tab
	_ = in.lines.Peek().Each(marks, func(line string) error {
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
		return nil
	})
	for i, count := range counts {
		if 2*count > several && !numbers && (delimiters[i] != '\t' || !holdsLists(heads, lists, ' ')) {
			return delimiters[i]
		}
	}
	return table.Spaces
}
