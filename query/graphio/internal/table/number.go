package table

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
)

// Decimal is a column's decimal mark, '.' or ','. The other mark may group thousands.
// The zero Decimal takes either mark, and refuses a number that would differ by it.
type Decimal byte

// Unsettled is the zero Decimal for a file in which a point is as likely to group thousands as a comma is.
const Unsettled Decimal = '?'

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
	case d == Unsettled && strings.Count(cell, ".") == 1 && !strings.Contains(cell, ",") && ungroup(cell, ".", ",") != "":
		return 0, askDecimal(cell, "point", "comma")
	case d == Unsettled:
		return GuessDecimal([]string{cell}, 0).Parse(cell)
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
			return 0, askDecimal(cell, "comma", "point")
		}
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.ContainsAny(text, "xX_") {
		return 0, fmt.Errorf("%.40q is not a number%s", cell, d.hint(cell))
	}
	return value, nil
}

// askDecimal asks about a cell that has only this mark.
func askDecimal(cell, mark, other string) error {
	return question.New(fmt.Errorf("%.40q may have a decimal %s or a thousands separator", cell, mark),
		question.If("the "+mark+" groups thousands", "--decimal "+other), question.If("the "+mark+" comes before a fraction", "--decimal "+mark))
}

// spacedThousands matches a number whose thousands stand apart.
var spacedThousands = regexp.MustCompile(`^[-+]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?$`)

// Undress returns a number as a shop displays it, such as "$ 1 250,75", without its currency and its spaces. A dash becomes "".
func Undress(cell string) string {
	if cell != "" && !strings.ContainsFunc(cell, func(r rune) bool { return r < '.' || r > '9' }) {
		return cell
	}
	if strings.TrimFunc(cell, func(r rune) bool { return unicode.Is(unicode.Pd, r) }) == "" {
		return ""
	}
	plain := strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Sc, r):
			return -1
		case unicode.IsSpace(r):
			return ' '
		case r == '−':
			return '-'
		}
		return r
	}, width.Narrow.String(cell)))
	if spacedThousands.MatchString(plain) {
		return strings.NewReplacer(" ", "", "'", "", "’", "").Replace(plain)
	}
	return plain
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
func IsInteger(cell string) bool {
	return cell != "" && !strings.ContainsFunc(cell, func(r rune) bool { return r < '0' || r > '9' })
}

// IsMissing reports whether a cell is one of the usual ways to write that a number is missing.
func IsMissing(cell string) bool {
	if len(cell) > len("#N/A") {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "?", `\n`:
		return true
	}
	return false
}

// IsNull reports whether a cell is what databases, R, pandas, JavaScript or spreadsheets write for no value.
func IsNull(cell string) bool {
	switch cell {
	case "NULL", `\N`, "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "null", "(null)", "None", "undefined":
		return true
	}
	return false
}

// IsSQLNull is IsNull for the spellings that are hardly ever a name.
func IsSQLNull(cell string) bool { return cell == "NULL" || cell == `\N` }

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
