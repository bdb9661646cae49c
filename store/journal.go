package store

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"
)

// A commit too large for one Badger transaction goes through a journal. Its values are first
// written aside in parts, then one key seals the journal, and only then are the values written in
// place. After a crash a sealed journal is written in place again and an unsealed one is deleted.

const journalPartBytes = 64 << 10

// journalKey is the key of a graph's seal, and the prefix of its parts.
func journalKey(graph string) []byte {
	return append(append([]byte(journalPrefix), byte(len(graph))), graph...)
}

// writeJournal writes the parts. If it fails, the graph is unchanged.
func (s *Store) writeJournal(graph string, values map[string][]byte, bytes int) error {
	if err := s.disk.roomFor(2 * bytes); err != nil {
		return err
	}
	if err := s.deleteJournal(graph); err != nil {
		return err
	}
	out := stream{store: s, reserved: true}
	part, partBytes, parts := map[string][]byte{}, 0, uint32(0)
	putPart := func() {
		encoded, err := msgpack.Marshal(part)
		out.err = errors.Join(out.err, err)
		out.put(binary.BigEndian.AppendUint32(journalKey(graph), parts), encoded)
		clear(part)
		partBytes, parts = 0, parts+1
	}
	for key, value := range values {
		if partBytes > 0 && partBytes+len(key)+len(value) > journalPartBytes {
			putPart()
		}
		part[key] = value
		partBytes += len(key) + len(value)
	}
	putPart()
	return out.flush()
}

// commitJournal seals the journal that holds values, and carries it out.
func (s *Store) commitJournal(graph string, values map[string][]byte) error {
	seal := map[string][]byte{string(journalKey(graph)): {1}, formatKey: encodeVersion(formatVersion)}
	if err := s.commitValues(seal); err != nil {
		return err
	}
	return s.carryOut(graph, values)
}

func (s *Store) carryOut(graph string, values map[string][]byte) error {
	out := stream{store: s, reserved: true}
	out.putSorted(values)
	if err := out.flush(); err != nil {
		return err
	}
	return s.deleteJournal(graph)
}

// deleteJournal deletes the seal first, as it sorts before the parts.
func (s *Store) deleteJournal(graph string) error {
	out := stream{store: s, reserved: true}
	err := s.eachItem(journalKey(graph), func(item *badger.Item) error {
		out.put(item.KeyCopy(nil), nil)
		return nil
	})
	return errors.Join(err, out.flush())
}

func (s *Store) eachItem(prefix []byte, visit func(*badger.Item) error) error {
	return s.db.View(func(txn *badger.Txn) error {
		items := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
		defer items.Close()
		for items.Rewind(); items.Valid(); items.Next() {
			if err := visit(items.Item()); err != nil {
				return err
			}
		}
		return nil
	})
}

// finishJournals settles the journals of every graph.
func (s *Store) finishJournals(readOnly bool) error {
	graphs := map[string]bool{}
	err := s.eachItem([]byte(journalPrefix), func(item *badger.Item) error {
		if rest := item.Key()[len(journalPrefix):]; len(rest) > 0 && len(rest) > int(rest[0]) {
			graphs[string(rest[1:1+int(rest[0])])] = true
		}
		return nil
	})
	for graph := range graphs {
		err = errors.Join(err, s.finishJournal(graph, readOnly))
	}
	return err
}

// finishJournal settles what a crash left of a graph's journal.
func (s *Store) finishJournal(graph string, readOnly bool) error {
	if _, err := checkFormat(s.db); err != nil {
		return err
	}
	sealKey, sealed, values, bytes := journalKey(graph), false, map[string][]byte{}, 0
	err := s.eachItem(sealKey, func(item *badger.Item) error {
		if len(item.Key()) == len(sealKey) {
			sealed = true
			return nil
		}
		if !sealed {
			return nil
		}
		bytes += int(item.ValueSize())
		return item.Value(func(part []byte) error { return msgpack.Unmarshal(part, &values) })
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w: the journal of graph %q: %w", ErrDamaged, graph, err)
	case readOnly && sealed:
		return errNeedsRecovery
	case readOnly:
		return nil
	}
	if err := s.disk.roomFor(2 * bytes); err != nil {
		return err
	}
	return s.carryOut(graph, values)
}
