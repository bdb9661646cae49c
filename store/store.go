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
	"weak"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store/internal/background"
	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// Badger is the type of an application's own handle.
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

	// ChunkEdges lowers the length past which a list is split, so that tests reach long lists with few edges.
	ChunkEdges  int
	verifyBytes int64 // for tests; see folder.Options
}

// A Store is an open Badger database. It is safe for concurrent use.
type Store struct {
	db        *commit.DB
	options   Options
	cached    cacheUse
	counters  counters
	replica   atomic.Pointer[ReplicaState] // nil unless it follows a log
	busy      sync.WaitGroup               // the calls between enter and their end
	leftovers background.Job               // sweeps what earlier openings left

	mu     sync.Mutex // guards closed and graphs
	closed bool
	graphs openGraphs

	closeMu   sync.Mutex // guards the rest, and is held throughout Close
	unapplied []string   // the graphs whose journals met a full disk
	released  bool
}

// Open opens the store in dir, creating it if need be, or as the options say.
func Open(dir string, options Options) (*Store, error) {
	s, err := openUnswept(dir, options)
	if err != nil || s.options.ReadOnly || options.InMemory {
		return s, err
	}
	s.leftovers.Wake(func(ctx context.Context) {
		if err := s.sweepLeftovers(ctx); err != nil && ctx.Err() == nil {
			s.options.Logger.Warn("could not delete unused data", "error", err)
		}
	})
	return s, nil
}

func openUnswept(dir string, o Options) (*Store, error) {
	o.CacheBytes = cmp.Or(o.CacheBytes, limits.DefaultCacheBytes)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	s := &Store{options: o}
	s.graphs.byName = map[string]weak.Pointer[Graph]{}
	db, err := commit.Open(dir, folder.Options{
		InMemory: o.InMemory, Badger: o.Badger, ReadOnly: o.ReadOnly, MustExist: o.MustExist,
		NoSync: o.NoSync, Logger: o.Logger, VerifyBytes: o.verifyBytes,
	})
	if err != nil {
		return nil, err
	}
	s.db, s.options.ReadOnly, db.MemoryLimit = db, db.ReadOnly(), s.journalsShare
	if err := s.loadReplicaState(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// RoomBeside checks that the disk has room for the store and, beside it, for a file of this size.
func (s *Store) RoomBeside(bytes int) error {
	return s.db.Disk.RoomBeside(bytes)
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

const maxGraphName = 255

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
	err := s.db.Badger.View(func(txn *badger.Txn) error {
		passed := []byte(codec.Prefix) // the search for names has come this far
		for _, name := range storedNames(txn) {
			head := codec.KeyspaceOf(name).Record(byte(headSlot))
			if _, err := s.db.VerifyRange(passed, head); err != nil {
				return err
			}
			passed = codec.KeyspaceOf(name).End()
			if _, err := txn.Get(head); err == nil {
				names = append(names, name)
			} else if !errors.Is(err, badger.ErrKeyNotFound) {
				return err
			}
		}
		_, err := s.db.VerifyRange(passed, []byte(codec.Prefix+"\xff\xff"))
		return err
	})
	slices.Sort(names)
	return names, err
}

// Verify reads every table file of the store and compares it with its checksums.
func (s *Store) Verify(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.enter(); err != nil {
		return err
	}
	defer s.busy.Done()
	return s.db.Verify()
}

// Close waits for open views and transactions, then closes the store. Closing writes to the disk. On a full disk it
// returns ErrDiskFull, and can be called again. No commit is lost either way.
func (s *Store) Close() error {
	s.closeMu.Lock()
	defer s.closeMu.Unlock()
	s.leftovers.Stop()
	s.mu.Lock()
	graphs := s.graphs.all()
	s.closed = true
	s.mu.Unlock()
	for _, g := range graphs {
		if g.close() {
			s.unapplied = append(s.unapplied, g.name)
		}
	}
	s.busy.Wait()
	s.db.AwaitUnpinned()
	s.mu.Lock()
	for name := range s.graphs.byName {
		s.forgetGraph(name)
	}
	s.graphs = openGraphs{}
	s.mu.Unlock()
	if s.released {
		return nil
	}
	if err := s.readyToClose(); err != nil {
		return fmt.Errorf("closing: %w; committed writes are safe", err)
	}
	s.released = true
	return s.db.Close()
}

func (s *Store) readyToClose() error {
	for ; len(s.unapplied) > 0; s.unapplied = s.unapplied[1:] {
		if err := s.db.RecoverJournal(s.unapplied[0], false); err != nil {
			return err
		}
	}
	return s.db.RoomToClose()
}
