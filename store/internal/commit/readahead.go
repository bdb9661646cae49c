package commit

import (
	"errors"
	"slices"

	"github.com/dgraph-io/badger/v4"
)

// A graph's live tables change in Badger only when a memtable ends. So an image, which is a copy of such a table made
// before the oldest memtable's checkpoint began, is right for every snapshot that has that memtable. It answers far
// faster than Badger, also that a key does not exist, and it gives the journal old values to make deltas from.

// imageOverhead is the memory of a key beside its value, about.
const imageOverhead = 24

// ReadAhead starts to copy a live table into memory, if there is room for about this many keys and bytes of values.
// The copy serves this snapshot and later ones, until the next checkpoint.
func (s *Snapshot) ReadAhead(prefix []byte, keys, bytes int) {
	j, m := s.journal, s.oldest()
	bytes += imageOverhead * keys
	if !s.whole {
		return
	}
	j.mu.Lock()
	table := prefixOf(prefix[len(j.keys):])
	admitted := !slices.Contains(m.asked, table) && j.chargeImage(m, bytes)
	if admitted {
		m.asked = append(m.asked, table)
	}
	j.mu.Unlock()
	if !admitted {
		return
	}
	shared := s.root.Share()
	read := func() {
		defer shared.Release()
		shared.readImage(prefix, m, keys, bytes)
	}
	if j.db.Borrowed() { // an application may close its handle as soon as a write has returned
		read()
	} else {
		go read()
	}
}

// chargeImage counts more bytes that were read ahead, unless they would leave too little for commits. The caller holds mu.
func (j *Journal) chargeImage(m *memtable, bytes int) bool {
	used := j.db.readAhead.Load()
	if m.retired {
		used += int64(m.readAhead)
	}
	if bytes > 0 && (j.closed || used+int64(bytes) > j.db.MemoryLimit()/3) {
		return false
	}
	m.readAhead += bytes
	if !m.retired {
		j.db.readAhead.Add(int64(bytes))
		j.start() // to free them
	}
	return true
}

// readImage gives up if the table is too large after all, or cannot be read: a lookup will then say why.
func (s *Snapshot) readImage(prefix []byte, m *memtable, keys, charged int) {
	j := s.journal
	image := newTable(prefixOf(prefix[len(j.keys):]), 0)
	charge := func(total int) bool {
		j.mu.Lock()
		defer j.mu.Unlock()
		if !j.chargeImage(m, total-charged) {
			return false
		}
		charged = total
		return !j.closed
	}
	held := make([]uint64, 0, keys) // the slots are filled last, when their number is known
	_, err := j.db.VerifyRange(prefix, pastPrefix(prefix))
	if err == nil {
		err = EachItem(s.txn, prefix, func(item *badger.Item) error {
			before := image.bytes
			err := item.Value(func(value []byte) error {
				k := split(item.Key()[len(j.keys):])
				if value == nil {
					value = []byte{}
				}
				held = append(held, k.hash<<placeBits|uint64(image.pack(entry{key: k.suffix, value: value})))
				return nil
			})
			if image.bytes > before && !charge(max(charged, image.bytes)) {
				return errors.New("no room")
			}
			return err
		})
	}
	if err == nil {
		image.index(held)
	}
	if err != nil || !charge(image.bytes) {
		charge(0)
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	m.images.Store(new(m.images.Load().with(image)))
}
