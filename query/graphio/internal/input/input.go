// Package input opens one file as a table, lines, a document or arrays, by its options and its first bytes.
// It keeps the file's report, and gives each error its place. It knows nothing of graphs.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// An Input is one file being read.
type Input struct {
	Options
	Ctx    context.Context
	Report Report

	File  *source.File
	Text  source.Text  // of a document
	Lines *table.Lines // of any other text
	Row   int          // the position in a binary format
	Array *table.Table // an array of edges, once it is known to be one

	// Lookalike is the refusal of a format that would pass for a list of edges.
	Lookalike error
	// SharedProperties is set if several tables share Properties, and records those that one of them has.
	SharedProperties map[string]bool

	// OneKind is set, and Kinds empty, if the user has said that both ends are one kind of node.
	OneKind bool
	// Offers are flags that would keep more of the file. With OnlyOffers, reading stops as soon as there are any.
	Offers     []string
	OnlyOffers bool

	given      Options // as the caller set them
	incomplete int     // rows skipped
	listed     bool    // the lines are the items of a JSON list
}

func newInput(ctx context.Context, options Options) *Input {
	in := &Input{Options: options, given: options, Ctx: ctx, OneKind: options.oneKind()}
	if in.OneKind {
		in.Kinds = nil
	}
	return in
}

// Read opens r, settles its format, and gives errors from parse their place in the file.
func Read(ctx context.Context, r io.Reader, options Options, parse func(*Input) error) (Report, error) {
	options.Name = cmp.Or(options.Name, "input")
	in := newInput(ctx, options)
	if err := options.Validate(); err != nil {
		return Report{}, err
	}
	var err error
	in.File, err = source.Open(ctx, r, options.Name, options.Part, in.Note)
	if err == nil {
		defer in.File.Close()
		err = in.recognize()
	}
	if err == nil {
		in.Report.Name, in.Report.Format = options.Name, cmp.Or(in.Report.Format, in.Format)
		err = parse(in)
	}
	switch {
	case ctx.Err() != nil:
		return in.Report, ctx.Err()
	case err == nil:
		if in.incomplete > 0 {
			in.Note("skipped the rows that lack an id: %d", in.incomplete)
		}
		return in.Report, nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the file is cut short: %w", err)
	case errors.Is(err, limits.ErrNotUTF8) && in.Encoding == "" && in.Text.Reader != nil:
		q := question.New(err, question.If("it was saved by Windows in Western Europe or America", "--encoding windows-1252"))
		q.Hints = []string{"for another encoding, give its name, such as windows-1251, iso-8859-2, shift_jis or gbk"}
		err = q
	}
	if in.Lines != nil {
		return in.Report, &Error{Name: options.Name, Line: in.Lines.Number, Err: err, binary: in.listed}
	}
	return in.Report, &Error{Name: options.Name, Line: in.Row, Err: err, binary: true}
}

// firstLine peeks at the first line that is neither blank nor starts with one of marks.
func (in *Input) firstLine(marks string) string { return table.FirstLine(in.Lines.Ahead(), marks) }

// Layout is what the options say of delimited text.
func (in *Input) Layout() table.Layout {
	delimiter, _ := in.delimiter()
	return table.Layout{Delimiter: delimiter, Header: in.Header, Comments: in.Comments}
}

// Choices are the options that bear on what the columns are for.
func (in *Input) Choices() infer.Choices {
	return infer.Choices{
		Name: in.Name, Extension: source.Extension(in.File.Name), Header: in.Header, Skipped: in.Skip > 0,
		Decimal: decimalMarks[in.Decimal], Matrix: in.Format == formats.Matrix,
		Source: in.Source, Target: in.Target, Weight: in.Weight, TargetSeparator: in.TargetSeparator,
		Type: in.Type, TypeColumn: in.TypeColumn, TimeColumn: in.TimeColumn,
		TimeFormat: in.TimeFormat, Dislikes: in.DislikeBelow != nil,
		IntegerIDs: in.IntegerIDs, SkipIncomplete: in.SkipIncomplete, Verbatim: in.Verbatim,
		LabelSeparator: in.LabelSeparator, NodeColumns: in.NodeColumns,
		Kinds: in.Kinds, OneKind: in.OneKind, Directed: in.Directed, Undirected: in.Undirected,
		ID: in.ID, Label: in.Label, Kind: in.Kind, NamedRows: in.RowIDs != nil,
		Properties: in.Properties, OptionalProperties: in.SharedProperties != nil,
	}
}

