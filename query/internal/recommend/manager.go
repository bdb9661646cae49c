package recommend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/store"
)

// A Model is a recommender model in memory. It is safe for concurrent use.
type Model struct {
	header  header
	trained *ranker.Model
	bare    []uint32 // the numbers that had neither edges nor features at training
	order   uint32
	adapted atomic.Pointer[adapted]
	added   atomic.Pointer[added]
}

// adapted is the ranker's model, adjusted to the graph's current types.
type adapted struct {
	types   uint32
	factors uint32
	model   *ranker.Model
}

// record is the stored form of a model.
type record struct {
	Model []byte   `msgpack:"model"`
	Bare  []uint32 `msgpack:"bare"`
	Order uint32   `msgpack:"order"`
}

func (m *Model) rankerFor(v *store.View) *ranker.Model {
	now, known := headerOf(v), m.adapted.Load()
	if known == nil || known.types != now.Types || known.factors != now.Factors {
		known = &adapted{now.Types, now.Factors, m.trained.WithTypes(typesOf(v))}
		m.adapted.Store(known)
	}
	return known.model
}

// A Manager trains, stores and loads the recommender model of one graph. It is safe for concurrent use.
type Manager struct {
	Models *model.Manager
	Group  *parallel.Group

	featured atomic.Pointer[featured]

	mu        sync.Mutex // guards the rest
	stored    [2]*Model  // the latest, and the one before it for older snapshots
	unstored  *Model     // trained by a handle that could not store it
	pending   bool       // unstored is to be stored once the disk has room
	untrained *Model
	loading   *loading
}

// State describes the model that a snapshot can use.
type State struct {
	Model  *Model // nil if there is none, or it is not loaded yet
	Exists bool
	Stored bool
	Drift  float64
	// Pending says that the model was made on a full disk, and that Store should be called.
	Pending bool
}

// State returns the state of the model that is closest to a snapshot.
func (mgr *Manager) State(v *store.View) (s State) {
	header, found := storedHeader(v)
	mgr.mu.Lock()
	stored, unstored, pending := mgr.stored, mgr.unstored, mgr.pending
	mgr.mu.Unlock()
	if found {
		s = State{Exists: true, Stored: true, Drift: mgr.drift(&header, v)}
		if i := slices.IndexFunc(stored[:], func(m *Model) bool { return m != nil && m.header == header }); i >= 0 {
			s.Model = stored[i]
		}
	}
	if unstored == nil {
		return s
	}
	if drift := mgr.drift(&unstored.header, v); !found || drift < s.Drift || pending && drift == s.Drift {
		return State{Model: unstored, Exists: true, Drift: drift, Pending: pending}
	}
	return s
}

// Untrained returns a model that needs no training, and ranks by a fixed formula.
func (mgr *Manager) Untrained(v *store.View) *Model {
	fresh := &Model{header: headerOf(v), trained: ranker.Untrained(typesOf(v)), order: v.Head().Order}
	mgr.mu.Lock()
	defer mgr.mu.Unlock()
	if mgr.untrained == nil || !slices.Equal(mgr.untrained.trained.Types, fresh.trained.Types) {
		mgr.untrained = fresh
	}
	return mgr.untrained
}

// Forget releases the models in memory. Call it after the graph is dropped.
func (mgr *Manager) Forget() {
	mgr.mu.Lock()
	defer mgr.mu.Unlock()
	mgr.stored, mgr.unstored, mgr.untrained = [2]*Model{}, nil, nil
}

func (mgr *Manager) hold(m *Model) {
	mgr.mu.Lock()
	defer mgr.mu.Unlock()
	if mgr.stored[0] == nil || mgr.stored[0].header != m.header {
		mgr.stored = [2]*Model{m, mgr.stored[0]}
	}
}

type loading struct {
	done chan struct{}
	err  error
}

