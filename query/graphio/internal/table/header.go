package table

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Likelihood is how surely a row is a header, going by its words alone.
type Likelihood int

// A Likely row is a header unless its words turn up as data.
const (
	Unlikely Likelihood = iota
	Likely
	Sure
)

const maxTitles = 20

// findHeader counts the title rows at the top, and says whether a header follows them.
func findHeader(rows [][]string, layout Layout) (titles int, header bool) {
	if layout.Header != "no" {
		for i, row := range rows[:min(len(rows), maxTitles)] {
			if IsMatrix(row, rows[i+1:]) && (i == 0 || row[0] == "") || layout.Recognize(row) == Sure && (i == 0 || i+1 < len(rows) && !recurs(row, rows[i+1:])) {
				return i, true
			}
			if len(row) > 1 && (All(Trimmed(row), IsNumber) || recurs(row[:1], rows[i+1:])) {
				break
			}
		}
	}
	for titles < min(len(rows)-1, maxTitles) && isTitle(rows[titles], rows[titles+1:]) {
		titles++
	}
	if layout.Header != "" {
		return titles, layout.Header == "yes"
	}
	first := rows[titles]
	below := slices.DeleteFunc(slices.Clone(rows[titles+1:]), func(row []string) bool { return isRepeat(row, Trimmed(first)) })
	likelihood := layout.Recognize(first)
	if others := slices.DeleteFunc(slices.Clone(below), func(row []string) bool { return isReordered(row, first) }); likelihood == Likely && len(others) > 0 {
		below = others
	}
	return titles, isHeader(first, below, likelihood)
}

// isRepeat recognizes a header that comes again, as in files joined end to end.
func isRepeat(row, header []string) bool {
	return slices.EqualFunc(Trimmed(row), header, strings.EqualFold)
}

// isReordered reports whether a row has a header's names, in any order.
func isReordered(row, header []string) bool {
	return len(header) > 1 && slices.Contains(header, row[0]) && !IsNumber(row[0]) &&
		slices.Equal(slices.Sorted(slices.Values(Trimmed(row))), slices.Sorted(slices.Values(header)))
}

// isTitle reports whether a row is words that do not fit the table below it.
func isTitle(row []string, below [][]string) bool {
	if row[0] == "//" {
		return true
	}
	row, width := Trimmed(row), usualWidth(below)
	if len(row) == width || width < 2 || All(row, IsNumber) || row[0] == "" && len(row) > 1 {
		return false
	}
	words := strings.FieldsFunc(strings.Join(row, " "), func(r rune) bool { return strings.ContainsRune(" \t,;", r) })
	if All(words, IsNumber) || len(words) == width && recurs(words[:1], below) {
		return false // a row with another delimiter
	}
	if All(values(below[len(below)/2:], 0), IsInteger) && !IsNumber(row[0]) {
		// Words over numbers: a title, or a header with a few columns more than most rows fill.
		return !slices.ContainsFunc(below, func(other []string) bool { return len(other) == len(row) && IsNumber(other[0]) })
	}
	if len(row) == 1 {
		return !recurs(row, below)
	}
	// A row of ids is no title just because its length is odd: most rows below must agree on theirs.
	even := !slices.ContainsFunc(below[len(below)/2:], func(other []string) bool { return len(Trimmed(other)) != width })
	return even && !IsNumber(row[0]) && !recurs(row, below) && (len(row) > width+1 || strings.ContainsAny(row[0], " :"))
}

// IsMatrix reports whether rows of numbers are named as their columns are, in the same order.
func IsMatrix(header []string, rows [][]string) bool {
	if len(header) < 3 || IsNumber(header[0]) || len(rows) >= len(header) || len(rows) < min(len(header)-1, 3) {
		return false
	}
	for i, row := range rows {
		if len(row) != len(header) || row[0] != header[i+1] || !All(row[1:], func(cell string) bool { return IsMissing(cell) || IsNumber(cell) }) {
			return false
		}
		// A few edges under pandas's numbers for rows and columns look the same, but for the diagonal.
		if len(header) <= 5 && header[1] == "0" && strings.Trim(row[i+1], "0.,") != "" {
			return false
		}
	}
	return true
}

// isRule recognizes the dashes that Markdown and SQL shells put under a header.
func isRule(row []string) bool {
	text := strings.Join(row, "")
	return strings.Contains(text, "---") && strings.Trim(text, "-+: ") == ""
}

func isHeader(row []string, below [][]string, likelihood Likelihood) bool {
	switch {
	case likelihood == Sure:
		return true
	case len(row) > 1 && row[0] == "" && Counts(values(below, 0)): // pandas and R leave the row numbers unnamed
		return true
	case len(row) > 1 && row[0] == "" && row[1] == "0" && Counts(row[1:]) && len(below) > 0: // or any other index
		return true
	case len(row) > 1 && row[0] == "0" && Counts(row): // pandas numbers columns that have no names
		return len(below) > 0 && !slices.ContainsFunc(append(values(below, 0), values(below, 1)...), IsNumber)
	case slices.ContainsFunc(row, IsNumber) || slices.ContainsFunc(row, IsDate) || recurs(row, below):
		return false
	}
	for i, name := range row {
		repeats := func(other []string) bool { return Cell(other, i) == name && !slices.Equal(other, row) }
		if name != "" && slices.ContainsFunc(below, repeats) {
			return false
		}
	}
	for i, name := range row {
		cells := values(below, i)
		if !IsMissing(name) && strings.ContainsFunc(name, unicode.IsLetter) && (All(cells, IsNumber) || All(cells, IsDate)) {
			return true
		}
	}
	return len(row) > 2 && row[0] == "" && len(below) > 0 || likelihood == Likely && !inSeries(row[0], below)
}

// recurs reports whether one of a row's first two cells is among the first two of another row.
func recurs(row []string, others [][]string) bool {
	return slices.ContainsFunc(others, func(other []string) bool {
		return !slices.Equal(row, other) && slices.ContainsFunc(other[:min(len(other), 2)], func(cell string) bool {
			return cell != "" && slices.Contains(row[:min(len(row), 2)], cell)
		})
	})
}

// inSeries reports whether a cell such as user1 is followed by others like it, such as user7.
func inSeries(cell string, below [][]string) bool {
	return slices.ContainsFunc(values(below, 0), func(other string) bool {
		return len(other) == len(cell) && other[:len(other)-1] == cell[:len(cell)-1] ||
			strings.TrimRight(other, "0123456789") == strings.TrimRight(cell, "0123456789")
	})
}

// Counts reports whether cells count up from 0 or 1, as row numbers do.
func Counts(cells []string) bool {
	first := 0
	if len(cells) > 0 && cells[0] == "1" {
		first = 1
	}
	for i, cell := range cells {
		if cell != strconv.Itoa(first+i) {
			return false
		}
	}
	return len(cells) > 0
}

// hasRowNames recognizes R's tables, whose header leaves out the column of row numbers.
func hasRowNames(t *Table) bool {
	return t.Delimiter != ',' && len(t.Sample) > 1 && usualWidth(t.Sample) == len(t.Names)+1 && Counts(t.Values(0))
}

func usualWidth(rows [][]string) int {
	widths := make([]int, len(rows))
	for i, row := range rows {
		widths[len(rows)-1-i] = len(Trimmed(row))
	}
	if len(rows) > 1 && widths[0] == 1 { // a short last row is a fault, and sets no width
		widths = widths[1:]
	}
	width, _ := commonest(widths)
	return width
}
