package search

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search/ivf"
	"github.com/gelsumm/gelsumm/store"
)

// The rule: a model's IVF index is built, in the background, once the searches since its last build would have
// cost as much as one build.
//
// So a program that searches a few times never pays for an index, and however often trainings outdate it, the work
// on it stays in proportion to the searches. Once built it follows the writes. The indexes that were used longest
// ago are dropped to keep all within their share of the cache.

const (
	// walkWork is what a walk is taken to cost, in package ivf's units: between one with warm caches and one without.
	walkWork = 1 << 18
	// A walk in a small graph costs less than that, so no build is taken to cost under minWalks of them.
	minWalks = 8
	// scansPerBuild is for a model that cannot walk. Its searches scan, which loads the graph as a build does.
	scansPerBuild = 2
	// A scan of the features for searchesPerScan targets costs about as much as a build.
	searchesPerScan = 1024
	// indexShare is the part of the application's cache budget that all indexes may take.
	indexShare = 2
	// maxEntries bounds the models whose searches are counted. Past it the one unused for longest is forgotten.
	maxEntries = 64
	// The log of a graph's changes gets 1/logShare of its index's least size, which holds about as many writes as
	// are cheaper to follow than to build anew from, and minLog bytes more.
	logShare, minLog = 16, 64 << 10
)

// An indexCache holds the IVF indexes of a database's models.
type indexCache struct {
	host  Host
	limit int // of the bytes of all

	mu      sync.Mutex // guards the rest, and the fields of each entry from index on
	entries map[entryKey]*entry
	clock   uint64
}

type entryKey struct{ graph, model string }

// An entry is the cache entry of one model's index.
type entry struct {
	key       entryKey
	following chan struct{} // a lock that one search at a time holds to follow writes, so that the others need not
	// walks holds a token for each walk that runs during the job. Without a bound, a busy service would starve the job.
	walks chan struct{}
	shape shapeCache // in the entry of the model features

	index    *ivf.Index     // may be nil
	behind   bool           // the index is too far behind for a search to bring it up to date
	log      store.CommitID // of the graph whose change log is kept for this entry
	logBytes int
	job      chan struct{} // closed when the work in the background ends; nil if there is none
	searches int           // since the last build began
	failed   attempt       // the last build that failed, which is not tried again
	used     uint64        // the clock at its last search
}

// An attempt tells builds apart that might end differently.
type attempt struct {
	generation uint64
	dim        int
}

func attemptOf(r *model.Reader) attempt { return attempt{r.Model.Generation, r.Model.Settings.Dim} }

func (e *entry) bytes() int {
	if e.index == nil {
		return e.logBytes
	}
	return e.logBytes + e.index.Bytes()
}

// A plan is what a model's index would take.
type plan struct {
	work, searches       int // a build's work, and the searches that cost as much
	logBytes, indexBytes int
}

func (c *indexCache) plan(r *model.Reader) plan {
	p := plan{work: max(ivf.BuildWork(r.View.Head()), minWalks*walkWork), searches: scansPerBuild, logBytes: ivf.MinBytes(r)/logShare + minLog}
	p.indexBytes = c.limit - p.logBytes
	if r.ReadsOnlyRows() {
		p.searches = (p.work + walkWork - 1) / walkWork
	}
	return p
}

// with calls search with the index for this many searches of a reader, or with nil if they must do without.
// They wait for one that is being built if they would cost more themselves, or if walks already keep every core busy.
func (c *indexCache) with(ctx context.Context, graph string, r *model.Reader, searches int, search func(*ivf.Index)) {
	p := c.plan(r)
	if !r.ReadsOneHop() || searches == 0 || !ivf.MayFit(r, p.indexBytes) {
		search(nil)
		return
	}
	if r.Model.Settings.Untrained() {
		searches = 1 + searches/searchesPerScan
	} else if !r.ReadsOnlyRows() {
		searches = 1 // they share a scan
	}
	searches = min(searches, p.searches)
	e := c.count(entryKey{graph, r.Model.Settings.Model}, r.Env, searches)
	work := p.work / p.searches * searches // they may spend on following writes what they would cost without an index
	ix := c.follow(ctx, e, r, work)
	if ix != nil {
		search(ix)
		return
	}
	if job := c.start(e, r, p); job != nil {
		walks := e.walks
		if searches == p.searches || !r.ReadsOnlyRows() {
			walks = nil
		}
		select {
		case walks <- struct{}{}:
			defer func() { <-walks }()
		case <-job:
			ix = c.follow(ctx, e, r, work)
		case <-ctx.Done():
		}
	}
	search(ix)
}

