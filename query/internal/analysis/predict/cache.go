package predict

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// A classifier serves a later generation until its own is fitted, if the vectors of so many probes have
// kept this mean cosine. A refresh aligns the generations; a drop, a repair or other settings may not.
const probes, minCosine = 16, 0.8

// A Cache holds the latest fit to each of a graph's models, in memory alone. It is safe for concurrent use.
type Cache struct {
	mu      sync.Mutex // guards the rest; no other lock is taken under it
	entries map[string]*Fitted
}

// Fitted is a fit's outcome, with what it was made from.
type Fitted struct {
	*Classifier
	Err error // why the graph allows no classifier

	generation uint64
	head       store.Head
	probes     map[string][]float32
}

// Find returns the fit that can answer for the reader, or nil.
func (c *Cache) Find(r *model.Reader) *Fitted {
	c.mu.Lock()
	f := c.entries[r.Model.Settings.Model]
	c.mu.Unlock()
	if f == nil || f.head.Data != r.View.Head().Data || f.Err == nil && r.Model.Generation != f.generation && !f.matchesProbes(r) {
		return nil
	}
	return f
}

// Due reports whether a new fit is needed: the model is newer, or more nodes' labels, splits or features have
// changed than this share of the training nodes. With a share of 0, or after a refusal, any change will do.
func (f *Fitted) Due(r *model.Reader, maxDrift float64) bool {
	if f == nil || f.superseded(r) {
		return true
	}
	head := r.View.Head()
	changes := head.NodeChanges - f.head.NodeChanges // below 0 if the fit is of a later snapshot
	if f.Err != nil || maxDrift == 0 {
		return changes > 0 || head.EdgeChanges > f.head.EdgeChanges
	}
	return float64(changes) > maxDrift*float64(f.report.TrainingNodes)
}

// superseded reports whether the reader's model was trained again after the fit.
func (f *Fitted) superseded(r *model.Reader) bool { return r.Model.Generation > f.generation }

func (f *Fitted) matchesProbes(r *model.Reader) bool {
	sum := 0.0
	for id, before := range f.probes {
		if now, err := r.Vector(id); err == nil && len(now) == len(before) {
			sum += dense.Cosine(now, before)
		}
	}
	return r.Model.Settings.Dim == f.dim && sum >= minCosine*float64(len(f.probes))
}

// Models returns the names of the models that have a fit.
func (c *Cache) Models() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.entries))
}

// Forget frees the fit to a model.
func (c *Cache) Forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, name)
}

// Fit fits a classifier to the reader's snapshot, and keeps it. It keeps a refusal too, which is
// then not worked out again until the graph changes.
func (c *Cache) Fit(ctx context.Context, r *model.Reader, threads int) error {
	f := &Fitted{generation: r.Model.Generation, head: r.View.Head().Clone(), probes: map[string][]float32{}}
	f.Err = f.train(ctx, r, threads)
	refused := errors.Is(f.Err, embed.ErrNoLabels) || errors.Is(f.Err, limits.ErrInvalid) || errors.Is(f.Err, budget.ErrExceeded)
	if r.View.Err() != nil || f.Err != nil && !refused {
		return cmp.Or(r.View.Err(), f.Err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[string]*Fitted{}
	}
	c.entries[r.Model.Settings.Model] = f
	return nil
}

func (f *Fitted) train(ctx context.Context, r *model.Reader, threads int) error {
	whole, err := r.Whole(ctx)
	if err != nil {
		return err
	}
	data := &embed.Data{Labels: make([][]string, len(whole.IDs)), Splits: make([]string, len(whole.IDs))}
	for number, node := range r.View.Nodes(ctx) {
		data.Splits[number] = node.Split
		if node.Split != "test" {
			data.Labels[number] = node.Labels
		}
	}
	t, err := newTask(whole, data, threads)
	if err = cmp.Or(r.View.Err(), err); err != nil {
		return err
	}
	if err := r.AdmitBeside("classifying", t.bytes()); err != nil {
		return err
	}
	for i := 0; i < len(t.training) && len(f.probes) < probes; i++ {
		vector := make([]float32, whole.Dim)
		if whole.Restore(t.training[i], vector) == embed.Restored {
			f.probes[whole.IDs[t.training[i]]] = vector
		}
	}
	t.progress = r.Env.Reporter.For(ctx)
	f.Classifier, err = t.train(ctx)
	return err
}
