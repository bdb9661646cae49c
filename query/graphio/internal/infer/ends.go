package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// This file checks the columns that their names or places make the ends of the edges against the
// values in them. It never chooses other columns: where the values point elsewhere, it asks.

const (
	// comparedColumns bounds the work on a wide table. Ends are among the first columns.
	comparedColumns = 32
	// wideTable is the most columns of which the first two are taken with nothing to speak for them.
	wideTable = 8
	// maxSuggestions is how many pairs of columns a question offers.
	maxSuggestions = 4
)

type pair struct{ source, target *profile }

func (r pair) namesNodes() bool { return r.source.namesNodes() && r.target.namesNodes() }

// endsCheck compares the ends that a table was given with its other columns.
type endsCheck struct {
	t       *table.Head
	taken   pair
	columns []*profile // that could be ends, the two taken among them
}

func newEndsCheck(t *table.Head, c EdgeColumns) *endsCheck {
	e := &endsCheck{t: t, taken: pair{newProfile(t, c.Source), newProfile(t, c.Target)}}
	columns := dataColumns(t, c.Weight, c.Type, c.Time, c.Directed)
	for _, column := range columns[:min(len(columns), comparedColumns)] {
		switch p := newProfile(t, column); {
		case column == c.Source:
			e.columns = append(e.columns, e.taken.source)
		case column == c.Target:
			e.columns = append(e.columns, e.taken.target)
		case len(p.cells) > 0 && !strings.HasPrefix(p.cells[0], table.ListMark) && !table.IsAttributes(p.cells[0]):
			e.columns = append(e.columns, p)
		}
	}
	return e
}

// checkEnds asks if the values speak against the ends that were found without being chosen.
func (in *inference) checkEnds(t *table.Head, c EdgeColumns, named bool) error {
	e := newEndsCheck(t, c)
	problem, alternatives := e.checkPlaces()
	if named {
		problem, alternatives = e.checkNames()
	} else if t.JSON && t.Names != nil && problem == "" && len(likelyEnds(t, normals(t.Names), e.positions())) > 2 {
		problem, alternatives = "a JSON object's keys have no order", e.likeliest(e.columns)
	}
	if problem == "" {
		return in.checkNotNodes(t, e)
	}
	var suggestions []Suggestion
	for _, alternative := range alternatives[:min(len(alternatives), maxSuggestions)] {
		suggestions = append(suggestions, in.suggestEnds(t, c, alternative.source, alternative.target))
	}
	return in.ask(t, "cannot tell which columns are the ends of the edges, since "+problem, suggestions...)
}

func (e *endsCheck) positions() (columns []int) {
	for _, p := range e.columns {
		columns = append(columns, p.column)
	}
	return columns
}

// checkNames questions columns such as start and end that hold spans, or that share no value, beside two
// others that could be nodes.
func (e *endsCheck) checkNames() (problem string, alternatives []pair) {
	from, to := e.taken.source, e.taken.target
	forwards := !slices.ContainsFunc(e.t.Sample, func(row []string) bool {
		start, _ := table.Decimal(0).Parse(table.Cell(row, from.column))
		end, err := table.Decimal(0).Parse(table.Cell(row, to.column))
		return err == nil && end < start
	})
	timed := from.holdsTimes() && to.holdsTimes() || table.All(slices.Concat(from.cells, to.cells), table.IsYear)
	numbers := from.numbers != nil && to.numbers != nil
	spans := forwards && (timed || numbers && normal(from.name) == "start")
	others := slices.DeleteFunc(e.candidates(), func(p *profile) bool { return p == from || p == to })
	alternatives = slices.DeleteFunc(e.likeliest(others), func(r pair) bool {
		earlier, marked := r.target.column < from.column && !e.t.JSON, e.joined(r) || r.namesNodes()
		if spans {
			return !from.holdsDates() && !earlier && !marked
		}
		return !earlier || !marked || pairedNames(r) || from.shared(to) > 0 && (!forwards || !numbers || normal(from.name) != "from")
	})
	if len(alternatives) == 0 {
		return "", nil
	}
	if !timed && (!spans || 2*from.shared(to) > len(to.distinct)) {
		alternatives = append(alternatives, e.taken)
	}
	return fmt.Sprintf("%s and %s may be times, positions or other values", e.t.ColumnName(from.column), e.t.ColumnName(to.column)), alternatives
}

