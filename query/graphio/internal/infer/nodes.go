package infer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// Want is what a table of nodes is read for.
type Want string

// The uses of a table of nodes.
const (
	WantAll      Want = ""
	WantLabel    Want = "label"
	WantSplit    Want = "split"
	WantFeatures Want = "features"
)

// ExportedNodeColumns are the columns of exported nodes that come before the properties.
var ExportedNodeColumns = []string{"id", "kind", "label", "split"}

// A NodeLayout says where a table keeps what it says of nodes. Any column may be Absent.
type NodeLayout struct {
	ID, Kind, Label, Split int
	Features               []int
	Decimal                table.Decimal // of the features
	Properties             []PropertyColumn
	IDs                    *IDCheck
	IDSpace                string // the kind that the header gives the ids, if the options do not overrule it
	LabelSeparator         string // as chosen, or as the header declares it

	verbatim bool // labels such as NULL are taken as they are
	codes    bool // so is NA, since it stands among other codes
	Remarks
}

// Nodes infers the layout of a table of nodes that has a row.
func Nodes(t table.Head, wanted Want, choices Choices) (NodeLayout, error) {
	in := &inference{Choices: choices}
	layout, err := in.findNodeColumns(&t, wanted)
	if err != nil {
		return NodeLayout{}, err
	}
	exported := hasExportedColumns(&t)
	layout.IDs, layout.verbatim = in.newIDCheck(&t, exported || wanted == WantFeatures, layout.ID), in.Verbatim || exported
	if in.Kind == "" && !in.OneKind {
		layout.IDSpace = idSpace(&t, layout.ID)
	}
	if err := in.findLabels(&t, &layout, exported); err != nil {
		return NodeLayout{}, err
	}
	in.describeNodeColumns(&t, layout, wanted)
	layout.Remarks = in.Remarks
	return layout, nil
}

func hasExportedColumns(t *table.Head) bool {
	return !slices.ContainsFunc(ExportedNodeColumns, func(name string) bool { return !slices.Contains(t.Names, name) })
}

// NodeHeader says how surely a row names the columns of a table of nodes.
func (c Choices) NodeHeader(row []string) table.Likelihood {
	names := normals(table.Trimmed(row))
	hasID := findName(names, idNames) != Absent
	described := findName(names, kindNames+" "+splitNames+" label labels class category") != Absent
	switch {
	case slices.ContainsFunc(row, func(name string) bool {
		return name != "" && !table.IsNumber(name) && slices.ContainsFunc(append([]string{c.ID, c.Label}, c.Properties...),
			func(choice string) bool {
				chosen, _ := CutPropertyType(choice)
				return choice != AllProperties && (strings.EqualFold(name, chosen) || strings.EqualFold(bare(name), chosen))
			})
	}), hasID && described, findName(names, "id") != Absent && !table.IsNumber(row[0]) && len(names) > 1:
		return table.Sure
	case len(names) == 1 && (endsInID(row[0]) || names[0] != "" && strings.HasSuffix(names[0], "name")) && among(strings.TrimSuffix(names[0], "name"), nouns),
		len(names) > 0 && among(names[0], idNames+" nodes ids"), described && len(names) > 1 && !table.IsNumber(row[0]),
		len(names) > 1 && among(names[0], nouns) && (endsInID(row[0]) || among(names[1], groupNames)), hasDefaultNames(row):
		return table.Likely
	}
	return table.Unlikely
}

// IsListOfIDs reports whether each line of a text is one id, although it may hold spaces.
func (c Choices) IsListOfIDs(text, marks string) bool {
	guess := table.GuessDelimiter(text, marks)
	if guess != table.Spaces && guess != table.Colons || strings.HasPrefix(table.FirstLine(text, ""), "sep=") {
		return false
	}
	numbered := true
	for line := range table.DataLines(text, marks) {
		numbered = numbered && table.IsInteger(strings.Fields(line)[0])
	}
	words := strings.Fields(table.FirstLine(text, marks))
	return len(words) < 2 || c.NodeHeader(words) != table.Sure && !numbered
}

