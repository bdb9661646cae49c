package graphio

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// input is one file being read.
type input struct {
	Options
	given    Options           // as the caller set them
	original *io.SectionReader // the file as it came, if it can seek
	packed   func() int64      // how much of that file has been used

	ctx      context.Context
	sink     *gate
	report   Report
	bytes    *bufio.Reader     // uncompressed
	whole    *io.SectionReader // the same bytes, if the source can seek
	lines    *table.Lines      // nil for a binary format
	row      int               // the position in a binary format
	archive  *archive          // an npz file
	array    *table.Table      // an array of edges, once it is known to be one
	folder   *folder           // Parquet in parts
	preamble preamble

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
	if in.sink, err = newGate(sink, &in.Options); err != nil {
		return Report{}, err
	}
	defer func() { in.folder.close() }()
	err = in.open(r)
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

func (in *input) open(r io.Reader) error {
	if isFolder, err := in.openFolder(r); isFolder || err != nil {
		return err
	}
	if err := in.unwrap(r); err != nil {
		return err
	}
	switch {
	case in.archive != nil, in.folder != nil:
		return nil
	case in.Part != "":
		return fmt.Errorf("there is no file, sheet or array named %.60q in it", in.Part)
	case in.startsWith("\xfd7zXZ"), in.startsWith("7z\xbc\xaf"), in.startsWith("Rar!\x1a"), in.startsWith("\x04\x22\x4d\x18"):
		return errors.New("compressed with xz, 7z, RAR or LZ4, and only gzip, bzip2, zstd and zip are read; decompress it into standard input")
	case in.startsWith("\xd0\xcf\x11\xe0"):
		return errors.New("an xls spreadsheet, or one with a password; save it as xlsx without one, or as CSV")
	case in.startsWith("ARROW1\x00"):
		return errors.New("an Arrow or Feather file; save it as Parquet")
	case in.Format != "":
	case in.startsWith("PAR1\x15"), in.startsWith("PAR1") && byExtension(in.Name) == Parquet:
		in.Format = Parquet
	case in.startsWith("\x93NUMPY"):
		in.Format = NPY
	}
	if in.Format == NPZ || in.Format == XLSX {
		return fmt.Errorf("not an %s file, which is a kind of zip archive", in.Format)
	}
	if in.Format == Parquet || in.Format == NPY {
		return nil
	}
	if err := in.recognize(); err != nil || parsers[in.Format] != nil {
		return err
	}
	in.lines = table.NewLines(in.bytes)
	for range in.Skip {
		if _, err := in.lines.Next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	if in.Format == "" {
		return in.guessTextFormat()
	}
	return nil
}

func (in *input) startsWith(magic string) bool {
	start, _ := in.bytes.Peek(len(magic)) // an error comes again on reading
	return string(start) == magic
}

// guessTextFormat goes by the first lines, and by the extension where they cannot tell.
func (in *input) guessTextFormat() error {
	banner, first := strings.ToLower(in.firstLine("")), strings.ToLower(in.firstLine(table.DefaultMarks))
	hinted := byExtension(in.Name)
	switch {
	case strings.HasPrefix(banner, edgeListHeader) && hinted != AdjacencyList && in.isExportedEdgeList():
	case isMatrixBanner(banner):
		in.Format = MatrixMarket
	case isDIMACSProblem(in.firstLine("c")):
		return errors.New("a DIMACS file; remove its c and p lines, and read the rest with --source 2 --target 3")
	case strings.HasPrefix(first, "version https://git-lfs"):
		return errors.New("a Git LFS pointer, not the data; fetch the file with git lfs pull")
	case strings.HasPrefix(strings.ReplaceAll(first, " ", ""), `{"`), first == "{", first == "[", strings.HasPrefix(first, "[{"),
		strings.HasPrefix(first, "[") && strings.HasSuffix(first, "]") && strings.Count(first, "[") == 1 && strings.Contains(first, ","):
		in.Format = JSONLines
	case hinted == AdjacencyList, hinted == MatrixMarket, hinted == JSONLines, hinted == SVM:
		in.Format = hinted
	}
	return nil
}

func isDIMACSProblem(line string) bool {
	words := strings.SplitN(line, " ", 5)
	return len(words) == 4 && words[0] == "p" && among(words[1], "sp edge col max min") && table.All(words[2:], table.IsInteger)
}

// firstLine peeks at the first line that is neither blank nor starts with one of marks.
func (in *input) firstLine(marks string) (first string) {
	_ = in.lines.Peek().Each(marks, func(line string) error {
		first = line
		return io.EOF
	})
	return first
}

func (in *input) layout() table.Layout {
	delimiter, _ := in.delimiter()
	return table.Layout{Delimiter: delimiter, Header: in.Header, Comments: in.Comments}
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
		if t = in.array; t == nil {
			err = fmt.Errorf("the format %s holds edges or features, not this kind of data", in.Format)
		}
	case JSONLines:
		if t, err = in.jsonLines(optional); errors.Is(err, io.EOF) {
			return &table.Table{}, nil
		}
	case "", EdgeList, TSV, CSV:
		t, err = in.text(layout)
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

// decimal returns the decimal mark of columns with these cells.
func (in *input) decimal(t *table.Table, cells []string) table.Decimal {
	switch in.Decimal {
	case "comma":
		return ','
	case "point":
		return '.'
	}
	return table.GuessDecimal(cells, t.Delimiter)
}

// section returns the rest of r for random access, or nil if r does not allow that.
func section(r io.Reader) *io.SectionReader {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, endErr := file.Seek(0, io.SeekEnd)
	if _, err := file.Seek(start, io.SeekStart); err != nil || endErr != nil {
		return nil
	}
	return io.NewSectionReader(file, start, end-start)
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.r.Read(p)
}

type contextReaderAt struct {
	ctx context.Context
	r   io.ReaderAt
}

func (r contextReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.r.ReadAt(p, offset)
}
