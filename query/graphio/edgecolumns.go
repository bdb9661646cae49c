package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// edgeColumns says where a table keeps its edges.
type edgeColumns struct {
	source, target, weight   int
	edgeType, time, directed int
}

func (c edgeColumns) taken() []int {
	return []int{c.source, c.target, c.weight, c.edgeType, c.time, c.directed}
}

// recognizeEdgeHeader says how surely a row names the columns of an edge list.
func (in *input) recognizeEdgeHeader(row []string) table.Likelihood {
	names := normals(row)
	source, _ := findEnds(names)
	chosen := func(name string) bool {
		return name != "" && !table.IsNumber(name) && slices.ContainsFunc([]string{in.Source, in.Target, in.TypeColumn, in.TimeColumn},
			func(choice string) bool { return strings.EqualFold(name, choice) })
	}
	switch {
	case len(row) > 1 && slices.ContainsFunc(row, chosen):
		return table.Sure
	case slices.ContainsFunc(row, table.IsNumber):
		return table.Unlikely
	case source != absent && among(names[source], sourceNames) && names[source] != "u":
		return table.Sure
	case source != absent && findName(names, weightNames) != absent:
		return table.Sure
	case source != absent, len(row) > 1 && among(names[0], nouns) && among(names[1], nouns), hasDefaultNames(row):
		return table.Likely
	}
	return table.Unlikely
}

// hasDefaultNames recognizes what R, Excel and Spark call columns that were given no names.
func hasDefaultNames(row []string) bool {
	return slices.Contains([]string{"V1 V2", "Var1 Var2", "Column1 Column2", "Column 1 Column 2", "_c0 _c1"}, table.Cell(row, 0)+" "+table.Cell(row, 1))
}

// endMarks are what tells the two ends apart in names such as from_address and user_to.
var endMarks = [][2]string{
	{"source", "target"}, {"src", "dst"}, {"from", "to"}, {"start", "end"}, {"origin", "dest"}, {"origin", "destination"},
	{"source", "destination"}, {"home", "away"}, {"sender", "receiver"}, {"sender", "recipient"},
}

// findEnds finds the two columns whose normal names mark them as the ends of an edge.
func findEnds(names []string) (source, target int) {
	if source, target = findName(names, sourceNames), findName(names, targetNames); source != absent && target != absent {
		return source, target
	}
	for i, name := range names[:min(len(names), 64)] {
		for _, pair := range [][2]string{{"1", "2"}, {"a", "b"}, {"0", "1"}} {
			stem, ok := strings.CutSuffix(name, pair[0])
			if j := slices.Index(names, stem+pair[1]); ok && j >= 0 && among(normal(strings.TrimPrefix(stem, "numeric")), nouns) {
				return i, j
			}
		}
	}
	for i, name := range names[:min(len(names), 64)] {
		for _, marks := range endMarks {
			stem, before := strings.CutPrefix(name, marks[0])
			other := marks[1] + stem
			if !before {
				stem = strings.TrimSuffix(name, marks[0])
				other = stem + marks[1]
			}
			if j := slices.Index(names, other); j >= 0 && stem != name && (stem == "" || among(normal(strings.TrimSuffix(stem, "name")), nouns)) {
				return i, j
			}
		}
	}
	return absent, absent
}

// findEdgeColumns takes the columns chosen, then those with the usual names, then the first ones.
func (in *input) findEdgeColumns(t *table.Table) (c edgeColumns, err error) {
	var sourceErr, targetErr, typeErr, timeErr error
	c.source, sourceErr = chosenColumn(t, "--source", in.Source)
	c.target, targetErr = chosenColumn(t, "--target", in.Target)
	c.edgeType, typeErr = chosenColumn(t, "--type-column", in.TypeColumn)
	c.time, timeErr = chosenColumn(t, "--time-column", in.TimeColumn)
	if c.directed = absent; in.Directed {
		c.directed = slices.Index(t.Names, "directed")
	}
	if c.weight = absent; in.Weight != "none" {
		c.weight, err = chosenColumn(t, "--weight", in.Weight)
	}
	if err := cmp.Or(sourceErr, targetErr, typeErr, timeErr, err); err != nil {
		return c, err
	}
	names := normals(t.Names)
	if in.Weight == "" {
		c.weight = findWeight(t, names, c)
	}
	if err := in.findEndColumns(t, names, &c); err != nil {
		return c, err
	}
	if in.Source == "" && in.Target == "" && !table.IsInteger(in.Weight) {
		if err := checkUnique(t, "--source, --target and --weight", c.source, c.target, c.weight); err != nil {
			return c, err
		}
	}
	if opens, closes := t.Values(c.source), t.Values(t.Width-1); in.Source == "" &&
		table.All(opens, func(cell string) bool { return cell[0] == '(' && !strings.Contains(cell, ")") }) &&
		table.All(closes, func(cell string) bool { return strings.HasSuffix(cell, ")") }) {
		in.skipToFirstRow(t)
		return c, errors.New("the rows are tuples in brackets; remove the brackets, or keep them in the ids with --source 1")
	}
	// What stands before both ends is a row number or a time.
	rest := slices.DeleteFunc(dataColumns(t, c.taken()...), func(i int) bool { return i < min(c.source, c.target) })
	if t.Names == nil && in.Weight == "" && len(rest) > 0 {
		c.weight, err = in.guessWeight(t, c, rest)
	}
	return c, err
}

