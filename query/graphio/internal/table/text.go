package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
)

// DefaultMarks start comment lines.
const DefaultMarks = "#%"

// Layout is what the caller knows of a text file. Whatever is zero is guessed.
type Layout struct {
	Delimiter byte
	Header    string // "yes" or "no"
	Comments  string // the marks that start a comment line, or "none"

	// Names are for the first columns, unless the file is sure to have a header.
	Names []string

	// Recognize says how surely a row is made of column names.
	Recognize func(row []string) Likelihood
}

// Marks returns the characters that start a comment line.
func (l Layout) Marks() string {
	if l.Comments == "none" {
		return ""
	}
	return cmp.Or(l.Comments, DefaultMarks)
}

type textReader struct {
	Layout
	lines    *Lines
	splitter Splitter
	plain    *plainSplitter
	marks    string
	start    int    // the line on which the last row began
	comment  string // the last comment line
	// width is set if a row of that many fields may be data although it starts with a comment mark.
	width int
}

func newTextReader(lines *Lines, layout Layout) *textReader {
	splitter := Splitter{Delimiter: layout.Delimiter, Lines: lines, Most: limits.MaxColumns, Hashes: layout.Comments == "none"}
	return &textReader{Layout: layout, lines: lines, splitter: splitter, plain: newPlainSplitter(layout.Delimiter, layout.Marks()), marks: layout.Marks()}
}

// Text reads delimited text.
func Text(lines *Lines, layout Layout) (*Table, error) {
	if first, _ := lines.Peek().Next(); len(first) == len("sep=;") && strings.HasPrefix(first, "sep=") { // Excel's hint
		layout.Delimiter = cmp.Or(layout.Delimiter, first[4])
		_, _ = lines.Next()
	}
	if layout.Delimiter == 0 {
		layout.Delimiter = GuessDelimiter(lines.Ahead(), layout.Marks())
	}
	rows, starts, comment := sample(newTextReader(lines.Peek(), layout))
	reader := newTextReader(lines, layout)
	if len(rows) == 0 {
		return &Table{Head: Head{Delimiter: layout.Delimiter}, Next: reader.next}, reader.expectEnd()
	}

	named := layout.Names != nil && (layout.Header != "" || layout.Recognize(rows[0]) != Sure)
	if named {
		layout.Header = cmp.Or(layout.Header, "no")
	}
	titles, header := findHeader(rows, layout)
	t := &Table{Head: Head{Delimiter: layout.Delimiter, Sample: rows[titles:]}}
	for i := range titles {
		t.Notes = append(t.Notes, fmt.Sprintf("skipped line %d as a title: %.60q", starts[i], strings.Join(Trimmed(rows[i]), " ")))
	}
	skip := titles
	if header {
		t.Names, t.Sample, skip = Trimmed(t.Sample[0]), t.Sample[1:], skip+1
		if len(t.Sample) > 0 && isRule(t.Sample[0]) {
			t.Sample, skip = t.Sample[1:], skip+1
		}
		t.Sample = slices.DeleteFunc(t.Sample, func(row []string) bool { return isRepeat(row, t.Names) })
		if n := len(t.Names); len(rows[titles]) > n && Counts(t.Values(n)) { // unnamed row numbers come last
			t.Names = rows[titles][:n+1]
		} else if hasRowNames(t) {
			t.Names = append([]string{""}, t.Names...)
		}
	} else if layout.Header == "" {
		if row := reader.splitComment(comment); len(row) == usualWidth(t.Sample) && layout.Recognize(row) == Sure {
			t.Names = row
		} else if len(row) == usualWidth(t.Sample) && !slices.ContainsFunc(row, IsNumber) {
			t.Comment = row
		}
	}
	t.Width = len(t.Names)
	if t.Names == nil {
		t.Width = usualWidth(t.Sample)
	}
	for range skip {
		if _, err := reader.next(); err != nil {
			return nil, err
		}
	}
	if layout.Comments == "" && (header || layout.Delimiter == ',' || layout.Delimiter == ';' || !All(t.Values(0), IsInteger)) {
		reader.width = t.Width
	}
	if len(rows) == 1 && reader.width > 0 { // all its rows may look like comments, and then show nothing of the header
		peek := newTextReader(lines.Peek(), layout)
		peek.width = reader.width
		if err := (&Table{Next: peek.next}).Each(func([]string) error { return nil }); errors.As(err, new(*question.Question)) {
			lines.Number = peek.lines.Number
			return nil, err
		}
	}
	t.Next = reader.next
	if names := Trimmed(t.Names); header {
		t.Next = func() ([]string, error) { return reader.nextBut(names) }
	}
	if named {
		if len(layout.Names) > t.Width {
			return nil, fmt.Errorf("--node-columns names %d columns, but the rows have %s", len(layout.Names), Fields(t.Width))
		}
		t.Names = append(slices.Clone(layout.Names), make([]string, t.Width-len(layout.Names))...)
	}
	return t, nil
}

