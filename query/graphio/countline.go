package graphio

import (
	"fmt"
	"strconv"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// countLine follows a first row that may be no edge but "nodes edges", or a square matrix's
// "rows columns entries". Only the end of the file can tell. nil stands for a row that is an edge.
type countLine struct {
	line         int
	nodes, edges uint64
	rows         uint64 // read so far, this one included
}

func (in *input) suspectCountLine(t *table.Table) *countLine {
	first := table.Trimmed(t.Sample[0])
	if t.Delimiter == 0 || t.Names != nil || in.Header != "" || in.Skip > 0 || len(first) != 2 && (len(first) != 3 || first[0] != first[1]) {
		return nil
	}
	nodes, nodesErr := strconv.ParseUint(first[0], 10, 64)
	edges, edgesErr := strconv.ParseUint(first[len(first)-1], 10, 64)
	if nodesErr != nil || edgesErr != nil || edges == 0 {
		return nil
	}
	return &countLine{nodes: nodes, edges: edges}
}

// after returns the suspicion that remains once a row with these ends has been read.
func (c *countLine) after(line int, ends ...string) *countLine {
	if c.rows++; c.rows == 1 {
		c.line = line
		return c
	}
	for _, end := range ends {
		if id, err := strconv.ParseUint(end, 10, 64); err != nil || id > c.nodes {
			return nil
		}
	}
	return c
}

// checkCountLine refuses a file whose first row did count the rest.
func (in *input) checkCountLine(c *countLine) error {
	if c == nil || c.rows-1 != c.edges {
		return nil
	}
	in.lines.Number = c.line
	return fmt.Errorf("this row may be an edge, or the counts of the nodes (%d) and edges (%d) that follow; "+
		"pass over it with --skip %d, or keep it with --header no", c.nodes, c.edges, c.line)
}
