package infer

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

const (
	// patternRows is how many rows must follow a pattern for it to be more than chance.
	patternRows = 20
	// maxRating is the top of the usual scales. Columns of such small numbers overlap by chance.
	maxRating = 10
	// sameRange is the factor within which the largest of two samples of one set of numbers lie.
	sameRange = 1.25
	// The Unix times of 1989 to 2039, in seconds. Finer units are larger by a power of 1,000.
	earliestUnix, latestUnix = 6e8, 2.2e9
)

// clockOrDate matches the start of 2024-01-31, 31/01/2024, 31.01.2024 and 09:30.
var clockOrDate = regexp.MustCompile(`^(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.][01]\d[-.]\d\d|\d\d?[- ]\pL{3}[- ]\d\d(\d\d)?|\pL{3,9} \d\d?, \d{4}|\d\d?:\d\d(:\d\d(\.\d+)?)?)($|[ T])`)

// A profile is what the first rows show of a column.
type profile struct {
	column   int
	name     string // as in the header, or in a comment that may be one
	cells    []string
	distinct map[string]bool
	numbers  []float64 // sorted; nil unless every cell is a number
	whole    bool      // every cell is digits
}

func newProfile(t *table.Head, column int) *profile {
	p := &profile{column: column, name: bare(table.Cell(t.Names, column)), cells: t.Values(column), distinct: map[string]bool{}}
	if t.Names == nil {
		p.name = table.Cell(t.Comment, column)
	}
	if known := slices.DeleteFunc(slices.Clone(p.cells), table.IsNull); len(known) > 0 {
		p.cells = known
	}
	p.whole = table.All(p.cells, table.IsInteger)
	for _, cell := range p.cells {
		p.distinct[cell] = true
		if x, err := table.Decimal(0).Parse(cell); err == nil {
			p.numbers = append(p.numbers, x)
		}
	}
	slices.Sort(p.numbers)
	if len(p.numbers) < len(p.cells) {
		p.numbers = nil
	}
	return p
}

// stem is the normal name, of the innermost key if the column is nested.
func (p *profile) stem() string {
	if inner := normal(p.name[strings.LastIndexByte(p.name, '.')+1:]); !among(inner, "id name") && strings.Contains(p.name, ".") && len(inner) > 1 {
		return inner
	}
	return normal(p.name)
}

func (p *profile) isText() bool { return p.numbers == nil && len(p.cells) > 0 }
func (p *profile) unique() bool { return len(p.distinct) == len(p.cells) }

func (p *profile) largest() float64 { return p.numbers[len(p.numbers)-1] }

func (p *profile) top() string { return strconv.FormatFloat(p.largest(), 'f', -1, 64) }

func (p *profile) isRating() bool { return p.numbers != nil && p.largest() <= maxRating }

func (p *profile) hasFractions() bool {
	return slices.ContainsFunc(p.numbers, func(x float64) bool { return x != math.Trunc(x) })
}

func (p *profile) holdsDates() bool { return table.All(p.cells, clockOrDate.MatchString) }

// holdsTimes recognizes dates, and Unix times in seconds, milliseconds, microseconds or nanoseconds.
func (p *profile) holdsTimes() bool {
	for unit := 1.0; unit <= 1e9 && p.numbers != nil; unit *= 1000 {
		if p.numbers[0] >= earliestUnix*unit && p.largest() <= latestUnix*unit {
			return true
		}
	}
	return p.holdsDates() || table.All(p.cells, table.IsCompactDate)
}

