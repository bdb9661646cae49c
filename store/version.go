package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"
)

// Format versions number the layout of keys and values, which docs/format.md describes. Whatever an
// earlier release would drop or misread needs a new one. The first write stamps a database with the
// newest version, and reading leaves it as it is. These numbers may never change.
const (
	unfinishedRestore = 0 // stands in place of the version while a backup is being loaded
	formatFirst       = 1
	formatVersion     = 3 // the newest
)

// commitStamped writes entries in one Badger transaction, with the newest version until the database has that.
func (s *Store) commitStamped(entries []entry) error {
	ctx, cancel := context.WithTimeout(context.Background(), blockedPatience)
	defer cancel()
	if s.stamped.Load() {
		return s.commitEntries(ctx, nil, entries)
	}
	err := s.commitEntries(ctx, nil, append(entries, entry{[]byte(formatKey), encodeVersion(formatVersion)}))
	if err == nil {
		s.stamped.Store(true)
	}
	return err
}

func encodeVersion(version uint32) []byte { return binary.BigEndian.AppendUint32(nil, version) }

// checkFormat returns a database's version, or 0 if it has none yet. It refuses one that this release cannot read.
func checkFormat(db *badger.DB) (version uint32, err error) {
	err = db.View(func(txn *badger.Txn) error {
		version, err = readVersion(txn)
		return err
	})
	return version, err
}

func readVersion(txn *badger.Txn) (uint32, error) {
	item, err := txn.Get([]byte(formatKey))
	if errors.Is(err, badger.ErrKeyNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	value, err := item.ValueCopy(nil)
	if err != nil {
		return 0, err
	}
	return decodeVersion(value)
}

func decodeVersion(value []byte) (uint32, error) {
	if len(value) != 4 {
		return 0, fmt.Errorf("%w: its format version is unreadable", ErrDamaged)
	}
	version := binary.BigEndian.Uint32(value)
	switch {
	case version == unfinishedRestore:
		return 0, fmt.Errorf("%w: a restore into it did not finish; delete it and restore again", ErrDamaged)
	case version > formatVersion:
		return 0, fmt.Errorf("%w: version %d, and this release reads up to version %d; upgrade gelsumm",
			ErrNewerFormat, version, formatVersion)
	}
	return version, nil
}
