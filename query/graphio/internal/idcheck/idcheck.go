// Package idcheck looks over an import's nodes, once all its files are read, for ids that are probably mistakes.
package idcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// missingIDs are what databases, R, pandas and spreadsheets write for no value.
var missingIDs = []string{"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", `\N`, "undefined"}

// plainSpaces returns an id without invisible characters, and with one space for each run of any spaces.
func plainSpaces(id string) string {
	if !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r >= utf8.RuneSelf }) {
		return id
	}
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, id)), " ")
}

// examples counts the ids of one sort, and keeps the first.
type examples struct {
	first string
	count int
}

func (e *examples) add(id string) {
	e.count++
	if e.count == 1 {
		e.first = id
	}
}

// Warnings returns the warnings about the ids in a loader, which may start with one of kinds. labelled holds the
// nodes that the import gives labels. hasEdge tells of the stored graph, and is nil if that has no edges.
func Warnings(loader *query.Loader, kinds []string, labelled map[string]bool, hasEdge func(id string) bool) (notes []string) {
	var missing []string
	var fractional, unlinked examples
	odd := map[string]string{} // by their plain spelling
	anyEdge := hasEdge != nil
	for id, linked := range loader.Nodes() {
		bare := id
		if kind, rest, found := strings.Cut(id, ":"); found && slices.Contains(kinds, kind) {
			bare = rest
		}
		if bare != "" && bare[0] > '9' || strings.HasPrefix(bare, "#") {
			if slices.Contains(missingIDs, bare) {
				missing = append(missing, id)
			}
		} else if table.IntegerID(bare) != bare {
			fractional.add(bare)
		}
		if plain := plainSpaces(id); plain != id {
			odd[plain] = cmp.Or(odd[plain], id)
		}
		anyEdge = anyEdge || linked
		if !linked && labelled[id] && (hasEdge == nil || !hasEdge(id)) {
			unlinked.add(id)
		}
	}
	if len(missing) > 0 {
		notes = append(notes, fmt.Sprintf("warning: took %s as nodes; if they stand for missing values, remove their rows", strings.Join(missing, ", ")))
	}
	if fractional.count > 0 {
		notes = append(notes, fmt.Sprintf("warning: ids are text, so %.40q is not the node %.40q; --integer-ids joins them", fractional.first, table.IntegerID(fractional.first)))
	}
	if len(odd) > 0 {
		notes = append(notes, spaceNotes(loader, odd)...)
	}
	if unlinked.count > 0 && anyEdge {
		notes = append(notes, fmt.Sprintf("warning: %d of the %d nodes with labels have no edge, such as %.40q; labels and edges must spell ids alike",
			unlinked.count, len(labelled), unlinked.first))
	}
	return notes
}

func spaceNotes(loader *query.Loader, odd map[string]string) []string {
	var doubles examples
	for id := range loader.Nodes() {
		if other, found := odd[plainSpaces(id)]; found && other != id {
			doubles.add(id)
		}
	}
	if doubles.count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("warning: %.60q and %.60q are two nodes, though they differ only in spaces or invisible characters (%d such ids)",
		doubles.first, odd[plainSpaces(doubles.first)], doubles.count+1)}
}