// findWeight looks for a weight by name. Under a name other than "weight" it must hold numbers.
func findWeight(t *table.Table, names []string, c edgeColumns) int {
	taken := c.taken()
	if len(dataColumns(t)) < 3 {
		return absent
	}
	for {
		i := findName(names, weightNames, taken...)
		cells := t.Values(i)
		if i == absent || slices.ContainsFunc(cells, table.IsNumber) || len(cells) > 0 && strings.Contains(names[i], "weight") {
			if i == absent && t.Absent != nil { // later JSON objects may have one
				return findName(names, "weight", c.source, c.target)
			}
			return i
		}
		taken = append(taken, i)
	}
}

func (in *input) findEndColumns(t *table.Table, names []string, c *edgeColumns) error {
	unused := slices.Clone(names)
	for _, column := range []int{c.edgeType, c.time} {
		if column != absent && column < len(unused) {
			unused[column] = ""
		}
	}
	source, target := findEnds(unused)
	if c.source == absent && source != c.target {
		c.source = source
	}
	if c.target == absent && target != c.source {
		c.target = target
	}
	free := dataColumns(t, c.taken()...)
	if t.Names != nil {
		free = likelyEnds(t, names, free)
	}
	if c.source == absent && len(free) > 1 && t.Names != nil && t.Names[0] == "" && len(t.Values(0)) > 0 && !table.All(t.Values(0), table.IsInteger) {
		in.skipToFirstRow(t)
		return errors.New("column 1 has no name, and may be an edge's end or only name the rows; name the ends with --source and --target")
	}
	if in.Format == JSONLines && t.Names != nil && len(free) > 2 && (c.source == absent || c.target == absent) {
		return fmt.Errorf("cannot tell an edge's ends among %s; name them with --source and --target", columnNames(t, free))
	}
	for _, end := range []*int{&c.source, &c.target} {
		if *end == absent && len(free) > 0 {
			*end, free = free[0], free[1:]
		}
	}
	switch {
	case c.target == absent || c.source == absent:
		in.skipToFirstRow(t)
		return errors.New("the rows have one field, and an edge needs two; set --delimiter, or give a list of nodes to --nodes")
	case slices.ContainsFunc([]int{c.edgeType, c.time}, func(i int) bool { return i == c.source || i == c.target }):
		return errors.New("--type-column or --time-column names a column that holds an end of the edges")
	case c.source == c.target:
		return errors.New("--source and --target name the same column")
	case in.Source == "" && in.Target == "" && (table.Cell(names, c.source) == "weight" || table.Cell(names, c.target) == "weight"):
		return errors.New("the header has a weight and only one end of an edge; if the weight is the other end, say so with --source and --target")
	}
	return nil
}

// likelyEnds drops, from more than two named columns, times, types and a first column that names the edge.
func likelyEnds(t *table.Table, names []string, columns []int) []int {
	describes := func(i int) bool { return among(names[i], timeNames+" type event action relation predicate") }
	if others := slices.DeleteFunc(slices.Clone(columns), describes); len(others) >= 2 {
		columns = others
	}
	if len(columns) <= 2 {
		return columns
	}
	holdsNodes := func(i int) bool { return !among(names[i], "id name") && among(names[i], nouns+" source target") }
	switch first := columns[0]; {
	case names[first] == "edge",
		holdsNodes(columns[1]) && holdsNodes(columns[2]) && (among(names[first], "id key") || !holdsNodes(first) && table.Counts(t.Values(first))),
		!holdsNodes(columns[1]) && among(names[first], "id key") && table.Counts(t.Values(first)):
		return columns[1:]
	}
	return columns
}

