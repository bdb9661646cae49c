package store

import "slices"

// A scan reads a key for about 1/16 of the cost of a lookup, and on another goroutine. So once a writer has looked up
// enough of a table's keys in Badger, the rest is read ahead (see commit.Snapshot.ReadAhead).
const (
	scanShare = 64  // read ahead once 1 in this many of the keys has been looked up,
	minMisses = 128 // and at least this many

	// On an application's handle the writer scans by itself, and the result lasts for one transaction. So only that
	// transaction's lookups count, and it takes more of them.
	borrowedScanShare = 16
)

// A tableUse is what a writer has looked up of one table in Badger since it last asked to read that ahead.
type tableUse struct {
	table  Table
	misses int
	found  int // of those, the keys that exist,
	bytes  int // and the bytes of their values
	keys   int // in the table, roughly
}

func (w *Writer) useOf(t Table) *tableUse {
	for i := range w.uses {
		if w.uses[i].table == t {
			return &w.uses[i]
		}
	}
	w.uses = append(w.uses, tableUse{table: t})
	return &w.uses[len(w.uses)-1]
}

// missed counts a lookup that went to Badger, and found a value of this many bytes.
func (w *Writer) missed(key []byte, bytes int) {
	keys := w.graph.keys
	t := keys.GroupOf(key).Table(keys.LetterOf(key))
	if t.Group() == 0 || t == w.table(valuesTable) || t == w.table(expiryTable) { // their keys say nothing of their size
		return
	}
	at, _ := keys.RefOf(key)
	count := int(at.ID) + 1
	if t == w.table(numbersTable) {
		count, bytes = w.Head().Nodes, bytes+len(key)-len(keys)
	}
	u := w.useOf(t)
	u.misses, u.found, u.bytes, u.keys = u.misses+1, u.found+min(bytes, 1), u.bytes+bytes, max(u.keys, count)
	share := scanShare
	if w.graph.store.db.Borrowed() {
		share = borrowedScanShare
	}
	if u.misses < max(u.keys/share, minMisses) {
		return
	}
	if slices.Contains(w.committedHead().TableGroups, t.Group()) { // a staged group may still change
		w.snapshot.ReadAhead(keys.Table(t), u.keys, u.bytes/max(u.found, 1)*u.keys)
	}
	*u = tableUse{table: t}
}

// committedHead returns the head of the writer's snapshot.
func (w *Writer) committedHead() *Head {
	return Record[Head](&View{graph: w.graph, snapshot: w.snapshot, cache: w.cache}, headSlot)
}
