package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// This file finds the parts of an event log among its many columns: who, what, which event, when, and how it was rated.

// isActor reports whether a column's name says that it holds those who act.
func (p *profile) isActor() bool {
	words := nameWords(p.name)
	return among(p.stem(), actorNames) || len(words) > 1 && among(words[0], actorNames) && p.marksIDs()
}

// marksIDs reports whether a column's name says that it holds ids, as user_id, itemid and StockCode do.
func (p *profile) marksIDs() bool {
	const shortestStem = 4 // which valid and paid lack
	stem, joined := strings.CutSuffix(strings.ToLower(p.name), "id")
	return endsInID(p.name) || len(nameWords(p.name)) > 1 && p.nameEndsIn("id no number code key") || joined && len(stem) >= shortestStem
}

// determines reports whether rows that agree in p agree in q, and some do.
func determines(t *table.Head, p, q *profile) bool {
	seen, repeats := map[string]string{}, 0
	for _, row := range t.Sample {
		key, value := table.Cell(row, p.column), table.Cell(row, q.column)
		if key == "" || value == "" {
			continue
		}
		if earlier, known := seen[key]; known && earlier != value {
			return false
		} else if known {
			repeats++
		}
		seen[key] = value
	}
	return repeats > 0 && (len(t.Sample) < patternRows || patternRows*repeats >= len(t.Sample))
}

// checkLog asks for the ends of a table that has several columns of ids, none of them named as an end.
func (in *inference) checkLog(t *table.Head, c EdgeColumns) error {
	e := newEndsCheck(t, c)
	source, target := e.taken.source, e.taken.target
	free := likelyEnds(t, normals(t.Names), e.positions())
	candidates := slices.DeleteFunc(e.candidates(), func(p *profile) bool {
		return len(p.cells) == 0 || strings.HasPrefix(p.cells[0], table.ListMark) || p != source && p != target && (!slices.Contains(free, p.column) || p.isRating() && !p.marksIDs() && !p.namesNodes())
	})
	ids := slices.DeleteFunc(slices.Clone(candidates), func(p *profile) bool {
		if p == source || p == target {
			return !p.marksIDs() && !p.namesNodes()
		}
		return !p.marksIDs() && !p.isActor() || p.unique() && len(p.cells) >= patternRows
	})
	ranked := slices.DeleteFunc(e.rank(candidates), func(r pair) bool {
		return in.Source != "" && r.source != source && r.target != source || in.Target != "" && r.source != target && r.target != target
	})
	if len(ranked) == 0 || pairedNames(e.taken) || source.isText() && source.alike(target) && len(ids) < 3 {
		return nil
	}
	best := ranked[0]
	same := best == e.taken || best == pair{target, source}
	bothNouns := among(source.stem(), nouns) && among(target.stem(), nouns)
	unordered := t.JSON && len(free) > 2 && len(ids) > 0 && in.Source+in.Target == ""
	// Whatever their names, the lines of an order stand together, repeat its customer, and differ in another column.
	together := len(t.Sample) >= patternRows && len(slices.Compact(slices.Clone(source.cells))) == len(source.distinct)
	lines := together && !same && !bothNouns && in.Source+in.Target == "" && determines(t, source, target) &&
		!best.target.takesFewValues() && !determines(t, best.source, best.target)
	if len(ids) < 3 && !unordered && !lines && (same || !best.source.isActor() || bothNouns && (source.isActor() || target.isActor()) || source == best.source && !best.target.namesNodes()) {
		return nil
	}
	var suggestions []Suggestion
	for i, r := range ranked {
		if in.Source != "" && r.target == source || in.Target != "" && r.source == target {
			r = pair{r.target, r.source}
		}
		if len(suggestions) < maxSuggestions && (i == 0 || lines && r.target == best.target || slices.Contains(ids, r.source) && slices.Contains(ids, r.target)) {
			suggestions = append(suggestions, in.suggestEnds(t, c, r.source, r.target))
		}
	}
	return in.ask(t, "cannot tell which columns are the ends of the edges, since several hold ids", suggestions...)
}

func points(n int, holds bool) int {
	if holds {
		return n
	}
	return 0
}

