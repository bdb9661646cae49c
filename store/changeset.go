package store

import (
	"slices"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// The store cannot keep a cache current if that is derived from many values. So the cache's owner keeps the
// CommitID that it was made from, and later asks a newer view what has changed since. The answer comes from the
// keys that the commits wrote, so it misses nothing. It does not cover a table group that was staged:
// the owner must compare the records that name its groups.

// A CommitID names one commit of an open graph. The zero value names none.
type CommitID struct {
	log    *commit.ChangeLog[codec.Ref]
	number uint64
}

// CommitID returns the id of the view's commit.
func (v *View) CommitID() CommitID {
	return CommitID{v.graph.changeLog, v.cache.commit}
}

// After reports whether id is a later commit of the same open graph.
func (id CommitID) After(other CommitID) bool { return id.log == other.log && id.number > other.number }

// KeepChangeLog makes the commit's graph remember what its later commits change, in about this many bytes.
func (id CommitID) KeepChangeLog(bytes int) {
	if id.log != nil {
		id.log.SetLimit(bytes)
	}
}

// writtenRefs returns the numbered values that entries write.
func writtenRefs(keys codec.Keyspace, entries []codec.Entry) []codec.Ref {
	written := make([]codec.Ref, 0, len(entries))
	for _, e := range entries {
		if at, ok := keys.RefOf(e.Key); ok && at.Table.Letter() != numbersTable {
			written = append(written, at)
		}
	}
	return written
}

// A ChangeSet tells which values may differ between two commits. Its lists are sorted, and have no repeats.
type ChangeSet struct {
	data     TableGroup
	featured bool // the graph has feature properties
	commits  [][]codec.Ref
}

// ChangesSince returns what differs between a commit and the view's. Either may be the earlier.
// It reports false if the change log does not cover them.
func (v *View) ChangesSince(id CommitID) (changes ChangeSet, known bool) {
	changes.data, changes.featured = v.Head().Data, len(v.Head().FeatureProperties) > 0
	if own := v.CommitID(); id.log != nil && id.log == own.log {
		changes.commits, known = id.log.Between(id.number, own.number)
	}
	return changes, known
}

func (c ChangeSet) in(tables ...Table) (numbers []uint32) {
	for _, written := range c.commits {
		for _, at := range written {
			if slices.Contains(tables, at.Table) {
				numbers = append(numbers, at.ID)
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// Nodes returns the numbers of the nodes that were added, removed or described again.
func (c ChangeSet) Nodes() []uint32 { return c.in(c.data.Table(nodesTable)) }

// Edges returns the numbers of the nodes whose edges changed.
func (c ChangeSet) Edges() []uint32 { return c.in(c.data.Table(edgesTable)) }

// Features returns the numbers of the nodes whose features changed or, if some serve as features, whose properties did.
func (c ChangeSet) Features() []uint32 {
	if c.featured {
		return c.in(c.data.Table(featuresTable), c.data.Table(propertiesTable))
	}
	return c.in(c.data.Table(featuresTable))
}

// Rows returns the numbers of the rows that changed in a table.
func (c ChangeSet) Rows(r Rows) []uint32 { return c.in(r.table) }

// Cells returns the numbers of the cells that changed in a table, with the others of their pages.
func (c ChangeSet) Cells(table Cells) (cells []uint32) {
	for _, page := range c.in(table.table) {
		for i := range uint32(codec.PageCells) {
			cells = append(cells, page*codec.PageCells+i)
		}
	}
	return cells
}
