package store

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/backup"
	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// Backup writes every graph as it is at one moment. It leaves out garbage and an application's own keys.
func (s *Store) Backup(ctx context.Context, w io.Writer) error {
	return s.BackupAt(ctx, w, func(moment func()) { moment() })
}

// BackupAt is Backup as of the instant when choose calls moment, which it must.
func (s *Store) BackupAt(ctx context.Context, w io.Writer, choose func(moment func())) error {
	if err := s.Verify(ctx); err != nil { // Badger's iterators skip a damaged block without an error
		return err
	}
	if err := s.enter(); err != nil {
		return err
	}
	defer s.busy.Done()
	defer s.db.Unpin(s.db.Pin(commit.AllGraphs))
	var txn *badger.Txn
	choose(func() { txn = s.db.Badger.NewTransaction(false) })
	defer txn.Discard()
	return writeBackup(ctx, txn, w)
}

func writeBackup(ctx context.Context, txn *badger.Txn, w io.Writer) error {
	version, err := commit.ReadVersion(txn)
	if err != nil {
		return err
	}
	out, err := backup.NewWriter(w, max(version, commit.FirstFormat))
	if err != nil {
		return err
	}
	names := append(storedNames(txn), commit.JournaledNames(txn)...)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		err := eachLiveValue(txn, name, func(key, value []byte) error { return errors.Join(ctx.Err(), out.Put(key, value)) })
		if err != nil {
			return err
		}
	}
	return out.Finish()
}

// eachLiveValue visits a graph's records and live table groups, as they will be once its sealed journal is applied.
func eachLiveValue(txn *badger.Txn, name string, visit func(key, value []byte) error) error {
	journal, err := commit.ReadJournal(txn, name)
	if err != nil {
		return err
	}
	live, err := liveGroups(txn, name, journal)
	if err != nil {
		return err
	}
	keys := codec.KeyspaceOf(name)
	live = slices.Sorted(slices.Values(append(live, 0)))
	for _, group := range live {
		err := commit.EachItem(txn, keys.Group(group), func(item *badger.Item) error {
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
		if value == nil || !slices.Contains(live, keys.GroupOf([]byte(key))) {
			continue
		}
		if err := visit([]byte(key), value); err != nil {
			return err
		}
	}
	return nil
}
