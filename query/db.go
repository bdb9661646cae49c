package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/wire"
	"github.com/gelsumm/gelsumm/query/internal/analysis/predict"
	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/expiry"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend"
	"github.com/gelsumm/gelsumm/query/internal/search"
	"github.com/gelsumm/gelsumm/store"
)

// DB is one graph of an open database.
type DB struct {
	*localGraph
	owner bool // Open returned it
}

// localGraph is what all handles on one graph share.
type localGraph struct {
	*database
	name  string
	graph *store.Graph

	keeper      *model.Keeper
	recommender *recommend.Keeper
	classifiers predict.Cache
	expirer     *expiry.Expirer
	examples    examples
}

// database is what the graphs of one Open share.
type database struct {
	store   *store.Store
	options Options

	connectedTo string // the folder whose socket this handle goes through, if it does
	stopServing func()

	background *parallel.Group // ends at Close
	pool       *derived.Pool
	env        *model.Env
	searches   *search.Caches
	meters     meters
}

// Open opens the database in the folder dir, creating it if it does not exist. options may be nil.
// dir is empty if, and only if, the options say InMemory or give a Badger handle.
func Open(dir string, options *Options) (*DB, error) {
	o, err := options.resolved()
	if err != nil {
		return nil, err
	}
	places := 0
	for _, given := range []bool{dir != "", o.InMemory, o.Badger != nil} {
		if given {
			places++
		}
	}
	if places != 1 {
		return nil, fmt.Errorf("%w: give exactly one of a folder, InMemory and Badger", ErrBadSetting)
	}
	if o.Serve && (o.InMemory || o.Badger != nil && o.Badger.Opts().InMemory) {
		return nil, fmt.Errorf("%w: Serve needs a folder for its socket", ErrBadSetting)
	}
	name := cmp.Or(o.Graph, DefaultGraph)
	if err := store.CheckGraphName(name); err != nil {
		return nil, err
	}
	shared := &database{options: o, stopServing: func() {}, background: parallel.NewGroup()}
	var dial func() (*wire.Conn, error)
	if o.Connect && dir != "" {
		if dial, err = shared.client(dir).DialStore(); err != nil {
			return nil, err
		} else if dial != nil {
			shared.connectedTo = dir
		}
	}
	shared.store, err = store.Open(dir, store.Options{
		InMemory: o.InMemory, Badger: o.Badger, ReadOnly: o.ReadOnly, MustExist: o.MustExist,
		NoSync: o.NoSync, CacheBytes: o.CacheBytes, Logger: o.Logger, Dial: dial,
	})
	if err != nil {
		return nil, err
	}
	if o.Badger != nil {
		dir = o.Badger.Opts().Dir
	}
	if shared.env = o.env(dir); dir != "" && o.SpillDir == "" {
		shared.env.Spill.Room = shared.store.RoomBeside
	}
	shared.pool = &derived.Pool{
		Group: shared.background, Reporter: shared.env.Reporter, Logger: o.Logger,
		Slots: derived.Slots(o.Threads, o.MemoryBytes), Threads: o.Threads, MaxDrift: o.MaxDrift,
	}
	shared.searches = search.NewCaches(o.CacheBytes, search.Host{Background: shared.background, Borrow: shared.store.ReserveCache})
	db, err := shared.open(name)
	if err == nil && o.Graph != "" && (o.MustExist || o.ReadOnly) {
		err = db.view(context.Background(), db.mustExist)
	}
	if err == nil && o.Serve && dial == nil {
		shared.stopServing, err = wire.Serve(dir, causes, shared.serve)
	}
	if err != nil {
		shared.background.End(ErrClosed)
		return nil, errors.Join(err, shared.store.Close())
	}
	return &DB{db.localGraph, true}, nil
}

func (d *database) open(name string) (*DB, error) {
	graph, err := d.store.Graph(name)
	if err != nil {
		return nil, err
	}
	return graph.Attachment(func() any {
		keeper := &model.Keeper{Env: d.env, Name: name, Graph: graph}
		db := &DB{localGraph: &localGraph{database: d, name: name, graph: graph, keeper: keeper}}
		db.recommender = &recommend.Keeper{Models: keeper, Group: d.background}
		db.expirer = &expiry.Expirer{Keeper: keeper, Group: d.background, Wrote: db.afterWrite}
		if d.connectedTo == "" && !d.options.ReadOnly {
			_ = db.view(context.Background(), func(v *store.View) error { // the first read or write reports what is wrong
				db.expirer.Wake(v.Types())
				return nil
			})
		}
		return db
	}).(*DB), nil
}

// Close stops any training, waits for running reads and writes, and closes the database with all
// its graphs. If it returns ErrDiskFull, every commit is safe and Close may be called again.
//
// Only the handle that Open returned closes the database. On one from Graph, Close does nothing.
func (db *DB) Close() error {
	if !db.owner {
		return nil
	}
	db.stopServing()
	db.background.End(ErrClosed)
	return db.store.Close()
}

// Graph returns another graph of the same database. A graph comes into being with its first write.
// The handle lasts until the database is closed.
func (db *DB) Graph(name string) (*DB, error) { return db.open(name) }

// Graphs returns the names of the database's graphs, sorted.
func (db *DB) Graphs() ([]string, error) { return db.store.Graphs() }

func (db *DB) mustExist(v *store.View) error {
	if !v.Head().Exists() {
		return fmt.Errorf("%w: %q", ErrNoGraph, db.name)
	}
	return nil
}

// view runs read on a snapshot.
func (db *DB) view(ctx context.Context, read func(*store.View) error) error {
	return model.Look(ctx, db.graph, read)
}
