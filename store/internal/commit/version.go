package commit

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// Format versions number the layout of keys and values, which docs/format.md describes. Whatever an
// earlier release would drop or misread needs a new one. The first write stamps a database with the
// newest version, and reading leaves it as it is. These numbers may never change.
const (
	UnfinishedRestore = 0 // stands in place of the version while a backup is being loaded
	FirstFormat       = 1
	NewestFormat      = 3
)

// commitStamped writes entries in one Badger transaction, with the newest version until the database has that.
func (db *DB) commitStamped(entries []codec.Entry) error {
	ctx, cancel := context.WithTimeout(context.Background(), blockedTimeout)
	defer cancel()
	if db.stamped.Load() {
		return db.commitEntries(ctx, nil, entries)
	}
	err := db.commitEntries(ctx, nil, append(entries, codec.Entry{Key: []byte(codec.FormatKey), Value: EncodeVersion(NewestFormat)}))
	if err == nil {
		db.stamped.Store(true)
	}
	return err
}

// Put stores one of the database's own keys, durably.
func (db *DB) Put(key, value []byte) error {
	if err := db.commitStamped([]codec.Entry{{Key: key, Value: value}}); err != nil {
		return err
	}
	return db.Sync()
}

// EncodeVersion returns a version as it is stored.
func EncodeVersion(version uint32) []byte { return binary.BigEndian.AppendUint32(nil, version) }

// Version returns a database's version, or 0 if it has none yet. It refuses one that this release cannot read.
func (db *DB) Version() (version uint32, err error) {
	err = db.Badger.View(func(txn *badger.Txn) error {
		version, err = ReadVersion(txn)
		return err
	})
	return version, err
}

// ReadVersion is Version within a transaction.
func ReadVersion(txn *badger.Txn) (uint32, error) {
	item, err := txn.Get([]byte(codec.FormatKey))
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
	return DecodeVersion(value)
}

// DecodeVersion returns a stored version, and refuses one that this release cannot read.
func DecodeVersion(value []byte) (uint32, error) {
	if len(value) != 4 {
		return 0, fmt.Errorf("%w: its format version is unreadable", folder.ErrDamaged)
	}
	version := binary.BigEndian.Uint32(value)
	switch {
	case version == UnfinishedRestore:
		return 0, fmt.Errorf("%w: a restore into it did not finish; delete it and restore again", folder.ErrDamaged)
	case version > NewestFormat:
		return 0, fmt.Errorf("%w: version %d, and this release reads up to version %d; upgrade gelsumm",
			folder.ErrNewerFormat, version, NewestFormat)
	}
	return version, nil
}
