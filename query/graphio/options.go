package graphio

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// Sink takes what a reader finds. Naming a node adds it. A Sink must copy the strings and slices
// that it keeps.
type Sink interface {
	AddNode(id string) error
	AddEdge(a, b string, weight float64) error
	SetKind(id, kind string) error
	AddLabel(id, label string) error
	SetSplit(id, split string) error
	SetFeatures(id string, indices []uint32, values []float32) error
}

// Options say how to read a file. Whatever is zero is worked out from the file.
type Options struct {
	Name   string // stands in errors and reports; its extension hints at the format
	Format Format
	Part   string // the file in a zip archive, sheet in a workbook or array in an npz file, where there are several

	Delimiter string // one ASCII character, or tab, comma, semicolon, space (any run), or none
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

	// RowIDs names the rows of a .npy matrix or a table without ids, which are otherwise the nodes
	// 0, 1, 2 and so on.
	RowIDs []string

	// Kinds are the kinds of the edges' sources and targets, and keep their ids apart: with user and
	// item, the edge from 7 to 7 joins the nodes user:7 and item:7. Kind does the same for a file of nodes.
	Kinds []string
	Kind  string

	// Directed makes every edge point from its source to its target, and Undirected drops the
	// direction that a format declares.
	Directed, Undirected bool

	// Type is the type of every edge, and TypeColumn the column that holds each edge's own.
	// TimeColumn holds Unix seconds or milliseconds, or ISO 8601. An empty cell is no type, or no time.
	Type, TypeColumn, TimeColumn string

	// DislikeBelow, unless it is nil, gives the type "dislike" to each edge whose weight in the file is lower, unless
	// its own type is a dislike or a hide already. Such a weight may be negative, and loses its sign, or 0, and becomes 1.
	DislikeBelow *float64

	// Properties are the columns of a table of nodes to keep as properties, or "all" for every column
	// that is not the id, kind, label or split. After a colon may come text, bool, int or float.
	Properties []string

	// sharedProperties is set if several tables share Properties, and records those that one of them has.
	sharedProperties map[string]bool
}

// Validate reports a setting that no file could satisfy. The readers call it too.
func (o Options) Validate() error {
	_, known := o.delimiter()
	_, knownSeparator := o.listSeparator()
	switch {
	case !knownSeparator:
		return fmt.Errorf("target-separator is %q; give one character, or tab, comma, semicolon, space or none", o.TargetSeparator)
	case !known:
		return fmt.Errorf("delimiter is %q; give one character, or tab, comma, semicolon, space or none", o.Delimiter)
	case !slices.Contains([]string{"", "yes", "no"}, o.Header):
		return fmt.Errorf("header is %q; choose from yes, no", o.Header)
	case !slices.Contains([]string{"", "point", "comma"}, o.Decimal):
		return fmt.Errorf("decimal is %q; choose from point, comma", o.Decimal)
	case o.Skip < 0:
		return fmt.Errorf("skip is %d; it cannot be negative", o.Skip)
	case len(o.Kinds) != 0 && len(o.Kinds) != 2:
		return fmt.Errorf("kinds is %q; give the kinds of the two ends, such as user,item", strings.Join(o.Kinds, ","))
	case slices.Contains(o.Kinds, "") || strings.Contains(strings.Join(o.Kinds, "")+o.Kind, ":"):
		return errors.New("a kind that goes before ids cannot be empty or hold a colon")
	case o.Directed && o.Undirected:
		return errors.New("give --directed or --undirected, not both")
	case o.Type != "" && o.TypeColumn != "":
		return errors.New("give --type or --type-column, not both")
	case o.DislikeBelow != nil && (math.IsNaN(*o.DislikeBelow) || math.IsInf(*o.DislikeBelow, 0)):
		return fmt.Errorf("dislike-below is %v; give a finite number", *o.DislikeBelow)
	case o.DislikeBelow != nil && o.Weight == "none":
		return errors.New("--dislike-below compares weights, and --weight none leaves them out")
	case limits.TypeName(o.Type) != nil:
		return limits.TypeName(o.Type)
	case o.Format != "":
		return checkFormat("input", o.Format, slices.Concat(edgeFormats, documentFormats, []Format{AdjacencyList, Matrix, MatrixMarket, SVM, NPY, NPZ, XLSX}))
	}
	return nil
}

// forNodes leaves out what only a file of edges can use.
func (o Options) forNodes() Options {
	o.Kinds, o.Directed, o.Type, o.TypeColumn, o.TimeColumn, o.DislikeBelow = nil, false, "", "", "", nil
	return o
}

var delimiterNames = [...]string{'\t': "tab", ',': "comma", ';': "semicolon", table.Spaces: "space", table.WholeLine: "none"}

var decimalMarks = map[string]table.Decimal{"point": '.', "comma": ','}

func (o Options) delimiter() (delimiter byte, known bool) {
	switch {
	case o.Delimiter == "" && o.Format == TSV, o.Delimiter == `\t`:
		return '\t', true
	case o.Delimiter == "":
		return 0, true
	case len(o.Delimiter) == 1:
		return o.Delimiter[0], o.Delimiter != `"` && o.Delimiter[0] < 0x80
	}
	i := slices.Index(delimiterNames[:], o.Delimiter)
	return byte(i), i >= 0
}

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
	text := fmt.Sprintf("%s: %d records, %s", r.Name, r.Records, r.Format)
	if r.Layout != "" {
		text += " (" + r.Layout + ")"
	}
	return strings.Join(append([]string{text}, r.Notes...), "\n  ")
}

// Error is a fault in a file, or a refusal by the Sink, and where it was met.
type Error struct {
	Name string
	Line int // from 1, or 0 for the file as a whole; in a binary format, the row
	Err  error

	binary bool
}

func (e *Error) Error() string {
	switch {
	case e.Line == 0:
		return fmt.Sprintf("%s: %v", e.Name, e.Err)
	case e.binary:
		return fmt.Sprintf("%s: row %d: %v", e.Name, e.Line, e.Err)
	}
	return fmt.Sprintf("%s: line %d: %v", e.Name, e.Line, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// listSeparator returns the character between the ids in a cell of targets, or 0 if a cell is one id.
func (o Options) listSeparator() (separator byte, known bool) {
	separator, known = Options{Delimiter: o.TargetSeparator}.delimiter()
	if separator == table.WholeLine {
		separator = 0
	}
	return separator, known
}
