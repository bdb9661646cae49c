package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// A crash, or a Close during a sweep, can leave garbage in a graph that nobody writes to again. So each opening for
// writing searches all graphs for such leftovers, in the background.

// handlesMu guards additions to openOnHandles. It is held while a graph is opened on an application's handle, and
// while garbage is deleted from one that is not open. Opening a graph only to sweep it would lock out another store.
var handlesMu sync.Mutex

// leftoverKeys is how many keys are deleted while handlesMu is held: a few milliseconds' work.
const leftoverKeys = 4096

// storedNames returns every graph name that has keys.
func storedNames(txn *badger.Txn) (names []string) {
	keys := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(codec.Prefix)})
	defer keys.Close()
	for keys.Seek([]byte(codec.Prefix + "\x01")); keys.Valid(); {
		rest := keys.Item().Key()[len(codec.Prefix):]
		name := string(rest[1:min(len(rest), 1+int(rest[0]))])
		if len(name) < int(rest[0]) { // no key of ours
			keys.Next()
			continue
		}
		names = append(names, name)
		keys.Seek(codec.KeyspaceOf(name).End())
	}
	return names
}

// liveGroups returns the table groups that a graph's head lists once its journal is applied.
func liveGroups(txn *badger.Txn, name string, journal map[string][]byte) ([]TableGroup, error) {
	key := codec.KeyspaceOf(name).Record(byte(headSlot))
	value, changed := journal[string(key)]
	if !changed {
		item, err := txn.Get(key)
		if err == nil {
			value, err = item.ValueCopy(nil)
		}
		if err != nil && !errors.Is(err, badger.ErrKeyNotFound) {
			return nil, err
		}
	}
	var head Head
	if value != nil && msgpack.Unmarshal(value, &head) != nil {
		return nil, fmt.Errorf("%w: the head of graph %q is unreadable", ErrDamaged, name)
	}
	return head.TableGroups, nil
}

// unlistedGroups returns a graph's table groups that have keys and are not live.
func unlistedGroups(txn *badger.Txn, name string) ([]TableGroup, error) {
	journal, err := commit.ReadJournal(txn, name)
	if err != nil {
		return nil, err
	}
	live, err := liveGroups(txn, name, journal)
	if err != nil {
		return nil, err
	}
	stored := storedGroups(txn, codec.KeyspaceOf(name))
	return slices.DeleteFunc(stored, func(group TableGroup) bool { return slices.Contains(live, group) }), nil
}

func (s *Store) sweepLeftovers(ctx context.Context) error {
	var names []string
	err := s.db.Badger.View(func(txn *badger.Txn) error {
		names = slices.DeleteFunc(storedNames(txn), func(name string) bool {
			if ctx.Err() != nil {
				return true
			}
			groups, _ := unlistedGroups(txn, name) // a damaged graph is left as it is, for reads to report
			return len(groups) == 0
		})
		return ctx.Err()
	})
	if err != nil || len(names) == 0 {
		return err
	}
	// Badger reads a damaged block as absent keys, and a graph without a head would be all garbage.
	if err := s.db.Verify(); err != nil {
		return err
	}
	for _, name := range names {
		if s.options.Badger != nil {
			err = errors.Join(err, s.sweepBorrowed(ctx, name))
		} else if g, openErr := s.Graph(name); openErr == nil {
			g.sweepSoon()
		}
	}
	return err
}

// sweepBorrowed sweeps a graph on an application's handle, unless another store has it open.
func (s *Store) sweepBorrowed(ctx context.Context, name string) error {
	var last []byte
	for {
		var err error
		last, err = s.deleteSomeUnopened(ctx, name, last)
		if err != nil {
			return err
		}
		if last == nil {
			break
		}
	}
	s.mu.Lock()
	g := s.graphs.byName[name].Value()
	s.mu.Unlock()
	if g != nil {
		g.sweepSoon()
	}
	return nil
}

// deleteSomeUnopened deletes some garbage, starting at a key. It returns the key to continue at, or nil if there is no
// more or the graph is open.
func (s *Store) deleteSomeUnopened(ctx context.Context, name string, from []byte) (next []byte, err error) {
	handlesMu.Lock()
	defer handlesMu.Unlock()
	if _, open := openOnHandles.Load(handleGraph{s.db.Badger, name}); open {
		return nil, nil
	}
	out, keyspace := s.db.Stream(ctx, s.db.Disk.RoomFor), codec.KeyspaceOf(name)
	err = s.db.Badger.View(func(txn *badger.Txn) error {
		live, err := liveGroups(txn, name, nil)
		if _, sealErr := txn.Get(commit.JournalKey(name)); err != nil || !errors.Is(sealErr, badger.ErrKeyNotFound) {
			return err
		}
		keys := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(keyspace)})
		defer keys.Close()
		keys.Seek(from)
		for deleted := 0; keys.Valid() && next == nil; {
			switch key := keys.Item().KeyCopy(nil); {
			case keyspace.GroupOf(key) == 0 || slices.Contains(live, keyspace.GroupOf(key)):
				keys.Seek(keyspace.Group(keyspace.GroupOf(key) + 1))
			case deleted == leftoverKeys:
				next = key
			default:
				out.Put(key, nil)
				deleted++
				keys.Next()
			}
		}
		return cmp.Or(out.Err(), ctx.Err())
	})
	out.Fail(err)
	return next, out.Flush()
}
