// Package walk searches a summary, best first, for the nodes whose vectors are nearest to a given one.
package walk

import (
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/sketch"
	"github.com/gelsumm/gelsumm/internal/sparse"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search/topk"
	"github.com/gelsumm/gelsumm/store"
)

const (
	// BasePatience is how many nodes in a row must fall short of a walk's hits for it to end, with patiencePerHit
	// more for each hit wanted. These trade time for recall, which the benchmarks measure.
	BasePatience   = 1050
	patiencePerHit = 10

	// A node whose last hit has a lower cosine than lowCosine may have better ones anywhere in the graph.
	lowCosine = 0.5

	// A member with more than hubLinks links is judged by hubSample of them first, which at least halves its cost.
	hubSample, hubLinks = 24, 2 * hubSample
	// Noise shortens a sample's cosine, so a hub is ruled out only beyond hubMargin times the last hit's
	// distance, plus hubSlack for when that distance is near 0.
	hubMargin, hubSlack = 2, 0.02

	// usualVisits is more supernodes than most walks discover, so that their tables are allocated once.
	usualVisits = 6000
	// discoverBatch is how many supernodes discoverAll takes between checks of its context.
	discoverBatch = 256
	// Most of a walk's time goes to fetching rows from memory, and fetches that are asked for together overlap.
	// So it opens openTogether supernodes at once, and asks for a row fetchAhead rows before it needs it.
	openTogether, fetchAhead = 4, 4
)

// A walker searches the summary best first. To open a supernode it restores the members from its
// profile, and so discovers the supernodes that they link to. It is the embed.Source of those
// restorations, in which a supernode stands for each of its nodes.
type walker struct {
	*model.Reader
	rule       embed.Rule // without its sketch, which needs the real neighbours
	sketch     float32
	criteria   *topk.Criteria
	target     topk.Target
	direction  []float32 // the target's, of length 1
	profiles   *index.ProfileReader
	discovered *sparse.Map[visit]
	frontier   frontier

	supernodes []uint32 // the links of the member being restored
	sample     []uint32 // scratch
	shares     []float64
	links      store.List
	restored   []float32

	best        topk.Ranking
	near        topk.Ranking      // the best, and as many again that only rounding may have put behind them
	numbers     map[string]uint32 // of the hits offered
	idle        int               // nodes since one reached the hits' scores
	rejected    int               // nodes that a filter rejected
	maxRejected int
}

// A visit is a supernode that a walk has discovered.
type visit struct {
	row      []float32
	cosine   float32 // of its row with the target
	priority float32
}

// opened is the priority of a supernode that has been opened, and above any other.
const opened = 2

// Search returns the hits that the summary leads to. It gives up once the filters have rejected more than maxRejected
// nodes.
func Search(ctx context.Context, r *model.Reader, profiles *index.ProfileReader, q *topk.Criteria, t topk.Target, maxRejected int) (hits []topk.Hit, finished bool) {
	summary := r.Model.SummaryRecord(r.View)
	w := &walker{
		Reader: r, rule: r.Rule(), criteria: q, target: t, direction: dense.Normalize(slices.Clone(t.Vector)),
		profiles: profiles, maxRejected: maxRejected,
		discovered: sparse.New[visit](summary.Order), restored: make([]float32, len(t.Vector)),
		best: topk.Ranking{K: q.K, Floor: q.Floor - topk.RoundingSlack}, numbers: map[string]uint32{},
		near: topk.Ranking{K: 2 * q.K, Floor: q.Floor - topk.RoundingSlack},
	}
	defer w.discovered.Release()
	w.rule.Sketch = 0
	if w.rule.Settings.Refine == "mean" {
		w.sketch = r.Rule().Sketch
	}
	room := min(int(summary.Order), usualVisits)
	w.discovered.Grow(room)
	w.frontier = make(frontier, 0, room)
	if t.Node != csr.None {
		if home := r.Supernode(t.Node); home < summary.Order {
			w.discover([]uint32{home}, 1)
		}
		if !w.run(ctx) {
			return nil, false
		}
	}
	// A search by vector, or one that ran out of supernodes, goes on from all of them.
	if w.idle < w.patience() || w.best.Floor < lowCosine {
		w.discoverAll(ctx, summary.Order)
		if !w.run(ctx) {
			return nil, false
		}
	}
	return w.rescored(), true
}

func (w *walker) discoverAll(ctx context.Context, supernodes uint32) {
	for first := uint32(0); first < supernodes && !w.View.Stopped(ctx); first += discoverBatch {
		w.sample = w.sample[:0]
		for supernode := first; supernode < min(first+discoverBatch, supernodes); supernode++ {
			w.sample = append(w.sample, supernode)
		}
		w.discover(w.sample, -1)
	}
	w.idle = 0
}

func (w *walker) patience() int { return BasePatience + patiencePerHit*w.criteria.K }

func (w *walker) run(ctx context.Context) bool {
	for len(w.frontier) > 0 && w.idle < w.patience() && !w.View.Stopped(ctx) {
		if w.rejected > w.maxRejected {
			return false
		}
		w.openNext()
	}
	return true
}

