package graphio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// ReadNodes reads a list of ids, one a line, or a table whose header names an id column and any
// of kind, label and split. Its other columns of numbers are features, unless Options.Properties
// keeps them as properties. Sink.AddNode is called once a row, in order.
func ReadNodes(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, options.forNodes(), func(in *input) error { return in.readNodeTable(wantAll) })
}

// ReadLabels reads rows of a node and a label. A node with several labels has a row for each, or
// a list in JSON Lines and Parquet.
func ReadLabels(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, options.forNodes(), func(in *input) error { return in.readNodeTable(wantLabel) })
}

// ReadSplit reads rows of a node and its split: train, val or test.
func ReadSplit(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, options.forNodes(), func(in *input) error { return in.readNodeTable(wantSplit) })
}

// want is what a table of nodes is read for.
type want string

const (
	wantAll      want = ""
	wantLabel    want = "label"
	wantSplit    want = "split"
	wantFeatures want = "features"
)

// nodeColumns says where a table keeps what it says of nodes.
type nodeColumns struct {
	id, kind, label, split int
	features               []int
	properties             []propertyColumn
	decimal                table.Decimal
}

func (in *input) recognizeNodeHeader(row []string) table.Likelihood {
	names := normals(table.Trimmed(row))
	hasID := findName(names, idNames) != absent
	described := findName(names, kindNames+" "+splitNames+" label labels class category") != absent
	switch {
	case slices.ContainsFunc(row, func(name string) bool {
		return name != "" && !table.IsNumber(name) && slices.ContainsFunc(append([]string{in.ID, in.Label}, in.Properties...),
			func(choice string) bool {
				bare, _ := cutPropertyType(choice)
				return choice != allProperties && strings.EqualFold(name, bare)
			})
	}), hasID && described, findName(names, "id") != absent && !table.IsNumber(row[0]) && len(names) > 1:
		return table.Sure
	case len(names) == 1 && (endsInID(row[0]) || names[0] != "" && strings.HasSuffix(names[0], "name")) && among(strings.TrimSuffix(names[0], "name"), nouns),
		len(names) > 0 && among(names[0], idNames+" nodes ids"), described && len(names) > 1 && !table.IsNumber(row[0]),
		len(names) > 1 && among(names[0], nouns) && (endsInID(row[0]) || among(names[1], groupNames)), hasDefaultNames(row):
		return table.Likely
	}
	return table.Unlikely
}

// nodeLayout keeps the ids of a plain list whole, although they may hold spaces.
func (in *input) nodeLayout(wanted want) table.Layout {
	layout := in.layout()
	layout.Recognize = in.recognizeNodeHeader
	if len(in.Properties) > 0 && wanted == wantAll { // which take their names from it
		layout.Header = cmp.Or(layout.Header, "yes")
	}
	if in.lines == nil || wanted != wantAll || layout.Delimiter != 0 || in.Format == JSONLines {
		return layout
	}
	guess := table.GuessDelimiter(in.lines, layout.Marks())
	if (guess == table.Spaces || guess == table.Colons) && !strings.HasPrefix(in.firstLine(""), "sep=") {
		words := strings.Fields(in.firstLine(layout.Marks()))
		numbered := in.lines.Peek().Each(layout.Marks(), func(line string) error {
			if !table.IsInteger(strings.Fields(line)[0]) {
				return io.EOF
			}
			return nil
		}) == nil
		if len(words) < 2 || in.recognizeNodeHeader(words) != table.Sure && !numbered {
			layout.Delimiter = table.WholeLine
		}
	}
	return layout
}

func (in *input) readNodeTable(wanted want) error {
	t, err := in.table(in.nodeLayout(wanted), "kind", "label", "split")
	if err != nil {
		return err
	}
	return in.readNodeRows(t, wanted)
}

