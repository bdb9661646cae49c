package commit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// deleteJournal deletes the seal first, as it sorts before the parts.
func (db *DB) deleteJournal(ctx context.Context, graph string) error {
	out := db.Stream(ctx, nil)
	err := db.EachItem(JournalKey(graph), func(item *badger.Item) error {
		out.Put(item.KeyCopy(nil), nil)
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

// ReadJournal returns the values of a graph's journal and their size, or nil if it is not sealed.
func ReadJournal(txn *badger.Txn, graph string) (values map[string][]byte, bytes int, err error) {
	sealKey := JournalKey(graph)
	err = EachItem(txn, sealKey, func(item *badger.Item) error {
		if len(item.Key()) == len(sealKey) {
			values = map[string][]byte{}
			return nil
		}
		if values == nil {
			return nil
		}
		bytes += int(item.ValueSize())
		return item.Value(func(part []byte) error { return msgpack.Unmarshal(part, &values) })
	})
	if err != nil {
		return nil, 0, fmt.Errorf("%w: the journal of graph %q: %w", folder.ErrDamaged, graph, err)
	}
	// Format 1 put the version here as well as beside the seal. By now it may be higher.
	delete(values, codec.FormatKey)
	return values, bytes, nil
}

// RecoverJournal applies or deletes what a crash left of a graph's journal. If it must apply one and readOnly is set,
// it returns folder.ErrNeedsRecovery.
func (db *DB) RecoverJournal(graph string, readOnly bool) error {
	var values map[string][]byte
	var bytes int
	err := db.Badger.View(func(txn *badger.Txn) (err error) {
		_, err = ReadVersion(txn)
		if err == nil {
			values, bytes, err = ReadJournal(txn, graph)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case readOnly && values != nil:
		return folder.ErrNeedsRecovery
	case readOnly:
		return nil
	case values != nil:
		if err := db.Disk.RoomFor(2 * bytes); err != nil {
			return err
		}
	}
	ctx := context.Background() // it cannot give up, so it waits for as long as Badger blocks writes
	out := db.Stream(ctx, nil)
	for _, key := range slices.Sorted(maps.Keys(values)) { // Badger is fastest in key order
		out.Put([]byte(key), values[key])
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return db.deleteJournal(ctx, graph)
}
