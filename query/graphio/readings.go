package graphio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// A reading is one way to take a table, and the flags that ask for it. The flags must settle every
// doubt about the table, so that following them gives that graph and no second question.
type reading struct{ flags, meaning string }

// How much of a table a question shows.
const shownRows, shownColumns, shownRunes = 3, 12, 20

// ask refuses a table that can be read in more than one way. It shows the first rows and each reading.
func (in *input) ask(t *table.Table, doubt string, readings ...reading) error {
	var text strings.Builder
	text.WriteString(doubt + "\n")
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	numbers := make([]string, t.Width)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i + 1)
	}
	for _, row := range slices.Concat([][]string{numbers, t.Names, t.Comment}, t.Sample[:min(len(t.Sample), shownRows)]) {
		if row != nil {
			fmt.Fprintf(w, "    %s\n", showRow(row))
		}
	}
	_ = w.Flush() // a Builder takes everything
	header := in.doubtHeader(t)
	for _, r := range readings {
		if header == table.Sure && !strings.HasPrefix(r.flags, "--header") {
			r.flags += " --header yes"
		}
		fmt.Fprintf(w, "  if %s:\t%s\n", r.meaning, r.flags)
	}
	_ = w.Flush()
	if header == table.Likely {
		text.WriteString("  if the first row names the columns, add --header yes\n")
	}
	if in.Source == "" && in.Target == "" && t.Width > 2 && !strings.HasPrefix(readings[0].flags, "--header") {
		text.WriteString("  for any other reading, give the column of each end (--source, --target)")
	}
	in.skipToFirstRow(t)
	return errors.New(strings.TrimSuffix(text.String(), "\n"))
}

// doubtHeader says how surely a first row that was taken for an edge is a header. It may be if it is
// words that no other row has, and all but is if the rows below follow a pattern that it breaks.
func (in *input) doubtHeader(t *table.Table) table.Likelihood {
	first, below := t.Sample[0][:min(len(t.Sample[0]), shownColumns)], &table.Table{Sample: t.Sample[1:]}
	if in.Header != "" || t.Names != nil || t.Delimiter == 0 || !table.All(first, func(word string) bool {
		return !hasDigit(word) && !slices.ContainsFunc(below.Sample, func(row []string) bool { return slices.Contains(row, word) })
	}) {
		return table.Unlikely
	}
	const fewestRows = 3
	for column := range first {
		if p := newProfile(below, column); len(p.cells) >= fewestRows && (table.All(p.cells, hasDigit) || len(first) > 2 && p.takesFewValues()) {
			return table.Sure
		}
	}
	return table.Likely
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func showRow(row []string) string {
	var cells []string
	for _, cell := range row[:min(len(row), shownColumns)] {
		quoted := fmt.Sprintf("%.*q", shownRunes, strings.ReplaceAll(strings.TrimPrefix(cell, table.ListMark), table.ListMark, ","))
		if quoted = quoted[1 : len(quoted)-1]; utf8.RuneCountInString(cell) > shownRunes {
			quoted += "..."
		}
		cells = append(cells, quoted)
	}
	if len(row) > shownColumns {
		cells = append(cells, "...")
	}
	return strings.Join(cells, "\t")
}

// skipToFirstRow moves on so that an error about the whole table names the line where it starts.
func (in *input) skipToFirstRow(t *table.Table) { _, _ = t.Next() }

// columnFlag spells a flag that chooses a column, by name if that is sure to find it.
func columnFlag(t *table.Table, flag string, column int) string {
	name := table.Cell(t.Names, column)
	if name == "" || table.IsNumber(name) || name == "none" || name[0] == '-' || slices.Index(t.Names, name) != column || !strconv.CanBackquote(name) {
		name = strconv.Itoa(column + 1)
	}
	return flag + " " + shellWord(name)
}

// endsReading is the reading in which two columns are the ends. With no header it settles the weight too.
func (in *input) endsReading(t *table.Table, c edgeColumns, source, target *profile) reading {
	c.source, c.target = source.column, target.column
	r := reading{
		flags:   columnFlag(t, "--source", c.source) + " " + columnFlag(t, "--target", c.target),
		meaning: fmt.Sprintf("the ends are %s and %s", columnName(t, c.source), columnName(t, c.target)),
	}
	if t.Names == nil && c.target == c.source+2 && c.edgeType == absent && in.Type == "" && newProfile(t, c.source+1).mayBeRelation() {
		c.edgeType = c.source + 1
		r.flags += " " + columnFlag(t, "--type-column", c.edgeType)
	}
	if rest := unnamedRest(t, c); in.Weight == "" && len(rest) > 0 {
		if next := newProfile(t, rest[0]); next.numbers != nil && next.numbers[0] >= 0 && !next.mayBeTime() && len(rest) == 1 && rest[0] > c.target {
			r.flags += " " + columnFlag(t, "--weight", rest[0])
		} else {
			r.flags += " --weight none"
		}
	}
	if kinds := twoKinds(source, target); len(in.Kinds) == 0 && kinds != "" && source.namesNodes() && target.namesNodes() {
		r.flags += " --kinds " + kinds
	}
	return r
}
