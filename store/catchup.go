package store

import (
	"cmp"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// An optimistic transaction catches up by copying each node and each pair of nodes that other commits changed. That
// erases its own work there, which Redo then repeats. Every node of the graph has the same number in the transaction.
// So if another commit uses the number of a node that the transaction added, that node gets a new number.

// Conflicts names what other commits have changed, where an [OptimisticTx] must repeat its work.
type Conflicts struct {
	Removed   []string    // nodes that are gone, with all their edges
	Described []string    // nodes whose record, features or properties were replaced
	Pairs     [][2]string // pairs of nodes whose edges were replaced
}

// A renumbered node gets a number well past the graph's last, so that it seldom has to move again. The gap is minGap
// plus gapFactor times the graph's growth. The numbers in the gap are vacant, and are soon used.
const minGap, gapFactor = 64, 4

// follow copies the commits between two views. Those wrote these values, and changed the edges of these pairs.
func (w *Writer) follow(before, now *View, values *commit.Values, pairs [][2]uint32, maintained Slot) (conflicts Conflicts, err error) {
	if !slices.Equal(before.Head().TableGroups, now.Head().TableGroups) || !slices.EqualFunc(before.Types().List, now.Types().List, sameDeclaration) {
		return conflicts, errRestart
	}
	renamed, described, err := w.classify(values, maintained)
	if err != nil {
		return conflicts, err
	}
	ids := map[uint32]string{}
	idOf := func(number uint32) string {
		if _, known := ids[number]; !known {
			ids[number] = now.Node(number).ID
		}
		return ids[number]
	}
	head, types := *w.Head(), *w.Types()
	conflicts.Removed = w.followNodes(renamed, idOf)
	w.copyRemovals(now, renamed)
	for _, e := range described {
		at, _ := w.graph.keys.RefOf(e.Key)
		if id := idOf(at.ID); id != "" {
			w.set(e.Key, e.Value)
			conflicts.Described = append(conflicts.Described, id)
		}
	}
	slices.SortFunc(pairs, func(a, b [2]uint32) int { return slices.Compare(a[:], b[:]) })
	for _, pair := range slices.Compact(pairs) {
		if a, b := idOf(pair[0]), idOf(pair[1]); a != "" && b != "" {
			err = cmp.Or(err, w.followPair(now, pair[0], pair[1]))
			conflicts.Pairs = append(conflicts.Pairs, [2]string{a, b})
		}
	}

	// The counts of changes add the other commits' to the transaction's own. The copying above does not count.
	own, from, to := Edit[Head](w, headSlot), before.Head(), now.Head()
	own.EdgeChanges = to.EdgeChanges + max(head.EdgeChanges-from.EdgeChanges, 0)
	own.NodeChanges = to.NodeChanges + head.NodeChanges - from.NodeChanges
	if to := now.Types(); !to.Plain() {
		own := w.editTypes()
		own.Changes, own.Newest = to.Changes+types.Changes-before.Types().Changes, max(own.Newest, to.Newest)
	}
	return conflicts, err
}

func sameDeclaration(a, b EdgeType) bool {
	return a.Name == b.Name && a.Declared == b.Declared && a.Directed == b.Directed && a.Factor == b.Factor && a.Stated == b.Stated && a.Keep == b.Keep
}

// classify copies the application's own values. It returns the numbers that may now belong to other nodes, and the
// entries that describe nodes.
func (w *Writer) classify(values *commit.Values, maintained Slot) (renamed []uint32, described []codec.Entry, err error) {
	keys, data := w.graph.keys, w.Head().Data
	for _, e := range values.Entries {
		switch group, letter := keys.GroupOf(e.Key), keys.LetterOf(e.Key); {
		case group == 0 && !slices.Contains([]Slot{headSlot, maintained, typesSlot}, Slot(letter)):
			return nil, nil, errRestart
		case group != data: // the transaction maintains the other table groups itself
		case letter == nodesTable:
			at, _ := keys.RefOf(e.Key)
			renamed, described = append(renamed, at.ID), append(described, e)
		case letter == featuresTable, letter == propertiesTable:
			described = append(described, e)
		case letter == valuesTable:
			w.set(e.Key, e.Value)
		case !slices.Contains([]byte{numbersTable, edgesTable, vacantTable, removalsTable, typedTable, expiryTable}, letter): // these are derived from the rest
			return nil, nil, errRestart
		}
	}
	slices.Sort(renamed)
	return renamed, described, nil
}

// followNodes gives these numbers to the nodes that idOf names, and returns the nodes that it removed for that.
func (w *Writer) followNodes(numbers []uint32, idOf func(uint32) string) (removed []string) {
	var lacking []uint32
	for _, number := range numbers {
		own := w.Node(number).ID
		if own == idOf(number) {
			continue
		}
		if own != "" {
			removed = append(removed, own)
			w.vacate(number)
		}
		if idOf(number) != "" {
			lacking = append(lacking, number)
		}
	}
	for _, number := range lacking {
		id := idOf(number)
		if elsewhere := w.Number(id); elsewhere != csr.None {
			removed = append(removed, id)
			w.vacate(elsewhere)
		}
		w.takeNumber(number)
		w.addNode(id, number)
	}
	return removed
}

// followPair copies the edges between two nodes from now.
func (w *Writer) followPair(now *View, a, b uint32) error {
	wanted := now.EdgesBetween(a, b)
	for _, e := range slices.Clone(w.EdgesBetween(a, b)) {
		// Setting an edge never moves its time back, so remove it first.
		if !slices.ContainsFunc(wanted, func(other TypedEdge) bool { return other.Compare(e) == 0 && other.Time >= e.Time }) {
			e.Weight = 0
			w.SetTypedEdge(e)
		}
	}
	for _, e := range wanted {
		t := now.Types().At(e.Type)
		if _, err := w.DeclareType(t.Name, t.Directed); err != nil {
			return errRestart
		}
		w.SetTypedEdge(e)
	}
	return nil
}
