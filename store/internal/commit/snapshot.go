package commit

import (
	"bytes"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A Snapshot is one commit of a graph. Readers share it, so that they need no Badger transaction of their own.
type Snapshot struct {
	unapplied // committed values that txn may lack
	journal   *Journal
	txn       *badger.Txn
	whole     bool      // txn has none of those values
	root      *Snapshot // the one that owns txn
	pin       Pin
	users     atomic.Int64
}

// snapshot returns the last commit, with one user. No commit may run beside it.
func (j *Journal) snapshot() *Snapshot {
	s := &Snapshot{journal: j, pin: j.db.Pin(j.graph)}
	s.unapplied = *j.latest.Load() // before txn, or values that are applied just now could be in neither
	s.txn = j.db.Badger.NewTransaction(false)
	s.whole, s.root = !s.oldest().frozen.Load(), s
	s.users.Store(1)
	return s
}

// Share adds a user, who ends with Release.
func (s *Snapshot) Share() *Snapshot {
	s.users.Add(1)
	return s
}

// Release removes a user.
func (s *Snapshot) Release() {
	if s.users.Add(-1) == 0 {
		s.txn.Discard()
		s.journal.db.Unpin(s.pin)
	}
}

// With returns the snapshot with a reservation's values on top. The result needs no Release, and is valid as long as s is.
func (s *Snapshot) With(r *Reservation) *Snapshot {
	fork := &Snapshot{unapplied: s.unapplied, journal: s.journal, txn: s.txn, whole: s.whole, root: s}
	fork.layers = append(slices.Clip(s.layers), layerOf(r.values))
	return fork.Share()
}

// InMemory returns a key's value if that needs no Badger read. A key that does not exist has nil.
// The caller must not change the value.
func (s *Snapshot) InMemory(key []byte) (value []byte, known bool) {
	return s.find(key[len(s.journal.keys):])
}

// Holds reports whether memory has a key of a table. That is far quicker than starting a Scan, which sorts them all.
func (s *Snapshot) Holds(prefix []byte) bool {
	for _, l := range slices.Backward(s.layers) {
		t := l.pinned.of(prefixOf(prefix[len(s.journal.keys):]))
		if t == nil {
			continue
		}
		for _, e := range t.all(s.end) {
			if value, _ := s.find(append(t.key(), e.key...)); value != nil {
				return true
			}
		}
	}
	return false
}

// Stored passes the value of a key that is not in memory to use, which must not keep it, and reports whether the key exists.
func (s *Snapshot) Stored(key []byte, use func(value []byte) error) (found bool, err error) {
	if _, err := s.journal.db.VerifyRange(key, key); err != nil {
		return false, err
	}
	item, err := s.txn.Get(key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, item.Value(use)
}

// Scan visits the keys that have a prefix in order, from a given one on, until visit fails.
// The prefix names a table, or part of one.
func (s *Snapshot) Scan(prefix, from []byte, visit func(key, value []byte) error) error {
	unverified, err := s.journal.db.VerifyRange(from, from) // the next key at which that must be done again
	if err != nil {
		return err
	}
	items := s.txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer items.Close()
	visitItem := func(value []byte) error { return visit(items.Item().Key(), value) }
	keyspace := len(s.journal.keys)
	newer, key := s.sorted(prefix[keyspace:], from[keyspace:]), bytes.Clone(prefix[:keyspace+codec.TableBytes])
	tableBytes := len(key)
	for items.Seek(from); items.Valid() || len(newer) > 0; {
		if unverified != nil && items.Valid() && bytes.Compare(items.Item().Key(), unverified) >= 0 {
			unverified, err = s.journal.db.VerifyRange(from, items.Item().Key())
			if err != nil {
				return err
			}
		}
		order := -1 // of the next newer key against the next stored one
		if len(newer) == 0 {
			order = 1
		} else if items.Valid() {
			order = bytes.Compare(newer[0].Key, items.Item().Key()[tableBytes:])
		}
		if order > 0 {
			err = items.Item().Value(visitItem)
		} else if newer[0].Value != nil {
			key = append(key[:tableBytes], newer[0].Key...)
			err = visit(key, newer[0].Value)
		}
		if err != nil {
			return err
		}
		if order <= 0 {
			newer = newer[1:]
		}
		if order >= 0 {
			items.Next()
		}
	}
	if unverified != nil {
		_, err = s.journal.db.VerifyRange(from, pastPrefix(prefix))
	}
	return err
}

// pastPrefix returns a key that sorts after all that have a prefix, which starts with codec.Prefix.
func pastPrefix(prefix []byte) []byte {
	past := bytes.Clone(prefix)
	for past[len(past)-1] == 0xff {
		past = past[:len(past)-1]
	}
	past[len(past)-1]++
	return past
}

// LastKey returns the highest key with a prefix that Badger itself has, or nil.
func (s *Snapshot) LastKey(prefix []byte) []byte {
	keys := s.txn.NewIterator(badger.IteratorOptions{Prefix: prefix, Reverse: true})
	defer keys.Close()
	keys.Seek(slices.Concat(prefix, []byte("\xff\xff\xff\xff\xff")))
	if !keys.Valid() {
		return nil
	}
	return keys.Item().KeyCopy(nil)
}
