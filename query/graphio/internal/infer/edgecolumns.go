package infer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// EdgeColumns says where a table keeps its edges. All but the ends may be Absent.
type EdgeColumns struct {
	Source, Target, Weight        int
	Type, Time, Directed, Meaning int
}

func (c EdgeColumns) taken() []int {
	return []int{c.Source, c.Target, c.Weight, c.Type, c.Time, c.Directed, c.Meaning}
}

// EdgeHeader says how surely a row names the columns of an edge list.
func (c Choices) EdgeHeader(row []string) table.Likelihood {
	names := normals(row)
	source, _ := findEnds(names)
	chosen := func(name string) bool {
		return name != "" && !table.IsNumber(name) && slices.ContainsFunc([]string{c.Source, c.Target, c.TypeColumn, c.TimeColumn},
			func(choice string) bool {
				return strings.EqualFold(name, choice) || strings.EqualFold(bare(name), choice)
			})
	}
	switch {
	case len(row) > 1 && slices.ContainsFunc(row, chosen):
		return table.Sure
	case slices.ContainsFunc(row, table.IsNumber):
		return table.Unlikely
	case source != Absent && among(names[source], sourceNames) && names[source] != "u":
		return table.Sure
	case source != Absent && findName(names, weightNames) != Absent:
		return table.Sure
	case source != Absent, len(row) > 1 && among(names[0], nouns) && (among(names[1], nouns) || among(strings.TrimSuffix(names[1], "s"), nouns)), hasDefaultNames(row),
		len(row) > 2 && among(names[1], nouns) && among(names[2], nouns), slices.Contains([]string{"h r t", "s p o"}, strings.Join(names, " ")):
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

var endSuffixes = [][2]string{{"1", "2"}, {"a", "b"}, {"0", "1"}}

// findEnds finds the two columns whose normal names mark them as the ends of an edge.
func findEnds(names []string) (source, target int) {
	source, target = findName(names, sourceNames), findName(names, targetNames)
	if source != Absent && target != Absent {
		return source, target
	}
	for i, name := range names[:min(len(names), 64)] {
		for _, pair := range endSuffixes {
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
	return Absent, Absent
}

// findEdgeColumns takes the columns chosen, then those with the usual names, then the first ones,
// and asks where the values speak against them. firstObject is the first line of JSON Lines.
func (in *inference) findEdgeColumns(t *table.Head, firstObject string) (c EdgeColumns, err error) {
	var sourceErr, targetErr, typeErr, timeErr error
	c.Source, sourceErr = ChosenColumn(t, "--source", in.Source)
	c.Target, targetErr = ChosenColumn(t, "--target", in.Target)
	c.Type = Absent
	if in.TypeColumn != "none" {
		c.Type, typeErr = ChosenColumn(t, "--type-column", in.TypeColumn)
	}
	c.Time, c.Directed, c.Meaning, c.Weight = Absent, Absent, Absent, Absent
	if in.TimeColumn != "none" {
		c.Time, timeErr = ChosenColumn(t, "--time-column", in.TimeColumn)
	}
	if in.Weight != "none" {
		c.Weight, err = ChosenColumn(t, "--weight", in.Weight)
	}
	if err := cmp.Or(sourceErr, targetErr, typeErr, timeErr, err); err != nil {
		return c, err
	}
	in.takeDeclaredColumns(t, &c)
	names := normals(t.Names)
	if in.Weight == "" {
		c.Weight = findWeight(t, names, c)
	}
	if err := in.findEndColumns(t, names, &c, firstObject); err != nil {
		return c, err
	}
	if in.Source == "" && in.Target == "" && !table.IsInteger(in.Weight) {
		if err := checkUnique(t, "--source, --target and --weight", c.Source, c.Target, c.Weight); err != nil {
			return c, err
		}
	}
	if opens, closes := t.Values(c.Source), t.Values(t.Width-1); in.Source == "" &&
		table.All(opens, func(cell string) bool { return cell[0] == '(' && !strings.Contains(cell, ")") }) &&
		table.All(closes, func(cell string) bool { return strings.HasSuffix(cell, ")") }) {
		return c, refuse("the rows are tuples in brackets; remove the brackets, or keep them in the ids with --source 1")
	}
	if rest := unnamedRest(t, c); in.Weight == "" && len(rest) > 0 {
		c.Weight, err = in.guessWeight(t, c, rest)
		if err != nil {
			return c, err
		}
	}
	if err := in.checkTargetLists(t, c); err != nil || in.headerLikelihood(t) != table.Sure {
		return c, err
	}
	return c, in.ask(t, "the first row is unlike the others", question.If("it names the columns", "--header yes"), question.If("it is an edge", "--header no"))
}

// ExportedEdgeColumns returns the columns that are read unasked if names are those of an export. Without its
// type and meaning, a block would come back as an interest.
func ExportedEdgeColumns(names []string) []string {
	if !formats.HasTypedEdgeColumns(names) {
		return nil
	}
	return formats.EdgeColumns[formats.PlainColumns:len(names)]
}

// takeDeclaredColumns gives their use to those columns, to Neo4j's :TYPE and to a column of directions, unless
// the user has chosen otherwise.
func (in *inference) takeDeclaredColumns(t *table.Head, c *EdgeColumns) {
	take := func(use *int, column int, overruled bool) {
		if *use == Absent && !overruled && !slices.Contains(c.taken(), column) {
			*use = column
		}
	}
	for _, name := range ExportedEdgeColumns(t.Names) {
		use := map[string]*int{"type": &c.Type, "time": &c.Time, "directed": &c.Directed, "meaning": &c.Meaning}[name]
		take(use, slices.Index(t.Names, name), name == "type" && in.Type+in.TypeColumn != "" || name == "time" && in.TimeColumn != "")
	}
	take(&c.Type, slices.Index(t.Names, ":TYPE"), in.Type+in.TypeColumn != "")
	for column, name := range t.Names[:min(len(t.Names), comparedColumns)] {
		words := "directed undirected" // as Gephi has them
		if strings.EqualFold(name, "directed") {
			words += " true false 0 1"
		}
		if table.All(t.Values(column), func(cell string) bool { return among(strings.ToLower(cell), words) }) && (name == "directed" || !in.Directed) {
			take(&c.Directed, column, false)
		}
	}
}

// unnamedRest lists the columns that could be a weight for want of a header. What stands before both ends is a row number or a time.
func unnamedRest(t *table.Head, c EdgeColumns) []int {
	return slices.DeleteFunc(dataColumns(t, c.taken()...), func(i int) bool { return t.Names != nil || i < min(c.Source, c.Target) })
}

// findWeight looks for a weight by name. Under a name other than "weight" it must hold numbers.
func findWeight(t *table.Head, names []string, c EdgeColumns) int {
	taken := c.taken()
	if len(dataColumns(t)) < 3 {
		return Absent
	}
	for {
		i := findName(names, weightNames, taken...)
		cells := t.Values(i)
		if i == Absent || slices.ContainsFunc(cells, table.IsNumber) || len(cells) > 0 && strings.Contains(names[i], "weight") {
			if i == Absent && t.JSON { // later JSON objects may have one
				return findName(names, "weight", c.Source, c.Target)
			}
			return i
		}
		taken = append(taken, i)
	}
}

func (in *inference) findEndColumns(t *table.Head, names []string, c *EdgeColumns, firstObject string) error {
	unused := slices.Clone(names)
	for _, column := range []int{c.Type, c.Time} {
		if column != Absent && column < len(unused) {
			unused[column] = ""
		}
	}
	source, target := findEnds(unused)
	if source == Absent && len(in.Kinds) > 0 { // --kinds user,item beside the columns user_id and item_id
		source = findName(unused, normal(in.Kinds[0]))
		target = findName(unused, normal(in.Kinds[1]), source)
		if source == Absent || target == Absent {
			source, target = Absent, Absent
		}
	}
	if source == Absent && len(t.Index) == 2 {
		source, target = t.Index[0], t.Index[1]
	}
	open := c.Source == Absent && (source == Absent || source == c.Target) || c.Target == Absent && (target == Absent || target == c.Source)
	guessed := c.Source == Absent && c.Target == Absent && !slices.ContainsFunc(t.Sample, func(row []string) bool { return !t.Fits(row) })
	if guessed && source == Absent {
		if err := in.checkNotMatrix(t); err != nil {
			return err
		}
	}
	if c.Source == Absent && source != c.Target {
		c.Source = source
	}
	if c.Target == Absent && target != c.Source {
		c.Target = target
	}
	free := dataColumns(t, c.taken()...)
	if t.Names != nil {
		free = likelyEnds(t, names, free)
	}
	if c.Source == Absent && len(free) > 1 && t.Names != nil && t.Names[0] == "" && len(t.Values(0)) > 0 && !table.All(t.Values(0), table.IsInteger) {
		return refuse("column 1 has no name, and may be an edge's end or only name the rows; name the ends with --source and --target")
	}
	var unordered error
	if t.JSON && t.Names != nil && len(free) > 2 && (c.Source == Absent) != (c.Target == Absent) {
		unordered = fmt.Errorf("cannot tell an edge's ends among %s; name them with --source and --target", t.ColumnNames(free))
	}
	if firstObject != "" && t.Names != nil && (in.Directed || len(in.Kinds) > 0) { // the table has sorted the keys
		place := func(column int) int { return strings.Index(firstObject, strconv.Quote(t.Names[column])) }
		slices.SortStableFunc(free, func(i, j int) int { return place(i) - place(j) })
	}
	for _, end := range []*int{&c.Source, &c.Target} {
		if *end == Absent && len(free) > 0 {
			*end, free = free[0], free[1:]
		}
	}
	switch {
	case (c.Target == Absent || c.Source == Absent) && in.Extension == "json" && t.Delimiter != 0:
		return errors.New("not JSON, which starts with { or [; remove any comment or other text around it")
	case c.Target == Absent || c.Source == Absent:
		return refuse("the rows have one field, and an edge needs two; set --delimiter, or give a list of nodes to --nodes")
	case slices.ContainsFunc([]int{c.Type, c.Time}, func(i int) bool { return i == c.Source || i == c.Target }):
		return errors.New("--type-column or --time-column names a column that holds an end of the edges")
	case c.Source == c.Target:
		return errors.New("--source and --target name the same column")
	case in.Source == "" && in.Target == "" && (table.Cell(names, c.Source) == "weight" || table.Cell(names, c.Target) == "weight"):
		return errors.New("the header has a weight and only one end of an edge; if the weight is the other end, say so with --source and --target")
	}
	if open && t.Names != nil && t.Width > 2 {
		if err := in.checkLog(t, *c); err != nil {
			return err
		}
	}
	if guessed && !in.declared.konect {
		return cmp.Or(in.checkEnds(t, *c, source != Absent), in.checkTriples(t, *c, source != Absent))
	}
	return unordered
}

// likelyEnds drops, from more than two named columns, times, types and a first column that names the edge.
func likelyEnds(t *table.Head, names []string, columns []int) []int {
	describes := func(i int) bool { return among(names[i], timeNames+" "+typeNames) }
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
func (in *inference) guessWeight(t *table.Head, c EdgeColumns, rest []int) (int, error) {
	source, target, third := newProfile(t, c.Source), newProfile(t, c.Target), newProfile(t, rest[0])
	weight, unused := question.If("it is a weight", columnFlag(t, "--weight", third.column)), question.If("it is of no use", "--weight none")
	ask := func(problem string, suggestions ...Suggestion) (int, error) {
		return Absent, in.ask(t, fmt.Sprintf("column %d (%.40s) %s", third.column+1, third.cells[0], problem), suggestions...)
	}
	switch numbers := slices.ContainsFunc(third.cells, table.IsNumber); {
	case slices.ContainsFunc(t.Sample, func(row []string) bool { return !t.Fits(row) }):
		return Absent, nil // the uneven row is the fault to report
	case table.All(third.cells, table.IsAttributes), numbers && in.declared.konect:
		return third.column, nil
	case table.All(target.cells, func(cell string) bool { return strings.Trim(cell, "<-=>") == "" }):
		return ask("follows an arrow", question.If("it is the edge's other end", columnFlag(t, "--target", third.column)+" --weight none"))
	case third.mayBeTime():
		if _, err := table.ParseTime(third.cells[0]); err != nil && !table.IsCompactDate(third.cells[0]) || c.Time != Absent {
			return ask("looks like a time, not a weight", unused, weight)
		}
		return ask("looks like a time, not a weight", question.If("it is a time", columnFlag(t, "--time-column", third.column)+" --weight none"), unused, weight)
	case len(rest) > 1 && isCategoryOf(t, third, target):
		return ask("follows from the edge's second end, so it may be a category", unused, weight)
	case numbers && len(rest) > 1 && (len(rest) > 2 || third.whole && newProfile(t, rest[1]).whole) && !newProfile(t, rest[1]).mayBeTime():
		if in.Source+in.Target+in.TypeColumn+in.TimeColumn != "" || !newProfile(t, rest[len(rest)-1]).whole {
			return ask("may be a weight or something else", weight, unused)
		}
		return ask("may be a weight or a neighbour", weight, question.If("each row is an adjacency list", in.adjacencyFlags(t)), unused)
	case numbers:
		return third.column, nil
	case c.Type == Absent && (in.Source == "" || in.Target == "") &&
		(source.shared(third) > 0 || target.isText() && !table.All(third.cells, table.IsDate) && source.shared(target) == 0):
		suggestions := []Suggestion{in.suggestEnds(t, c, source, third), question.If("it is the edge's type", columnFlag(t, "--type-column", third.column)+" --weight none")}
		switch fewest := min(len(source.distinct), len(target.distinct), len(third.distinct)); { // types are fewer than nodes
		case source.shared(third) > 0, fewest == len(target.distinct):
		case fewest == len(third.distinct):
			slices.Reverse(suggestions)
		default:
			suggestions = slices.Insert(suggestions, 0, in.suggestEnds(t, c, target, third))
		}
		return ask("is text, so it may be an end of the edges", append(suggestions, unused)...)
	}
	return Absent, nil
}