func (in *inference) findNodeColumns(t *table.Head, wanted Want) (NodeLayout, error) {
	choice := in.ID
	if choice == "none" {
		choice = ""
	}
	id, idErr := ChosenColumn(t, "--id-column", choice)
	label, labelErr := ChosenColumn(t, "--label-column", in.Label)
	c := NodeLayout{ID: id, Kind: Absent, Label: Absent, Split: Absent}
	if err := cmp.Or(idErr, labelErr); err != nil {
		return c, err
	}
	if len(t.Columns()) == 0 {
		return c, errors.New("the rows hold no values")
	}
	if err := in.checkNamed(t, wanted); err != nil {
		return c, err
	}
	names := normals(t.Names)
	if c.ID == Absent && (in.ID != "none" || wanted == WantAll) {
		c.ID = findIDColumn(t, names)
		if wanted == WantLabel && (c.ID == label || label == Absent && c.ID == findName(names, labelNames)) || wanted == WantSplit && c.ID == findName(names, splitNames) {
			c.ID = idsBesideLabels(t, c.ID)
		}
	}
	var err error
	if wanted == WantAll {
		c.Properties, err = in.chosenProperties(t)
		if err != nil {
			return c, err
		}
	}
	kept, findRole := c.propertyColumns(), findFilled
	if hasExportedColumns(t) && len(in.Properties) > 0 {
		findRole = findExported
	}
	if label == Absent {
		label = findRole(t, names, labelNames, append(kept, c.ID)...)
	}
	kept = append(kept, c.ID, label)
	kind, split := findRole(t, names, kindNames, kept...), findRole(t, names, splitNames, kept...)
	if table.Cell(names, label) == "y" && slices.Contains(names, "x") && in.Label == "" {
		label = Absent // a coordinate
	}
	if in.Kind != "" && wanted == WantAll {
		kind = Absent
	}
	if wanted == WantAll {
		if err := in.checkIDColumn(t, c.ID, label, append(kept, kind, split)); err != nil {
			return c, err
		}
		in.addOtherProperties(t, &c, c.ID, kind, label, split)
	}
	rest := filled(t, dataColumns(t, append(c.propertyColumns(), c.ID, kind, label, split)...))
	switch wanted {
	case WantLabel:
		c.Label, err = onlyColumn(t, wanted, label, append(rest, kind))
	case WantSplit:
		c.Split, err = onlyColumn(t, wanted, split, append(rest, label))
	case WantFeatures:
		err = in.findFeatureColumns(t, &c, rest, true)
	default:
		rest = slices.DeleteFunc(rest, func(i int) bool {
			_, declared := CutPropertyType(table.Cell(t.Names, i))
			return t.Nested[i] || declared == TextProperty || len(in.NodeColumns) > 0 && table.Cell(t.Names, i) == ""
		})
		c.Kind, c.Label, c.Split = kind, label, split
		err = in.findFeatureColumns(t, &c, rest, false)
	}
	if err == nil && wanted != WantAll && c.ID != Absent {
		err = in.checkIDColumn(t, c.ID, max(c.Label, c.Split), nil)
	}
	in.checkIDFeatures(t, &c, wanted)
	if err == nil && in.ID == "" && in.Label == "" {
		err = checkUnique(t, "--id-column and --label-column", c.ID, c.Kind, c.Label, c.Split)
	}
	return c, err
}

// checkNamed asks for the names of the columns of a table of nodes that has no header.
func (in *inference) checkNamed(t *table.Head, wanted Want) error {
	if wanted != WantAll || t.Names != nil || len(t.Columns()) < 2 && len(in.Properties) == 0 {
		return nil
	}
	names := []string{"id"}
	for _, choice := range in.Properties {
		if name, _ := CutPropertyType(choice); choice != AllProperties && !table.IsInteger(name) {
			names = append(names, name)
		}
	}
	for len(names) < min(t.Width, comparedColumns) && slices.Contains(in.Properties, AllProperties) {
		names = append(names, fmt.Sprint("column", len(names)+1))
	}
	return show(t, 0, question.New(errors.New("a table of nodes needs a header, such as id, kind, label, split, or names for its columns; for ids alone, quote them"),
		question.If("these are its first columns", "--node-columns "+question.Quote(strings.Join(names, ","))), question.If("the first row names the columns", "--header yes")))
}

// findIDColumn prefers a usual name, then an index that pandas saved, then the first column.
// A first column such as user_id, or one of codes such as A12, comes before a mere name, unless it repeats more.
func findIDColumn(t *table.Head, names []string) int {
	distinct := func(column int) int { return len(slices.Compact(slices.Sorted(slices.Values(t.Values(column))))) }
	if len(t.Index) == 1 && findName(names, "id node vertex") == Absent {
		return t.Index[0]
	}
	data := inFileOrder(t, dataColumns(t))
	if len(data) > 0 && t.Names != nil && findName(names, "id node vertex") == Absent {
		first := newProfile(t, data[0])
		if (first.marksIDs() || table.All(first.cells, isCode) && findName(names, "key") == Absent) && distinct(data[0]) >= distinct(findName(names, idNames)) {
			return data[0]
		}
	}
	if i := findName(names, idNames); i != Absent {
		return i
	}
	if i := findName(names, "indexlevel0"); i != Absent {
		return i
	}
	if t.JSON && t.Names != nil && len(data) > 0 { // whose writer may have sorted the keys, so a name counts for more than a place
		first := newProfile(t, data[0])
		marked := slices.IndexFunc(data[:min(len(data), 4*comparedColumns)], func(column int) bool {
			return newProfile(t, column).marksIDs() && distinct(column) >= len(first.distinct)
		})
		if first.holdsKeys() && 2*len(first.distinct) > len(first.cells) {
			return first.column
		}
		return data[max(marked, 0)]
	}
	columns := t.Columns()
	if len(columns) > 1 && t.Names != nil && names[columns[0]] == "" && among(names[columns[1]], nouns) {
		return columns[1]
	}
	return columns[0]
}

