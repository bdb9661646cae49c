// Package idcheck looks over an import's nodes, once all its files are read, for ids that are probably mistakes.
package idcheck

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gelsumm/gelsumm/query"
)

// Spaces refuses an import whose files of nodes declare these spaces of ids, while its edges name those nodes without one.
func Spaces(loader *query.Loader, spaces []string) error {
	if len(spaces) == 0 {
		return nil
	}
	unlinked, used := map[string]string{}, map[string]bool{} // each space by a bare id, and those that edges use
	for id, linked := range loader.Nodes() {
		if space, bare, _ := strings.Cut(id, ":"); slices.Contains(spaces, space) {
			unlinked[bare], used[space] = space, used[space] || linked
		}
	}
	for id, linked := range loader.Nodes() {
		if space, found := unlinked[strings.TrimPrefix(id, kindOf(id))]; found && linked && !used[space] && !slices.Contains(spaces, strings.TrimSuffix(kindOf(id), ":")) {
			return fmt.Errorf("a file of nodes puts its ids in the space %.40q, but the edges name %.40q; "+
				"give the spaces of the two ends with --kinds, or ignore all spaces with --kinds none", space, id)
		}
	}
	return nil
}

// kindOf returns an id as far as its first colon, or "".
func kindOf(id string) string { return id[:strings.IndexByte(id, ':')+1] }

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

// Warnings returns the warnings about the ids in a loader. labelled holds the
// nodes that the import gives labels. hasEdge tells of the stored graph, and is nil if that has no edges.
func Warnings(loader *query.Loader, labelled map[string]bool, hasEdge func(id string) bool) (notes []string) {
	var unlinked examples
	odd := map[string]string{} // by their plain spelling
	anyEdge := hasEdge != nil
	for id, linked := range loader.Nodes() {
		if plain := plainSpaces(id); plain != id {
			odd[plain] = cmp.Or(odd[plain], id)
		}
		anyEdge = anyEdge || linked
		if !linked && labelled[id] && (hasEdge == nil || !hasEdge(id)) {
			unlinked.add(id)
		}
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

// Strangers warns of each file of nodes that shares no node with the import's edges, as when its ids lack their kind
// or come from the wrong column. files holds the ids by the file's name, and hasEdge is as for [Warnings].
func Strangers(loader *query.Loader, files map[string][]string, hasEdge func(id string) bool) (notes []string) {
	if len(files) == 0 {
		return nil
	}
	unlinked, anyEdge := map[string]bool{}, false
	for id, linked := range loader.Nodes() {
		anyEdge = anyEdge || linked
		if !linked {
			unlinked[id] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		ids := files[name]
		if anyEdge && len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return !unlinked[id] || hasEdge != nil && hasEdge(id) }) {
			notes = append(notes, fmt.Sprintf("warning: no edge has a node of %s, such as %.40q; if the edges spell ids otherwise, give --nodes KIND=FILE or --id-column", name, ids[0]))
		}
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
