package query

import (
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/analysis/predict"
	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/expiry"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend"
	"github.com/gelsumm/gelsumm/query/internal/recommend/trend"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/query/internal/search"
	"github.com/gelsumm/gelsumm/store"
)

// A database is the back end that is open in this program.
type database struct {
	store       *store.Store
	options     Options
	stopServing func()

	background *parallel.Group // ends at close
	pool       *derived.Pool
	env        *model.Env
	searches   *search.Caches
	meters     meters
}

// A localGraph is one graph of a database, with all that is derived from it. It carries out the calls.
type localGraph struct {
	*database
	name  string
	graph *store.Graph

	models      *model.Manager
	recommender *recommend.Manager
	boards      *trend.Boards
	classifiers predict.Cache
	expirer     *expiry.Expirer
	examples    examples

	retrying chan struct{}        // on a replica, held by the update that runs again after a conflict
	receipts *replicated.Receipts // on a replica; nil until the log's reader, which alone uses them, loads them
}

func openLocal(dir string, o Options) (_ backEnd, err error) {
	d := &database{options: o, stopServing: func() {}, background: parallel.NewGroup()}
	d.store, err = store.Open(dir, store.Options{
		InMemory: o.InMemory, Badger: o.Badger, ReadOnly: o.ReadOnly, MustExist: o.MustExist,
		NoSync: o.NoSync, CacheBytes: o.CacheBytes, Logger: o.Logger, ChunkEdges: o.chunkEdges,
	})
	if err != nil {
		return nil, err
	}
	if o.Badger != nil {
		dir = o.Badger.Opts().Dir
	}
	d.env = o.env(dir)
	if dir != "" && o.SpillDir == "" {
		d.env.Spill.Room = d.store.RoomBeside
	}
	d.pool = &derived.Pool{
		Group: d.background, Reporter: d.env.Reporter, Logger: o.Logger,
		Slots: derived.Slots(o.Threads, o.MemoryBytes), Threads: o.Threads, MaxDrift: o.MaxDrift,
	}
	d.searches = search.NewCaches(o.CacheBytes, search.Host{Background: d.background, Borrow: d.store.ReserveCache})
	if o.Serve {
		stop, err := d.serve(dir)
		if err != nil {
			return nil, errors.Join(err, d.close())
		}
		d.stopServing = stop
	}
	return d, nil
}

func (d *database) close() error {
	d.stopServing()
	d.background.End(ErrClosed)
	return d.store.Close()
}

func (d *database) handle(graph string) (handle, error) {
	g, err := d.open(graph)
	return handle{Local: g}, err
}

// open returns the one localGraph of that name.
func (d *database) open(name string) (*localGraph, error) {
	graph, err := d.store.Graph(name)
	if err != nil {
		return nil, err
	}
	return graph.Attachment(func() any {
		keeper := &model.Manager{Env: d.env, Name: name, Graph: graph}
		g := &localGraph{database: d, name: name, graph: graph, models: keeper}
		g.recommender = &recommend.Manager{Models: keeper, Group: d.background}
		g.boards = &trend.Boards{Graph: graph, Group: d.background}
		g.expirer = &expiry.Expirer{Models: keeper, Group: d.background, Wrote: g.afterWrite}
		if g.Replicated() {
			g.retrying, g.expirer.Request = make(chan struct{}, 1), g.requestExpiry
		}
		if !d.options.ReadOnly && (d.options.log != nil || !g.Replicated()) {
			_ = g.view(func(v *store.View) error { // the first read or write reports what is wrong
				g.expirer.Wake(v.Types())
				return nil
			})
		}
		return g
	}).(*localGraph), nil
}

// view runs read on a snapshot.
func (g *localGraph) view(read func(*store.View) error) error {
	return model.WithView(g.graph, read)
}

func (g *localGraph) mustExist(v *store.View) error {
	if !v.Head().Exists() {
		return fmt.Errorf("%w: %q", ErrNoGraph, g.name)
	}
	return nil
}
