package ivf

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

const (
	// A search ends once basePatience nodes in a row, and patiencePerHit more for each hit wanted, fail to beat its
	// hits, in minIdleRegions regions or more. These trade time for recall, which the benchmarks measure.
	basePatience, patiencePerHit, minIdleRegions = 2500, 10, 6

	// Where the last hit has a lower cosine than lowCosine, the centres say little, and a search has lowCosinePatience times as much.
	lowCosine, lowCosinePatience = 0.5, 8

	// Of the nodes that the codes cannot tell from the last hit, maxNearTies are scored exactly beyond twice the hits.
	// More than that are nearly always ties.
	maxNearTies = 64

	// The centres' scores are kept in blocks with the best of each, since only a few are needed in order.
	blockCentres = 64
)

// A Query says what a search looks for.
type Query struct {
	Vector []float32
	Skip   uint32 // a node that is left out
	K      int
	Floor  float64                                   // the least score
	Keep   func(number uint32, node store.Node) bool // nil keeps all
}

// Search calls found with the exact cosines of the nodes that it finds to be among the K best, and of a few more.
// It returns how many nodes Keep rejected. The index must describe the reader.
func (ix *Index) Search(ctx context.Context, r *model.Reader, q *Query, found func(id string, cosine float64)) (rejected int) {
	s := searchers.Get().(*searcher)
	defer s.release()
	s.begin(ix, r, q)
	for idle, idleRegions := 0, 0; (idle < s.patience() || idleRegions < minIdleRegions) && !r.View.Stopped(ctx); {
		number, left := s.nextRegion()
		if !left {
			break
		}
		idle, idleRegions = idle+len(ix.regions[number].entries), idleRegions+1
		if s.open(ctx, number) {
			idle, idleRegions = 0, 0
		}
	}
	s.rescore(ctx, found)
	return s.rejected
}

type searcher struct {
	*Index
	*Query
	source
	direction []float32 // the question's, of length 1
	quantized quantized

	ofCentres, ofBlocks, ofNodes []float32

	top        topScores
	candidates []candidate
	rejected   int
	vector     []float32
}

// A candidate is a node that may be a hit.
type candidate struct {
	estimate  float32
	region, i uint32
	kept      bool // Keep has been asked already
}

var searchers = sync.Pool{New: func() any { return new(searcher) }}

func (s *searcher) begin(ix *Index, r *model.Reader, q *Query) {
	s.Index, s.Query, s.source = ix, q, source{Reader: r}
	s.direction, s.vector = dense.Normalize(append(s.direction[:0], q.Vector...)), append(s.vector[:0], q.Vector...)
	s.quantized = append(s.quantized[:0], make(quantized, widthOf(len(q.Vector)))...)
	s.quantized.set(s.direction)
	s.ofCentres, s.ofBlocks = ix.centres.score(s.ofCentres, s.quantized), s.ofBlocks[:0]
	for block := range slices.Chunk(s.ofCentres, blockCentres) {
		s.ofBlocks = append(s.ofBlocks, block[best(block)])
	}
	s.top.reset(q.K, q.Floor)
	s.candidates, s.rejected = s.candidates[:0], 0
}

func (s *searcher) release() {
	s.Index, s.Query, s.source = nil, nil, source{}
	searchers.Put(s)
}

func (s *searcher) patience() int {
	patience := basePatience + patiencePerHit*s.K
	switch {
	case s.top.floor == noFloor:
		return s.View.Head().Nodes + 1
	case s.top.floor < lowCosine:
		return lowCosinePatience * patience
	}
	return patience
}

// nextRegion returns the nearest region that it has not returned yet.
func (s *searcher) nextRegion() (number int, found bool) {
	b := best(s.ofBlocks)
	if s.ofBlocks[b] == visited {
		return 0, false
	}
	block := s.ofCentres[b*blockCentres : min((b+1)*blockCentres, len(s.ofCentres))]
	i := best(block)
	block[i] = visited
	s.ofBlocks[b] = block[best(block)]
	return b*blockCentres + i, true
}

