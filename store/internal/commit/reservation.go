package commit

import (
	"context"
	"errors"
	"time"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A Reservation writes an optimistic transaction's values to an attachment as they arise, and keeps them in a memtable
// of its own. Its commit is then only a short record. It is for one goroutine.
type Reservation struct {
	journal  *Journal
	values   *memtable
	attached attachment
	logged   int
	kept     bool // a record names the attachment, or may
}

// Reserve returns a reservation that holds nothing yet. The caller closes it.
func (j *Journal) Reserve() *Reservation {
	j.mu.Lock()
	defer j.mu.Unlock()
	r := &Reservation{journal: j, values: newMemtable(0), attached: j.newAttachment()}
	j.reserved[r.attached.id] = true
	return r
}

// Has reports whether a key has been saved.
func (r *Reservation) Has(key []byte) bool {
	saved := unapplied{[]layer{layerOf(r.values)}, 1}
	_, known := saved.find(key[len(r.journal.keys):])
	return known
}

// Save adds entries, which take the place of any that their keys were saved with.
func (r *Reservation) Save(ctx context.Context, entries []codec.Entry) error {
	j := r.journal
	changes := r.values.add(entries, len(j.keys), 0, nil) // other commits may change what Badger has, so no delta rests on that
	r.logged += len(changes)
	return j.writeParts(ctx, r.attached.add(j.graph, changes))
}

// Commit commits all that has been saved.
func (r *Reservation) Commit() error {
	j, m := r.journal, r.values
	_, bytes := m.tables.size()
	if err := j.db.Disk.RoomFor(bytes); err != nil {
		return unwritten{err}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	err := j.writeRecord(nil, r.attached, nil)
	r.kept = !errors.As(err, new(unwritten))
	if err != nil {
		return err
	}
	u := j.latest.Load()
	m.first, j.lastCommit = u.end, time.Now()
	j.committed(u.layers, m, r.attached, r.logged)
	return nil
}

// Close deletes what was saved and not committed.
func (r *Reservation) Close() {
	j := r.journal
	if !r.kept {
		ctx, cancel := context.WithTimeout(context.Background(), blockedTimeout)
		defer cancel()
		out := j.db.Stream(ctx, j.db.Disk.RoomToDelete)
		r.attached.delete(j.graph, out)
		_ = out.Flush() // or else a purge does, or the next opening
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.reserved, r.attached.id)
}
