package store

import (
	"maps"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// A batch is the merged changes of the transactions that are committed together.
type batch struct {
	overlay
	memory codec.Arena // of the encoded lists
}

func newBatch() batch { return batch{overlay: newOverlay()} }

func (b *batch) merge(changes *overlay, lists []*OpenList) {
	b.values.Grow(len(changes.values.Entries) + len(lists))
	b.values.PutAll(&changes.values)
	maps.Copy(b.pages, changes.pages)
	maps.Copy(b.rows, changes.rows)
	for _, l := range lists {
		l.flush(&b.values, &b.memory)
	}
	for slot, record := range changes.records {
		if record != nil {
			b.records[slot] = record
		}
	}
	b.pairs, b.newGroups = append(b.pairs, changes.pairs...), append(b.newGroups, changes.newGroups...)
	b.edges = append(b.edges, changes.edges...)
	b.dropped, b.freeing = b.dropped || changes.dropped, b.freeing || changes.freeing
}

// save commits a batch.
func (g *Graph) save(b *batch) error {
	err := g.publish(b)
	for _, group := range b.newGroups {
		g.resolveGroup(group)
	}
	if b.dropped && err == nil {
		g.sweepSoon()
	}
	return err
}

func (g *Graph) publish(b *batch) error {
	s, before := g.store, View{graph: g}
	if err := g.attach(&before); err != nil {
		return err
	}
	defer before.Close()
	head, changed := b.records[headSlot].(*Head)
	if !changed {
		head = before.Head()
	}
	if before.err != nil {
		return before.err
	}
	values, err := b.encode(g.keys, head.Exists())
	if err != nil || len(values.Entries) == 0 {
		return err
	}
	room := s.db.Disk.RoomFor
	if b.freeing {
		room = s.db.Disk.RoomToGiveUp
	}
	if err := room(values.Bytes); err != nil {
		return err
	}
	inPlace := b.freeing || !head.Exists() || !before.Head().Exists() // Store.Graphs and a drop do not read the journal
	return g.snapshots.Publish(func() error { return g.journal.Commit(values, inPlace) }, func() *cache {
		if a := g.attempt.Load(); a != nil {
			a.missed = append(a.missed, missedCommit{values, b.pairs, b.edges})
		}
		g.changeLog.Add(before.cache.commit+1, func() []codec.Ref { return writtenRefs(g.keys, values.Entries) })
		g.edgeLog.Add(before.cache.commit+1, func() []edgeEvent { return b.edges })
		return before.cache.after(&b.overlay, g.keys, head.TableGroups)
	})
}

// encode returns all changes by key. A graph that does not exist keeps no records.
func (o *overlay) encode(keys codec.Keyspace, exists bool) (*commit.Values, error) {
	values := o.values.Clone(len(o.pages) + len(o.rows) + int(slots) + 1)
	for at, p := range o.pages {
		values.Put(keys.Numbered(at.Table, at.ID), p.Encode())
	}
	for at, row := range o.rows {
		values.Put(keys.Numbered(at.Table, at.ID), codec.EncodeRow(*row))
	}
	for slot, record := range o.records {
		if record == nil {
			continue
		}
		var value []byte
		if exists {
			var err error
			value, err = msgpack.Marshal(record)
			if err != nil {
				return nil, err
			}
		}
		values.Put(keys.Record(byte(slot)), value)
	}
	return values, nil
}