func (in *input) readNodeRows(t *table.Table, wanted want) error {
	if len(t.Sample) == 0 {
		return expectNoRows(t)
	}
	if wanted == wantFeatures && hasVectorCounts(t) {
		in.skipToFirstRow(t)
		in.note("skipped line %d as word2vec's counts", in.lines.Number)
		t.Sample = t.Sample[1:]
	}
	c, err := in.findNodeColumns(t, wanted)
	if err != nil {
		return err
	}
	in.describeNodeColumns(t, c, wanted)
	var features featureRow
	var early earlyRows
	var last string
	err = t.Each(func(row []string) error {
		if len(table.Trimmed(row)) > t.Width || len(row) < t.Width && (t.Names == nil || len(c.features) > 0) {
			return fmt.Errorf("%s where the table has %d; quote a field that holds the delimiter, and give each label a row", table.Fields(len(row)), t.Width)
		}
		if wanted == wantFeatures && c.id != absent && in.ID == "" {
			if err := early.checkID(row, c.id); err != nil {
				return fmt.Errorf("%w; if the rows have no ids use --id-column none, or keep them with --id-column %d", err, c.id+1)
			}
		}
		in.report.Records++
		last = table.Cell(row, c.id)
		return in.addNode(t, row, c, &features)
	})
	if err == nil && c.id == absent && in.RowIDs != nil && in.report.Records != len(in.RowIDs) {
		return fmt.Errorf("the file has %d rows, but --nodes names %d nodes", in.report.Records, len(in.RowIDs))
	}
	if among(normal(last), "total totals grandtotal sum") {
		in.note("took the last row, %q, as a node; remove it if it adds up the others", last)
	}
	if features.missing > 0 {
		in.note("took %d missing feature values as 0", features.missing)
	}
	return err
}

func (in *input) findNodeColumns(t *table.Table, wanted want) (nodeColumns, error) {
	choice := in.ID
	if choice == "none" {
		choice = ""
	}
	id, idErr := chosenColumn(t, "--id-column", choice)
	label, labelErr := chosenColumn(t, "--label-column", in.Label)
	c := nodeColumns{id: id, kind: absent, label: absent, split: absent}
	if err := cmp.Or(idErr, labelErr); err != nil {
		return c, err
	}
	if len(t.Columns()) == 0 {
		return c, errors.New("the rows hold no values")
	}
	names := normals(t.Names)
	if c.id == absent && (in.ID != "none" || wanted == wantAll) {
		c.id = findIDColumn(t, names)
	}
	var err error
	if wanted == wantAll {
		if c.properties, err = in.chosenProperties(t); err != nil {
			return c, err
		}
	}
	kept, findRole := c.propertyColumns(), findFilled
	if !slices.ContainsFunc(nodeColumnNames, func(name string) bool { return !slices.Contains(t.Names, name) }) && len(in.Properties) > 0 {
		findRole = findExported
	}
	if label == absent {
		label = findRole(t, names, labelNames, append(kept, c.id)...)
	}
	kept = append(kept, c.id, label)
	kind, split := findRole(t, names, kindNames, kept...), findRole(t, names, splitNames, kept...)
	if table.Cell(names, label) == "y" && slices.Contains(names, "x") && in.Label == "" {
		label = absent // a coordinate
	}
	if in.Kind != "" && wanted == wantAll {
		kind = absent
	}
	if wanted == wantAll {
		in.addOtherProperties(t, &c, c.id, kind, label, split)
	}
	rest := filled(t, dataColumns(t, append(c.propertyColumns(), c.id, kind, label, split)...))
	switch wanted {
	case wantLabel:
		c.label, err = onlyColumn(t, wanted, label, append(rest, kind))
	case wantSplit:
		c.split, err = onlyColumn(t, wanted, split, append(rest, label))
	case wantFeatures:
		err = in.findFeatureColumns(t, &c, rest, true)
	default:
		if t.Names == nil && len(rest) > 0 {
			in.skipToFirstRow(t)
			return c, errors.New("a table of nodes with several columns needs a header, such as id, kind, label, split; for ids alone, quote them")
		}
		c.kind, c.label, c.split = kind, label, split
		err = in.findFeatureColumns(t, &c, rest, false)
	}
	in.checkIDFeatures(t, &c, wanted)
	if err == nil && in.ID == "" && in.Label == "" {
		err = checkUnique(t, "--id-column and --label-column", c.id, c.kind, c.label, c.split)
	}
	return c, err
}

