package main

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

// Files in a database's folder.
const (
	lockFile = "gelsumm.lock" // package store's, in every folder that it opens directly
	turnFile = "gelsumm.turn" // locked by the read that trains
)

func (a *app) options() *query.Options {
	return &query.Options{
		Graph: a.graph, Threads: a.threads, Device: a.device, Progress: a.progress, Logger: slog.New(warnings{a}),
		MemoryBytes: int(a.memory), CacheBytes: a.memory.cacheBytes(), Connect: true, NoSync: a.noSync,
		Refresh: query.RefreshBeforeRead, // a command cannot leave a refresh running behind it
	}
}

// readDB calls use on a database that other readers can share. It is called again if it has to train
// first or its server ends, so it must read before it prints.
func (a *app) readDB(dir string, use func(*query.DB) error) error {
	return a.outliveServers(always, func() error { return a.readOrTrain(dir, use) })
}

func (a *app) readOrTrain(dir string, use func(*query.DB) error) error {
	options := a.options()
	options.ReadOnly = true
	err := a.withDB(dir, options, use)
	switch mustTrain := errors.Is(err, query.ErrReadOnly); {
	case mustTrain && !hasFile(dir, lockFile): // an application serves its own Badger folder, which gets no file of ours
		return a.withDB(dir, a.writerOptions(), use)
	case mustTrain, errors.Is(err, query.ErrInUse) && hasFile(dir, turnFile):
	default:
		return err
	}
	// Commands that find the model untrained take this lock in order: the first trains it, and the rest then read.
	turn := flock.New(filepath.Join(dir, turnFile))
	defer turn.Close()
	if _, err := turn.TryLockContext(a.ctx, pollInterval); err != nil {
		return err
	}
	if err := a.withDB(dir, options, use); !errors.Is(err, query.ErrReadOnly) {
		return err
	}
	return a.withDB(dir, a.writerOptions(), use)
}

// writerOptions open a database that exists, and serve it to other commands.
func (a *app) writerOptions() *query.Options {
	options := a.options()
	options.MustExist, options.Serve = true, true
	return options
}

// writeDB calls use on a database that exists, and again if its server ends, so doing it twice must be harmless.
func (a *app) writeDB(dir string, use func(*query.DB) error) error {
	return a.outliveServers(always, func() error { return a.withDB(dir, a.writerOptions(), use) })
}

// createDB calls use once, on a database that it creates if need be, and removes again if use fails
// and nothing has been stored.
func (a *app) createDB(dir string, use func(*query.DB) error) error {
	var absent []string // the folders that opening will make, innermost first
	for path := filepath.Clean(dir); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
			break
		}
		absent = append(absent, path)
	}
	before, err := os.ReadDir(dir)
	isNew := len(absent) > 0 || err == nil && len(before) == 0
	options := a.writerOptions()
	options.MustExist = false
	var made []string // by opening; a file that turns up later may be the user's
	err = a.withDB(dir, options, func(db *query.DB) error {
		made = fileNames(dir)
		return use(db)
	})
	switch {
	case err == nil || !isNew:
		return err
	case made != nil:
		removeIfEmpty(dir, made)
	case errors.Is(err, query.ErrDiskFull): // opening failed, having made a lock file
		removeFiles(dir, fileNames(dir))
	}
	for _, path := range absent {
		_ = os.Remove(path) // it stays if there is a file in it
	}
	return err
}

// removeIfEmpty removes a closed database's files, unless it holds a graph or is in use. Other
// commands may have written through the socket, and may be opening it now.
func removeIfEmpty(dir string, files []string) {
	db, err := query.Open(dir, &query.Options{ReadOnly: true})
	if err != nil {
		return
	}
	graphs, err := db.Graphs()
	checked := fileNames(dir)
	if errors.Join(err, db.Close()) != nil || len(graphs) > 0 {
		return
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	defer lock.Close()
	locked, _ := lock.TryLock()
	if !locked {
		return
	}
	for _, name := range fileNames(dir) {
		switch extension := filepath.Ext(name); {
		case extension != ".sst" && extension != ".mem" && extension != ".vlog" && name != turnFile:
		case slices.Contains(checked, name):
			files = append(files, name)
		default: // a writer came and went since the check
			return
		}
	}
	removeFiles(dir, files)
	if runtime.GOOS == "windows" { // where an open file cannot be removed
		_ = lock.Close()
		removeFiles(dir, []string{lockFile})
	}
}

func removeFiles(dir string, names []string) {
	for _, name := range names {
		_ = os.Remove(filepath.Join(dir, name)) // closing has removed some
	}
}

func fileNames(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func hasFile(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// readFlags choose the model that a read uses.
type readFlags struct {
	model   string
	noTrain bool
}

func addReadFlags(command *cobra.Command) *readFlags {
	r := new(readFlags)
	command.Flags().StringVar(&r.model, "model", "", "the model to read (default the one trained last)")
	command.Flags().BoolVar(&r.noTrain, "no-train", false, "use the stored model even if it is stale, and fail if there is none")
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