// Accept takes the outcome of an inference. It reports the remarks, and moves on to the line that a question belongs to.
func (in *Input) Accept(t *table.Table, remarks infer.Remarks, err error) error {
	if q, asked := errors.AsType[*question.Question](err); asked {
		for range q.Row + 1 {
			_, _ = t.Next() // the row is in the sample
		}
	}
	in.Offers = remarks.Offers
	if in.OnlyOffers && len(in.Offers) > 0 {
		return errors.New("the file has more to offer")
	}
	for _, phrase := range remarks.Description {
		in.Describe("%s", phrase)
	}
	in.Report.Notes = append(in.Report.Notes, remarks.Notes...)
	return err
}

// SkipIfIncomplete takes the outcome of reading a row. It counts the row, and returns nil, if that is infer.ErrIncomplete.
func (in *Input) SkipIfIncomplete(err error) error {
	if errors.Is(err, infer.ErrIncomplete) {
		in.incomplete++
		return nil
	}
	return err
}

// Table opens any format that has rows and columns. optional are keys that JSON objects may lack.
func (in *Input) Table(layout table.Layout, optional ...string) (*table.Table, error) {
	t, err := in.openTable(layout, optional)
	if err != nil {
		return nil, err
	}
	in.findLateValues(t, layout, optional)
	in.findDateOrder(t, layout, optional)
	return t, nil
}

func (in *Input) openTable(layout table.Layout, optional []string) (t *table.Table, err error) {
	switch in.Format {
	case formats.Parquet:
		t, err = in.parquet()
	case formats.NPY, formats.NPZ:
		t = in.Array
		if t == nil {
			err = fmt.Errorf("the format %s holds edges or features, not this kind of data", in.Format)
		}
	case formats.JSONLines:
		t, err = in.jsonLines(optional)
		if errors.Is(err, io.EOF) {
			return &table.Table{}, nil
		}
	case "", formats.EdgeList, formats.TSV, formats.CSV:
		t, err = in.delimited(layout)
	default:
		err = fmt.Errorf("the format %s cannot hold this kind of data", in.Format)
	}
	if err != nil {
		return nil, err
	}
	in.Report.Notes = append(in.Report.Notes, t.Notes...)
	if in.Report.Format != formats.XLSX && t.Delimiter != 0 {
		in.DescribeText(t)
	}
	return t, nil
}

// parquet opens a file or a folder.
func (in *Input) parquet() (*table.Table, error) {
	if in.File.Folder != nil {
		parts := in.File.Folder.Parts()
		in.Describe("parts: %d", len(parts))
		return table.ParquetParts(parts, &in.Row)
	}
	whole, err := in.File.RandomAccess()
	if err != nil {
		return nil, err
	}
	return table.Parquet(whole, whole.Size(), &in.Row)
}

// DescribeText reports how delimited text was split.
func (in *Input) DescribeText(t *table.Table) {
	switch t.Delimiter {
	case '\t':
		in.Report.Format = formats.TSV
	case ',':
		in.Report.Format = formats.CSV
	case table.WholeLine:
		in.Report.Format = "list"
	case table.Spaces:
		in.Report.Format = formats.EdgeList
		in.Describe("split on spaces")
	case table.Colons:
		in.Report.Format = formats.CSV
		in.Describe(`split on "::"`)
	default:
		in.Report.Format = formats.CSV
		in.Describe("split on %q", t.Delimiter)
	}
	if t.Names == nil {
		in.Describe("no header")
	}
}

// ExpectNoRows meets the fault, if there is one, that left a table without a sample.
func ExpectNoRows(t *table.Table) error {
	if t.Next == nil {
		return nil
	}
	return t.Each(func([]string) error {
		return errors.New("the first row comes too late to tell the layout from; pass over the lines before it with --skip")
	})
}
