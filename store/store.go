package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/dgraph-io/badger/v4"
	"github.com/gofrs/flock"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/wire"
)

// Badger is the handle that an application can lend.
type Badger = badger.DB

// Options say how a store is opened.
type Options struct {
	InMemory   bool
	Badger     *Badger // use this handle, and leave it open
	ReadOnly   bool
	MustExist  bool
	NoSync     bool
	CacheBytes int // for the caches of all graphs together; 0 means 512 MiB
	Logger     *slog.Logger
	Dial       func() (*wire.Conn, error) // read through another program's Serve instead
}

// A Store is an open Badger database. It is safe for concurrent use.
type Store struct {
	db      *badger.DB
	options Options
	lock    *flock.Flock // held while we own a folder
	disk    *disk

	stamped      atomic.Bool               // the database has the newest format version
	largestValue int                       // that a lent handle in memory can hold; 0 for any other
	commit       func(*badger.Txn) error   // tests inject failures here
	gate         sync.RWMutex              // guards Badger's taking writes: commits share it, and a purge holds it
	committed    atomic.Int64              // bytes given to Badger since opening
	lastCommit   atomic.Pointer[time.Time] // of a transaction
	cached       cacheUse
	counters     counters
	busy         users
	leftovers    chore // sweeps what earlier openings left

	mu     sync.Mutex // guards closed and graphs
	closed bool
	graphs openGraphs

	closeMu  sync.Mutex // guards released, and is held throughout Close
	released bool
}

// Open opens the store in dir, creating it if need be, or as the options say.
func Open(dir string, options Options) (*Store, error) {
	s, err := openUnswept(dir, options)
	if err != nil || s.options.ReadOnly || options.Dial != nil || options.InMemory {
		return s, err
	}
	s.leftovers.wake(func(ctx context.Context) {
		if err := s.sweepLeftovers(ctx); err != nil && ctx.Err() == nil {
			s.options.Logger.Warn("could not delete unused data", "error", err)
		}
	})
	return s, nil
}

func openUnswept(dir string, options Options) (*Store, error) {
	options.CacheBytes = cmp.Or(options.CacheBytes, limits.DefaultCacheBytes)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	s := &Store{options: options, commit: (*badger.Txn).Commit}
	s.graphs.byName = map[string]weak.Pointer[Graph]{}
	var err error
	switch {
	case options.Dial != nil:
		s.released = true
		return s, nil
	case options.Badger != nil:
		err = s.borrow(options.Badger)
	case options.InMemory:
		s.disk = watchDisk("")
		s.db, err = badger.Open(s.badgerOptions("").WithInMemory(true))
	default:
		err = s.openFolder(dir)
	}
	if err != nil {
		return nil, err
	}
	version, err := checkFormat(s.db)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.stamped.Store(version == formatVersion)
	return s, nil
}

// ReadOnly reports whether writes are refused.
func (s *Store) ReadOnly() bool { return s.options.ReadOnly }

// enter keeps the store open until s.busy.Done is called.
func (s *Store) enter() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	s.busy.Add(1)
	return nil
}

// CheckGraphName returns an error if no graph can have this name.
func CheckGraphName(name string) error {
	if len(name) > maxGraphName {
		return fmt.Errorf("%w: a graph name has at most %d bytes", limits.ErrInvalid, maxGraphName)
	}
	return limits.Text("graph name", name)
}

// Graphs returns the names of the stored graphs, sorted.
func (s *Store) Graphs() ([]string, error) {
	if err := s.enter(); err != nil {
		return nil, err
	}
	defer s.busy.Done()
	var names []string
	if s.options.Dial != nil {
		err := s.askOnce(context.Background(), "graphs", &names)
		return names, err
	}
	err := s.db.View(func(txn *badger.Txn) error {
		for _, name := range storedNames(txn) {
			if _, err := txn.Get(keyspaceOf(name).record(headSlot)); err == nil {
				names = append(names, name)
			} else if !errors.Is(err, badger.ErrKeyNotFound) {
				return err
			}
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}

// Verify reads every table file of the store and compares it with its checksums.
func (s *Store) Verify(ctx context.Context) error {
	if err := cmp.Or(ctx.Err(), s.enter()); err != nil {
		return err
	}
	defer s.busy.Done()
	if s.options.Dial != nil {
		return s.askOnce(ctx, "verify", new(bool))
	}
	return asDamage("a table file", s.db.VerifyChecksum)
}

// Close waits for open views and transactions, then closes the store. Closing writes to the disk,
// so on a full one it returns ErrDiskFull and can be called again; no commit is lost either way.
func (s *Store) Close() error {
	s.closeMu.Lock()
	defer s.closeMu.Unlock()
	s.leftovers.stop()
	s.mu.Lock()
	graphs := s.graphs.all()
	s.closed = true
	s.mu.Unlock()
	for _, g := range graphs {
		g.close()
	}
	s.busy.Wait()
	s.mu.Lock()
	for name := range s.graphs.byName {
		s.forgetGraph(name)
	}
	s.graphs = openGraphs{}
	s.mu.Unlock()
	if s.released || s.options.Badger != nil {
		return nil
	}
	if !s.options.ReadOnly {
		if err := s.disk.roomToRewrite(s.db.Tables(), nil); err != nil {
			return fmt.Errorf("closing: %w; committed writes are safe", err)
		}
	}
	s.released = true
	err := s.db.Close()
	if s.lock != nil {
		err = errors.Join(err, s.releaseFolder())
	}
	return err
}
