package table

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Decimal is a column's decimal mark, '.' or ','. The other mark may group thousands.
// The zero Decimal takes either mark, and refuses a number that would differ by it.
type Decimal byte

// GuessDecimal returns the mark that some cell settles, if any does.
func GuessDecimal(cells []string, delimiter byte) Decimal {
	commas := false
	for _, cell := range cells {
		if !strings.ContainsAny(cell, ".,") {
			continue
		}
		_, notPoint := Decimal('.').Parse(cell)
		_, notComma := Decimal(',').Parse(cell)
		switch {
		case notPoint == nil && notComma != nil:
			return '.'
		case notComma == nil && notPoint != nil:
			return ','
		}
		commas = commas || strings.Contains(cell, ",")
	}
	if commas && delimiter == ';' { // spreadsheets choose semicolons because the comma is taken
		return ','
	}
	return 0
}

// Parse reads a number. One too large for a float64 is infinite.
func (d Decimal) Parse(cell string) (float64, error) {
	text := cell
	switch {
	case d == ',':
		text = strings.Replace(ungroup(cell, ".", ","), ",", ".", 1)
	case !strings.Contains(cell, ","):
	case d == '.':
		text = ungroup(cell, ",", ".")
	default:
		mark := GuessDecimal([]string{cell}, 0)
		if mark != 0 {
			return mark.Parse(cell)
		}
		if ungroup(cell, ",", ".") != "" {
			return 0, fmt.Errorf("%.40q may have a decimal comma or a thousands separator; say which with --decimal comma or --decimal point", cell)
		}
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.ContainsAny(text, "xX_") {
		return 0, fmt.Errorf("%.40q is not a number%s", cell, d.hint(cell))
	}
	return value, nil
}

func (d Decimal) hint(cell string) string {
	if d == 0 || !strings.ContainsAny(cell, ".,") {
		return ""
	}
	return fmt.Sprintf(" with the decimal mark %q (see --decimal)", rune(d))
}

// ungroup removes the marks between thousands, or returns "" if they stand anywhere else.
func ungroup(cell, group, mark string) string {
	if !strings.Contains(cell, group) {
		return cell
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(cell, "+-"), mark)
	parts := strings.Split(whole, group)
	if strings.Contains(fraction, group) || parts[0] == "" || len(parts[0]) > 3 || parts[0][0] == '0' ||
		!All(parts, IsInteger) || !All(parts[1:], func(part string) bool { return len(part) == 3 }) {
		return ""
	}
	return strings.ReplaceAll(cell, group, "")
}

// IsNumber reports whether a cell is a number under either decimal mark.
func IsNumber(cell string) bool {
	_, err := Decimal('.').Parse(cell)
	if err != nil {
		_, err = Decimal(',').Parse(cell)
	}
	return err == nil
}

// IsInteger reports whether a cell is all digits.
func IsInteger(cell string) bool { return cell != "" && strings.Trim(cell, "0123456789") == "" }

// IsMissing reports whether a cell is one of the usual ways to write that a number is missing.
func IsMissing(cell string) bool {
	if len(cell) > len("#N/A") {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "#n/a", "null", "none", "-", "?", `\n`:
		return true
	}
	return false
}

// IsDate reports whether a cell is a date in digits, with or without a time.
func IsDate(cell string) bool {
	return len(cell) >= 8 && strings.Trim(cell, "0123456789-/.:+TZ ") == ""
}

// IntegerID returns a whole number such as 2.0 or 2e+05 in digits, and any other id as it is.
func IntegerID(id string) string {
	if id == "" || id[0] > '9' || !strings.ContainsAny(id, ".+") {
		return id
	}
	if whole, zeros, _ := strings.Cut(id, "."); IsInteger(strings.TrimPrefix(whole, "-")) && zeros != "" && strings.Trim(zeros, "0") == "" {
		return whole
	}
	const exact = 1 << 53 // above this, the writer's float had lost digits
	if x, err := strconv.ParseFloat(id, 64); err == nil && strings.Contains(strings.ToLower(id), "e+") && x == math.Trunc(x) && math.Abs(x) < exact {
		return strconv.FormatInt(int64(x), 10)
	}
	return id
}
