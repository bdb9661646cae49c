package input

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// This file recognizes exported text by its first line. Such a file is read
// without the guesses that other files need, since odd ids would mislead them.

// delimited opens delimited text.
func (in *Input) delimited(layout table.Layout) (*table.Table, error) {
	if in.isExportedEdgeList() {
		names := table.Words(in.firstLine(""))[1:]
		t := table.Spaced(in.Lines, false)
		t.Names, t.Width = names, len(names)
		return t, nil
	}
	delimiter, textColumns := exportedHeader(in.firstLine(""))
	layout.Delimiter = cmp.Or(layout.Delimiter, delimiter)
	t, err := table.Text(in.Lines, layout)
	if err == nil && delimiter != 0 && t.Delimiter == delimiter && t.Names != nil {
		if textColumns == limits.MaxColumns {
			for i, name := range t.Names {
				if formats.NeedsApostrophe(name) {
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
		switch names := strings.SplitN(line, gap, len(formats.EdgeColumns)+1); {
		case formats.IsEdgeHeader(names) && len(names) == formats.PlainColumns:
			return delimiter, 2
		case formats.IsEdgeHeader(names):
			return delimiter, formats.PlainColumns + 1
		case strings.HasPrefix(line+gap, "id"+gap+"d0"+gap):
			return delimiter, 1
		case slices.Equal(names, formats.PointColumns):
			return delimiter, len(names)
		case strings.HasPrefix(line+gap, strings.Join(infer.ExportedNodeColumns, gap)+gap):
			return delimiter, limits.MaxColumns
		}
	}
	return 0, 0
}

func (in *Input) isExportedEdgeList() bool {
	header, isComment := strings.CutPrefix(in.firstLine(""), "# ")
	names := strings.SplitN(header, " ", len(formats.EdgeColumns)+1)
	if !isComment || !formats.IsEdgeHeader(names) {
		return false
	}
	first := in.firstRowOfWords(2, 1, len(names)-formats.PlainColumns)
	return first != nil && !formats.LooksDelimited(first[0], first[1])
}

// IsWord2Vec recognizes the counts of vectors and of their numbers, above rows that agree with them.
func (in *Input) IsWord2Vec() bool {
	if in.Lines == nil || in.Format != "" {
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
func (in *Input) firstRowOfWords(ids, numbers, others int) (first []string) {
	if in.Delimiter != "" || in.Header != "" || in.Comments != "" {
		return nil
	}
	peek := in.Lines.Peek()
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

// dropApostrophes undoes the writers' guard against formulas in the first columns. The first id that
// a spreadsheet would run shows whether the file has that guard.
func (in *Input) dropApostrophes(t *table.Table, columns int) {
	var settled, guarded bool
	next := t.Next
	t.Next = func() ([]string, error) {
		row, err := next()
		for i, id := range row[:min(len(row), columns)] {
			if !formats.NeedsApostrophe(id) || i > 1 && table.IsNumber(id) {
				continue
			}
			bare, marked := strings.CutPrefix(id, "'")
			if !settled {
				settled, guarded = true, marked
				if guarded {
					in.Note("dropped the apostrophe that keeps a spreadsheet from running ids such as %.40q", bare)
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
