package graphio

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/gelsumm/gelsumm/query/graphio/internal/input"
)

// Options say how to read a file. Whatever is zero is worked out from the file.
type Options struct {
	Name   string // stands in errors and reports; its extension hints at the format
	Format Format
	Part   string // the file in a zip archive, sheet in a workbook or array in an npz file, where there are several

	Encoding  string // of text, as the WHATWG names it, such as windows-1252; UTF-8 by default
	Delimiter string // one ASCII character, or ::, tab, comma, semicolon, space (any run), or none
	Header    string // yes or no
	Comments  string // the characters that start a comment line (# and % by default), or none
	Decimal   string // the decimal mark: point or comma
	Skip      int    // lines to pass over at the start

	// A column is given by its name, in any letter case, or by its position from 1.
	Source, Target string
	Weight         string // or none, to give every edge the weight 1
	ID, Label      string // in tables of nodes; ID is none for labels, splits or features without ids

	// TargetSeparator, spelled as Delimiter is, stands between the several targets that one cell holds.
	TargetSeparator string

	// IntegerIDs reads ids such as 2.0 and 2e+05, which pandas and R write for whole numbers, as 2 and 200000.
	IntegerIDs bool

	// SkipIncomplete passes over the rows in which an id is empty or a null such as NULL, and counts them.
	SkipIncomplete bool

	// Verbatim takes ids, types and labels such as NULL, NA and 2.0 as they are written.
	Verbatim bool

	// LabelSeparator stands between the labels that one cell holds. It is any text, or a name that Delimiter takes.
	LabelSeparator string

	// NodeColumns names the first columns of a table of nodes that has no header. Its other columns are ignored.
	NodeColumns []string

	// RowIDs names the rows of a .npy matrix or a table without ids, which are otherwise the nodes
	// 0, 1, 2 and so on.
	RowIDs []string

	// Kinds are the kinds of the edges' sources and targets, and keep their ids apart: with user and
	// item, the edge from 7 to 7 joins the nodes user:7 and item:7. Kind does the same for a file of nodes.
	// The single kind "none" says that both ends are one kind of node.
	Kinds []string
	Kind  string

	// Directed makes every edge point from its source to its target, and Undirected drops the
	// direction that a format declares. Without either, an edge goes as its type does in the graph.
	Directed, Undirected bool

	// Type is the type of every edge, and TypeColumn the column that holds each edge's own.
	// TimeColumn holds times. An empty or null cell is no type, or no time. The types and times of a file
	// that [WriteEdges] wrote are read unless their column is none.
	Type, TypeColumn, TimeColumn string

	// TimeFormat is a layout of package time, or seconds, milliseconds, microseconds or nanoseconds since 1970,
	// or excel for a count of days, or dmy, mdy or ymd for the order of a date's parts.
	// In a table of nodes it describes the properties that are times.
	TimeFormat string

	// DislikeBelow, unless it is nil, gives the type "dislike" to each edge whose weight in the file is lower, unless
	// its own type is a dislike or a hide already. Such a weight may be negative, and loses its sign, or 0, and becomes 1.
	DislikeBelow *float64
	// IgnoreRepeats leaves the weight 1 to an edge that a file with times and no weights repeats. By default the weight
	// counts the edge's events; see query.Loader.AddEvent.
	IgnoreRepeats bool

	// Properties are the columns of a table of nodes to keep as properties, or "all" for every column
	// that is not the id, kind, label or split. After a colon may come text, bool, int or float.
	Properties []string
}

// Validate reports a setting that no file could satisfy. The readers call it too.
func (o Options) Validate() error { return input.Options(o).Validate() }

// Report says how a file was read.
type Report struct {
	Name    string   `json:"name"`
	Format  Format   `json:"format"`
	Layout  string   `json:"layout,omitempty"` // the delimiter, header and columns, in words
	Records int      `json:"records"`          // rows or entries read
	Notes   []string `json:"notes,omitempty"`  // what was skipped or assumed
}

// String gives the report as a line, and a line for each note.
func (r Report) String() string {
	text := fmt.Sprintf("%s: %d %s, %s", r.Name, r.Records, english.PluralWord(r.Records, "record", ""), r.Format)
	if r.Layout != "" {
		text += " (" + r.Layout + ")"
	}
	return strings.Join(append([]string{text}, r.Notes...), "\n  ")
}

// Error is a fault in a file, or a refusal by the Sink. Its fields are the file's Name, the cause Err, and
// the Line, which counts from 1 and is 0 for the file as a whole. In a binary format, Line is the row.
// If options would settle the fault, Flags has all that the likeliest reading needs, as a shell takes them.
type Error = input.Error
