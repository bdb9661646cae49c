package graphio

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// This file recognizes the text that this package writes by its first line. Such a file is read
// without the guesses that other files need, since odd ids would mislead them.

// delimited opens delimited text.
func (in *input) delimited(layout table.Layout) (*table.Table, error) {
	if in.isExportedEdgeList() {
		names := table.Words(in.firstLine(""))[1:]
		t := table.Spaced(in.lines, false)
		t.Names, t.Width = names, len(names)
		return t, nil
	}
	delimiter, textColumns := exportedHeader(in.firstLine(""))
	layout.Delimiter = cmp.Or(layout.Delimiter, delimiter)
	t, err := table.Text(in.lines, layout)
	if err == nil && delimiter != 0 && t.Delimiter == delimiter && t.Names != nil {
		if textColumns == limits.MaxColumns {
			for i, name := range t.Names {
				if needsApostrophe(name) {
					t.Names[i] = strings.TrimPrefix(name, "'")
				}
			}
		}
		in.dropApostrophes(t, textColumns)
	}
	return t, err
}

// exportedHeader returns the delimiter of a header of ours and how many leading columns may hold text, or zeros.
func exportedHeader(line string) (delimiter byte, textColumns int) {
	for _, delimiter := range []byte(",\t") {
		gap := string(delimiter)
		switch names := strings.SplitN(line, gap, len(edgeColumnNames)+1); {
		case isEdgeHeader(names) && len(names) == plainColumns:
			return delimiter, 2
		case isEdgeHeader(names):
			return delimiter, plainColumns + 1
		case strings.HasPrefix(line+gap, "id"+gap+"d0"+gap):
			return delimiter, 1
		case slices.Equal(names, pointColumnNames):
			return delimiter, len(names)
		case strings.HasPrefix(line+gap, strings.Join(infer.ExportedNodeColumns, gap)+gap):
			return delimiter, limits.MaxColumns
		}
	}
	return 0, 0
}

func isEdgeHeader(names []string) bool {
	n := len(names)
	return (n == plainColumns || n == typedColumns || n == len(edgeColumnNames)) && slices.Equal(names, edgeColumnNames[:n])
}

func (in *input) isExportedEdgeList() bool {
	header, isComment := strings.CutPrefix(in.firstLine(""), "# ")
	names := strings.SplitN(header, " ", len(edgeColumnNames)+1)
	if !isComment || !isEdgeHeader(names) {
		return false
	}
	first := in.firstRowOfWords(2, 1, len(names)-plainColumns)
	return first != nil && !looksDelimited(first[0], first[1])
}

// looksDelimited reports whether two ids with spaces after them could be a row such as "a, b, 1".
func looksDelimited(a, b string) bool {
	last := a[max(0, len(a)-1):]
	return strings.ContainsAny(last, ",;|") && strings.HasSuffix(b, last)
}

// isWord2Vec recognizes the counts of vectors and of their numbers, above rows that agree with them.
func (in *input) isWord2Vec() bool {
	if in.lines == nil || in.Format != "" {
		return false
	}
	counts := table.Words(in.firstLine(""))
	if len(counts) != 2 || !table.IsInteger(counts[0]) {
		return false
	}
	dim, err := strconv.Atoi(counts[1])
	return err == nil && dim > 1 && in.firstRowOfWords(1, dim, 0) != nil
}

// firstRowOfWords returns the second line's words, if the lines in sight from there on are all ids
// and then numbers and others, and the caller has chosen no other layout.
func (in *input) firstRowOfWords(ids, numbers, others int) (first []string) {
	if in.Delimiter != "" || in.Header != "" || in.Comments != "" {
		return nil
	}
	peek := in.lines.Peek()
	_, _ = peek.Next() // the caller has seen it
	for {
		line, err := peek.Next()
		if err != nil {
			return first
		}
		words := table.Words(line)
		if len(words) == 0 {
			continue
		}
		if len(words) != ids+numbers+others || !table.All(words[ids:ids+numbers], table.IsNumber) {
			return nil
		}
		if first == nil {
			first = words
		}
	}
}

// dropApostrophes undoes appendCell's guard against formulas in the first columns. The first id that
// a spreadsheet would run shows whether the file has that guard.
func (in *input) dropApostrophes(t *table.Table, columns int) {
	var settled, guarded bool
	next := t.Next
	t.Next = func() ([]string, error) {
		row, err := next()
		for i, id := range row[:min(len(row), columns)] {
			if !needsApostrophe(id) || i > 1 && table.IsNumber(id) {
				continue
			}
			bare, marked := strings.CutPrefix(id, "'")
			if !settled {
				settled, guarded = true, marked
				if guarded {
					in.note("dropped the apostrophe that keeps a spreadsheet from running ids such as %.40q", bare)
				}
			}
			if guarded && !marked {
				return nil, fmt.Errorf("%.40q has no apostrophe before it, though earlier ids like it do; "+
					"add one, or rename the first column to take every id as it stands", id)
			}
			if guarded {
				row[i] = bare
			}
		}
		return row, err
	}
}
