package xlsx

import (
	"encoding/xml"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The size of a sheet in Excel.
const (
	maxRows    = 1 << 20
	maxColumns = 1 << 14
)

// Cell is a value and its place, counted from 1.
type Cell struct {
	Row, Column int
	Text        string
	Failed      bool // Text is a formula's error, such as #N/A
	Rounded     bool // a whole number too long for a spreadsheet to have kept its last digits
}

// Cells reads a sheet's values in order.
type Cells struct {
	book        *Workbook
	decoder     *decoder
	row, column int
}

// Cells opens a sheet.
func (w *Workbook) Cells(sheet Sheet) (*Cells, error) {
	d, err := w.decoder(sheet.member)
	return &Cells{book: w, decoder: d}, err
}

// Next returns the next cell that is not empty, or io.EOF.
func (c *Cells) Next() (Cell, error) {
	const rowDepth = 3 // under worksheet and sheetData
	for {
		e, err := c.decoder.nextElement()
		var cell Cell
		switch {
		case err != nil:
		case e.Name.Local == "row" && c.decoder.depth == rowDepth:
			err = c.startRow(attribute(e, "r"))
		case e.Name.Local == "c" && c.decoder.depth == rowDepth+1 && c.row > 0:
			cell, err = c.readCell(e)
		}
		if err != nil || cell.Text != "" {
			return cell, err
		}
	}
}

func (c *Cells) startRow(number string) error {
	row := c.row + 1
	if number != "" {
		row, _ = strconv.Atoi(number) // 0 is refused
	}
	if row <= c.row || row > maxRows {
		return fmt.Errorf("row %.20q is out of order, or past the limit of %d", number, maxRows)
	}
	c.row, c.column = row, 0
	return nil
}

func (c *Cells) readCell(e xml.StartElement) (Cell, error) {
	reference, kind := attribute(e, "r"), attribute(e, "t")
	column := c.column + 1
	if reference != "" {
		column = columnOf(reference)
	}
	if column <= c.column || column > maxColumns {
		return Cell{}, fmt.Errorf("cell %.20q is out of order, or past the limit of %d columns", reference, maxColumns)
	}
	c.column = column
	holder := "v"
	if kind == "inlineStr" {
		holder = "t"
	}
	value, formula, err := c.decoder.content(holder)
	cell := Cell{Row: c.row, Column: column, Text: value}
	switch {
	case err != nil:
		return Cell{}, err
	case value == "" && formula && kind != "str":
		return Cell{}, fmt.Errorf("cell %.20s has a formula that was never worked out; open the workbook in a spreadsheet and save it", reference)
	case value == "":
		return cell, nil
	}
	style, _ := strconv.Atoi(attribute(e, "s")) // without one it is 0
	if err := c.book.spell(&cell, kind, style); err != nil {
		return Cell{}, fmt.Errorf("cell %.20s is damaged: %w", reference, err)
	}
	return cell, nil
}

// columnOf returns the column of a reference such as AB7, or 0.
func columnOf(reference string) (column int) {
	for _, letter := range strings.TrimRight(reference, "0123456789") {
		if letter < 'A' || letter > 'Z' || column > maxColumns {
			return 0
		}
		column = 26*column + int(letter-'A') + 1
	}
	return column
}

// spell turns the value that a cell stores into the text that it stands for.
func (w *Workbook) spell(cell *Cell, kind string, style int) error {
	switch kind {
	case "s":
		i, err := strconv.Atoi(strings.TrimSpace(cell.Text))
		if err != nil || i < 0 || i >= len(w.shared) {
			return fmt.Errorf("there is no shared text %.20q", cell.Text)
		}
		cell.Text = w.shared[i]
	case "b":
		cell.Text = strconv.FormatBool(isTrue(cell.Text))
	case "e":
		cell.Failed = true
	case "", "n":
		return w.spellNumber(cell, style >= 0 && style < len(w.dates) && w.dates[style])
	default:
		cell.Text = unescape(cell.Text)
	}
	return nil
}

func (w *Workbook) spellNumber(cell *Cell, isDate bool) error {
	const (
		exact   = 1e15      // a spreadsheet keeps 15 digits
		lastDay = 2_958_466 // the end of the year 9999
	)
	stored := strings.TrimSpace(cell.Text)
	number, err := strconv.ParseFloat(stored, 64)
	switch size := math.Abs(number); {
	case err != nil:
		return fmt.Errorf("%.40q is not a number", stored)
	case isDate && size < lastDay:
		cell.Text = w.date(number)
	case strings.Trim(stored, "-0123456789") == "":
		cell.Text, cell.Rounded = stored, size >= exact && strings.HasSuffix(stored, "0")
	default:
		cell.Text, cell.Rounded = strconv.FormatFloat(number, 'f', -1, 64), size >= exact
	}
	return nil
}

// date spells a count of days in ISO 8601, to the millisecond, which is all that such a count holds.
func (w *Workbook) date(days float64) string {
	const falseLeapDay = 60 // Excel counts a 29 February 1900
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if w.is1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days > 0 && days < falseLeapDay {
		epoch = epoch.AddDate(0, 0, 1)
	}
	moment := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*24*60*60*1000))).UTC()
	switch {
	case days >= 0 && days < 1:
		return moment.Format("15:04:05.999")
	case days == math.Trunc(days):
		return moment.Format(time.DateOnly)
	}
	return moment.Format("2006-01-02T15:04:05.999")
}

var (
	// literals are the parts of a number format that say nothing of the value: text, padding, colours and locales.
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]`)
	elapsed  = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
	escape   = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)
)

// isDateFormat goes by a format's code, or without one by its built-in number. A duration stays a number of days.
func isDateFormat(id, code string) bool {
	if code != "" {
		return strings.ContainsAny(literals.ReplaceAllString(code, ""), "ymdhsYMDHS") && !elapsed.MatchString(code) &&
			!strings.EqualFold(code, "Standard")
	}
	n, _ := strconv.Atoi(id) // without one it is 0, the general format
	return n >= 14 && n <= 22 || n >= 27 && n <= 36 || n == 45 || n == 47 || n >= 50 && n <= 58
}

// unescape restores the characters that XML cannot hold, which are written as _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escape.ReplaceAllStringFunc(text, func(code string) string {
		n, _ := strconv.ParseUint(code[2:6], 16, 16) // the pattern has checked it
		return string(rune(n))
	})
}
