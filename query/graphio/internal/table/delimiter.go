package table

import (
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// GuessDelimiter picks the delimiter that cuts the most of a text's lines to one width. Spaces
// are the last resort, since ids hold spaces more often than they hold the others.
func GuessDelimiter(text, marks string) byte {
	var sample []string
	for line := range strings.Lines(text) {
		if isData(strings.TrimSpace(line), marks) {
			sample = append(sample, strings.TrimSuffix(line, "\n"))
		}
		if len(sample) == sampleRows/5 {
			break
		}
	}
	if All(sample, func(line string) bool {
		id, _, found := strings.Cut(line, "::")
		return found && IsInteger(id) && !strings.Contains(line, "\t")
	}) &&
		strings.Count(sample[0], "::") > 1 { // as MovieLens lists its films
		return Colons
	}
	best, most := byte(Spaces), 0
	for _, delimiter := range []byte("\t;,|") {
		if fit := fit(sample, delimiter); fit > most {
			best, most = delimiter, fit
		}
	}
	if best != Spaces && splitBySpaces(sample, best) {
		return Spaces
	}
	if best == Spaces && All(sample, func(line string) bool { return strings.Contains(line, "::") && len(strings.Fields(line)) == 1 }) {
		return Colons
	}
	return best
}

// fit counts the lines that delimiter cuts to the commonest width. It is 0 unless half of the
// later lines, which are past any title, are cut at all.
func fit(sample []string, delimiter byte) int {
	splitter := Splitter{Delimiter: delimiter, Most: limits.MaxColumns}
	var widths []int
	later, cut := 0, 0
	for i, line := range sample {
		if start := strings.Index(line, " {"); start >= 0 && strings.HasSuffix(strings.TrimSpace(line), "}") {
			line = line[:start]
		}
		row, err := splitter.Split(line)
		if err != nil { // a quote that spans lines, or stands before another delimiter
			row = strings.SplitN(withoutQuoted(line), string(delimiter), limits.MaxColumns)
		}
		if len(row) > 1 {
			widths = append(widths, len(row))
		}
		if i >= len(sample)/2 {
			later++
			cut += min(len(row)-1, 1)
		}
	}
	if 2*cut < later {
		return 0
	}
	_, count := commonest(widths)
	return count
}

func withoutQuoted(line string) string {
	var outside strings.Builder
	inside := false
	for piece := range strings.SplitSeq(line, `"`) {
		if !inside {
			outside.WriteString(piece)
		}
		inside = !inside
	}
	return outside.String()
}

// splitBySpaces recognizes files in which the delimiter that fits is an accident: a decimal comma
// after spaces, tabs that only align or trail, and numbers between tabs and spaces alike.
func splitBySpaces(sample []string, delimiter byte) bool {
	tabbedHeader := false
	if len(sample) > 1 && !All(strings.Fields(sample[0]), IsNumber) {
		tabbedHeader = strings.Contains(strings.TrimSpace(sample[0]), "\t")
		sample = sample[1:] // perhaps a header
	}
	switch delimiter {
	case ',':
		return All(sample, func(line string) bool {
			words := strings.Fields(line)
			return len(words) >= 3 && !strings.Contains(words[0]+words[1], ",") && All(words[2:], IsNumber)
		})
	case '\t':
		numbers := All(sample, func(line string) bool { return All(strings.Fields(line), IsNumber) })
		spaced := slices.ContainsFunc(sample, func(line string) bool {
			return slices.ContainsFunc(strings.Split(line, "\t"), func(cell string) bool { return len(strings.Fields(cell)) > 1 })
		})
		onlyAround := All(sample, func(line string) bool { return !strings.Contains(strings.TrimSpace(line), "\t") })
		return spaced && (numbers || onlyAround && !tabbedHeader)
	}
	return false
}
