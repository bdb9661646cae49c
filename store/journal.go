package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// A large commit goes through a journal. Its values are first written aside in parts, one key seals
// the journal, and only then are the values written in place (backlog.go). After a crash a sealed journal
// is written in place again, later parts over earlier ones, and an unsealed one is deleted.

const journalPartBytes = 64 << 10

// journalKey is the key of a graph's seal, and the prefix of its parts.
func journalKey(graph string) []byte {
	return append(append([]byte(journalPrefix), byte(len(graph))), graph...)
}

func journalPartKey(graph string, part uint32) []byte {
	return binary.BigEndian.AppendUint32(journalKey(graph), part)
}

// encodeParts returns entries as msgpack maps, each within journalPartBytes unless it has only one.
func encodeParts(entries []entry) (parts [][]byte) {
	const mapHeader, entryHeader = 5, 8 // the longest that are written below
	for len(entries) > 0 {
		count, bytes := 0, mapHeader
		for ; count < len(entries); count++ {
			size := entryHeader + len(entries[count].key) + len(entries[count].value)
			if count > 0 && bytes+size > journalPartBytes {
				break
			}
			bytes += size
		}
		part := binary.BigEndian.AppendUint32(append(make([]byte, 0, bytes), msgpcode.Map32), uint32(count))
		for _, e := range entries[:count] {
			part = append(binary.BigEndian.AppendUint16(append(part, msgpcode.Str16), uint16(len(e.key))), e.key...)
			if e.value == nil {
				part = append(part, msgpcode.Nil)
			} else {
				part = append(binary.BigEndian.AppendUint32(append(part, msgpcode.Bin32), uint32(len(e.value))), e.value...)
			}
		}
		parts, entries = append(parts, part), entries[count:]
	}
	return parts
}

// carryOut writes the values of a sealed journal in place. It cannot give up, so it outwaits blocked writes.
func (s *Store) carryOut(graph string, values map[string][]byte) error {
	out := stream{store: s, ctx: context.Background()}
	out.putSorted(values)
	if err := out.flush(); err != nil {
		return err
	}
	return s.deleteJournal(out.ctx, graph)
}

// deleteJournal deletes the seal first, as it sorts before the parts.
func (s *Store) deleteJournal(ctx context.Context, graph string) error {
	out := stream{store: s, ctx: ctx}
	err := s.eachItem(journalKey(graph), func(item *badger.Item) error {
		out.put(item.KeyCopy(nil), nil)
		return nil
	})
	return errors.Join(err, out.flush())
}

func (s *Store) eachItem(prefix []byte, visit func(*badger.Item) error) error {
	return s.db.View(func(txn *badger.Txn) error { return eachItemOf(txn, prefix, visit) })
}

func eachItemOf(txn *badger.Txn, prefix []byte, visit func(*badger.Item) error) error {
	items := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer items.Close()
	for items.Rewind(); items.Valid(); items.Next() {
		if err := visit(items.Item()); err != nil {
			return err
		}
	}
	return nil
}

// journaledNames returns the graphs that have a journal, sealed or not.
func journaledNames(txn *badger.Txn) (names []string) {
	_ = eachItemOf(txn, []byte(journalPrefix), func(item *badger.Item) error { // only visit can fail
		if rest := item.Key()[len(journalPrefix):]; len(rest) > 0 && len(rest) > int(rest[0]) {
			names = append(names, string(rest[1:1+int(rest[0])]))
		}
		return nil
	})
	return slices.Compact(names)
}

// finishJournals settles the journals of every graph.
func (s *Store) finishJournals(readOnly bool) error {
	var graphs []string
	err := s.db.View(func(txn *badger.Txn) error { graphs = journaledNames(txn); return nil })
	for _, graph := range graphs {
		err = errors.Join(err, s.finishJournal(graph, readOnly))
	}
	return err
}

// readJournal returns the values of a graph's journal and their size, or nil if it is not sealed.
func readJournal(txn *badger.Txn, graph string) (values map[string][]byte, bytes int, err error) {
	sealKey := journalKey(graph)
	err = eachItemOf(txn, sealKey, func(item *badger.Item) error {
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
		return nil, 0, fmt.Errorf("%w: the journal of graph %q: %w", ErrDamaged, graph, err)
	}
	// The first release put the version here as well as beside the seal. By now it may be higher.
	delete(values, formatKey)
	return values, bytes, nil
}

// finishJournal settles what a crash left of a graph's journal.
func (s *Store) finishJournal(graph string, readOnly bool) error {
	var values map[string][]byte
	var bytes int
	err := s.db.View(func(txn *badger.Txn) (err error) {
		if _, err = readVersion(txn); err == nil {
			values, bytes, err = readJournal(txn, graph)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case readOnly && values != nil:
		return errNeedsRecovery
	case readOnly:
		return nil
	case values != nil:
		if err := s.disk.roomFor(2 * bytes); err != nil {
			return err
		}
	}
	return s.carryOut(graph, values)
}
