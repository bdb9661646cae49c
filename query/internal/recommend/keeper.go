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
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/store"
)

// A Fit is a recommender model in memory. It is safe for concurrent use.
type Fit struct {
	header    header
	trained   *ranker.Model
	coldNodes []uint32 // the last nodes that had no edge at training
	order     uint32
	adapted   atomic.Pointer[adapted]
	freed     atomic.Pointer[freed]
}

// adapted is the ranker's model, adjusted to the graph's current types.
type adapted struct {
	types   uint32
	factors uint32
	model   *ranker.Model
}

// record is the stored form of a model.
type record struct {
	Model     []byte   `msgpack:"model"`
	ColdNodes []uint32 `msgpack:"newcomers"`
	Order     uint32   `msgpack:"order"`
}

func (f *Fit) rankerFor(v *store.View) *ranker.Model {
	now, known := headerOf(v), f.adapted.Load()
	if known == nil || known.types != now.Types || known.factors != now.Factors {
		known = &adapted{now.Types, now.Factors, f.trained.WithTypes(typesOf(v))}
		f.adapted.Store(known)
	}
	return known.model
}

// A Keeper trains, stores and loads the recommender model of one graph. It is safe for concurrent use.
type Keeper struct {
	Models *model.Manager
	Group  *parallel.Group

	mu       sync.Mutex // guards the rest
	stored   [2]*Fit    // the latest, and the one before it for older snapshots
	unstored *Fit       // trained by a handle that could not store it
	pending  bool       // unstored is to be stored once the disk has room
	unfitted *Fit
	loading  *loading
}

// State describes the model that a snapshot can use.
type State struct {
	Fit    *Fit // nil if there is none, or it is not loaded yet
	Exists bool
	Stored bool
	Drift  float64
	// Pending says that the model was made on a full disk, and that Store should be called.
	Pending bool
}

// State returns the state of the model that is closest to a snapshot.
func (k *Keeper) State(v *store.View) (s State) {
	header, found := storedHeader(v)
	k.mu.Lock()
	stored, unstored, pending := k.stored, k.unstored, k.pending
	k.mu.Unlock()
	if found {
		s = State{Exists: true, Stored: true, Drift: header.drift(v)}
		if i := slices.IndexFunc(stored[:], func(f *Fit) bool { return f != nil && f.header == header }); i >= 0 {
			s.Fit = stored[i]
		}
	}
	if unstored != nil && (!found || unstored.header.drift(v) < s.Drift || pending && unstored.header.drift(v) == s.Drift) {
		return State{Fit: unstored, Exists: true, Drift: unstored.header.drift(v), Pending: pending}
	}
	return s
}

// Unfitted returns a model that needs no training, and ranks by a fixed formula.
func (k *Keeper) Unfitted(v *store.View) *Fit {
	fresh := &Fit{header: headerOf(v), trained: ranker.Untrained(typesOf(v)), order: v.Head().Order}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.unfitted == nil || !slices.Equal(k.unfitted.trained.Types, fresh.trained.Types) {
		k.unfitted = fresh
	}
	return k.unfitted
}

// Forget releases the models in memory. Call it after the graph is dropped.
func (k *Keeper) Forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stored, k.unstored, k.unfitted = [2]*Fit{}, nil, nil
}

func (k *Keeper) hold(f *Fit) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.stored[0] == nil || k.stored[0].header != f.header {
		k.stored = [2]*Fit{f, k.stored[0]}
	}
}

type loading struct {
	done chan struct{}
	err  error
}

// Load reads the stored model into memory. Callers share one load, which continues if their contexts end.
func (k *Keeper) Load(ctx context.Context) error {
	k.mu.Lock()
	l := k.loading
	if l == nil {
		l = &loading{done: make(chan struct{})}
		if !k.Group.Go(func() { k.load(l) }) {
			k.mu.Unlock()
			return store.ErrClosed
		}
		k.loading = l
	}
	k.mu.Unlock()
	select {
	case <-l.done:
		return l.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (k *Keeper) load(l *loading) {
	l.err = model.WithView(k.Models.Graph, func(v *store.View) error {
		if s := k.State(v); s.Stored && s.Fit == nil {
			if f := readModel(v); f != nil {
				k.hold(f)
			}
		}
		return nil
	})
	if l.err != nil && k.Group.Life().Err() != nil {
		l.err = store.ErrClosed
	}
	k.mu.Lock()
	k.loading = nil
	k.mu.Unlock()
	close(l.done)
}

// readModel returns the stored model, or nil if there is none or it is damaged.
func readModel(v *store.View) *Fit {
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
	m, err := ranker.Decode(r.Model)
	if err != nil {
		v.Damaged("the recommender model: %v", err)
		return nil
	}
	return &Fit{header: header, trained: m, coldNodes: r.ColdNodes, order: r.Order}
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
func (k *Keeper) Admit(v *store.View) error {
	return admit(v, k.Models.Budget.Limit())
}

// Fit trains a model on the current graph, and stores it if keep is set. Otherwise, or if the disk is full, the model
// stays in memory. No other training and no rewrite may run on the graph at the same time.
func (k *Keeper) Fit(ctx context.Context, threads int, keep bool) error {
	began, f, env := time.Now(), &Fit{}, k.Models.Env
	var full *ranker.TrainingGraph
	err := model.WithView(k.Models.Graph, func(v *store.View) error {
		if err := k.Admit(v); err != nil || !v.Head().Exists() {
			return err
		}
		f.header, f.order, full = headerOf(v), v.Head().Order, loadTrainingGraph(ctx, v)
		return nil
	})
	if err != nil || full == nil {
		return err
	}
	f.coldNodes = edgeless(full)
	f.trained, err = ranker.Train(ctx, full, threads, env.Reporter.For(ctx))
	if err != nil {
		return err
	}
	if keep {
		err = k.store(ctx, f)
		if err != nil && !errors.Is(err, store.ErrDiskFull) {
			return err
		}
	}
	k.mu.Lock()
	k.unstored, k.pending = nil, err != nil
	if !keep || err != nil {
		k.unstored = f
	}
	k.mu.Unlock()
	env.Logger.Info("trained the recommender", "graph", k.Models.Name, "stored", keep && err == nil, "took", time.Since(began))
	return nil
}

// Store stores the model that was trained on a full disk, if there is one. It fails with store.ErrDiskFull while there
// is still no room. Like Fit, it must not run beside a training or a rewrite.
func (k *Keeper) Store(ctx context.Context) error {
	k.mu.Lock()
	f, pending := k.unstored, k.pending
	k.mu.Unlock()
	if f == nil || !pending {
		return nil
	}
	if err := k.store(ctx, f); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.unstored, k.pending = nil, false
	return nil
}

func (k *Keeper) store(ctx context.Context, made *Fit) error {
	encoded, err := made.trained.Encode()
	if err != nil {
		return err
	}
	f := &Fit{header: made.header, trained: made.trained, coldNodes: made.coldNodes, order: made.order} // a copy, since calls may be reading made
	f.header.Checksum = crc32.ChecksumIEEE(encoded)
	stage, err := k.Models.Graph.NewStagingArea(ctx)
	if err != nil {
		return err
	}
	defer stage.Close()
	stage.PutCells(headerTable, f.header.cells())
	stage.PutBlob(modelTable, record{encoded, f.coldNodes, f.order})
	if err := cmp.Or(stage.Flush(), ctx.Err()); err != nil {
		return err
	}
	k.hold(f) // before the commit, so that no read has to load it
	return k.Models.Graph.WriteAlone(ctx, func(w *store.Writer) error {
		Drop(w)
		w.Adopt(stage)
		return nil
	})
}
