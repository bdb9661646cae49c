package infer

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// A Suggestion is one way to take a table.
type Suggestion = question.Suggestion

// How much of a table a question shows.
const shownRows, shownColumns, shownRunes = 3, 12, 20

// refuse returns a question that has no flags to list.
func refuse(problem string) error { return question.New(errors.New(problem)) }

// ask refuses a table that can be read in more than one way.
func (in *inference) ask(t *table.Head, problem string, suggestions ...Suggestion) *question.Question {
	q := show(t, 0, question.New(errors.New(problem), suggestions...))
	header := in.headerLikelihood(t)
	for i, r := range suggestions {
		if header == table.Sure && !strings.HasPrefix(r.Flags, "--header") {
			q.Suggestions[i].Flags += " --header yes"
		}
	}
	if header == table.Likely {
		q.Hints = append(q.Hints, "if the first row names the columns, add --header yes")
	}
	if in.Source == "" && in.Target == "" && t.Width > 2 && (t.Names == nil || strings.HasPrefix(suggestions[0].Flags, "--source")) && !strings.HasPrefix(suggestions[0].Flags, "--header") {
		q.Hints = append(q.Hints, "for any other reading, give the column of each end (--source, --target)")
	}
	return q
}

// show lays a question on a row of the sample, and shows the rows from there under the columns' numbers and names.
func show(t *table.Head, row int, q *question.Question) *question.Question {
	numbers := make([]string, t.Width)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i + 1)
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range slices.Concat([][]string{numbers, t.Names, t.Comment}, t.Sample[row:min(len(t.Sample), row+shownRows)]) {
		if row != nil {
			fmt.Fprintf(w, "    %s\n", showRow(row))
		}
	}
	_ = w.Flush() // a Builder takes everything
	q.Row, q.Shown = row, text.String()
	return q
}

// firstRow returns the first row of the sample whose cell in a column passes a test, or else 0.
func firstRow(t *table.Head, column int, test func(cell string) bool) int {
	return max(0, slices.IndexFunc(t.Sample, func(row []string) bool { return test(table.Cell(row, column)) }))
}

// headerLikelihood says how surely a first row that was taken for an edge is a header. It may be if it is
// words that no other row has, and all but is if the rows below follow a pattern that it breaks.
func (in *inference) headerLikelihood(t *table.Head) table.Likelihood {
	first, below := t.Sample[0][:min(len(t.Sample[0]), shownColumns)], &table.Head{}
	below.Sample = slices.DeleteFunc(slices.Clone(t.Sample), func(row []string) bool { return slices.Equal(row, t.Sample[0]) })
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
		quoted = quoted[1 : len(quoted)-1]
		if utf8.RuneCountInString(cell) > shownRunes {
			quoted += "..."
		}
		cells = append(cells, quoted)
	}
	if len(row) > shownColumns {
		cells = append(cells, "...")
	}
	return strings.Join(cells, "\t")
}

// columnFlag spells a flag that chooses a column, by name if that is sure to find it.
func columnFlag(t *table.Head, flag string, column int) string {
	name := table.Cell(t.Names, column)
	if name == "" || table.IsNumber(name) || name == "none" || name[0] == '-' || slices.Index(t.Names, name) != column || !strconv.CanBackquote(name) {
		name = strconv.Itoa(column + 1)
	}
	return flag + " " + question.Quote(name)
}

// suggestEnds suggests two columns as the ends. With no header it settles the weight too.
func (in *inference) suggestEnds(t *table.Head, c EdgeColumns, source, target *profile) Suggestion {
	c.Source, c.Target = source.column, target.column
	r := Suggestion{
		Flags:     columnFlag(t, "--source", c.Source) + " " + columnFlag(t, "--target", c.Target),
		Condition: fmt.Sprintf("the ends are %s and %s", t.ColumnName(c.Source), t.ColumnName(c.Target)),
	}
	if t.Names == nil && c.Target == c.Source+2 && c.Type == Absent && in.Type == "" && newProfile(t, c.Source+1).mayBeRelation() {
		c.Type = c.Source + 1
		r.Flags += " " + columnFlag(t, "--type-column", c.Type)
	}
	if rest := unnamedRest(t, c); in.Weight == "" && len(rest) > 0 {
		if next := newProfile(t, rest[0]); next.numbers != nil && next.numbers[0] >= 0 && !next.mayBeTime() && len(rest) == 1 && rest[0] > c.Target {
			r.Flags += " " + columnFlag(t, "--weight", rest[0])
		} else {
			r.Flags += " --weight none"
		}
	}
	return r
}