// rank orders pairs of columns by how likely they are a log's ends. Those join an actor to a thing, and neither
// follows from the other, as a user does from a session.
func (e *endsCheck) rank(columns []*profile) []pair {
	own := map[*profile]int{}
	for _, p := range columns {
		record := p.unique() && (len(p.cells) >= patternRows || p.ascends() && len(p.cells) > 2 || p.column == 0 && !among(p.stem(), nouns))
		groups := slices.ContainsFunc(columns, func(q *profile) bool {
			return q.marksIDs() && len(q.distinct) > len(p.distinct) && determines(e.t, q, p)
		})
		visit := slices.ContainsFunc(e.columns, func(q *profile) bool { return q.holdsDates() && len(q.distinct) > 1 && determines(e.t, p, q) })
		few := len(p.cells) >= patternRows && p.takesFewValues() // as a status or a quantity does
		own[p] = points(2, p.marksIDs()) + points(2, among(p.stem(), nouns) && !among(p.stem(), placeNames+" "+groupNames+" id name")) -
			points(3, record) - points(2, visit && !p.isActor()) - points(1, groups && !p.isActor()) - points(1, few && !p.isActor())
	}
	pairs, scores := e.pairs(columns), map[pair]int{}
	for i, r := range pairs {
		if !r.source.isActor() && (r.target.isActor() || e.t.JSON && own[r.target] > own[r.source]) {
			r = pair{r.target, r.source}
		}
		dependent := determines(e.t, r.source, r.target) || determines(e.t, r.target, r.source)
		pairs[i], scores[r] = r, own[r.source]+own[r.target]+points(4, r.source.isActor() && !r.target.isActor())-points(3, dependent)
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(scores[b], scores[a]) })
	return pairs
}

// describesAnEnd reports whether a column of a long table follows from one of the ends, as a user's country does.
func describesAnEnd(t *table.Head, c EdgeColumns, p *profile) bool {
	return slices.ContainsFunc([]*profile{newProfile(t, c.Source), newProfile(t, c.Target)}, func(end *profile) bool {
		words := nameWords(p.name)
		return len(words) > 1 && words[0] == end.stem() && p.nameEndsIn("type date") ||
			len(t.Sample) >= patternRows && len(p.distinct) > 1 && determines(t, end, p)
	})
}

// best returns the first column with the highest score, or Absent if none is above 0.
func best(columns []*profile, score func(*profile) int) int {
	column, highest := Absent, 0
	for _, p := range columns {
		if s := score(p); s > highest {
			column, highest = p.column, s
		}
	}
	return column
}

// findTimes returns the likeliest column of the events' times. An hour, a weekday or a clock alone is none.
func findTimes(t *table.Head, c EdgeColumns, columns []*profile) int {
	const lateSecond = 1e4
	return best(columns, func(p *profile) (score int) {
		named := p.namesTime() || slices.ContainsFunc(nameWords(p.name), func(word string) bool { return among(word, timeNames+" at") })
		_, err := table.ParseTime(p.cells[0])
		switch dates := !table.IsNumber(p.cells[0]) && (err == nil || table.DateOrders(p.cells[:1]) != nil); {
		case dates, p.holdsTimes() && p.numbers != nil && (named || !p.marksIDs() && (p.name == "" || p.ascends())):
			score = 4
		case named && (table.All(p.cells, isExcelDay) || table.All(p.cells, table.IsCompactDate)):
			score = 3
		case p.namesTime() && p.numbers != nil && p.largest() >= lateSecond, t.Names == nil && p.mayBeTime() && err == nil && !table.IsYear(p.cells[0]):
			return 1
		default:
			return 0
		}
		if describesAnEnd(t, c, p) {
			return 1
		}
		if named {
			score += 2
		}
		if len(p.cells[0]) > len("2024-01-31") || p.numbers != nil && len(p.cells[0]) > len("20240131") { // it has the time of day
			score++
		}
		return 2*score + points(1, len(p.cells) == len(t.Sample)) // among equals, one that no row lacks
	})
}

// findTypes returns the likeliest column of the events' types. A record's id, or a column that describes an end, is none.
func findTypes(t *table.Head, c EdgeColumns, columns []*profile) int {
	const mostUnnamed = 12
	return best(columns, func(p *profile) int {
		words := nameWords(p.name)
		switch few := len(p.cells) < patternRows || p.isCategory(); {
		case !few, p.marksIDs() && (!p.isCategory() || !p.namesType()), p.holdsTimes(), p.namesTime(), p.hasFractions(), strings.HasPrefix(p.cells[0], table.ListMark):
			return 0
		case among(p.stem(), typeNames):
			return 5
		case describesAnEnd(t, c, p):
			return 0
		case len(words) == 2 && among(words[0], typeNames) && among(words[1], typeNames+" name"):
			return 4
		case p.namesType():
			return 3
		case among(p.stem(), "label kind"):
			return 2
		case slices.ContainsFunc(columns, func(q *profile) bool { return q.marksIDs() && determines(t, q, p) }), // as a session's device
			table.All(p.cells, func(cell string) bool { return TypeOfCell(cell) == BoolProperty }):
			return 0
		case p.isText() && (t.Names == nil && t.Width == 3 && !p.unique() || p.isCategory() && len(p.distinct) > 1 && len(p.distinct) <= mostUnnamed):
			return 1
		}
		return 0
	})
}

