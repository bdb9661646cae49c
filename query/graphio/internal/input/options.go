package input

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// Options are graphio.Options, which describes them.
type Options struct {
	Name   string
	Format formats.Format
	Part   string

	Encoding                     string
	Delimiter                    string
	Header                       string
	Comments                     string
	Decimal                      string
	Skip                         int
	Source, Target               string
	Weight                       string
	ID, Label                    string
	TargetSeparator              string
	IntegerIDs                   bool
	SkipIncomplete               bool
	Verbatim                     bool
	LabelSeparator               string
	NodeColumns                  []string
	RowIDs                       []string
	Kinds                        []string
	Kind                         string
	Directed, Undirected         bool
	Type, TypeColumn, TimeColumn string
	TimeFormat                   string
	DislikeBelow                 *float64
	IgnoreRepeats                bool
	Properties                   []string
}

// OneKind is the single kind which says that both ends of the edges are one kind of node.
const OneKind = "none"

func (o Options) oneKind() bool { return slices.Equal(o.Kinds, []string{OneKind}) }

// Validate reports a setting that no file could satisfy.
func (o Options) Validate() error {
	_, known := o.delimiter()
	_, knownSeparator := o.ListSeparator()
	_, unknownEncoding := source.Encoding(o.Encoding)
	_, badTimes := table.TimeParser(o.TimeFormat)
	switch {
	case unknownEncoding != nil:
		return fmt.Errorf("encoding is %q; give a name such as windows-1252, iso-8859-2, shift_jis, gbk or utf-16le", o.Encoding)
	case badTimes != nil:
		return badTimes
	case slices.Contains(o.NodeColumns, ""):
		return errors.New("node-columns has an empty name")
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
	case len(o.Kinds) != 0 && len(o.Kinds) != 2 && !o.oneKind():
		return fmt.Errorf("kinds is %q; give the kinds of the two ends, such as user,item, or none", strings.Join(o.Kinds, ","))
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
		return formats.Check("input", o.Format, formats.Inputs)
	}
	return nil
}

// ForNodes leaves out what only a file of edges can use.
func (o Options) ForNodes() Options {
	if !o.oneKind() {
		o.Kinds = nil
	}
	o.Directed, o.Type, o.TypeColumn, o.TimeColumn, o.DislikeBelow = false, "", "", "", nil
	return o
}

var delimiterNames = [...]string{'\t': "tab", ',': "comma", ';': "semicolon", table.Spaces: "space", table.WholeLine: "none", table.Colons: "::"}

var decimalMarks = map[string]table.Decimal{"point": '.', "comma": ','}

func (o Options) delimiter() (delimiter byte, known bool) {
	switch {
	case o.Delimiter == "" && o.Format == formats.TSV, o.Delimiter == `\t`:
		return '\t', true
	case o.Delimiter == "":
		return 0, true
	case len(o.Delimiter) == 1:
		return o.Delimiter[0], o.Delimiter != `"` && o.Delimiter[0] < 0x80
	}
	i := slices.Index(delimiterNames[:], o.Delimiter)
	return byte(i), i >= 0
}

// ListSeparator returns the character between the ids in a cell of targets, or 0 if a cell is one id.
func (o Options) ListSeparator() (separator byte, known bool) {
	separator, known = Options{Delimiter: o.TargetSeparator}.delimiter()
	if separator == table.WholeLine {
		separator = 0
	}
	return separator, known && separator != table.Colons
}

// SplitLabels returns the labels in a cell.
func (o Options) SplitLabels(cell string) []string {
	separator := o.LabelSeparator
	if i := slices.Index(delimiterNames[:table.Colons], separator); i > 0 {
		separator = string(rune(i))
	}
	if separator == "" || o.LabelSeparator == "none" {
		return table.Items(cell)
	}
	return table.SplitList(cell, separator)
}