// checkPlaces questions two columns that were taken for coming first.
func (e *endsCheck) checkPlaces() (problem string, alternatives []pair) {
	source, target := e.taken.source, e.taken.target
	candidates := e.candidates()
	if len(e.columns) < 3 || len(candidates) < 2 || pairedNames(e.taken) && !e.numbered() {
		return "", nil
	}
	for _, end := range []*profile{source, target} {
		if what := e.otherUse(end); what != "" && (!source.alike(target) || end.holdsDates()) {
			return fmt.Sprintf("%s looks like %s", e.t.ColumnName(end.column), what), e.likeliest(candidates)
		}
	}
	if source.alike(target) && !e.countsRows(source) {
		return "", nil
	}
	named := e.taken.namesNodes()
	alternatives = slices.DeleteFunc(e.pairs(candidates), func(r pair) bool { return !e.beats(r, named) })
	switch {
	case len(alternatives) > 0:
		problem = fmt.Sprintf("%s and %s look more like them than the first two columns",
			e.t.ColumnName(alternatives[0].source.column), e.t.ColumnName(alternatives[0].target.column))
		if source.shared(target) > 0 && !source.ascends() || named && !source.unique() {
			alternatives = append(alternatives[:min(len(alternatives), maxSuggestions-1)], e.taken)
		}
	case len(e.columns) > wideTable && e.t.Names != nil && !named && source.shared(target) == 0:
		problem, alternatives = "the table is wide and nothing marks two of its columns", e.likeliest(candidates)
	}
	return problem, alternatives
}

// numbered reports whether the first columns' names only count them, as c1, c2 and c3 do.
func (e *endsCheck) numbered() bool {
	stem := func(p *profile) string { return strings.TrimRight(p.name, "0123456789") }
	return stem(e.columns[0]) == stem(e.columns[1]) && stem(e.columns[1]) == stem(e.columns[2])
}

// otherUse says what a column seems to hold, if that is not nodes.
func (e *endsCheck) otherUse(p *profile) string {
	both := func(is func(*profile) bool) bool { // ids can look like anything
		return is(e.taken.source) && is(e.taken.target) && e.taken.source.shared(e.taken.target) > 0
	}
	last := e.columns[len(e.columns)-1]
	switch {
	case p.namesNodes():
	case p.holdsDates(), p.namesTime(), p.holdsTimes() && !both((*profile).holdsTimes) && (len(e.columns) > 3 || !last.isRating() || e.columns[1].alike(last)):
		return "a time"
	case p.namesType():
		return "a type"
	case p.hasFractions() && !both((*profile).hasFractions):
		return "a measure"
	}
	return ""
}

func (e *endsCheck) candidates() []*profile {
	return slices.DeleteFunc(slices.Clone(e.columns), func(p *profile) bool { return e.otherUse(p) != "" })
}

// countsRows recognizes pandas's index with no header above it. A path counts in both columns.
func (e *endsCheck) countsRows(p *profile) bool {
	second := e.taken.target.cells
	return e.t.Delimiter != table.Spaces && e.t.Names == nil && len(p.cells) >= patternRows && p.cells[0] == "0" && table.Counts(p.cells) &&
		!table.Counts(second[:min(len(second), patternRows-1)])
}

// beats reports whether a pair has more to speak for it than the ends taken, which share few ids.
func (e *endsCheck) beats(r pair, takenAreNamed bool) bool {
	source, target := e.taken.source, e.taken.target
	next := r.source == target && r.target.column == target.column+1
	switch {
	case r == e.taken:
		return false
	case next && e.countsRows(source):
		return r.source.whole && r.target.whole || e.joined(r)
	case r.source != source && r.namesNodes() && source.unique() && len(source.cells) > 1 && (!r.source.unique() || !r.target.unique()):
		// The first column names the record, as in review_id,user_id,shop_id.
		return endsInID(r.source.name) && endsInID(r.target.name) && !among(normal(source.name), nouns) && (next || !target.namesNodes())
	case takenAreNamed:
		return false
	case pairedNames(r) && r.source == target && !e.numbered():
		return true
	case pairedNames(r) && !e.numbered() && (!r.source.isRating() || !r.target.isRating()):
		return e.joined(r) && !source.leads(target) || r.source.namesNodes()
	case r.namesNodes():
		return !source.namesNodes() && !target.namesNodes() || e.joined(r) || r.source == target && source.repeats() || r.source == source && target.repeats()
	case r.source == source && r.target.column == target.column+1 && r.target.whole && source.whole:
		return e.isRelation(target, r)
	case !e.joined(r):
		return false
	case r.source.isText():
		return r.source == source || r.source == target || !r.source.isCategory() && !source.namesNodes() && !target.namesNodes() && r.source.column == target.column+1
	}
	// The ends follow a time, a type or a number for each record. Ratings meet small ids by chance.
	apart := source.shared(target) == 0
	if r.target.isRating() && len(e.t.Sample) < patternRows {
		return next && apart && source.shared(r.target) == 0 && (source.ascends() || source.mayBeTime() || source.isText() && source.repeats())
	}
	return next && (apart && source.numbers != nil || source.mayBeTime() || source.ascends() && source.largest() > sameRange*target.largest() ||
		source.isText() && source.repeats())
}