// Load reads the stored model into memory. Callers share one load, which continues if their contexts end.
func (mgr *Manager) Load(ctx context.Context) error {
	mgr.mu.Lock()
	l := mgr.loading
	if l == nil {
		l = &loading{done: make(chan struct{})}
		if !mgr.Group.Go(func() { mgr.load(l) }) {
			mgr.mu.Unlock()
			return store.ErrClosed
		}
		mgr.loading = l
	}
	mgr.mu.Unlock()
	select {
	case <-l.done:
		return l.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (mgr *Manager) load(l *loading) {
	l.err = model.WithView(mgr.Models.Graph, func(v *store.View) error {
		if s := mgr.State(v); s.Stored && s.Model == nil {
			if m := readModel(v); m != nil {
				mgr.hold(m)
			}
		}
		return nil
	})
	if l.err != nil && mgr.Group.Life().Err() != nil {
		l.err = store.ErrClosed
	}
	mgr.mu.Lock()
	mgr.loading = nil
	mgr.mu.Unlock()
	close(l.done)
}

// readModel returns the stored model, or nil if there is none or it is damaged.
func readModel(v *store.View) *Model {
	header, found := storedHeader(v)
	if !found {
		return nil
	}
	var r record
	v.Blob(modelGroup(v).Table(modelTable), &r)
	if v.Err() == nil && crc32.ChecksumIEEE(r.Model) != header.Checksum {
		v.Damaged("the recommender model fails its checksum")
	}
	if v.Err() != nil {
		return nil
	}
	trained, err := ranker.Decode(r.Model)
	if err != nil {
		v.Damaged("the recommender model: %v", err)
		return nil
	}
	return &Model{header: header, trained: trained, bare: r.Bare, order: r.Order}
}

// Check returns an error if the stored model is damaged.
func Check(v *store.View) error {
	own := v.Fork()
	defer own.Close()
	readModel(own)
	if own.Err() != nil {
		return fmt.Errorf("recommender: %w", own.Err())
	}
	return nil
}

// Admit returns an error if training would exceed the memory budget, or the machine's memory if there is no budget.
func (mgr *Manager) Admit(v *store.View) error {
	_, err := admit(v, mgr.Models.Budget.Limit())
	return err
}

// Train trains a model on the current graph, and stores it if keep is set. Otherwise, or if the disk is full, the model
// stays in memory. No other training and no rewrite may run on the graph at the same time.
func (mgr *Manager) Train(ctx context.Context, threads int, keep bool) error {
	began, m, env := time.Now(), &Model{}, mgr.Models.Env
	var full *ranker.TrainingGraph
	area := spill.New(env.Spill)
	defer area.Close()
	err := model.WithView(mgr.Models.Graph, func(v *store.View) error {
		spills, err := admit(v, mgr.Models.Budget.Limit())
		if err != nil || !v.Head().Exists() {
			return err
		}
		if spills {
			area.Start(true)
		}
		m.header, m.order = headerOf(v), v.Head().Order
		full, err = loadTrainingGraph(ctx, v, area)
		return err
	})
	if err != nil || full == nil {
		return err
	}
	m.trained, err = ranker.Train(ctx, full, threads, env.Reporter.For(ctx))
	if err != nil {
		return err
	}
	m.bare, m.header.Described = bareNodes(full, m.trained), uint32(m.trained.Vocabulary.Nodes)
	if keep {
		err = mgr.store(ctx, m)
		if err != nil && !errors.Is(err, store.ErrDiskFull) {
			return err
		}
	}
	mgr.mu.Lock()
	mgr.unstored, mgr.pending = nil, err != nil
	if !keep || err != nil {
		mgr.unstored = m
	}
	mgr.mu.Unlock()
	env.Logger.Info("trained the recommender", "graph", mgr.Models.Name, "stored", keep && err == nil, "took", time.Since(began))
	return nil
}

// Store stores the model that was trained on a full disk, if there is one. It fails with store.ErrDiskFull while there
// is still no room. Like Train, it must not run beside a training or a rewrite.
func (mgr *Manager) Store(ctx context.Context) error {
	mgr.mu.Lock()
	m, pending := mgr.unstored, mgr.pending
	mgr.mu.Unlock()
	if m == nil || !pending {
		return nil
	}
	if err := mgr.store(ctx, m); err != nil {
		return err
	}
	mgr.mu.Lock()
	defer mgr.mu.Unlock()
	mgr.unstored, mgr.pending = nil, false
	return nil
}

func (mgr *Manager) store(ctx context.Context, made *Model) error {
	encoded, err := made.trained.Encode()
	if err != nil {
		return err
	}
	m := &Model{header: made.header, trained: made.trained, bare: made.bare, order: made.order} // a copy, since calls may be reading made
	m.header.Checksum = crc32.ChecksumIEEE(encoded)
	stage, err := mgr.Models.Graph.NewStagingArea(ctx)
	if err != nil {
		return err
	}
	defer stage.Close()
	stage.PutCells(headerTable, m.header.cells())
	stage.PutBlob(modelTable, record{encoded, m.bare, m.order})
	if err := cmp.Or(stage.Flush(), ctx.Err()); err != nil {
		return err
	}
	mgr.hold(m) // before the commit, so that no read has to load it
	return mgr.Models.Graph.WriteAlone(ctx, func(w *store.Writer) error {
		Drop(w)
		w.Adopt(stage)
		return nil
	})
}
