package search

import (
	"context"
	"errors"
	"sync"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/atlas"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// An atlas is worth making only if searches go on. So each search earns credit for the work of a walk, and an atlas
// is made, in the background, once the credit covers that. A program that searches a few times never pays for one,
// and however often writes outdate it, the work on it stays in proportion to the searches.

const (
	// walkWork is what a walk is taken to cost, in package atlas's units: between one with warm caches and one without.
	// A search will also spend this much on bringing an atlas up to date.
	walkWork = 1 << 18
	// A walk in a small graph costs less than that, so no atlas is taken to cost under leastWalks of them.
	leastWalks = 8
	// atlasShare is the part of the application's cache budget that all atlases may take.
	atlasShare = 2
	// mostShelves bounds the models whose searches are counted. Past it the one unused for longest is forgotten.
	mostShelves = 64
	// The trail of a graph's commits gets a trailShare of its atlas's least size, which holds about as many writes as
	// are cheaper to follow than to build anew from, and leastTrail bytes more.
	trailShare, leastTrail = 16, 64 << 10
	// After a failure, which is likely to recur, the searches must earn failureDebt times the cost first.
	failureDebt = 8
)

// shelves holds the atlases of a database's models.
type shelves struct {
	host  Host
	limit int // of the bytes of all

	mu    sync.Mutex // guards the rest, and the fields of each shelf from atlas on
	all   map[shelfName]*shelf
	clock uint64
}

type shelfName struct{ graph, model string }

// A shelf is the place of one model's atlas.
type shelf struct {
	name shelfName
	turn chan struct{} // a lock that one search at a time holds to follow writes, so that the others need not
	// walks holds a token for each walk beside the job. Without a bound, a busy service would leave that no time.
	walks chan struct{}

	atlas  *atlas.Atlas  // may be nil
	behind bool          // the atlas is too far behind for a search to bring it up to date
	trail  store.Mark    // of the graph whose trail is kept for this shelf
	extra  int           // the bytes of that trail
	job    chan struct{} // closed when the work in the background ends; nil if there is none
	credit int           // at most the cost of a new atlas
	used   uint64        // the clock at its last search
}

func (h *shelf) bytes() int {
	if h.atlas == nil {
		return h.extra
	}
	return h.extra + h.atlas.Bytes()
}

// A plan is what an atlas would take.
type plan struct{ work, trailBytes, atlasBytes int }

// with calls search with the atlas for this many searches of a reader, or with nil if they must do without.
// They wait for one that is being made if they would cost more themselves, or if walks already keep every core busy.
func (s *shelves) with(ctx context.Context, graph string, r *model.Reader, searches int, search func(*atlas.Atlas)) {
	p := plan{work: max(atlas.BuildWork(r.View.Head()), leastWalks*walkWork), trailBytes: atlas.LeastBytes(r)/trailShare + leastTrail}
	p.atlasBytes = s.limit - p.trailBytes
	earned := min(searches, p.work/walkWork+1) * walkWork
	if !r.ReadsOneStep() {
		earned = (p.work + 1) / 2 // these searches would share a scan, which loads the graph as well
	}
	switch {
	case !r.ReadsLittle() || searches == 0 || !atlas.MayFit(r, p.atlasBytes):
		search(nil)
		return
	case r.View.Mark() == store.Mark{}:
		search(forOneCall(ctx, r, earned, p))
		return
	}
	h := s.visit(shelfName{graph, r.Model.Settings.Model}, r, earned, p)
	a := s.follow(ctx, h, r, earned)
	if a != nil {
		search(a)
		return
	}
	if job := s.start(h, r, p); job != nil {
		walks := h.walks
		if earned >= p.work || !r.ReadsOneStep() {
			walks = nil
		}
		select {
		case walks <- struct{}{}:
			defer func() { <-walks }()
		case <-job:
			a = s.follow(ctx, h, r, earned)
		case <-ctx.Done():
		}
	}
	search(a)
}

// forOneCall returns an atlas, if it is worth making, in a connected store. That sees no commits, and so can keep none.
func forOneCall(ctx context.Context, r *model.Reader, earned int, p plan) *atlas.Atlas {
	if earned < p.work {
		return nil
	}
	a, err := atlas.Build(ctx, r, p.atlasBytes) // a walk will meet any error that matters
	if err == nil {
		preload(ctx, r)
	}
	return a
}

// visit returns a model's shelf, with this much more credit.
func (s *shelves) visit(name shelfName, r *model.Reader, credit int, p plan) *shelf {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.all[name]
	if h == nil {
		if len(s.all) == mostShelves {
			s.remove(s.leastUsed(0))
			s.fit()
		}
		h = &shelf{name: name, turn: make(chan struct{}, 1), walks: make(chan struct{}, parallel.Threads(r.Env.Threads))}
		s.all[name] = h
	}
	s.clock++
	h.used, h.credit = s.clock, min(h.credit+credit, p.work)
	return h
}

// current returns the shelf's atlas, unless that is far behind.
func (s *shelves) current(h *shelf) *atlas.Atlas {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h.behind {
		return nil
	}
	return h.atlas
}

// follow returns the atlas of the reader's commit, if it can be made from the shelf's with this much work.
func (s *shelves) follow(ctx context.Context, h *shelf, r *model.Reader, work int) *atlas.Atlas {
	if a := s.current(h); a == nil || a.Describes(r) {
		return a
	}
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return nil
	}
	old := s.current(h)
	if old == nil || old.Describes(r) {
		return old
	}
	a, _, err := old.Follow(ctx, r, work)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case h.atlas != old || old.Mark().After(r.View.Mark()): // the shelf is ahead of this reader
	case errors.Is(err, atlas.ErrOutdated):
		h.atlas = nil
	case err != nil: // a deadline too, or else searches with short ones might each try in vain
		h.behind = true
	default:
		h.atlas = a
	}
	s.fit()
	return a
}

