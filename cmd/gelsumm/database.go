package main

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func (a *app) options() *query.Options {
	return &query.Options{
		Graph: a.graph, Threads: a.threads, Device: a.device, Progress: a.progress, Logger: slog.New(warnings{a}),
		MemoryBytes: int(a.memory), CacheBytes: a.memory.cacheBytes(), Connect: true,
		Refresh: query.RefreshBeforeRead, // a command cannot leave a refresh running behind it
	}
}

func withDB(dir string, options *query.Options, use func(*query.DB) error) error {
	db, err := query.Open(dir, options)
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}

// readDB calls use on a database that other readers can share. If use has to train first, it is
// called again with the database open for writing, so it must read before it prints.
func (a *app) readDB(dir string, use func(*query.DB) error) error {
	options := a.options()
	options.ReadOnly = true
	if err := withDB(dir, options, use); !errors.Is(err, query.ErrReadOnly) && !errors.Is(err, query.ErrInUse) {
		return err
	}
	// Commands that find the model untrained take turns: the first trains it, and the rest then read.
	turn := flock.New(filepath.Join(dir, "gelsumm.turn"))
	defer turn.Close()
	if _, err := turn.TryLockContext(a.ctx, pollInterval); err != nil {
		return err
	}
	if err := withDB(dir, options, use); !errors.Is(err, query.ErrReadOnly) {
		return err
	}
	for giveUp := time.Now().Add(readersWait); ; time.Sleep(pollInterval) {
		if err := a.writeDB(dir, use); !errors.Is(err, query.ErrInUse) || a.ctx.Err() != nil || time.Now().After(giveUp) {
			return err
		}
	}
}

const (
	pollInterval = 10 * time.Millisecond
	readersWait  = 5 * time.Second // for other readers to leave, so that a read can train
)

// writeDB calls use on a database that exists.
func (a *app) writeDB(dir string, use func(*query.DB) error) error {
	options := a.options()
	options.MustExist = true
	return withDB(dir, options, use)
}

// createDB is as writeDB, but creates the database if need be, and removes it again if use fails
// having stored nothing.
func (a *app) createDB(dir string, use func(*query.DB) error) error {
	var absent []string // the folders that opening will make, innermost first
	for path := filepath.Clean(dir); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
			break
		}
		absent = append(absent, path)
	}
	before, err := os.ReadDir(dir)
	isNew, discard := len(absent) > 0 || err == nil && len(before) == 0, false
	var files []os.DirEntry
	err = withDB(dir, a.options(), func(db *query.DB) error {
		files, _ = os.ReadDir(dir) // what opening made; a file that turns up later may be the user's
		err := use(db)
		if err != nil && isNew {
			graphs, listErr := db.Graphs()
			discard = listErr == nil && len(graphs) == 0
		}
		return err
	})
	if files == nil && isNew && errors.Is(err, query.ErrDiskFull) { // opening failed, having made a lock file
		files, _ = os.ReadDir(dir)
		discard = true
	}
	if discard {
		for _, file := range files {
			_ = os.Remove(filepath.Join(dir, file.Name())) // closing has removed some
		}
		for _, path := range absent {
			_ = os.Remove(path) // it stays if someone has put a file in it
		}
	}
	return err
}

// readFlags choose the model that a read uses.
type readFlags struct {
	model   string
	noTrain bool
}

func addReadFlags(command *cobra.Command) *readFlags {
	r := new(readFlags)
	command.Flags().StringVar(&r.model, "model", "", "the model to read (default the one trained last)")
	command.Flags().BoolVar(&r.noTrain, "no-train", false, "use the stored model however stale, or fail")
	complete(command, "model", modelNames...)
	return r
}

func (r *readFlags) options() []query.ReadOption {
	options := []query.ReadOption{query.UseModel(r.model)}
	if r.noTrain {
		options = append(options, query.NoTrain())
	}
	return options
}

// isNodeError reports whether err concerns one node, so that a command can go on to the others.
func isNodeError(err error) bool {
	return errors.Is(err, query.ErrUnknownNode) || errors.Is(err, query.ErrNoSignal) || errors.Is(err, query.ErrNotEmbedded)
}
