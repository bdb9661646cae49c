package query

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/store"
)

// DefaultGraph is the name of the graph that Open returns unless told otherwise.
const DefaultGraph = "default"

// Options say how a database is opened. The zero value is a durable database on disk.
type Options struct {
	// Graph names the graph to use; one database holds any number of them.
	Graph string

	// InMemory keeps the database in memory instead of in a folder.
	InMemory bool
	// Badger keeps the database in the application's own *badger.DB instead, under a reserved
	// prefix. Close the DB before that handle.
	Badger *store.Badger

	// MustExist makes Open fail, and create nothing, if the database or the named Graph is absent.
	MustExist bool
	// ReadOnly implies MustExist, and lets several programs open the database at once.
	ReadOnly bool
	// NoSync makes commits faster. They then survive a crash of the program, but not of the machine.
	NoSync bool
	// Wait is how long Open waits for another program to close the folder, before it fails with ErrInUse.
	Wait time.Duration

	// Serve lets the gelsumm command, and other programs of the same user, use the database while it
	// is open here, through a Unix socket in its folder.
	Serve bool
	// Connect goes through that socket if some program is serving. Each call then runs in that program, on its
	// threads, caches and budget. An Update cannot read.
	Connect bool

	// Refresh says what happens once a model's drift passes MaxDrift.
	Refresh RefreshPolicy
	// MaxDrift is the share of the graph that may change before a model is stale; 0 means 0.1.
	MaxDrift float64

	// Threads bounds the goroutines of summarizing, training and export; 0 uses every core. With Threads or
	// MemoryBytes set, the database runs one training or large import at a time, on all its graphs together, and otherwise two.
	Threads int
	// Device is where models train: "auto" (the default), "cpu", "gpu", or one that package
	// embed/gpu lists. A GPU needs that package imported.
	Device string
	// CacheBytes bounds the caches of all the database's graphs together; 0 means 512 MiB. They fill
	// only with what is used. Searches take up to half of it, and an eighth more.
	CacheBytes int
	// MemoryBytes is a budget for imports and trainings. Edges that do not fit are kept in temporary files, and the
	// default ratio is lowered if the rows do not fit. Work that needs more even so fails early with ErrOverBudget.
	// Reads that load a whole graph, such as Export and an exact search, share a second budget of this size, and wait
	// for each other. 0 goes by the machine's or the container's memory, and refuses only the recommender. The caches come on top.
	// To hold Go's collector to the budget too, set GOMEMLIMIT or call debug.SetMemoryLimit.
	MemoryBytes int
	// SpillDir is the folder for those files. The default is the database's, or else the system's temporary folder.
	SpillDir string

	// Progress is told how far long work has come, one call at a time. total is 0 if it is unknown.
	// It may call the DB, and may then miss steps. If it panics, the work fails with an error.
	Progress func(stage string, done, total int)
	// Logger receives what happens in the background. With nil, warnings and errors go to slog.Default.
	Logger *slog.Logger

	log        replicated.Log // of a replica
	chunkEdges int            // for tests; see store.Options
}

// A RefreshPolicy says how a stale model is retrained.
type RefreshPolicy int

// The refresh policies. Under each of them the first read of a model waits for its first training.
const (
	RefreshInBackground RefreshPolicy = iota // reads are served from the old generation meanwhile
	RefreshBeforeRead                        // the next read waits for a new generation
	RefreshOnRequest                         // only Train and Refresh retrain
)

// resolved returns a copy with the defaults filled in.
func (o *Options) resolved() (Options, error) {
	var r Options
	if o != nil {
		r = *o
	}
	switch {
	case r.Threads < 0 || r.Threads > limits.MaxThreads:
		return r, fmt.Errorf("%w: threads is %d; it must be from 0 to %d", ErrBadSetting, r.Threads, limits.MaxThreads)
	case r.CacheBytes < 0 || r.MemoryBytes < 0:
		return r, fmt.Errorf("%w: CacheBytes or MemoryBytes is negative", ErrBadSetting)
	case r.Wait < 0:
		return r, fmt.Errorf("%w: Wait is negative", ErrBadSetting)
	case !(r.MaxDrift >= 0):
		return r, fmt.Errorf("%w: MaxDrift is %v; it must not be negative", ErrBadSetting, r.MaxDrift)
	case r.Refresh < RefreshInBackground || r.Refresh > RefreshOnRequest:
		return r, fmt.Errorf("%w: there is no refresh policy %d", ErrBadSetting, r.Refresh)
	}
	if err := embed.CheckDevice(r.Device); err != nil {
		return r, err
	}
	r.MaxDrift = cmp.Or(r.MaxDrift, 0.1)
	r.Logger = cmp.Or(r.Logger, report.DefaultLogger())
	return r, nil
}

// env returns what long work is allowed. dir is the database's folder, or empty.
func (o *Options) env(dir string) *model.Env {
	const lastingTemp = "/var/tmp" // on a disk where /tmp is in memory
	folders := slices.DeleteFunc([]string{dir, os.TempDir(), lastingTemp}, func(folder string) bool { return folder == "" })
	machine := budget.Machine()
	if o.SpillDir != "" {
		folders = []string{o.SpillDir}
	} else if dir == "" && (o.InMemory || o.Badger != nil) { // it was asked to stay off the disk
		machine = 0
	}
	return &model.Env{
		Threads: o.Threads, Device: o.Device, Logger: o.Logger,
		Budget:   estimate.Budget{Bytes: o.MemoryBytes, Threads: o.Threads, Machine: machine},
		Loads:    semaphore.NewWeighted(model.LoadShares),
		Spill:    spill.Place{Folders: folders},
		Reporter: &report.Reporter{Progress: o.Progress, Logger: o.Logger},
	}
}
