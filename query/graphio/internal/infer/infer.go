// Package infer works out what a file holds from its start: its format, whether a row is a header, and
// what each column is for.
//
// It is pure. It reads no file and changes no argument. [Edges], [Nodes] and [Partition] take a table's
// first rows and the user's [Choices], and return a layout, or a [*question.Question] where the rows can be read in
// more than one way. What only later rows can settle comes as checks in the layout, to which the
// reader shows each row.
//
// Names and places propose columns, and values can only speak against them. So a new rule is either a
// name in names.go, a test on a profile, or a question with the flags that would settle it.
package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// Absent stands for a column that a table does not have.
const Absent = -1

// Choices are what the user has said of a file. Whatever is zero is inferred. Most are as in graphio.Options.
type Choices struct {
	Name      string // of the file, for a suggested flag
	Extension string // of the innermost file, if it came in an archive
	Header    string // yes or no
	Skipped   bool   // lines were passed over at the start
	Decimal   table.Decimal

	IntegerIDs, SkipIncomplete, Verbatim bool

	Source, Target, Weight       string
	Type, TypeColumn, TimeColumn string
	TargetSeparator              string
	Kinds                        []string
	TimeFormat                   string
	OneKind                      bool // both ends are one kind of node
	Dislikes                     bool // low weights are dislikes
	Directed, Undirected         bool
	Matrix                       bool // the table is an adjacency matrix

	ID, Label, Kind    string
	LabelSeparator     string
	NodeColumns        []string
	Properties         []string
	OptionalProperties bool // the table need not have them, since another may
	NamedRows          bool // rows without ids take theirs from another file
}

// Remarks tell the user how a table was taken.
type Remarks struct {
	Description []string // of the columns, in phrases
	Notes       []string // what was ignored or assumed
	Offers      []string // flags that would keep more of the table
}

func (r *Remarks) describe(format string, args ...any) {
	r.Description = append(r.Description, fmt.Sprintf(format, args...))
}

func (r *Remarks) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// inference is the work on one table.
type inference struct {
	Choices
	Remarks
	declared  declarations
	tableMark *table.Decimal // once it is known
}

// decimal returns the decimal mark of columns with these cells. If they leave it open, the other columns may settle it.
func (in *inference) decimal(t *table.Head, cells []string) table.Decimal {
	if own := cmp.Or(in.Decimal, table.GuessDecimal(cells, 0)); own != 0 || len(cells) == 0 {
		return own
	}
	if in.tableMark == nil {
		in.tableMark = new(tableMark(t))
	}
	has := func(mark string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, mark) })
	}
	switch mark := cmp.Or(*in.tableMark, table.GuessDecimal(cells, t.Delimiter)); {
	case mark != 0:
		return mark
	case t.Delimiter == ';':
		return table.Unsettled
	case has(".") && !has(","):
		return '.'
	}
	return 0
}

// tableMark returns the decimal mark on which a text's columns of numbers agree, or 0.
func tableMark(t *table.Head) (mark table.Decimal) {
	for column := 0; column < min(t.Width, comparedColumns) && t.Delimiter != 0; column++ {
		cells := slices.DeleteFunc(t.Values(column), table.IsMissing)
		own := table.GuessDecimal(cells, 0)
		if own == 0 || !table.All(cells, table.IsNumber) || table.All(cells, func(cell string) bool { return strings.Count(cell, ".") > 1 }) {
			continue
		}
		if mark != 0 && own != mark {
			return 0
		}
		mark = own
	}
	return mark
}