// isRelation reports whether a column of few values stands between two of whole numbers that are ids.
func (e *endsCheck) isRelation(middle *profile, r pair) bool {
	const idsPerName, idsPerNumber = 2, 20 // numbers in the middle are likelier to be ids themselves
	if r.source.isPadded() && r.target.isPadded() && middle.isText() {
		return true
	}
	if middle.isText() {
		return middle.repeats() && (e.joined(r) || r.source.leads(r.target) && !r.target.isRating() && idsPerName*len(middle.distinct) <= len(r.target.distinct))
	}
	if len(middle.cells) < patternRows {
		return middle.repeats() && e.joined(r) && !r.target.isRating() && middle.shared(r.source)+middle.shared(r.target) == 0
	}
	return middle.isCategory() && !r.target.ascends() && (e.joined(r) && idsPerName*len(middle.distinct) <= len(r.target.distinct) ||
		r.source.leads(r.target) && idsPerNumber*len(middle.distinct) <= len(r.target.distinct))
}

// joined reports whether two columns could be the ends of edges within one set of nodes.
func (e *endsCheck) joined(r pair) bool {
	const rowsPerLoop = 20 // columns that often agree are attributes of the two ends
	return (r.source.alike(r.target) || r.source.meets(r.target)) && rowsPerLoop*loops(e.t, r.source, r.target) <= len(e.t.Sample)
}

func (e *endsCheck) pairs(columns []*profile) (all []pair) {
	for i, source := range columns {
		for _, target := range columns[i+1:] {
			all = append(all, pair{source, target})
		}
	}
	return all
}

// likeliest returns the pairs that pass the strictest test that any passes, or else the best pair for a log.
func (e *endsCheck) likeliest(columns []*profile) []pair {
	all := e.pairs(columns)
	marked := func(r pair) bool { return pairedNames(r) && (len(e.columns) < 3 || !e.numbered()) }
	for _, test := range []func(pair) bool{marked, pair.namesNodes, e.joined} {
		if passed := slices.DeleteFunc(slices.Clone(all), func(r pair) bool { return !test(r) }); len(passed) > 0 {
			return passed
		}
	}
	if e.t.Names != nil && len(e.t.Sample) >= patternRows {
		all = e.rank(columns)
	}
	return all[:min(len(all), 1)]
}

// pairedNames reports whether two names differ only in a mark of the end, as Interactor A and Interactor B do.
func pairedNames(r pair) bool {
	a, b := nameWords(r.source.name), nameWords(r.target.name)
	if len(a) != len(b) || len(a) < 2 {
		return false
	}
	differing, marked := 0, false
	for i := range a {
		if marks := [2]string{a[i], b[i]}; a[i] != b[i] {
			differing, marked = differing+1, slices.Contains(endMarks, marks) || slices.Contains(endSuffixes, marks)
		}
	}
	return differing == 1 && marked
}

func (p *profile) mayBeRelation() bool {
	return p.isText() && !p.holdsDates() || p.whole && p.repeats()
}

// checkNotNodes refuses a table in which each row describes one node.
func (in *inference) checkNotNodes(t *table.Head, e *endsCheck) error {
	first := e.columns[0]
	if source, _ := findEnds(normals(t.Names)); source != Absent || in.hasKinds() || t.Names == nil {
		return nil
	}
	if t.JSON { // whose keys are sorted
		first = e.columns[max(0, slices.IndexFunc(e.columns, func(p *profile) bool { return normal(p.name) == "id" }))]
	}
	describes := func(p *profile) bool { return among(normal(p.name), "label name title kind split") }
	links := func(p *profile) bool {
		return p != first && !describes(p) && (endsInID(p.name) || first.alike(p) || p.namesNodes() && !among(normal(p.name), groupNames+" "+placeNames))
	}
	if !among(normal(first.name), "id node vertex") || !first.unique() || !slices.ContainsFunc(e.columns, describes) || slices.ContainsFunc(e.columns, links) {
		return nil
	}
	return in.ask(t, "this looks like a table of nodes, not of edges",
		question.If("each row describes a node", "--nodes "+question.Quote(in.Name)))
}

func isWord(cell string) bool { return !hasDigit(cell) }

// checkTriples asks about rows of a number, a word and a number, in which the word may be a relation.
func (in *inference) checkTriples(t *table.Head, c EdgeColumns, named bool) error {
	if named || in.Weight != "" || len(in.Kinds) > 0 || t.Width != 3 || c.Target != 1 || slices.Contains(c.taken(), 2) || !slices.ContainsFunc(t.Values(1), isWord) {
		return nil
	}
	source, word, third := newProfile(t, 0), newProfile(t, 1), newProfile(t, 2)
	if !source.whole || !third.whole || third.mayBeTime() || !table.All(word.cells, isWord) ||
		t.Names != nil && (word.namesNodes() || source.shared(third) == 0 && !third.marksIDs()) {
		return nil
	}
	suggestions := []Suggestion{in.suggestEnds(t, c, source, third), in.suggestEnds(t, c, source, word)}
	if t.Names == nil {
		suggestions[0].Flags = "--source 1 --target 3 --type-column 2"
	}
	if third.isRating() && !source.isRating() {
		slices.Reverse(suggestions)
	}
	return in.ask(t, t.ColumnName(word.column)+" holds words between two columns of numbers, so it may be the edges' type", suggestions...)
}