// idsBesideLabels finds the ids in a table that starts with a column named as labels or splits are. That column
// holds the ids only if no other has as many values, as when categories get labels.
func idsBesideLabels(t *table.Head, named int) int {
	others, fewest := dataColumns(t, named), len(newProfile(t, named).distinct)
	for _, column := range inFileOrder(t, others[:min(len(others), comparedColumns)]) {
		if len(newProfile(t, column).distinct) >= fewest {
			return column
		}
	}
	return named
}

// inFileOrder undoes the sorting of JSON keys as far as to put the file's first in front. It drops those that cannot hold ids.
func inFileOrder(t *table.Head, columns []int) []int {
	if !t.JSON {
		return columns
	}
	columns = slices.DeleteFunc(columns, func(column int) bool { return !table.All(t.Values(column), table.IsID) })
	if first := slices.Index(t.Names, t.FirstKey); slices.Contains(columns, first) {
		return append([]int{first}, without(columns, first)...)
	}
	return columns
}

// holdsKeys reports whether most cells are spelled as keys are and titles are not: 1042, AB.7/x, oak-chair or ann@example.com.
func (p *profile) holdsKeys() bool {
	return !p.hasFractions() && !p.holdsDates() && mostly(p.cells, func(cell string) bool {
		return table.IsID(cell) && !strings.Contains(cell, " ") && (hasDigit(cell) || strings.ContainsAny(cell, "@-_"))
	}, 0.5)
}

func isCode(cell string) bool {
	return hasDigit(cell) && !strings.Contains(cell, " ") && !table.IsNumber(cell) && !table.IsDate(cell)
}

// holdsCodes recognizes cells such as A12, among which some may be digits alone. An address or a file's name is no code.
func (p *profile) holdsCodes() bool {
	return p.isText() && table.All(p.cells, func(cell string) bool {
		return table.IsInteger(cell) || isCode(cell) && !strings.ContainsAny(cell, "./:,") && !strings.Contains(cell, table.ListMark)
	})
}

// isSerial recognizes whole numbers of one width, such as article numbers, that are no years or times.
func (p *profile) isSerial() bool {
	const shortest = 4
	return p.whole && len(p.cells[0]) >= shortest && !table.All(p.cells, table.IsYear) && !p.holdsTimes() &&
		table.All(p.cells, func(cell string) bool { return len(cell) == len(p.cells[0]) })
}

// hasRowPerLabel reports whether the rows that repeat an id may do so to give it further labels.
func hasRowPerLabel(t *table.Head, id, label int) bool {
	pairs := map[[2]string]bool{}
	for _, row := range t.Sample {
		pairs[[2]string{table.Cell(row, id), table.Cell(row, label)}] = true
	}
	return 10*len(pairs) >= 9*len(t.Sample)
}

