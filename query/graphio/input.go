package graphio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// input is one file being read.
type input struct {
	Options
	given Options // as the caller set them

	ctx    context.Context
	sink   *gate
	report Report
	file   *source.File
	text   source.Text  // of a document
	lines  *table.Lines // of any other text
	row    int          // the position in a binary format
	array  *table.Table // an array of edges, once it is known to be one

	listed    bool  // the lines are the items of a JSON list
	lookalike error // the refusal of a format that would pass for a list of edges
}

// read opens r, settles its format, and gives errors from parse their place in the file.
func read(ctx context.Context, r io.Reader, sink Sink, options Options, parse func(*input) error) (Report, error) {
	options.Name = cmp.Or(options.Name, "input")
	in := &input{Options: options, given: options, ctx: ctx}
	if err := options.Validate(); err != nil {
		return Report{}, err
	}
	var err error
	in.sink, err = newGate(sink, &in.Options)
	if err != nil {
		return Report{}, err
	}
	in.file, err = source.Open(ctx, r, options.Name, options.Part, in.note)
	if err == nil {
		defer in.file.Close()
		err = in.recognize()
	}
	if err == nil {
		in.report.Name, in.report.Format = options.Name, cmp.Or(in.report.Format, in.Format)
		err = parse(in)
	}
	switch {
	case ctx.Err() != nil:
		return in.report, ctx.Err()
	case err == nil:
		return in.report, nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the file is cut short: %w", err)
	}
	if in.lines != nil {
		return in.report, &Error{Name: options.Name, Line: in.lines.Number, Err: err, binary: in.listed}
	}
	return in.report, &Error{Name: options.Name, Line: in.row, Err: err, binary: true}
}

// firstLine peeks at the first line that is neither blank nor starts with one of marks.
func (in *input) firstLine(marks string) string { return table.FirstLine(in.lines.Ahead(), marks) }

func (in *input) layout() table.Layout {
	delimiter, _ := in.delimiter()
	return table.Layout{Delimiter: delimiter, Header: in.Header, Comments: in.Comments}
}

// choices are the options that bear on what the columns are for.
func (in *input) choices() infer.Choices {
	return infer.Choices{
		Name: in.Name, Extension: source.Extension(in.file.Name), Header: in.Header, Skipped: in.Skip > 0,
		Decimal: decimalMarks[in.Decimal], Matrix: in.Format == Matrix,
		Source: in.Source, Target: in.Target, Weight: in.Weight, TargetSeparator: in.TargetSeparator,
		Type: in.Type, TypeColumn: in.TypeColumn, TimeColumn: in.TimeColumn,
		Kinds: in.Kinds, Directed: in.Directed, Undirected: in.Undirected,
		ID: in.ID, Label: in.Label, Kind: in.Kind, NamedRows: in.RowIDs != nil,
		Properties: in.Properties, OptionalProperties: in.sharedProperties != nil,
	}
}

// accept takes the outcome of an inference. It reports the remarks, and moves on to the line that a question belongs to.
func (in *input) accept(t *table.Table, remarks infer.Remarks, err error) error {
	if _, asked := errors.AsType[*infer.Question](err); asked {
		_, _ = t.Next() // the row is in the sample
	}
	for _, phrase := range remarks.Description {
		in.describe("%s", phrase)
	}
	in.report.Notes = append(in.report.Notes, remarks.Notes...)
	return err
}

// table opens any format that has rows and columns. optional are keys that JSON objects may lack.
func (in *input) table(layout table.Layout, optional ...string) (*table.Table, error) {
	t, err := in.openTable(layout, optional)
	if err == nil {
		in.findLateValues(t, layout, optional)
	}
	return t, err
}

func (in *input) openTable(layout table.Layout, optional []string) (t *table.Table, err error) {
	switch in.Format {
	case Parquet:
		t, err = in.parquet()
	case NPY, NPZ:
		t = in.array
		if t == nil {
			err = fmt.Errorf("the format %s holds edges or features, not this kind of data", in.Format)
		}
	case JSONLines:
		t, err = in.jsonLines(optional)
		if errors.Is(err, io.EOF) {
			return &table.Table{}, nil
		}
	case "", EdgeList, TSV, CSV:
		t, err = in.delimited(layout)
	default:
		err = fmt.Errorf("the format %s cannot hold this kind of data", in.Format)
	}
	if err != nil {
		return nil, err
	}
	in.report.Notes = append(in.report.Notes, t.Notes...)
	if in.report.Format != XLSX && t.Delimiter != 0 {
		in.describeText(t)
	}
	return t, nil
}

// parquet opens a file or a folder.
func (in *input) parquet() (*table.Table, error) {
	if in.file.Folder != nil {
		parts := in.file.Folder.Parts()
		in.describe("parts: %d", len(parts))
		return table.ParquetParts(parts, &in.row)
	}
	whole, err := in.file.RandomAccess()
	if err != nil {
		return nil, err
	}
	return table.Parquet(whole, whole.Size(), &in.row)
}

func (in *input) describeText(t *table.Table) {
	switch t.Delimiter {
	case '\t':
		in.report.Format = TSV
	case ',':
		in.report.Format = CSV
	case table.WholeLine:
		in.report.Format = "list"
	case table.Spaces:
		in.report.Format = EdgeList
		in.describe("split on spaces")
	case table.Colons:
		in.report.Format = CSV
		in.describe(`split on "::"`)
	default:
		in.report.Format = CSV
		in.describe("split on %q", t.Delimiter)
	}
	if t.Names == nil {
		in.describe("no header")
	}
}

func (in *input) describe(format string, args ...any) {
	if in.report.Layout != "" {
		in.report.Layout += ", "
	}
	in.report.Layout += fmt.Sprintf(format, args...)
}

func (in *input) note(format string, args ...any) {
	in.report.Notes = append(in.report.Notes, fmt.Sprintf(format, args...))
}
