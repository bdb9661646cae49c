// Package infer works out what a file holds from its start: its format, whether a row is a header, and
// what each column is for.
//
// It is pure. It reads no file and changes no argument. [Edges], [Nodes] and [Partition] take a table's
// first rows and the user's [Choices], and return a layout, or a [*Question] where the rows can be read in
// more than one way. What only later rows can settle comes as checks in the layout, to which the
// reader shows each row.
//
// Names and places propose columns, and values can only speak against them. So a new rule is either a
// name in names.go, a test on a profile, or a question with the flags that would settle it.
package infer

import (
	"fmt"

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

	Source, Target, Weight       string
	Type, TypeColumn, TimeColumn string
	TargetSeparator              string
	Kinds                        []string
	Directed, Undirected         bool
	Matrix                       bool // the table is an adjacency matrix

	ID, Label, Kind    string
	Properties         []string
	OptionalProperties bool // the table need not have them, since another may
	NamedRows          bool // rows without ids take theirs from another file
}

// Remarks tell the user how a table was taken.
type Remarks struct {
	Description []string // of the columns, in phrases
	Notes       []string // what was ignored or assumed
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
	declared declarations
}

// decimal returns the decimal mark of columns with these cells.
func (c Choices) decimal(t *table.Head, cells []string) table.Decimal {
	if c.Decimal != 0 {
		return c.Decimal
	}
	return table.GuessDecimal(cells, t.Delimiter)
}