// open gathers a region's candidates, and reports whether any of its nodes beat the last hit.
func (s *searcher) open(ctx context.Context, number int) (better bool) {
	g := s.regions[number]
	s.ofNodes = g.score(s.ofNodes, s.quantized)
	ofOrigin := simd.Dot(s.direction, s.origins.Row(number))
	slack := 2 * errorOf(s.top.floor, g.scale, len(s.direction)) // the node's error, and the last hit's
	least, first := s.top.floor-slack-ofOrigin, len(s.candidates)
	for i, score := range s.ofNodes {
		if score < least || g.entries[i].node == s.Skip {
			continue
		}
		estimate := score + ofOrigin
		s.candidates = append(s.candidates, candidate{estimate, uint32(number), uint32(i), s.Keep == nil})
		if s.Keep == nil && estimate > s.top.floor {
			s.top.offer(estimate)
			better, least = true, s.top.floor-slack-ofOrigin
		}
	}
	if s.Keep != nil {
		return s.filter(ctx, first)
	}
	return better
}

// filter asks Keep about the candidates from first on that beat the last hit. It takes the best first, since
// each that passes may spare asking about the rest.
func (s *searcher) filter(ctx context.Context, first int) (better bool) {
	fresh := s.candidates[first:]
	slices.SortFunc(fresh, compareCandidates)
	s.candidates = s.candidates[:first]
	for _, c := range fresh {
		if c.estimate > s.top.floor {
			better, c.kept = true, s.keeps(ctx, c)
			if !c.kept {
				continue
			}
			s.top.offer(c.estimate)
		}
		s.candidates = append(s.candidates, c)
	}
	return better
}

func (s *searcher) keeps(ctx context.Context, c candidate) bool {
	g, i := s.regions[c.region], int(c.i)
	number, node := g.entries[i].node, nodeOf(g.text(i))
	if !s.detail.kept {
		node = s.View.Node(number)
	}
	if !s.View.Stopped(ctx) && s.Keep(number, node) {
		return true
	}
	s.rejected++
	return false
}

func compareCandidates(a, b candidate) int {
	switch {
	case a.estimate > b.estimate:
		return -1
	case a.estimate < b.estimate:
		return 1
	}
	return cmp.Or(cmp.Compare(a.region, b.region), cmp.Compare(a.i, b.i))
}

// highest returns what a candidate's cosine is seldom above.
func (s *searcher) highest(c candidate) float32 {
	return c.estimate + errorOf(c.estimate, s.regions[c.region].scales[c.i], len(s.direction))
}

// rescore computes the cosines of the candidates, best first, that may still beat the last exact hit.
func (s *searcher) rescore(ctx context.Context, found func(id string, cosine float64)) {
	s.candidates = slices.DeleteFunc(s.candidates, func(c candidate) bool {
		return c.estimate < s.top.floor && 2*s.highest(c)-c.estimate < s.top.floor
	})
	slices.SortFunc(s.candidates, compareCandidates)
	s.top.reset(s.K, s.Floor)
	for at, c := range s.candidates {
		if s.View.Stopped(ctx) || at >= 2*s.K+maxNearTies && s.top.full() {
			return
		}
		if s.highest(c) < s.top.floor || !c.kept && !s.keeps(ctx, c) {
			continue
		}
		if g, i := s.regions[c.region], int(c.i); s.exact(g, i, s.vector) {
			cosine := dense.Cosine(s.Vector, s.vector)
			s.top.offer(float32(cosine))
			found(idOf(g.text(i)), cosine)
		}
	}
}

// exact gives the vector of a node in a region.
func (s *source) exact(g *region, i int, vector []float32) bool {
	if g.vector(i, vector) {
		return true
	}
	s.read(g.entries[i].node, g, i)
	return s.restore(vector)
}

// noFloor is below any estimate of a cosine.
const noFloor = -2

// topScores keeps the k greatest scores that it is offered, in a heap with the least on top.
type topScores struct {
	k      int
	floor  float32 // what a score must pass to join them
	scores []float32
}

func (l *topScores) reset(k int, floor float64) {
	l.k, l.floor, l.scores = k, float32(max(min(floor, -noFloor), noFloor)), l.scores[:0]
}

func (l *topScores) full() bool { return len(l.scores) == l.k }

func (l *topScores) offer(score float32) {
	switch {
	case score <= l.floor:
	case !l.full():
		l.scores = append(l.scores, score)
		if l.full() {
			slices.Sort(l.scores)
			l.floor = l.scores[0]
		}
	default:
		at := 0
		for child := 1; child < l.k; at, child = child, 2*child+1 {
			if child+1 < l.k && l.scores[child+1] < l.scores[child] {
				child++
			}
			if score <= l.scores[child] {
				break
			}
			l.scores[at] = l.scores[child]
		}
		l.scores[at] = score
		l.floor = l.scores[0]
	}
}