// checkIDFeatures warns of features that seem to be other ids of the nodes. A table of nodes that has
// no other column of numbers gives no features.
func (in *input) checkIDFeatures(t *table.Table, c *nodeColumns, wanted want) {
	ids := slices.DeleteFunc(slices.Clone(c.features[:min(len(c.features), comparedColumns)]), func(column int) bool {
		p := newProfile(t, column)
		return !p.whole || !p.unique() || !endsInID(p.name) && !among(normal(p.name), idNames+" code number") &&
			(len(p.cells) < patternRows || !table.Counts(p.cells))
	})
	switch {
	case len(ids) == 0 && len(c.features) == 1 && wanted == wantAll:
		if p := newProfile(t, c.features[0]); p.whole && p.unique() && (len(p.cells) >= patternRows || strings.HasSuffix(p.name, "id")) {
			in.note("warning: took %s as the only feature, though it may be an id; if the edges use it, choose it with --id-column", columnName(t, p.column))
		}
	case len(ids) == 0:
	case len(ids) == len(c.features) && wanted == wantAll:
		c.features = nil
		in.note("warning: took %s for ids, not features; if the edges use them, choose one with --id-column, and for features use --features", columnNames(t, ids))
	default:
		in.note("warning: took %s as features, though they look like ids", columnNames(t, ids))
	}
}

// findIDColumn prefers a usual name, then an index that pandas saved, then the first column.
// A first column such as user_id comes before a mere name, unless it repeats more.
func findIDColumn(t *table.Table, names []string) int {
	distinct := func(column int) int { return len(slices.Compact(slices.Sorted(slices.Values(t.Values(column))))) }
	if data := dataColumns(t); len(data) > 0 && t.Names != nil && findName(names, "id node vertex") == absent {
		if endsInID(t.Names[data[0]]) && distinct(data[0]) >= distinct(findName(names, idNames)) {
			return data[0]
		}
	}
	if i := findName(names, idNames); i != absent {
		return i
	}
	if i := findName(names, "indexlevel0"); i != absent {
		return i
	}
	columns := t.Columns()
	if len(columns) > 1 && t.Names != nil && names[columns[0]] == "" && among(names[columns[1]], nouns) {
		return columns[1]
	}
	return columns[0]
}

func endsInID(name string) bool {
	return strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "ID") || strings.HasSuffix(name, "_id")
}

// findFilled finds a column by name, preferring one that has values.
func findFilled(t *table.Table, names []string, usual string, taken ...int) int {
	first := findName(names, usual, taken...)
	for i := first; i != absent; i = findName(names, usual, taken...) {
		if len(t.Values(i)) > 0 {
			return i
		}
		taken = append(taken, i)
	}
	return first
}

// findExported is findFilled for a table with an export's columns, in which any other is a property.
func findExported(t *table.Table, _ []string, usual string, _ ...int) int {
	return findName(t.Names, strings.Fields(usual)[0])
}

// onlyColumn returns the named column, or else the only other one that has values.
func onlyColumn(t *table.Table, wanted want, named int, others []int) (int, error) {
	others = slices.DeleteFunc(others, func(i int) bool { return len(t.Values(i)) == 0 })
	switch {
	case named != absent && (len(others) == 0 || len(t.Values(named)) > 0):
		return named, nil
	case len(others) == 1:
		return others[0], nil
	case len(others) == 0:
		return absent, fmt.Errorf("the rows have one field, but need a node and its %s; if row i is node i, use --id-column none", wanted)
	case wanted == wantLabel:
		return absent, fmt.Errorf("cannot tell the label among %s; choose with --label-column", columnNames(t, others))
	}
	return absent, fmt.Errorf("cannot tell the %s among %s; name its column %[1]q in a header", wanted, columnNames(t, others))
}

