package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// These delimiters stand for more than themselves.
const (
	Spaces    = ' '  // any run of spaces and tabs
	WholeLine = '\n' // a line is one field
	Colons    = 0x80 // "::", as MovieLens has
)

// ZeroWidthSpace is dropped before an unquoted field, like other space. It is left where files were joined end to end.
const ZeroWidthSpace = "\ufeff"

// Splitter cuts lines into fields. Quotes work as in CSV, and space around a field is dropped.
// Unlike encoding/csv it splits on runs of spaces, and allocates nothing for a plain row.
type Splitter struct {
	Delimiter byte
	Lines     *Lines // supplies the rest of a quoted field that spans lines; may be nil
	Most      int    // fields in a row
	Hashes    bool   // with Spaces, a lone # is a field and starts no comment
	Literal   bool   // with Spaces, every other character belongs to a field
	fields    []string
}

// Split returns the fields of line in a slice that the next call reuses. From the third field on,
// one that opens a brace which the line's end closes is the last: networkx writes attributes so.
func (s *Splitter) Split(line string) ([]string, error) {
	s.fields = s.fields[:0]
	for {
		if len(s.fields) > s.Most {
			return nil, fmt.Errorf("the row has more than the limit of %d columns", s.Most)
		}
		line = s.skipSpace(line)
		if s.Delimiter == Spaces && (line == "" || s.startsComment(line)) {
			return s.fields, nil
		}
		var field string
		switch {
		case line == "":
		case s.Literal:
			end := s.fieldEnd(line)
			field, line = line[:end], line[end:]
		case line[0] == '"' && !s.onlyStartsQuoted(line):
			var err error
			field, line, err = s.quoted(line[1:])
			if err != nil {
				return nil, err
			}
		case line[0] == '{' && len(s.fields) >= 2 && strings.HasSuffix(strings.TrimSpace(line), "}"):
			field, line = strings.TrimSpace(line), ""
		default:
			end := s.fieldEnd(line)
			field, line = trim(line[:end]), line[end:]
		}
		s.fields = append(s.fields, field)
		if line == "" {
			return s.fields, nil
		}
		line = line[1:]
		if s.Delimiter == Colons {
			line = line[1:]
		}
	}
}

// onlyStartsQuoted recognizes a field such as "Hey" Jude between tabs, where most writers quote nothing.
func (s *Splitter) onlyStartsQuoted(rest string) bool {
	if s.Delimiter != '\t' {
		return false
	}
	_, after, _ := strings.Cut(strings.ReplaceAll(rest[1:s.fieldEnd(rest)], `""`, ""), `"`)
	return strings.TrimSpace(after) != ""
}

func (s *Splitter) startsComment(rest string) bool {
	return rest[0] == '#' && !s.Hashes && !s.Literal && (len(rest) == 1 || isSpace(rest[1]))
}

func (s *Splitter) skipSpace(line string) string {
	for line != "" && (line[0] == ' ' || line[0] == '\t' && s.Delimiter != '\t') {
		line = line[1:]
	}
	return line
}

func (s *Splitter) fieldEnd(line string) int {
	if s.Delimiter == Colons {
		field, _, _ := strings.Cut(line, "::")
		return len(field)
	}
	first, second := s.Delimiter, s.Delimiter
	if first == Spaces {
		second = '\t'
	}
	for i := range len(line) {
		if line[i] == first || line[i] == second {
			return i
		}
	}
	return len(line)
}

// quoted reads a field from after its opening quote, and returns the rest from its delimiter on.
func (s *Splitter) quoted(line string) (field, rest string, err error) {
	var text strings.Builder
	opened := 0
	for {
		piece, after, closed := strings.Cut(line, `"`)
		switch {
		case closed && strings.HasPrefix(after, `"`):
			text.WriteString(line[:len(piece)+1])
			line = after[1:]
			continue
		case closed:
			end := s.fieldEnd(after)
			if strings.TrimSpace(after[:end]) != "" {
				return "", "", s.quoteError(opened, `text follows a closing quote; write a quote inside quotes as ""`)
			}
			if text.Len() > 0 {
				piece = text.String() + piece
			}
			return piece, after[end:], nil
		case s.Lines == nil || text.Len() > limits.MaxLine:
			return "", "", s.quoteError(opened, "a quote is never closed")
		}
		text.WriteString(piece)
		text.WriteByte('\n')
		if opened == 0 {
			opened = s.Lines.Number
		}
		line, err = s.Lines.Next()
		if errors.Is(err, io.EOF) {
			return "", "", s.quoteError(opened, "a quote is never closed")
		} else if err != nil {
			return "", "", err
		}
	}
}

// quoteError lays the fault on the line where the quote opened.
func (s *Splitter) quoteError(opened int, cause string) error {
	if opened > 0 {
		s.Lines.Number = opened
	}
	return errors.New(cause)
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' }

func trim(field string) string {
	if field != "" && field[0] < utf8.RuneSelf && field[len(field)-1] > ' ' && field[len(field)-1] < utf8.RuneSelf {
		return field
	}
	return strings.TrimSpace(strings.TrimPrefix(field, ZeroWidthSpace))
}

// Trimmed returns row without the empty fields at its end.
func Trimmed(row []string) []string {
	for len(row) > 0 && row[len(row)-1] == "" {
		row = row[:len(row)-1]
	}
	return row
}

// AppendQuoted appends a field between quotes.
func AppendQuoted(text []byte, field string) []byte {
	return append(text, `"`+strings.ReplaceAll(field, `"`, `""`)+`"`...)
}

// SplitList returns the ids in a cell such as "a b", "a|b" or "['a', 'b']", or in a list of JSON or Parquet.
func SplitList(cell, separator string) []string {
	items := Items(cell)
	if !strings.HasPrefix(cell, ListMark) {
		bracketed := strings.HasPrefix(cell, "[") && strings.HasSuffix(cell, "]") || IsAttributes(cell)
		if bracketed {
			cell = cell[1 : len(cell)-1]
		}
		items = strings.Split(cell, separator)
		for i, item := range items {
			items[i] = strings.TrimSpace(item)
			if bracketed {
				items[i] = strings.Trim(items[i], `'"`)
			}
		}
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}
