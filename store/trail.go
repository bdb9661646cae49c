package store

import (
	"slices"
	"sync"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A cache that is derived from many values cannot be carried from commit to commit as package versioncache
// carries single ones. Its owner instead marks the commit that it was made from, and later asks a newer view
// what has been touched since. The answer comes from the keys that the commits wrote, so it misses nothing. A
// space that was staged is not in it: the owner compares the records that name its spaces.

// A trail remembers which numbered values a graph's last commits wrote. It is empty until KeepTrail is called.
type trail struct {
	mu      sync.Mutex // guards the rest
	limit   int        // of size
	size    int        // the values in commits, and commitCost for each
	first   uint64     // the number of commits[0]
	commits [][]ref
}

// A trail takes about refBytes for each value, and as much for a commit as for commitCost values.
const refBytes, commitCost = 12, 4

// add records what the commit with this number wrote, before any view can see it.
func (t *trail) add(number uint64, find func() []ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.limit == 0 {
		return
	}
	if number != t.first+uint64(len(t.commits)) {
		t.first, t.commits, t.size = number, nil, 0
	}
	written := find()
	t.commits, t.size = append(t.commits, written), t.size+len(written)+commitCost
	for t.size > t.limit {
		t.size -= len(t.commits[0]) + commitCost
		t.commits[0] = nil
		t.first, t.commits = t.first+1, t.commits[1:]
	}
}

// numberedAmong returns the numbered values that entries write.
func (k keyspace) numberedAmong(entries []codec.Entry) []ref {
	written := make([]ref, 0, len(entries))
	for _, e := range entries {
		if len(e.Key) >= len(k)+numberedBytes && k.letterOf(e.Key) != numbersTable {
			written = append(written, ref{k.spaceOf(e.Key).Table(k.letterOf(e.Key)), k.numberOf(e.Key)})
		}
	}
	return written
}

// KeepTrail makes the mark's graph remember, in about this many bytes, what its commits touch from now on.
func (m CommitID) KeepChangeLog(bytes int) {
	t := m.trail
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.limit = bytes / refBytes; t.limit == 0 {
		t.commits, t.size = nil, 0
	}
}

// A Mark stands for one commit of an open graph. The zero value stands for none.
type CommitID struct {
	trail  *trail
	commit uint64
}

// Mark returns the mark of the view's commit. It is zero in a connected store, which does not see commits.
func (v *View) CommitID() CommitID {
	if v.remote != nil {
		return CommitID{}
	}
	return CommitID{v.graph.trail, v.cache.commit}
}

// After reports whether m is a later commit of the same open graph.
func (m CommitID) After(other CommitID) bool {
	return m.trail == other.trail && m.commit > other.commit
}

// Touched tells which values may differ between two commits. Its lists ascend, and have no repeats.
type ChangeSet struct {
	data    TableGroup
	commits [][]ref
}

// Between returns what was touched between the marked commit and the view's, whichever came first.
// It reports false if the trail does not cover them.
func (v *View) ChangesSince(m CommitID) (ChangeSet, bool) {
	now, touched := v.CommitID(), ChangeSet{data: v.Head().Data}
	if m.trail == nil || m.trail != now.trail {
		return touched, false
	}
	t, from, to := m.trail, min(m.commit, now.commit)+1, max(m.commit, now.commit)+1
	if from == to {
		return touched, true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if from < t.first || to > t.first+uint64(len(t.commits)) {
		return touched, false
	}
	touched.commits = slices.Clone(t.commits[from-t.first : to-t.first])
	return touched, true
}

func (t ChangeSet) in(table Table) (numbers []uint32) {
	for _, written := range t.commits {
		for _, at := range written {
			if at.table == table {
				numbers = append(numbers, at.id)
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// Nodes returns the numbers of the nodes that were added, removed or described anew.
func (t ChangeSet) Nodes() []uint32 { return t.in(t.data.Table(nodesTable)) }

// Edges returns the numbers of the nodes whose edges were touched.
func (t ChangeSet) Edges() []uint32 { return t.in(t.data.Table(edgesTable)) }

// Features returns the numbers of the nodes whose features were touched.
func (t ChangeSet) Features() []uint32 { return t.in(t.data.Table(featuresTable)) }

// Rows returns the numbers of the rows that were touched in a table.
func (t ChangeSet) Rows(r Rows) []uint32 { return t.in(r.table) }

// Cells returns the numbers of the cells that were touched in a table, with the others of their pages.
func (t ChangeSet) Cells(c Cells) (cells []uint32) {
	for _, page := range t.in(c.table) {
		for i := range uint32(pageCells) {
			cells = append(cells, page*pageCells+i)
		}
	}
	return cells
}
