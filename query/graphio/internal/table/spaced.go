package table

import "strings"

// Spaced reads rows of fields between spaces, with no guess at a title or a header. With literal,
// quotes and comment marks are characters like any other.
func Spaced(lines *Lines, literal bool) *Table {
	newReader := func(lines *Lines) *textReader {
		r := newTextReader(lines, Layout{Delimiter: Spaces})
		r.splitter.Literal = literal
		if literal {
			r.marks = ""
		}
		return r
	}
	rows, _, _ := sample(newReader(lines.Peek()))
	return &Table{Head: Head{Delimiter: Spaces, Sample: rows, Width: usualWidth(rows)}, Next: newReader(lines).next}
}

// Words cuts a line at runs of spaces and tabs.
func Words(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
}
