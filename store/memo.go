package store

import (
	"github.com/gelsumm/gelsumm/internal/versioncache"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A Memo holds something that a reader has computed from one node's record, features, properties and edges.
type Memo struct{ Value any }

// Memos caches a Memo for each node, until a commit changes that node. Do not use it in a transaction.
type Memos struct {
	view *View
	tree *versioncache.Tree[Memo]
}

// Memos returns the memos that are valid for the view's commit.
func (v *View) Memos() Memos { return Memos{v, treeOf(v.cache, &v.cache.memos, v.table(nodesTable))} }

// At returns a node's memo, or nil.
func (m Memos) At(node uint32) *Memo { return m.tree.Get(node) }

// Put caches a memo that was made from this view, unless the view has failed. Nobody may change it afterwards.
func (m Memos) Put(node uint32, memo *Memo) {
	if m.view.err == nil {
		m.tree.Fill(node, memo)
	}
}

// Charge counts bytes that a memo holds against the cache's budget.
func (m Memos) Charge(bytes int) { m.view.charge(bytes) }

// staleMemos maps each node that has changed to a nil memo.
func (c *cache) staleMemos(changes *overlay, keys codec.Keyspace) map[codec.Ref]*Memo {
	if len(c.memos) == 0 {
		return nil
	}
	stale := map[codec.Ref]*Memo{}
	for _, e := range changes.values.Entries {
		at, _ := keys.RefOf(e.Key)
		switch at.Table.Letter() {
		case nodesTable, featuresTable, propertiesTable, edgesTable, typedTable:
			stale[at.Table.Group().Table(nodesTable).Ref(at.ID)] = nil
		}
	}
	return stale
}