// sample returns the first rows, their lines, and the comment above them. A fault ends it early,
// to be met again in its turn.
func sample(r *textReader) (rows [][]string, starts []int, comment string) {
	for len(rows) < sampleRows {
		row, err := r.next()
		if err != nil {
			break
		}
		if rows == nil {
			comment = r.comment
		}
		rows, starts = append(rows, slices.Clone(row)), append(starts, r.start)
	}
	return rows, starts, comment
}

// expectEnd explains a file whose start has no row. It returns nil if the file is empty.
func (r *textReader) expectEnd() error {
	if r.Comments == "" {
		r.width = -1
	}
	_, err := r.next()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("the first row comes too late to tell the layout from; use --skip %d", r.start-1))
}

// next returns the next row that is neither empty nor a comment.
func (r *textReader) next() ([]string, error) {
	if row, plain := r.plain.next(r.lines); plain {
		r.start = r.lines.Number
		return row, nil
	}
	for {
		line, err := r.lines.Next()
		if err != nil {
			return nil, err
		}
		r.start = r.lines.Number
		if strings.HasPrefix(line, ZeroWidthSpace+`"`) && !r.splitter.Literal { // where files were joined
			line = line[len(ZeroWidthSpace):]
		}
		if text := r.splitter.skipSpace(line); text != "" && strings.IndexByte(r.marks, text[0]) >= 0 && !r.isCountColumn(text) {
			r.comment = text
			if r.mayBeData(text) {
				return nil, question.New(fmt.Errorf("%.60q may be a row or a comment", text),
					question.If("such lines are rows", "--comments none"), question.If("they are comments", "--comments "+question.Quote(text[:1])))
			}
			continue
		}
		if row, err := r.splitter.Split(line); err != nil || len(Trimmed(row)) > 0 && !r.isFence(row) {
			return row, err
		}
	}
}

// isFence recognizes the lines around a table that was copied from Markdown.
func (r *textReader) isFence(row []string) bool {
	return len(row) == 1 && strings.HasPrefix(row[0], "```") && r.Delimiter != WholeLine
}

// nextBut skips repeats of the header, which files joined end to end have.
func (r *textReader) nextBut(header []string) ([]string, error) {
	for {
		row, err := r.next()
		switch {
		case err != nil || len(header) == 0 || len(row) < len(header) || row[0] != "" && row[0][0] <= '9' && header[0] > "9":
			return row, err
		case isRepeat(row, header):
		case isReordered(row, header):
			return nil, errors.New("the header comes again with its columns in another order; import each of the joined files on its own")
		default:
			return row, nil
		}
	}
}

// isCountColumn recognizes a header whose first column, the row number, is named #.
func (r *textReader) isCountColumn(line string) bool {
	return r.Comments == "" && (r.Delimiter == ',' || r.Delimiter == ';') && strings.HasPrefix(line, "#"+string(r.Delimiter)) &&
		strings.Trim(line[1:], string(r.Delimiter)) != ""
}

// mayBeData reports whether a comment could as well be a row whose first id is, say, a hashtag.
func (r *textReader) mayBeData(comment string) bool {
	first, _ := utf8.DecodeRuneInString(comment[1:])
	if r.width == 0 || !unicode.IsLetter(first) && !unicode.IsDigit(first) {
		return false
	}
	row := r.splitComment(comment)
	padded := r.Delimiter != Spaces && len(row) < r.width && strings.Count(comment, string(r.Delimiter)) >= r.width-1
	return (r.width < 0 || len(row) == r.width || padded) && r.Recognize(row) == Unlikely
}

func (r *textReader) splitComment(comment string) []string {
	splitter := Splitter{Delimiter: r.Delimiter, Most: limits.MaxColumns}
	row, _ := splitter.Split(strings.TrimLeft(comment, r.marks+" \t"))
	return Trimmed(row)
}