// isScale reports whether a column holds ratings, in steps of a half.
func (p *profile) isScale() bool {
	return p.isRating() && p.numbers[0] >= -maxRating && !slices.ContainsFunc(p.numbers, func(x float64) bool { return 2*x != float64(int(2*x)) })
}

// marksUnrated reports whether the lowest of some ratings seems to stand for none: a -1 under a scale from 1, or
// a 0 that outnumbers the lower half of that scale.
func (p *profile) marksUnrated() bool {
	const shortestScale = 5
	if p.numbers == nil || p.largest() < shortestScale {
		return false
	}
	lowest := p.numbers[0]
	marks := slices.IndexFunc(p.numbers, func(x float64) bool { return x > lowest })
	low := slices.IndexFunc(p.numbers, func(x float64) bool { return x > p.largest()/2 }) - marks
	return lowest == -1 && p.numbers[marks] > 0 || lowest == 0 && len(p.numbers) >= patternRows && marks > low
}

// ratingFlags read a column as ratings, of which the lower half are dislikes.
func ratingFlags(t *table.Head, p *profile) string {
	below := 3.0
	switch {
	case p.numbers == nil:
	case p.numbers[0] < 0 && !p.marksUnrated():
		below = 0
	case p.largest() > 2*maxRating:
		below = 60
	case p.largest() > maxRating:
		below = 12
	case p.largest() > maxRating/2:
		below = 6
	case p.largest() <= 1 && p.hasFractions() && len(p.distinct) > 2: // a share, and not half a star
		below = 0.6
	case p.largest() == 1 && p.numbers[0] == 0:
		below = 1
	}
	return fmt.Sprintf("%s --dislike-below %v", columnFlag(t, "--weight", p.column), below)
}

// checkRatings asks what to make of a column of ratings, since a low one is no like.
func (in *inference) checkRatings(t *table.Head, c EdgeColumns, ends pair, weights *profile, unused []*profile) error {
	source, target := ends.source, ends.target
	isRatings := func(p *profile) bool {
		switch stars := p == weights && p.isScale() && p.top() == "5" && len(p.distinct) > 2; {
		case t.Names == nil:
			return stars && t.Width > formats.PlainColumns && !in.hasKinds() && !in.declared.konect && source.shared(target) == 0
		case p.stem() == "score":
			return stars && source.isActor() != target.isActor() && twoKinds(source, target) != ""
		case p.nameEndsIn("rating ratings") && (p == weights || p.isScale()):
			return true
		}
		// On any other scale, the rows must show that the rating is the edge's own, and not an item's mean.
		return slices.Contains(nameWords(p.name), "rating") && len(p.numbers) >= patternRows && p.largest() <= maxRating*maxRating &&
			(p.nameEndsIn("rating") || p.isScale() && !p.marksIDs()) && len(p.distinct) > 1 && !describesAnEnd(t, c, p)
	}
	if len(weights.cells) > 0 {
		unused = []*profile{weights}
	}
	i := slices.IndexFunc(unused, isRatings)
	if i < 0 || in.Weight != "" || in.Dislikes {
		return nil
	}
	p := unused[i]
	problem := t.ColumnName(p.column) + " holds ratings, and a low rating is no like"
	dislikes, same := question.If("low ratings are dislikes", ratingFlags(t, p)), question.If("every row counts the same", "--weight none")
	if p.marksUnrated() {
		same.Condition = fmt.Sprintf("%v stands for no rating, and %s", p.numbers[0], same.Condition)
		q := in.ask(t, problem, same, dislikes)
		q.Hints = append(q.Hints, fmt.Sprintf("to make dislikes of the low ratings alone, first empty the cells that hold %v", p.numbers[0]))
		return q
	}
	return in.ask(t, problem, dislikes, question.If("they are strengths", columnFlag(t, "--weight", p.column)), same)
}