// checkIDColumn asks if the ids were only guessed, and a column that is not taken looks more like them.
// A wrong guess would merge rows, or make nodes that no edge names.
func (in *inference) checkIDColumn(t *table.Head, column, label int, taken []int) error {
	guess := newProfile(t, column)
	namesKind := func(p *profile) bool { return in.Kind != "" && p.stem() == normal(in.Kind) }
	if in.ID != "" || len(t.Sample) < 2 || len(t.Index) == 1 || among(normal(guess.name), "id node vertex key") || namesKind(guess) {
		return nil
	}
	data := inFileOrder(t, dataColumns(t))
	first := func(p *profile) bool { return slices.Index(data, p.column) == 0 }
	nearlyUnique := func(p *profile) bool { return 10*len(p.distinct) >= 9*len(t.Sample) }
	keyed := guess.marksIDs() || guess.namesNodes() || first(guess) && guess.holdsKeys()
	// An unfit guess gives way even to a column that is merely unique.
	unfit := guess.hasFractions() || !hasRowPerLabel(t, column, label) && (2*len(guess.distinct) <= len(t.Sample) || !keyed && !nearlyUnique(guess))
	looksLikeIDs := func(p *profile) bool {
		switch long := len(p.cells) >= patternRows; {
		case !nearlyUnique(p) || !unfit && len(p.distinct) < len(guess.distinct):
			return false
		case keyed && nearlyUnique(guess): // a later column may be a key too, as a phone number is
			return namesKind(p) && !guess.marksIDs()
		case p.marksIDs(), namesKind(p), p.holdsCodes():
			return true
		case p.whole && first(p):
			return p.unique() && (long || p.isSerial())
		case p.whole: // which may be amounts
			return p.unique() && long && (unfit || p.isSerial() && p.ascends() && normal(guess.name) != "name")
		}
		return unfit && !guess.marksIDs() && p.isText() && !p.holdsDates() && table.IsID(p.cells[0])
	}
	var better []*profile
	others := without(data, append(taken, label)...)
	for _, other := range others[:min(len(others), 4*comparedColumns)] {
		if p := newProfile(t, other); table.Cell(t.Names, other) != "" && looksLikeIDs(p) {
			better = append(better, p)
		}
	}
	if better == nil {
		return nil
	}
	rank := func(p *profile) int {
		return points(4, namesKind(p)) + points(2, p.marksIDs()) + points(1, p.holdsCodes() || p.whole)
	}
	slices.SortStableFunc(better, func(a, b *profile) int { return cmp.Compare(rank(b), rank(a)) })
	q := question.New(fmt.Errorf("cannot tell which column holds the nodes' ids, since %s looks more like them than %s", t.ColumnName(better[0].column), t.ColumnName(column)))
	for _, p := range append(better[:min(len(better), maxSuggestions-1)], guess) {
		q.Suggestions = append(q.Suggestions, question.If("the ids are "+t.ColumnName(p.column), columnFlag(t, "--id-column", p.column)))
	}
	return show(t, 0, q)
}

func endsInID(name string) bool {
	name = bare(name)
	return strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "ID") || strings.HasSuffix(name, "_id") || strings.HasSuffix(name, ".id") || strings.HasSuffix(name, " id")
}

// findFilled finds a column by name, preferring one that has values.
func findFilled(t *table.Head, names []string, usual string, taken ...int) int {
	first := findName(names, usual, taken...)
	for i := first; i != Absent; i = findName(names, usual, taken...) {
		if len(t.Values(i)) > 0 {
			return i
		}
		taken = append(taken, i)
	}
	return first
}

// findExported is findFilled for a table with an export's columns, in which any other is a property.
func findExported(t *table.Head, _ []string, usual string, _ ...int) int {
	return findName(t.Names, strings.Fields(usual)[0])
}

// onlyColumn returns the named column, or else the only other one that has values.
func onlyColumn(t *table.Head, wanted Want, named int, others []int) (int, error) {
	others = slices.DeleteFunc(others, func(i int) bool { return len(t.Values(i)) == 0 })
	switch {
	case named != Absent && (len(others) == 0 || len(t.Values(named)) > 0):
		return named, nil
	case len(others) == 1:
		return others[0], nil
	case len(others) == 0:
		return Absent, fmt.Errorf("the rows have one field, but need a node and its %s; if row i is node i, use --id-column none", wanted)
	case wanted == WantLabel:
		return Absent, fmt.Errorf("cannot tell the label among %s; choose with --label-column", t.ColumnNames(others))
	}
	return Absent, fmt.Errorf("cannot tell the %s among %s; name its column %[1]q in a header", wanted, t.ColumnNames(others))
}

func (in *inference) describeNodeColumns(t *table.Head, c NodeLayout, wanted Want) {
	used := append([]int{c.ID, c.Kind, c.Label, c.Split}, c.Features...)
	for i, role := range []string{"id", "kind", "label", "split"} {
		if len(t.Values(used[i])) > 0 {
			in.describe("%s %s", role, t.ColumnName(used[i]))
		}
	}
	if len(c.Features) > 0 {
		in.describe("features %s", t.ColumnNames(c.Features))
	}
	for _, p := range c.Properties {
		in.describe("property %q (%s)", p.Name, cmp.Or(p.holds, "empty at first"))
	}
	if c.ID == Absent && !in.NamedRows {
		in.note("the rows are the nodes 0, 1, 2 and so on")
	}
	if ids := t.Values(c.ID); t.Names == nil && in.Header == "" && len(ids) > 2 && !hasDigit(ids[0]) && table.All(ids[1:], hasDigit) {
		in.note("the first node is %.40q; if that is a header, import this file on its own with --header yes", ids[0])
	}
	ignored := slices.DeleteFunc(dataColumns(t, append(c.propertyColumns(), used[:4]...)...), func(i int) bool {
		_, isFeature := slices.BinarySearch(c.Features, i)
		return isFeature || len(t.Values(i)) == 0
	})
	if len(ignored) > 0 && wanted == WantAll {
		in.note("ignored %s; --properties keeps the columns that it names, or all", t.ColumnNames(ignored))
	} else if len(ignored) > 0 {
		in.note("ignored %s", t.ColumnNames(ignored))
	}
}
