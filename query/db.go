package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/store"
)

// DB is one graph of an open database.
type DB struct {
	backEnd backEnd
	handle  handle
	options *Options
	dir     string
	owner   bool // Open returned it
}

// waitPause is the time between two tries at a folder that is in use.
const waitPause = 10 * time.Millisecond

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
	chosen, err := chooseBackEnd(dir, o)
	for end := time.Now().Add(o.Wait); errors.Is(err, ErrInUse) && time.Now().Before(end); {
		time.Sleep(waitPause)
		chosen, err = chooseBackEnd(dir, o)
	}
	if err != nil {
		return nil, err
	}
	db := &DB{backEnd: chosen, options: &o, dir: dir, owner: true}
	db.handle, err = chosen.handle(name)
	if err == nil && o.Graph != "" && (o.MustExist || o.ReadOnly) {
		err = mustExistCall.Do(context.Background(), db.handle, none{})
	}
	if err != nil {
		return nil, errors.Join(err, chosen.close())
	}
	return db, nil
}

var mustExistCall = backend.DeclareAction(calls, "MustExist", backend.Reads, func(g *localGraph, _ context.Context, _ none) error {
	return g.view(g.mustExist)
})

// Close stops any training, waits for running reads and writes, and closes the database with all
// its graphs. If it returns ErrDiskFull, every commit is safe and Close may be called again.
//
// Only the handle that Open returned closes the database. On one from Graph, Close does nothing.
func (db *DB) Close() error {
	if !db.owner {
		return nil
	}
	return db.backEnd.close()
}

// Graph returns another graph of the same database. A graph comes into being with its first write.
// The handle lasts until the database is closed.
func (db *DB) Graph(name string) (*DB, error) {
	h, err := db.backEnd.handle(name)
	if err != nil {
		return nil, err
	}
	return &DB{backEnd: db.backEnd, handle: h, options: db.options, dir: db.dir}, nil
}

// Graphs returns the names of the database's graphs, sorted.
func (db *DB) Graphs() ([]string, error) {
	return graphsCall.On(context.Background(), db.handle, none{})
}

var graphsCall = backend.Declare(calls, "Graphs", backend.Reads, func(g *localGraph, _ context.Context, _ none) ([]string, error) {
	return g.store.Graphs()
})