func (in *input) describeNodeColumns(t *table.Table, c nodeColumns, wanted want) {
	used := append([]int{c.id, c.kind, c.label, c.split}, c.features...)
	for i, role := range []string{"id", "kind", "label", "split"} {
		if len(t.Values(used[i])) > 0 {
			in.describe("%s %s", role, columnName(t, used[i]))
		}
	}
	if len(c.features) > 0 {
		in.describe("features %s", columnNames(t, c.features))
	}
	for _, p := range c.properties {
		in.describe("property %q (%s)", p.name, cmp.Or(p.holds, "empty at first"))
	}
	if c.id == absent && in.RowIDs == nil {
		in.note("the rows are the nodes 0, 1, 2 and so on")
	}
	if ids := t.Values(c.id); t.Names == nil && in.Header == "" && len(ids) > 2 && !hasDigit(ids[0]) && table.All(ids[1:], hasDigit) {
		in.note("the first node is %.40q; if that is a header, import this file on its own with --header yes", ids[0])
	}
	labels := t.Values(c.label)
	if i := slices.IndexFunc(labels, func(label string) bool { return among(label, `NA NaN nan NULL \N #N/A`) }); i >= 0 {
		in.note("took %q as a label; leave the cell empty for a node that has none", labels[i])
	}
	ignored := slices.DeleteFunc(dataColumns(t, append(c.propertyColumns(), used[:4]...)...), func(i int) bool {
		_, isFeature := slices.BinarySearch(c.features, i)
		return isFeature || len(t.Values(i)) == 0
	})
	if len(ignored) > 0 && wanted == wantAll {
		in.note("ignored %s; --properties keeps the columns that it names, or all", columnNames(t, ignored))
	} else if len(ignored) > 0 {
		in.note("ignored %s", columnNames(t, ignored))
	}
}

// nodeID returns the id in a row, or without a column of ids, the one for its position.
func (in *input) nodeID(t *table.Table, row []string, column int) (string, error) {
	if column == absent {
		return in.rowID(in.report.Records - 1)
	}
	return idCell(t, row, column)
}

// rowID names row i of a file that holds no ids.
func (in *input) rowID(i int) (string, error) {
	switch {
	case in.RowIDs == nil:
		return strconv.Itoa(i), nil
	case i < len(in.RowIDs):
		return in.RowIDs[i], nil
	}
	return "", fmt.Errorf("the file has more rows than the %d nodes that --nodes names", len(in.RowIDs))
}

func (in *input) addNode(t *table.Table, row []string, c nodeColumns, features *featureRow) error {
	id, err := in.nodeID(t, row, c.id)
	if err != nil {
		return err
	}
	if err := in.sink.AddNode(id); err != nil {
		return err
	}
	for _, kind := range table.Items(table.Cell(row, c.kind)) {
		if err := in.sink.SetKind(id, kind); err != nil {
			return err
		}
	}
	for _, label := range table.Items(table.Cell(row, c.label)) {
		if err := in.sink.AddLabel(id, label); err != nil {
			return err
		}
	}
	if split := table.Cell(row, c.split); !table.IsMissing(split) {
		if err := in.sink.SetSplit(id, splitName(split)); err != nil {
			return err
		}
	}
	if err := in.setProperties(id, row, c.properties); err != nil || len(c.features) == 0 {
		return err
	}
	if err := features.parseCells(t, row, c); err != nil {
		return err
	}
	return in.sink.SetFeatures(id, features.indices, features.values)
}

func splitName(cell string) string {
	switch name := strings.ToLower(cell); name {
	case "train", "training":
		return "train"
	case "val", "valid", "validation", "dev":
		return "val"
	case "test", "testing":
		return "test"
	}
	return cell
}
