package infer

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// This file holds the checks on rows after the sample.

// A CountLine follows a first row that may be no edge but "nodes edges", or a square matrix's
// "rows columns entries". Only the end of the file can tell. nil stands for a row that is an edge.
type CountLine struct {
	Line         int // of that row
	nodes, edges uint64
	rows         uint64 // read so far, this one included
}

func (in *inference) suspectCountLine(t *table.Head) *CountLine {
	first := table.Trimmed(t.Sample[0])
	if t.Delimiter == 0 || t.Names != nil || in.Header != "" || in.Skipped || len(first) != 2 && (len(first) != 3 || first[0] != first[1]) {
		return nil
	}
	nodes, nodesErr := strconv.ParseUint(first[0], 10, 64)
	edges, edgesErr := strconv.ParseUint(first[len(first)-1], 10, 64)
	if nodesErr != nil || edgesErr != nil || edges == 0 {
		return nil
	}
	return &CountLine{nodes: nodes, edges: edges}
}

// After returns the suspicion that remains once a row with these ends has been read.
func (c *CountLine) After(line int, ends ...string) *CountLine {
	c.rows++
	if c.rows == 1 {
		c.Line = line
		return c
	}
	for _, end := range ends {
		if id, err := strconv.ParseUint(end, 10, 64); err != nil || id > c.nodes {
			return nil
		}
	}
	return c
}

// Check refuses a file whose first row did count the rest. The fault is on c.Line.
func (c *CountLine) Check() error {
	if c == nil || c.rows-1 != c.edges {
		return nil
	}
	return question.New(fmt.Errorf("this row may be an edge, or the counts of the nodes (%d) and edges (%d) that follow", c.nodes, c.edges),
		question.If("it holds the counts", fmt.Sprint("--skip ", c.Line)), question.If("it is an edge", "--header no"))
}

// UnevenRow explains a row of edges whose length does not fit the table. counts may be nil.
func UnevenRow(t *table.Head, row []string, counts *CountLine, choices Choices) error {
	if counts != nil && counts.rows == 1 {
		return fmt.Errorf("%s where other rows have %d; if they count the nodes and edges, use --skip %d, "+
			"and if the file is an adjacency list, --format adjlist", table.Fields(len(row)), t.Width, counts.Line)
	}
	n, lengths := len(table.Trimmed(row)), map[int]bool{}
	for _, row := range t.Sample {
		lengths[len(table.Trimmed(row))] = true
	}
	switch lists := "if the file is an adjacency list use " + choices.adjacencyFlags(t); {
	case t.Names != nil:
		return fmt.Errorf("%s where the header has %d; quote a field that holds the delimiter, or set --delimiter", table.Fields(n), t.Width)
	case n < 2:
		return fmt.Errorf("%s, but an edge needs two; %s, and if this is a title, --skip", table.Fields(n), lists)
	case len(lengths) > 2 || lengths[1]:
		return fmt.Errorf("%s where other rows have %d; %s", table.Fields(n), t.Width, lists)
	default:
		return fmt.Errorf("%s where other rows have %d; %s, or take just the first two fields with --weight none", table.Fields(n), t.Width, lists)
	}
}

// FeatureIDs holds a file's first rows of features by id, which shows whether they are ids at all.
type FeatureIDs map[string]string

// Check takes a row whose id is in this column.
func (e *FeatureIDs) Check(row []string, column int) error {
	const most = 1000
	if len(*e) >= most {
		return nil
	} else if *e == nil {
		*e = FeatureIDs{}
	}
	id, text := table.Cell(row, column), strings.Join(row, " ")
	if table.IsNumber(id) && (strings.HasPrefix(strings.TrimPrefix(id, "-"), "0.") || strings.Contains(id, "e+") || strings.Contains(id, "e-")) {
		return fmt.Errorf("%.40q looks like a feature, not a node", id)
	}
	if earlier, seen := (*e)[id]; seen && earlier != text {
		return fmt.Errorf("node %.40q has a second row of other features", id)
	}
	(*e)[strings.Clone(id)] = text
	return nil
}

// LateValueMatters reports whether a column whose first value comes after the sample would have been
// taken, had the sample shown it.
func (c Choices) LateValueMatters(name, cell string, forEdges bool) bool {
	if forEdges {
		return c.Weight == "" && among(normal(name), weightNames)
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(cell, table.ListMark), table.ListMark)
	return table.IsNumber(first) || among(first, "true false") || among(normal(name), labelNames+" "+kindNames+" "+splitNames) || len(c.Properties) > 0
}

// IsTotal recognizes the id of a row that adds up the others.
func IsTotal(id string) bool { return among(normal(id), "total totals grandtotal sum") }
