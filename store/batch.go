package store

import (
	"maps"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A batch is the merged changes of the transactions that are committed together.
type batch struct{ overlay }

func newBatch() batch { return batch{overlay: newOverlay()} }

// merge takes over a transaction's changes.
func (b *batch) merge(changes *overlay) {
	if len(b.values.Entries)+len(b.pages)+len(b.rows)+len(b.edges) == 0 {
		b.values, b.pages, b.rows, b.edges = changes.values, changes.pages, changes.rows, changes.edges
	} else {
		b.values.PutAll(changes.values.Entries)
		maps.Copy(b.pages, changes.pages)
		maps.Copy(b.rows, changes.rows)
		b.edges = append(b.edges, changes.edges...)
	}
	for slot, record := range changes.records {
		if record != nil {
			b.records[slot] = record
		}
	}
	b.pairs, b.newGroups = append(b.pairs, changes.pairs...), append(b.newGroups, changes.newGroups...)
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
	entries, err := b.encode(g.keys, head.Exists())
	if err != nil || len(entries) == 0 {
		return err
	}
	room := s.db.Disk.RoomFor
	if b.freeing {
		room = s.db.Disk.RoomToGiveUp
	}
	if err := room(codec.DiskBytes(entries)); err != nil {
		return err
	}
	inPlace := b.freeing || !head.Exists() || !before.Head().Exists() // Store.Graphs and a drop do not read the journal
	return g.snapshots.Publish(func() error { return g.journal.Commit(entries, inPlace) }, func() *cache {
		if a := g.attempt.Load(); a != nil {
			a.missed = append(a.missed, missedCommit{entries, b.pairs, b.edges})
		}
		g.changeLog.Add(before.cache.commit+1, func() []codec.Ref { return writtenRefs(g.keys, entries) })
		g.edgeLog.Add(before.cache.commit+1, func() []edgeEvent { return b.edges })
		return before.cache.after(&b.overlay, g.keys, head.TableGroups)
	})
}

// encode returns all changes by key. A graph that does not exist keeps no records.
func (o *overlay) encode(keys codec.Keyspace, exists bool) ([]codec.Entry, error) {
	entries := append(make([]codec.Entry, 0, len(o.values.Entries)+len(o.pages)+len(o.rows)+int(slots)+1), o.values.Entries...)
	put := func(key, value []byte) { entries = append(entries, codec.Entry{Key: key, Value: value}) }
	for at, p := range o.pages {
		put(keys.Numbered(at.Table, at.ID), p.Encode())
	}
	for at, row := range o.rows {
		put(keys.Numbered(at.Table, at.ID), codec.EncodeRow(*row))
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
		put(keys.Record(byte(slot)), value)
	}
	return entries, nil
}
