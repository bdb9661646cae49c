package edges

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// maxNeighbours is the most that one line of an adjacency list may name.
const maxNeighbours = 1 << 21

// watchedLists is how many lines are searched for a node that lists itself.
const watchedLists = 1000

// readAdjacency reads lines of a node and then its neighbours. A colon may follow the node.
func (in *reader) readAdjacency() error {
	in.graph.OnlyEnds = true
	layout := in.Layout()
	if layout.Delimiter == 0 {
		layout.Delimiter = infer.AdjacencyDelimiter(in.Lines.Ahead(), layout.Marks())
	}
	splitter := table.Splitter{Delimiter: layout.Delimiter, Lines: in.Lines, Most: maxNeighbours, Hashes: in.Comments == "none"}
	header, open := in.Header == "yes", len(in.Kinds) == 0 && !in.OneKind
	return in.Lines.Each(layout.Marks(), func(line string) error {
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
		in.Report.Records++
		if open && in.Report.Records <= watchedLists && infer.ListsItself(row) {
			return infer.AskKinds(fmt.Errorf("node %.40s lists itself", row[0]), "user,item", false)
		}
		if _, err := in.graph.AddEnd(mapping.Source, row[0]); err != nil {
			return err
		}
		for _, neighbour := range row[1:] {
			if neighbour == "" {
				continue // a spreadsheet pads short rows
			}
			edge := mapping.Between(row[0], neighbour)
			if err := in.graph.AddEdge(&edge); err != nil {
				return err
			}
		}
		return nil
	})
}
