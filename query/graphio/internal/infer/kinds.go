package infer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// This file tells whether the two ends of a table's edges may be two kinds of node.

// idSpacePattern finds the set of ids that a column of Neo4j's draws on.
var idSpacePattern = regexp.MustCompile(`:(?:START_|END_)?ID\(([^:,()]+)\)`)

func idSpace(t *table.Head, column int) string {
	if match := idSpacePattern.FindStringSubmatch(table.Cell(t.Names, column)); match != nil {
		return match[1]
	}
	return ""
}

func (c Choices) hasKinds() bool { return c.OneKind || len(c.Kinds) > 0 }

// Sides watches a file that seems to have two kinds of node, for an id that is on both sides.
type Sides struct {
	kinds    string
	declared bool           // the file says that it has two
	seen     map[string]int // the end at which each id was first met
}

// suspectSides returns nil unless the file seems to have two kinds that nothing keeps apart.
func (in *inference) suspectSides(t *table.Head, c EdgeColumns, ends pair) *Sides {
	source, target := ends.source, ends.target
	kinds := twoKinds(source, target)
	switch {
	case in.hasKinds():
	case in.declared.bipartite:
		return &Sides{cmp.Or(kinds, "left,right"), true, map[string]int{}}
	case in.declared.konect, in.declared.directed:
	case kinds != "" && (t.Names != nil || source.namesNodes() && target.namesNodes()):
		return &Sides{kinds, false, map[string]int{}}
	case t.Names == nil && source.whole && target.whole && looksRated(t, c, source, target):
		return &Sides{"user,item", false, map[string]int{}}
	}
	return nil
}

// looksRated recognizes users and items in unnamed columns: by ratings or categories before further columns, by ratings of a node for
// itself, or by two sides that are both numbered from the first row. Self loops alone are common in any graph.
func looksRated(t *table.Head, c EdgeColumns, source, target *profile) bool {
	third := newProfile(t, target.column+1)
	if (third.isRating() || isCategoryOf(t, third, target)) && c.Type != third.column && t.Width > formats.PlainColumns {
		return true
	}
	var firsts []string // the targets, as they first appear
	for _, id := range target.cells {
		if len(firsts) < patternRows && !slices.Contains(firsts, id) {
			firsts = append(firsts, id)
		}
	}
	self := loops(t, source, target)
	return self > 0 && third.isScale() && len(third.distinct) > 2 && (third.top() == "5" || len(t.Sample) >= patternRows) ||
		source.cells[0] == target.cells[0] && len(firsts) == patternRows && table.Counts(firsts) && self < patternRows/2
}

// isCategoryOf reports whether a column of whole numbers in a long table groups the nodes of another.
func isCategoryOf(t *table.Head, p, nodes *profile) bool {
	return p.whole && len(t.Sample) >= patternRows && len(p.distinct) > 1 && determines(t, nodes, p)
}

// Check takes the ends of an edge. Unless the file declares its kinds, only numbers can meet by chance.
func (s *Sides) Check(ends ...string) error {
	for end, id := range ends {
		id = table.IntegerID(id)
		if earlier, seen := s.seen[id]; !seen && (s.declared || table.IsInteger(id)) {
			s.seen[strings.Clone(id)] = end
		} else if seen && earlier != end {
			return AskKinds(fmt.Errorf("the id %.40q is at both ends of the edges", id), s.kinds, s.declared)
		}
	}
	return nil
}

// AskKinds returns the question whether the ends are two kinds of node. declared says that the file has two.
func AskKinds(problem error, kinds string, declared bool) *question.Question {
	q := question.New(problem, question.If("the ends are two kinds of node", "--kinds "+question.Quote(kinds)))
	if !declared {
		q.Suggestions = append(q.Suggestions, question.If("they are one kind", "--kinds none"))
	}
	return q
}

// twoKinds returns kinds for columns whose names have nothing in common, such as userId and movieId.
func twoKinds(source, target *profile) string {
	const commonStem = 4 // as in caller and callee
	a, b := source.stem(), target.stem()
	named, _ := findEnds([]string{a, b})
	x, y := strings.TrimRight(a, "0123456789"), strings.TrimRight(b, "0123456789")
	letters := len(source.name) == 1 && len(target.name) == 1 && target.name[0] == source.name[0]+1 // as i and j
	if x == "" || y == "" || named != Absent || pairedNames(pair{source, target}) || letters || strings.HasSuffix(x, y) || strings.HasSuffix(y, x) ||
		a[:min(len(a), commonStem)] == b[:min(len(b), commonStem)] || slices.ContainsFunc([]string{a, b}, func(name string) bool { return among(name, peerNames) }) {
		return ""
	}
	return a + "," + b
}
