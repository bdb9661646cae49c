package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/source/xlsx"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// openSheet makes one sheet the bytes, as CSV, so that its title, header and columns are found as in any other table.
func (f *File) openSheet(a *Archive) error {
	book, err := xlsx.Open(a.Open)
	if err != nil {
		return err
	}
	var sheets []xlsx.Sheet
	var names []string
	for _, sheet := range book.Sheets {
		cells, err := book.Cells(sheet)
		if err != nil {
			return err
		}
		if _, err := cells.Next(); !errors.Is(err, io.EOF) { // a fault comes again if the sheet is chosen
			sheets, names = append(sheets, sheet), append(names, sheet.Name)
		}
	}
	chosen, err := f.ChoosePart("sheets", names)
	if err != nil {
		return err
	}
	cells, err := book.Cells(sheets[chosen])
	if err != nil {
		return err
	}
	f.IsSheet, f.Sheet = true, names[chosen]
	text := &sheetText{note: f.note, cells: cells, row: 1, column: 1}
	f.setBytes(f.LimitExpansion(text, 0), nil) // shared text and empty cells expand too
	return nil
}

// sheetText writes cells as CSV, a line for each row of the sheet.
type sheetText struct {
	note            Note
	cells           *xlsx.Cells
	text            bytes.Buffer
	row, column     int // the field being written
	width           int // of the widest row so far, to which later ones are filled
	failed, rounded bool
	err             error
}

func (s *sheetText) Read(p []byte) (int, error) {
	for s.text.Len() < len(p) && s.err == nil {
		var cell xlsx.Cell
		cell, s.err = s.cells.Next()
		if s.err == nil {
			s.err = s.write(cell)
		} else if errors.Is(s.err, io.EOF) {
			s.endRow()
		}
	}
	if s.text.Len() == 0 {
		return 0, s.err
	}
	return s.text.Read(p)
}

func (s *sheetText) endRow() {
	s.text.WriteString(strings.Repeat(",", max(0, s.width-s.column)) + "\n")
	s.row, s.column = s.row+1, 1
}

func (s *sheetText) write(cell xlsx.Cell) error {
	first := s.width == 0
	if cell.Row > s.row {
		if !first {
			s.endRow()
		}
		s.text.WriteString(strings.Repeat("\n", cell.Row-s.row))
	}
	s.text.WriteString(strings.Repeat(",", cell.Column-s.column))
	s.row, s.column, s.width = cell.Row, cell.Column, max(s.width, cell.Column)
	if cell.Rounded && !s.rounded {
		s.rounded = true
		s.note("row %d has the number %.40s, and spreadsheets keep only 15 digits; store long ids as text", cell.Row, cell.Text)
	}
	switch text := strings.TrimSpace(cell.Text); {
	case cell.Failed:
		if !s.failed {
			s.failed = true
			s.note("took errors such as %.20q in row %d as empty cells", text, cell.Row)
		}
	case strings.Contains(text, "\x00"):
		return fmt.Errorf("row %d has a zero byte", cell.Row)
	case strings.ContainsAny(text, ",\"\r\n"+table.DefaultMarks+table.ZeroWidthSpace) || first:
		s.text.Write(table.AppendQuoted(s.text.AvailableBuffer(), text)) // the first too, lest it look like another format's mark
	default:
		s.text.WriteString(text)
	}
	return nil
}
