package commit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// deleteJournal deletes the keys of a journal that are not needed. The seal goes first, as it sorts before the rest.
func (db *DB) deleteJournal(ctx context.Context, graph string, needed func(key []byte) bool) error {
	out := db.Stream(ctx, nil)
	err := db.EachItem(JournalKey(graph), func(item *badger.Item) error {
		if !needed(item.Key()) {
			out.Put(item.KeyCopy(nil), nil)
		}
		return nil
	})
	return errors.Join(err, out.Flush())
}

// JournaledNames returns the graphs that have a journal, sealed or not.
func JournaledNames(txn *badger.Txn) (names []string) {
	_ = EachItem(txn, []byte(codec.JournalPrefix), func(item *badger.Item) error { // only visit can fail
		if rest := item.Key()[len(codec.JournalPrefix):]; len(rest) > 0 && len(rest) > int(rest[0]) {
			names = append(names, string(rest[1:1+int(rest[0])]))
		}
		return nil
	})
	return slices.Compact(names)
}

// recoverJournals recovers the journals of every graph.
func (db *DB) recoverJournals() error {
	if _, err := db.VerifyRange([]byte(codec.FormatKey), pastPrefix([]byte(codec.JournalPrefix))); err != nil {
		return err
	}
	var graphs []string
	err := db.Badger.View(func(txn *badger.Txn) error { graphs = JournaledNames(txn); return nil })
	for _, graph := range graphs {
		err = errors.Join(err, db.RecoverJournal(graph, db.Badger.Opts().ReadOnly))
	}
	return err
}

// RecoverJournal applies or deletes what a crash left of a graph's journal. If it must apply one and readOnly is set,
// it returns folder.ErrNeedsRecovery.
func (db *DB) RecoverJournal(graph string, readOnly bool) error {
	for sealed := true; sealed; {
		err := db.Badger.View(func(txn *badger.Txn) error {
			if _, err := ReadVersion(txn); err != nil {
				return err
			}
			value, err := valueOf(txn, JournalKey(graph))
			sealed = value != nil
			switch {
			case err != nil || !sealed:
				return err
			case readOnly:
				return folder.ErrNeedsRecovery
			}
			if err := db.ReadyToWrite(); err != nil { // a damaged table would read as absent keys
				return err
			}
			sealed, err = db.redo(txn, graph, value)
			return err
		})
		if err != nil || readOnly {
			return err
		}
	}
	return db.deleteJournal(context.Background(), graph, func([]byte) bool { return false })
}

// redo applies a journal that has this seal. If that tells of a checkpoint, it only finishes that, and reports more.
func (db *DB) redo(txn *badger.Txn, graph string, sealValue []byte) (more bool, err error) {
	if isFormat2(sealValue) {
		return false, db.applyFormat2(txn, graph)
	}
	s, err := decodeSeal(sealValue)
	if err != nil {
		return false, damagedJournal(graph, err)
	}
	limit := uint64(math.MaxUint64)
	if len(s.through) > 0 {
		limit = s.end
	}
	values, end, err := replay(txn, graph, s, limit)
	if err != nil {
		return false, err
	}
	m, keyspace := newMemtable(s.first), len(codec.KeyspaceOf(graph))
	m.end = end
	for key, value := range values {
		k := split([]byte(key)[keyspace:])
		m.tableFor(k.prefix, 0).put(k, value, 0)
		delete(values, key)
	}
	return len(s.through) > 0, db.apply(graph, m, true)
}

// ReadJournal returns the values that a graph's journal has for its keys, or nil if it is not sealed.
func ReadJournal(txn *badger.Txn, graph string) (map[string][]byte, error) {
	value, err := valueOf(txn, JournalKey(graph))
	if err != nil || value == nil {
		return nil, err
	}
	if isFormat2(value) {
		return readFormat2(txn, graph)
	}
	s, err := decodeSeal(value)
	if err != nil {
		return nil, damagedJournal(graph, err)
	}
	values, _, err := replay(txn, graph, s, math.MaxUint64)
	return values, err
}

// replay returns the values that the records below limit give to the keys that lack them, and the number of the first
// record that it has not read.
func replay(txn *badger.Txn, graph string, s seal, limit uint64) (values map[string][]byte, end uint64, err error) {
	keys := codec.KeyspaceOf(graph)
	values, end = map[string][]byte{}, s.first
	change := func(key, value []byte, isDelta bool) (err error) {
		if end < s.end && bytes.Compare(key[len(keys):], s.through) <= 0 {
			return nil
		}
		if !isDelta {
			values[string(key)] = bytes.Clone(value)
			return nil
		}
		old, changed := values[string(key)]
		if !changed {
			old, err = valueOf(txn, key)
		}
		if err == nil {
			values[string(key)], err = codec.ApplyDelta(old, value)
		}
		return err
	}
	prefix := append(JournalKey(graph), recordLetter)
	records := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer records.Close()
	for records.Seek(recordKey(graph, end)); records.Valid() && end < limit; records.Next() {
		if !bytes.Equal(records.Item().Key(), recordKey(graph, end)) {
			return nil, 0, damagedJournal(graph, fmt.Errorf("record %d is missing", end))
		}
		changes, err := readRecord(txn, graph, records.Item())
		if err == nil {
			err = keys.EachChange(changes, change)
		}
		if err != nil {
			return nil, 0, damagedJournal(graph, err)
		}
		end++
	}
	if end < s.end {
		return nil, 0, damagedJournal(graph, fmt.Errorf("record %d is missing", end))
	}
	return values, end, nil
}

// readRecord returns a record's changes, with those of its attachment.
func readRecord(txn *badger.Txn, graph string, record *badger.Item) (changes []byte, err error) {
	value, err := record.ValueCopy(nil)
	if err != nil {
		return nil, err
	}
	attached, inline, err := decodeRecord(value)
	for part := uint64(0); part < attached.parts && err == nil; part++ {
		var item *badger.Item
		item, err = txn.Get(attached.key(graph, part))
		if err == nil {
			err = item.Value(func(value []byte) error { changes = append(changes, value...); return nil })
		}
	}
	return append(changes, inline...), err
}

func damagedJournal(graph string, err error) error {
	return fmt.Errorf("%w: the journal of graph %q: %w", folder.ErrDamaged, graph, err)
}

// valueOf returns a copy of a key's value, or nil if it has none.
func valueOf(txn *badger.Txn, key []byte) ([]byte, error) {
	item, err := txn.Get(key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return item.ValueCopy([]byte{})
}

// In formats 1 and 2 the seal is one byte, and the journal holds whole values, in parts with a key of 4 more bytes.

func isFormat2(seal []byte) bool { return len(seal) == 1 }

func readFormat2(txn *badger.Txn, graph string) (map[string][]byte, error) {
	values, prefix := map[string][]byte{}, JournalKey(graph)
	err := EachItem(txn, prefix, func(item *badger.Item) error {
		if len(item.Key()) != len(prefix)+4 {
			return nil
		}
		return item.Value(func(part []byte) error { return msgpack.Unmarshal(part, &values) })
	})
	if err != nil {
		return nil, damagedJournal(graph, err)
	}
	delete(values, codec.FormatKey) // format 1 put the version here as well as beside the seal, and by now it may be higher
	return values, nil
}

func (db *DB) applyFormat2(txn *badger.Txn, graph string) error {
	values, err := readFormat2(txn, graph)
	if err != nil {
		return err
	}
	out := db.Stream(context.Background(), db.Disk.RoomOwed)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		out.Put([]byte(key), values[key])
	}
	return out.Flush()
}
