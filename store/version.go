package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/dgraph-io/badger/v4"
)

// Format versions number the layout of keys and values, which docs/format.md describes. Whatever an
// earlier release would drop or misread needs a new one. A database keeps its version until a
// transaction calls needFormat, so earlier releases open it for as long as they can, and the version
// only moves forward. These numbers may never change.
const (
	unfinishedRestore = 0 // stands in place of the version while a backup is being loaded
	formatFirst       = 1
	formatTyped       = 2

	formatVersion = formatTyped // the newest
)

// formats says what each version brought. This release reads exactly these.
var formats = map[uint32]string{
	formatFirst: "undirected weighted graphs, their summaries and their models",
	formatTyped: "edge types, directions and times, properties, own values, dense features, blend and whiten",
}

// needFormat declares that the transaction stores something that only this version, or a later one,
// can hold. Its commit stamps the database, and if it fails the version stays.
func (w *Writer) needFormat(version uint32) {
	if formats[version] == "" {
		w.fail(fmt.Errorf("there is no format %d", version))
	}
	w.current.format = max(w.current.format, version)
}

// AllowNewerModels raises the database to a format whose readers know the model blend and the setting whiten.
func (w *Writer) AllowNewerModels() { w.needFormat(formatTyped) }

// stamping is held from reading a database's version until a higher one is committed. Several stores
// can share a lent handle, so it belongs to the process. A store takes it once for each version.
var stamping sync.Mutex

// commitStamped writes entries in one Badger transaction, with the version if the database's is lower.
func (s *Store) commitStamped(entries []entry, version uint32) error {
	ctx, cancel := context.WithTimeout(context.Background(), blockedPatience)
	defer cancel()
	if version <= s.format.Load() {
		return s.commitEntries(ctx, nil, entries)
	}
	stamping.Lock()
	defer stamping.Unlock()
	stored, err := checkFormat(s.db)
	if err != nil {
		return unwritten{err}
	}
	if stored < version {
		entries = append(entries, entry{[]byte(formatKey), encodeVersion(version)})
	}
	if err := s.commitEntries(ctx, nil, entries); err != nil {
		return err
	}
	s.format.Store(max(stored, version))
	return nil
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
	case formats[version] == "":
		return 0, fmt.Errorf("%w: version %d, and this release reads up to version %d; upgrade gelsumm",
			ErrNewerFormat, version, len(formats))
	}
	return version, nil
}