// ascends reports whether whole numbers never fall, as the times of a log and the ids of its records do.
func (p *profile) ascends() bool {
	return p.whole && slices.IsSortedFunc(p.cells, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
}

// mayBeTime is wider than holdsTimes, for a column that could otherwise be a weight: it takes in years,
// any huge number, and seconds since a log began.
func (p *profile) mayBeTime() bool {
	const huge, lateSecond = 1e8, 1000
	return table.All(p.cells, func(cell string) bool {
		x, err := strconv.ParseFloat(cell, 64)
		return err == nil && x >= huge && x < 1e19 && !strings.ContainsAny(cell, "eE") || table.IsYear(cell) || table.IsCompactDate(cell)
	}) || len(p.cells) >= patternRows && p.ascends() && p.largest() >= lateSecond && 2*len(p.distinct) > len(p.cells)
}

// isCategory reports whether a column takes only a few values, as types do.
func (p *profile) isCategory() bool {
	return len(p.cells) >= patternRows && 5*len(p.distinct) <= len(p.cells)
}

// takesFewValues is stricter than isCategory in a long table, and looser in a short one.
func (p *profile) takesFewValues() bool { return len(p.distinct)*len(p.distinct) <= len(p.cells) }

// repeats is isCategory, but gives a table that is too short to tell the benefit of the doubt.
func (p *profile) repeats() bool { return p.isCategory() || len(p.cells) < patternRows && !p.unique() }

// isPadded recognizes numbers that zeros fill to one width, which ids are and weights are not.
func (p *profile) isPadded() bool {
	return p.whole && table.All(p.cells, func(cell string) bool { return len(cell) == len(p.cells[0]) && len(cell) > 2 }) &&
		slices.ContainsFunc(p.cells, func(cell string) bool { return cell[0] == '0' })
}

// leads reports whether p could be the start of a sorted column of the ids in q. The first rows
// of such a file show too few sources for alike.
func (p *profile) leads(q *profile) bool {
	return p.ascends() && len(p.cells) >= patternRows && q.whole && p.largest() <= q.largest() && p.largest() >= q.numbers[0]
}

func (p *profile) namesTime() bool { return p.nameEndsIn(timeNames) }
func (p *profile) namesType() bool { return p.nameEndsIn(typeNames) }

func (p *profile) nameEndsIn(usual string) bool {
	words := nameWords(p.name)
	return among(normal(p.name), usual) || len(words) > 1 && among(words[len(words)-1], usual)
}

func (p *profile) namesNodes() bool {
	name := p.stem()
	return !among(name, "id name") && !p.namesType() && (among(strings.TrimSuffix(name, "name"), nouns) || endsInID(p.name))
}

// shared counts the values that two columns both have.
func (p *profile) shared(q *profile) (count int) {
	for cell := range p.distinct {
		if q.distinct[cell] {
			count++
		}
	}
	return count
}

// alike reports whether two columns draw on one set of ids. Text needs only share some, but numbers
// meet by chance, so they must be mostly the same or spread over the same range.
func (p *profile) alike(q *profile) bool {
	shared, few, many := p.shared(q), min(len(p.distinct), len(q.distinct)), max(len(p.distinct), len(q.distinct))
	if p.numbers == nil || q.numbers == nil {
		return shared > 0 && p.isText() == q.isText() && (10*shared >= few || shared > 2)
	}
	middle := func(numbers []float64) float64 { return numbers[len(numbers)/2] }
	return 2*shared > many || few >= patternRows && p.hasFractions() == q.hasFractions() &&
		near(p.largest(), q.largest(), sameRange) && near(middle(p.numbers), middle(q.numbers), 2)
}

// meets is a weaker test than alike, for columns of whole numbers that are too short to overlap much.
func (p *profile) meets(q *profile) bool {
	return len(p.cells) < patternRows && p.whole && q.whole && p.shared(q) > 0 && near(p.largest(), q.largest(), 2)
}

func near(x, y, factor float64) bool { return x <= factor*y && y <= factor*x }

// loops counts the rows in which two columns have the same value.
func loops(t *table.Head, p, q *profile) (count int) {
	for _, row := range t.Sample {
		if cell := table.Cell(row, p.column); cell != "" && cell == table.Cell(row, q.column) {
			count++
		}
	}
	return count
}