// guessWeight decides whether the first of the unnamed columns after an edge's ends is its weight.
func (in *input) guessWeight(t *table.Table, c edgeColumns, rest []int) (int, error) {
	column, cells := rest[0], t.Values(rest[0])
	position := strconv.Itoa(column + 1)
	var doubt string
	switch numbers := slices.ContainsFunc(cells, table.IsNumber); {
	case slices.ContainsFunc(t.Sample, func(row []string) bool { return !fits(t, row) }):
		return absent, nil // the uneven row is the fault to report
	case table.All(cells, isAttributes):
		return column, nil
	case table.All(t.Values(c.target), func(cell string) bool { return strings.Trim(cell, "<-=>") == "" }):
		doubt = "follows an arrow, so it may be the edge's other end; take it with --target " + position + " --weight none"
	case numbers && in.konect != "":
		return column, nil
	case numbers && t.Width > 4 && t.Width == len(t.Sample) && t.Sample[1][0] == t.Sample[0][1] && t.Sample[0][0] == t.Sample[1][1] && in.Source == "":
		doubt = "may be a cell of a matrix; name its rows and columns, or save it as Matrix Market; for edges, use --weight " + position + " or --weight none"
	case numbers && in.Source == "" && startsWithRowNumbers(t):
		doubt = "may be the edge's other end, since column 1 counts the rows; say which with --source 2 --target 3, or --source 1"
	case looksLikeTime(cells), looksLikeClock(cells):
		doubt = "looks like a time, not a weight; ignore it with --weight none, or take it with --weight " + position
	case numbers && len(rest) > 1 && (len(rest) > 2 || allIntegers(t, rest)) && !looksLikeTime(t.Values(rest[1])):
		doubt = "may be a weight or a neighbour; say which with --weight " + position + ", --weight none, or --format adjlist for an adjacency list"
	case !numbers && mayBeTriples(t, c, column):
		doubt = "is text, so it may be the edge's other end; take it with --target " + position + " --weight none, or ignore it with --weight none"
	case numbers:
		return column, nil
	default:
		return absent, nil
	}
	in.skipToFirstRow(t)
	return absent, fmt.Errorf("column %s (%.40s) %s", position, cells[0], doubt)
}

// skipToFirstRow moves on so that an error about the whole table names the line where it starts.
func (in *input) skipToFirstRow(t *table.Table) { _, _ = t.Next() }

// looksLikeTime recognizes Unix times of any precision, years, and dates as eight digits.
func looksLikeTime(cells []string) bool {
	return table.All(cells, func(cell string) bool {
		x, err := strconv.ParseFloat(cell, 64)
		whole := table.IsInteger(cell)
		return err == nil && (x >= 1e8 && x < 1e19 && !strings.ContainsAny(cell, "eE") || whole && (x >= 1900 && x <= 2100 || x >= 19000101 && x <= 21001231))
	})
}

// patternRows is how many rows must follow a pattern for it to be more than chance.
const patternRows = 20

// startsWithRowNumbers recognizes pandas's index with no header above it. A path counts in both columns.
func startsWithRowNumbers(t *table.Table) bool {
	values := t.Values(1)
	return t.Delimiter != table.Spaces && len(t.Sample) >= patternRows && t.Sample[0][0] == "0" && table.Counts(t.Values(0)) &&
		!table.Counts(values[:min(len(values), patternRows-1)]) && allIntegers(t, []int{1, 2})
}

// looksLikeClock recognizes seconds since a log began: whole numbers that never fall and seldom repeat.
func looksLikeClock(cells []string) bool {
	byValue := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	return len(cells) >= patternRows && table.All(cells, table.IsInteger) && slices.IsSortedFunc(cells, byValue) &&
		len(cells[len(cells)-1]) > 3 && 2*len(slices.Compact(slices.Clone(cells))) > len(cells)
}

func allIntegers(t *table.Table, columns []int) bool {
	return !slices.ContainsFunc(columns, func(i int) bool { return !table.All(t.Values(i), table.IsInteger) })
}

// mayBeTriples reports whether rows could read "subject relation object".
func mayBeTriples(t *table.Table, c edgeColumns, third int) bool {
	sources := t.Values(c.source)
	isSource := func(cell string) bool { return slices.Contains(sources, cell) }
	switch seconds := t.Values(c.target); {
	case slices.ContainsFunc(t.Values(third), isSource):
		return true
	case table.All(seconds, table.IsNumber), table.All(t.Values(third), table.IsDate):
		return false
	default:
		return !slices.ContainsFunc(seconds, isSource)
	}
}