// start begins work on a shelf's atlas in the background, if the credit allows. It returns the shelf's job.
func (s *shelves) start(h *shelf, r *model.Reader, p plan) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	mayFollow, mayBuild := h.behind && h.credit > 0, h.atlas == nil && h.credit >= p.work
	if h.job != nil || s.all[h.name] != h || !mayFollow && !mayBuild {
		return h.job
	}
	view, old, job := r.View.Fork(), h.atlas, make(chan struct{})
	work := func() {
		defer close(job)
		defer view.Close()
		reader := model.NewReader(view, r.Model, r.Env)
		defer reader.Close()
		s.renew(h, reader, old, p)
	}
	h.trail, h.extra, h.job = view.Mark(), p.trailBytes, job
	h.trail.KeepTrail(p.trailBytes)
	if !s.host.Background.Go(work) {
		view.Close()
		h.job = nil
	}
	return h.job
}

// renew is a shelf's job. It brings the old atlas up to date, or makes one if there is none.
func (s *shelves) renew(h *shelf, r *model.Reader, old *atlas.Atlas, p plan) {
	ctx, spent := s.host.Background.Life(), p.work
	var a *atlas.Atlas
	var err error
	if old != nil {
		a, spent, _ = old.Follow(ctx, r, p.work) // if that fails, the next job makes a new one
	} else if a, err = atlas.Build(ctx, r, p.atlasBytes); err != nil {
		spent *= failureDebt
	}
	if err != nil && ctx.Err() == nil {
		r.Env.Logger.Info("searches go on without an atlas", "graph", h.name.graph, "model", h.name.model, "reason", err)
	}
	s.mu.Lock()
	h.atlas, h.behind, h.job, h.credit = a, false, nil, h.credit-spent
	s.fit()
	s.mu.Unlock()
	if a != nil && old == nil { // the store's cache has now made room for the atlas
		preload(ctx, r)
	}
}

// preload caches the rows from which an atlas restores its hits.
func preload(ctx context.Context, r *model.Reader) {
	if r.ReadsOneStep() {
		r.Model.Rows(r.View).Preload(ctx, r.Model.SummaryRecord(r.View).Supernodes)
	}
}

// fit removes shelves until the rest are within the limit, and tells the host. The caller holds s.mu.
func (s *shelves) fit() {
	total := 0
	for _, h := range s.all {
		total += h.bytes()
	}
	for total > s.limit {
		h := s.leastUsed(1)
		total -= h.bytes()
		s.remove(h)
	}
	s.host.Borrow(total)
}

// leastUsed returns the shelf that has been unused for longest, of those with at least this many bytes.
func (s *shelves) leastUsed(bytes int) (least *shelf) {
	for _, h := range s.all {
		if h.bytes() >= bytes && (least == nil || h.used < least.used) {
			least = h
		}
	}
	return least
}

// remove forgets a shelf, and its graph's trail unless another needs that. The caller holds s.mu.
func (s *shelves) remove(h *shelf) {
	delete(s.all, h.name)
	for _, other := range s.all {
		if other.name.graph == h.name.graph && other.extra > 0 {
			return
		}
	}
	h.trail.KeepTrail(0)
}

func (s *shelves) forget(graph, model string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, h := range s.all {
		if name.graph == graph && (model == "" || name.model == model) {
			s.remove(h)
		}
	}
	s.fit()
}