// count notes this many searches of a model, and returns its entry.
func (c *indexCache) count(key entryKey, env *model.Env, searches int) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		if len(c.entries) == maxEntries {
			c.remove(c.leastRecentlyUsed(0))
			c.evict()
		}
		e = &entry{key: key, following: make(chan struct{}, 1), walks: make(chan struct{}, parallel.Threads(env.Threads))}
		c.entries[key] = e
	}
	c.clock++
	e.used, e.searches = c.clock, min(e.searches+searches, math.MaxInt/2)
	return e
}

// current returns the entry's index, unless that is far behind.
func (c *indexCache) current(e *entry) *ivf.Index {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.behind {
		return nil
	}
	return e.index
}

// follow returns the index of the reader's commit, if it can be made from the entry's with this much work.
func (c *indexCache) follow(ctx context.Context, e *entry, r *model.Reader, work int) *ivf.Index {
	if ix := c.current(e); ix == nil || ix.Describes(r) {
		return ix
	}
	select {
	case e.following <- struct{}{}:
		defer func() { <-e.following }()
	case <-ctx.Done():
		return nil
	}
	old := c.current(e)
	if old == nil || old.Describes(r) {
		return old
	}
	ix, err := old.Follow(ctx, r, work)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case e.index != old || old.CommitID().After(r.View.CommitID()): // the entry is ahead of this reader
	case errors.Is(err, ivf.ErrOutdated):
		e.index = nil
	case err != nil: // a deadline too, or else searches with short ones might each try in vain
		e.behind = true
	default:
		e.index = ix
	}
	c.evict()
	return ix
}

// start begins a job if the entry's index is behind, or if the rule says to build one. It returns the entry's job.
func (c *indexCache) start(e *entry, r *model.Reader, p plan) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	build := e.index == nil && e.searches >= p.searches && e.failed != attemptOf(r)
	if e.job != nil || c.entries[e.key] != e || !build && !e.behind {
		return e.job
	}
	if build {
		e.searches = 0
	}
	view, old, job := r.View.Fork(), e.index, make(chan struct{})
	work := func() {
		defer close(job)
		defer view.Close()
		reader := model.NewReader(view, r.Model, r.Env)
		defer reader.Close()
		c.renew(e, reader, old, p)
	}
	e.log, e.logBytes, e.job = view.CommitID(), p.logBytes, job
	e.log.KeepChangeLog(p.logBytes)
	if !c.host.Background.Go(work) {
		view.Close()
		e.job = nil
	}
	return e.job
}

// renew is an entry's job. It brings the old index up to date, or builds one if there is none.
func (c *indexCache) renew(e *entry, r *model.Reader, old *ivf.Index, p plan) {
	ctx := c.host.Background.Life()
	var ix *ivf.Index
	var err error
	if old != nil {
		ix, _ = old.Follow(ctx, r, p.work) // if that fails, the rule says when to build a new one
	} else {
		ix, err = ivf.Build(ctx, r, p.indexBytes)
	}
	if err != nil && ctx.Err() == nil {
		r.Env.Logger.Warn("searches stay slower, without an IVF index, until the next training", "graph", e.key.graph, "model", e.key.model, "reason", err)
	}
	c.mu.Lock()
	e.index, e.behind, e.job = ix, false, nil
	if err != nil {
		e.failed = attemptOf(r)
	}
	c.evict()
	c.mu.Unlock()
	if ix != nil && old == nil { // the store's cache has now made room for the index
		preload(ctx, r)
	}
}

// preload caches the rows from which an index restores its hits.
func preload(ctx context.Context, r *model.Reader) {
	if r.ReadsOnlyRows() {
		r.Model.Rows(r.View).Preload(ctx, r.Model.SummaryRecord(r.View).Supernodes)
	}
}

// evict removes entries until the rest are within the limit, and tells the host. The caller holds c.mu.
func (c *indexCache) evict() {
	total := 0
	for _, e := range c.entries {
		total += e.bytes()
	}
	for total > c.limit {
		e := c.leastRecentlyUsed(1)
		total -= e.bytes()
		c.remove(e)
	}
	c.host.Borrow(total)
}

// leastRecentlyUsed returns the entry that has been unused for longest, of those with at least this many bytes.
func (c *indexCache) leastRecentlyUsed(bytes int) (least *entry) {
	for _, e := range c.entries {
		if e.bytes() >= bytes && (least == nil || e.used < least.used) {
			least = e
		}
	}
	return least
}

// remove forgets an entry, and its graph's change log unless another needs that. The caller holds c.mu.
func (c *indexCache) remove(e *entry) {
	delete(c.entries, e.key)
	for _, other := range c.entries {
		if other.key.graph == e.key.graph && other.logBytes > 0 {
			return
		}
	}
	e.log.KeepChangeLog(0)
}

func (c *indexCache) forget(graph, model string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, e := range c.entries {
		if key.graph == graph && (model == "" || key.model == model) {
			c.remove(e)
		}
	}
	c.evict()
}
