package store

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// A backup is a gzip stream, whose checksum and length guard it. Inside are backupMagic, the
// format version, and then each key less the reserved prefix and its value, all as msgpack bytes.
const backupMagic = "gelsumm backup\n"

// Backup writes every graph as it is at one moment. It leaves out garbage and an application's own keys.
func (s *Store) Backup(ctx context.Context, w io.Writer) error {
	if s.options.Dial != nil {
		return s.backupRemotely(ctx, w)
	}
	if err := s.Verify(ctx); err != nil { // Badger's iterators pass over a damaged block in silence
		return err
	}
	if err := s.enter(); err != nil {
		return err
	}
	defer s.busy.Done()
	defer s.db.Unpin(s.db.Pin(commit.AllGraphs))
	packed, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(packed)
	if err := s.db.Badger.View(func(txn *badger.Txn) error { return writeBackup(ctx, txn, buffered) }); err != nil {
		return err
	}
	return errors.Join(buffered.Flush(), packed.Close())
}

func writeBackup(ctx context.Context, txn *badger.Txn, w io.Writer) error {
	version, err := commit.ReadVersion(txn)
	if err != nil {
		return err
	}
	if _, err := w.Write(append([]byte(backupMagic), commit.EncodeVersion(max(version, commit.FirstFormat))...)); err != nil {
		return err
	}
	names, out := append(storedNames(txn), commit.JournaledNames(txn)...), msgpack.NewEncoder(w)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		err := eachLiveValue(txn, name, func(key, value []byte) error {
			return errors.Join(ctx.Err(), out.EncodeBytes(key[len(codec.Prefix):]), out.EncodeBytes(value))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eachLiveValue visits a graph's records and live spaces, as they are once a sealed journal is in place.
func eachLiveValue(txn *badger.Txn, name string, visit func(key, value []byte) error) error {
	journal, _, err := commit.ReadJournal(txn, name)
	if err != nil {
		return err
	}
	live, err := liveSpaces(txn, name, journal)
	if err != nil {
		return err
	}
	keys := keyspaceOf(name)
	live = slices.Sorted(slices.Values(append(live, 0)))
	for _, space := range live {
		err := commit.EachItem(txn, keys.space(space), func(item *badger.Item) error {
			if _, changed := journal[string(item.Key())]; changed {
				return nil
			}
			return item.Value(func(value []byte) error { return visit(item.Key(), value) })
		})
		if err != nil {
			return err
		}
	}
	for key, value := range journal {
		if value == nil || !slices.Contains(live, keys.spaceOf([]byte(key))) {
			continue
		}
		if err := visit([]byte(key), value); err != nil {
			return err
		}
	}
	return nil
}
