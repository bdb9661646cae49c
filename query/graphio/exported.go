package graphio

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// This file recognizes the text that this package writes by its first line. Such a file is read
// without the guesses that other files need, since odd ids would mislead them.

const (
	edgeHeader     = "source,target,weight"
	edgeListHeader = "# source target weight" // a comment to networkx
)

// text opens delimited text.
func (in *input) text(layout table.Layout) (*table.Table, error) {
	if in.isExportedEdgeList() {
		t := table.Spaced(in.lines, false)
		t.Names = strings.Split(edgeHeader, ",")
		return t, nil
	}
	delimiter, idColumns := exportedHeader(in.firstLine(""))
	layout.Delimiter = cmp.Or(layout.Delimiter, delimiter)
	t, err := table.Text(in.lines, layout)
	if err == nil && delimiter == ',' && t.Delimiter == ',' && t.Names != nil {
		in.dropApostrophes(t, idColumns)
	}
	return t, err
}

// exportedHeader returns the delimiter and the number of id columns that a header of ours has, or zeros.
func exportedHeader(line string) (delimiter byte, idColumns int) {
	for _, delimiter := range []byte(",\t") {
		gap := string(delimiter)
		if line == strings.ReplaceAll(edgeHeader, ",", gap) {
			return delimiter, 2
		}
		if strings.HasPrefix(line+gap, "id"+gap+"d0"+gap) {
			return delimiter, 1
		}
	}
	return 0, 0
}

func (in *input) isExportedEdgeList() bool {
	if in.firstLine("") != edgeListHeader {
		return false
	}
	first := in.firstRowOfWords(2, 1)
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
	return err == nil && dim > 1 && in.firstRowOfWords(1, dim) != nil
}

// firstRowOfWords returns the second line's words, if the lines in sight from there on are all ids
// and then numbers, and the caller has chosen no other layout.
func (in *input) firstRowOfWords(ids, numbers int) (first []string) {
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
		if len(words) != ids+numbers || !table.All(words[ids:], table.IsNumber) {
			return nil
		}
		if first == nil {
			first = words
		}
	}
}

// dropApostrophes undoes appendCSV's guard against formulas in the first columns. The first id that
// a spreadsheet would run shows whether the file has that guard.
func (in *input) dropApostrophes(t *table.Table, columns int) {
	var settled, guarded bool
	next := t.Next
	t.Next = func() ([]string, error) {
		row, err := next()
		for i, id := range row[:min(len(row), columns)] {
			if !needsApostrophe(id) {
				continue
			}
			bare, marked := strings.CutPrefix(id, "'")
			if !settled {
				if settled, guarded = true, marked; guarded {
					in.note("dropped the apostrophe that keeps a spreadsheet from running ids such as %.40q", bare)
				}
			}
			if guarded && !marked {
				return nil, fmt.Errorf("%.40q has no apostrophe before it, though earlier ids like it do; "+
					"add one, or save the file with tabs to take every id as it stands", id)
			}
			if guarded {
				row[i] = bare
			}
		}
		return row, err
	}
}
