package predict

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// A classifier serves a later generation until that has its own, if the vectors of this many probe nodes have kept
// this mean cosine. A refresh aligns the generations. A drop, a repair or other settings may not.
const probes, minCosine = 16, 0.8

// A Key names a classifier.
type Key struct {
	Model  string // whose vectors it reads
	Pooled bool   // it may have every part, and not only that of the vectors
}

// A Cache holds the latest of each of a graph's classifiers, in memory only. It is safe for concurrent use.
type Cache struct {
	mu      sync.Mutex // guards the rest; no other lock is taken under it
	entries map[Key]*Entry
}

// An Entry is a classifier or the reason why there is none, with the state that it was trained on.
type Entry struct {
	*Classifier
	Err error // why the graph allows no classifier

	generation uint64
	head       store.Head
	probes     map[string][]float32
}

// Find returns the entry that can answer for the reader, or nil.
func (c *Cache) Find(r *model.Reader, key Key) *Entry {
	c.mu.Lock()
	e := c.entries[key]
	c.mu.Unlock()
	if e == nil || e.head.Data != r.View.Head().Data || e.Err == nil && (r.Model.Generation != e.generation || r.Model.Settings.Dim != e.dim) && !e.matchesProbes(r) {
		return nil
	}
	return e
}

// Stale reports whether the classifier needs training again: the model is newer, or the labels, splits or features of
// more than this share of the training nodes have changed. The model features is never newer, so under it that share
// of the edges counts too. With a share of 0, or after a refusal, any change counts.
func (e *Entry) Stale(r *model.Reader, maxDrift float64) bool {
	if e == nil || e.superseded(r) {
		return true
	}
	head := r.View.Head()
	changes := head.NodeChanges - e.head.NodeChanges // below 0 if the entry is of a later snapshot
	if e.Err != nil || maxDrift == 0 {
		return changes > 0 || head.EdgeChanges > e.head.EdgeChanges
	}
	if r.Model.Settings.Untrained() && head.EdgeChanges-e.head.EdgeChanges > maxDrift*float64(max(e.head.Edges, 1)) {
		return true
	}
	return float64(changes) > maxDrift*float64(e.report.TrainingNodes)
}

// superseded reports whether the reader's model was trained again after the classifier.
func (e *Entry) superseded(r *model.Reader) bool { return r.Model.Generation > e.generation }

func (e *Entry) matchesProbes(r *model.Reader) bool {
	sum := 0.0
	for id, before := range e.probes {
		if now, err := r.Vector(id); err == nil && len(now) == len(before) {
			sum += dense.Cosine(now, before)
		}
	}
	return r.Model.Settings.Dim == e.dim && sum >= minCosine*float64(len(e.probes))
}

func (c *Cache) empty() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.entries) == 0
}

// Labels returns the labels that each classifier can give.
func (c *Cache) Labels() map[Key][]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	labels := map[Key][]string{}
	for key, e := range c.entries {
		if e.Err == nil {
			labels[key] = e.classes
		}
	}
	return labels
}

// Forget frees a classifier.
func (c *Cache) Forget(key Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}

// Train trains a classifier on the reader's snapshot, and caches it. If the graph allows no classifier, it caches that
// error.
func (c *Cache) Train(ctx context.Context, r *model.Reader, key Key, threads int) error {
	e := &Entry{generation: r.Model.Generation, head: r.View.Head().Clone(), probes: map[string][]float32{}}
	e.Err = e.train(ctx, r, key.Pooled, threads)
	refused := errors.Is(e.Err, embed.ErrNoLabels) || errors.Is(e.Err, limits.ErrInvalid) || errors.Is(e.Err, budget.ErrExceeded)
	if r.View.Err() != nil || e.Err != nil && !refused {
		return cmp.Or(r.View.Err(), e.Err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[Key]*Entry{}
	}
	c.entries[key] = e
	return nil
}

func (e *Entry) train(ctx context.Context, r *model.Reader, pooled bool, threads int) error {
	t, err := loadTask(ctx, r, pooled, threads)
	if err != nil {
		return err
	}
	for i := 0; i < len(t.training) && len(e.probes) < probes; i++ {
		vector := make([]float32, t.Dim)
		if t.Restore(t.training[i], vector) == embed.Restored {
			e.probes[t.ids[t.training[i]]] = vector
		}
	}
	e.Classifier, err = t.train(ctx, pooled)
	return err
}
