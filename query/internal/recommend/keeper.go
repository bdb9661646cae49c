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

// A Fit is a model in memory. It is safe for concurrent use.
type Fit struct {
	stamp     stamp
	fitted    *ranker.Model
	newcomers []uint32 // the last nodes that had no edge
	order     uint32
	adapted   atomic.Pointer[adapted]
	vacated   atomic.Pointer[vacated]
}

// adapted is the model for the types as they are now.
type adapted struct {
	types   uint32
	factors uint32
	model   *ranker.Model
}

// record is what a fit stores.
type record struct {
	Model     []byte   `msgpack:"model"`
	Newcomers []uint32 `msgpack:"newcomers"`
	Order     uint32   `msgpack:"order"`
}

func (f *Fit) modelFor(v *store.View) *ranker.Model {
	now, known := stampOf(v), f.adapted.Load()
	if known == nil || known.types != now.Types || known.factors != now.Factors {
		known = &adapted{now.Types, now.Factors, f.fitted.WithTypes(typesOf(v))}
		f.adapted.Store(known)
	}
	return known.model
}

// A Keeper holds the fit of one graph. It is safe for concurrent use.
type Keeper struct {
	Models *model.Keeper
	Group  *parallel.Group

	mu       sync.Mutex // guards the rest
	stored   [2]*Fit    // the latest, and the one before for snapshots that are older
	unstored *Fit       // made by a handle that could not store it
	pending  bool       // unstored is to be stored once the disk has room
	unfitted *Fit
	loading  *loading
}

// State says what a snapshot has to recommend with.
type State struct {
	Fit    *Fit // nil if there is none, or it is yet to be loaded
	Exists bool
	Stored bool
	Drift  float64
	// Pending says that the model was made on a full disk, and that Store should be called.
	Pending bool
}

// State returns the state of the fit that suits a snapshot best.
func (k *Keeper) State(v *store.View) (s State) {
	stamp, found := storedStamp(v)
	k.mu.Lock()
	stored, unstored, pending := k.stored, k.unstored, k.pending
	k.mu.Unlock()
	if found {
		s = State{Exists: true, Stored: true, Drift: stamp.drift(v)}
		if i := slices.IndexFunc(stored[:], func(f *Fit) bool { return f != nil && f.stamp == stamp }); i >= 0 {
			s.Fit = stored[i]
		}
	}
	if unstored != nil && (!found || unstored.stamp.drift(v) < s.Drift || pending && unstored.stamp.drift(v) == s.Drift) {
		return State{Fit: unstored, Exists: true, Drift: unstored.stamp.drift(v), Pending: pending}
	}
	return s
}

// Unfitted returns what serves where nothing is to be fitted.
func (k *Keeper) Unfitted(v *store.View) *Fit {
	fresh := &Fit{stamp: stampOf(v), fitted: ranker.Unfitted(typesOf(v)), order: v.Head().Order}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.unfitted == nil || !slices.Equal(k.unfitted.fitted.Types, fresh.fitted.Types) {
		k.unfitted = fresh
	}
	return k.unfitted
}

// Forget lets go of the fits in memory, after a drop.
func (k *Keeper) Forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stored, k.unstored, k.unfitted = [2]*Fit{}, nil, nil
}

func (k *Keeper) hold(f *Fit) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.stored[0] == nil || k.stored[0].stamp != f.stamp {
		k.stored = [2]*Fit{f, k.stored[0]}
	}
}

type loading struct {
	done chan struct{}
	err  error
}

// Load brings the stored fit into memory. Callers share the work, which goes on if they give up.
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
	l.err = model.Look(k.Group.Life(), k.Models.Graph, func(v *store.View) error {
		if s := k.State(v); s.Stored && s.Fit == nil {
			if f := readFit(v); f != nil {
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

// readFit returns the stored fit, or nil if there is none or it is damaged.
func readFit(v *store.View) *Fit {
	stamp, found := storedStamp(v)
	if !found {
		return nil
	}
	var r record
	if v.Blob(spaceOfFit(v).Table(modelTable), &r); v.Err() == nil && crc32.ChecksumIEEE(r.Model) != stamp.Checksum {
		v.Damaged("the recommender's fit fails its checksum")
	}
	if v.Err() != nil {
		return nil
	}
	m, err := ranker.Decode(r.Model)
	if err != nil {
		v.Damaged("the recommender's fit: %v", err)
		return nil
	}
	return &Fit{stamp: stamp, fitted: m, newcomers: r.Newcomers, order: r.Order}
}

// Check returns what is wrong with the stored fit.
func Check(v *store.View) error {
	own := v.Fork()
	defer own.Close()
	if readFit(own); own.Err() != nil {
		return fmt.Errorf("recommender: %w", own.Err())
	}
	return nil
}

// Admit returns an error if a fit would pass the budget, or without one the machine's memory.
func (k *Keeper) Admit(v *store.View) error {
	return admit(v, k.Models.Budget.Limit())
}

// Fit fits the graph as it is now, and with keep stores the outcome. Without, or on a full disk, it stays in memory.
// No training, nor a Rewrite, may run on the graph meanwhile.
func (k *Keeper) Fit(ctx context.Context, threads int, keep bool) error {
	began, f, env := time.Now(), &Fit{}, k.Models.Env
	var whole *ranker.Whole
	err := model.Look(ctx, k.Models.Graph, func(v *store.View) error {
		if err := k.Admit(v); err != nil || !v.Head().Exists() {
			return err
		}
		f.stamp, f.order, whole = stampOf(v), v.Head().Order, loadWhole(ctx, v)
		return nil
	})
	if err != nil || whole == nil {
		return err
	}
	f.newcomers = edgeless(whole)
	if f.fitted, err = ranker.Fit(ctx, whole, threads, env.Reporter.For(ctx)); err != nil {
		return err
	}
	if keep {
		if err = k.store(ctx, f); err != nil && !errors.Is(err, store.ErrDiskFull) {
			return err
		}
	}
	k.mu.Lock()
	k.unstored, k.pending = nil, err != nil
	if !keep || err != nil {
		k.unstored = f
	}
	k.mu.Unlock()
	env.Logger.Info("fitted the recommender", "graph", k.Models.Name, "stored", keep && err == nil, "took", time.Since(began))
	return nil
}

// Store stores the model that was made on a full disk, if there is one. It fails with store.ErrDiskFull
// while there is still no room. What may not run beside Fit may not run beside it.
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
	encoded, err := made.fitted.Encode()
	if err != nil {
		return err
	}
	f := &Fit{stamp: made.stamp, fitted: made.fitted, newcomers: made.newcomers, order: made.order} // calls may be reading made
	f.stamp.Checksum = crc32.ChecksumIEEE(encoded)
	stage, err := k.Models.Graph.NewStagingArea(ctx)
	if err != nil {
		return err
	}
	defer stage.Close()
	stage.PutCells(stampTable, f.stamp.cells())
	stage.PutBlob(modelTable, record{encoded, f.newcomers, f.order})
	if err := cmp.Or(stage.Flush(), ctx.Err()); err != nil {
		return err
	}
	k.hold(f) // first, so that no read has to wait for it
	return k.Models.Graph.WriteAlone(ctx, func(w *store.Writer) error {
		Drop(w)
		w.Adopt(stage)
		return nil
	})
}