// openNext opens the best few supernodes.
func (w *walker) openNext() {
	var homes [openTogether]uint32
	var profiles [len(homes)]*index.Profile
	n := 0
	for n < len(homes) && len(w.frontier) > 0 {
		homes[n] = w.frontier.pop()
		if s := w.discovered.Find(homes[n]); s.priority != opened {
			s.priority, profiles[n] = opened, w.profiles.At(homes[n])
			n++
		}
	}
	w.sample = w.sample[:0]
	for _, profile := range profiles[:n] {
		profile.Each(&w.links, func(_ uint32, supernodes []uint32, _ []float64) {
			if len(supernodes) <= hubLinks {
				w.sample = append(w.sample, supernodes...)
			}
		})
	}
	w.fetch(w.sample)
	for i, profile := range profiles[:n] {
		w.open(homes[i], profile)
	}
}

func (w *walker) open(supernode uint32, profile *index.Profile) {
	feeder, rest := w.discovered.Find(supernode).cosine, profile.Tags()
	profile.Each(&w.links, func(member uint32, supernodes []uint32, shares []float64) {
		tags := rest[:len(supernodes)]
		rest = rest[len(supernodes):]
		if len(supernodes) > hubLinks && member != w.target.Node {
			w.sample = sampleOf(w.sample[:0], supernodes, shares)
			if w.restore(supernode, feeder, w.sample, nil) && 1-w.score(tags, shares) > hubMargin*(1-w.best.Floor)+hubSlack {
				w.idle++
				return
			}
		}
		if w.restore(supernode, feeder, supernodes, shares) && member != w.target.Node {
			w.consider(member, w.score(tags, shares))
		}
	})
}

// sampleOf appends hubSample of a member's links, evenly spaced by their shares.
func sampleOf(sample, supernodes []uint32, shares []float64) []uint32 {
	if shares == nil {
		for i := range hubSample {
			sample = append(sample, supernodes[(2*i+1)*len(supernodes)/(2*hubSample)])
		}
		return sample
	}
	due := 0.5
	for i, share := range shares {
		for due += share * hubSample; due >= 1; due-- {
			sample = append(sample, supernodes[i])
		}
	}
	return sample
}

// restore reports whether a member of home that has these links has a vector, and if so leaves it for score.
func (w *walker) restore(home uint32, feeder float32, supernodes []uint32, shares []float64) bool {
	w.discover(supernodes, feeder)
	w.supernodes, w.shares = supernodes, shares
	clear(w.restored)
	return w.rule.Restore(w, home, w.restored) == embed.Restored
}

// score returns the cosine of the member just restored, whose neighbours have these tags.
func (w *walker) score(tags []sketch.Tag, shares []float64) float64 {
	if w.sketch > 0 {
		sketch.AddTags(w.restored, w.sketch, tags, shares)
	}
	return float64(w.cosineWith(w.restored))
}

// discover puts supernodes on the frontier. Their members take vectors from their neighbours, so a priority
// counts the cosine of the best supernode known to feed them as well as their own.
func (w *walker) discover(supernodes []uint32, feeder float32) {
	for i, supernode := range supernodes {
		s := w.discovered.Find(supernode)
		if s == nil {
			w.fetch(supernodes[i:])
			s = w.discovered.Find(supernode)
		}
		if priority := (s.cosine + max(feeder, s.cosine)) / 2; priority > s.priority {
			s.priority = priority
			w.frontier.push(supernode, priority)
		}
	}
}

// fetch makes a visit of each supernode that has none.
func (w *walker) fetch(supernodes []uint32) {
	known := len(w.discovered.Keys)
	for _, supernode := range supernodes {
		w.discovered.At(supernode)
	}
	fresh := w.discovered.Values[known:]
	for i, supernode := range w.discovered.Keys[known:] {
		fresh[i] = visit{row: w.Reader.Row(supernode), priority: -opened}
	}
	for i := range len(fresh) + fetchAhead {
		if i < len(fresh) {
			simd.Warm(fresh[i].row)
		}
		if i >= fetchAhead {
			fresh[i-fetchAhead].cosine = w.cosineWith(fresh[i-fetchAhead].row)
		}
	}
}

func (w *walker) consider(member uint32, score float64) {
	w.idle++
	if score < max(w.best.Floor-topk.RoundingSlack, w.near.Floor) {
		return
	}
	if score > w.best.Floor {
		w.idle = 0
	}
	node := w.View.Node(member)
	if !w.criteria.Keeps(member, node) {
		w.rejected++
		return
	}
	w.numbers[node.ID] = member
	w.best.Offer(topk.Hit{ID: node.ID, Score: score})
	w.near.Offer(topk.Hit{ID: node.ID, Score: score})
}

// rescored returns the hits with the scores that their own lists give.
func (w *walker) rescored() []topk.Hit {
	final := topk.Ranking{K: w.criteria.K, Floor: w.criteria.Floor}
	for _, hit := range w.near.Best() {
		if hit.Score < w.best.Floor-topk.RoundingSlack {
			break
		}
		clear(w.restored)
		if w.Rule().Restore(w.Reader, w.numbers[hit.ID], w.restored) == embed.Restored {
			final.Offer(topk.Hit{ID: hit.ID, Score: dense.Cosine(w.target.Vector, w.restored)})
		}
	}
	return final.Best()
}

func (w *walker) cosineWith(vector []float32) float32 {
	if square := simd.Dot(vector, vector); square > 0 {
		return simd.Dot(w.direction, vector) / float32(math.Sqrt(float64(square)))
	}
	return 0
}

func (w *walker) Neighbors(uint32) ([]uint32, []float64) { return w.supernodes, w.shares }

func (w *walker) Supernode(supernode uint32) uint32 { return supernode }

func (w *walker) Row(supernode uint32) []float32 { return w.discovered.Find(supernode).row }
