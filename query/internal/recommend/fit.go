package recommend

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gelsumm/gelsumm/internal/sample"
)

// Weights turn a pair's terms into its score.
type Weights struct{ terms terms }

// Score returns the score of the pair of a survey's origin and a node that is not Linked to it.
func (w *Weights) Score(s *Survey, node uint32) float64 {
	t := s.terms(node)
	return floats.Dot(w.terms[:], t[:]) + w.terms[cosineTerm]*s.cosine(node)
}

// Rank scores the nodes, and returns those that may be among the best k, best first.
func (w *Weights) Rank(s *Survey, nodes []uint32, k int) []Scored {
	ranked := make([]Scored, len(nodes))
	for i, node := range nodes {
		t := s.terms(node)
		ranked[i] = Scored{node, floats.Dot(w.terms[:], t[:])}
	}
	slices.SortFunc(ranked, byScore)
	ranked = ranked[:min(len(ranked), 2*k+20)] // vectors cost the most
	for i := range ranked {
		ranked[i].Score += w.terms[cosineTerm] * s.cosine(ranked[i].Node)
	}
	slices.SortFunc(ranked, byScore)
	return ranked
}

// mostCosine caps the cosine's weight. The model was trained on the edges that a fit hides, so the
// fit overrates the cosine, and its estimate serves only as an upper bound.
const mostCosine = 4

// prior is what a fit starts from and is drawn toward, and so what a tiny graph gets.
var prior = terms{0.5, 0.5, 0.5, 0, 0.25, 0.5, 0, 0.25, 0, 0, mostCosine}

// A trial hides some of one node's edges, to be told from the edges that it really lacks.
type trial struct {
	pairs   []terms   // the hidden ones first
	offsets []float64 // the log of how many pairs each stands for
	hidden  int
}

// Fit returns the weights under which hidden edges of a seeded sample of nodes are likeliest.
func Fit(g Graph) Weights {
	s := NewSurvey(g)
	defer s.Release()
	random := sample.New(1, 0)
	var trials []trial
	const mostTrials, mostReached = 600, 1_500_000
	for draws, reached := 0, 0; draws < 8*mostTrials && len(trials) < mostTrials && reached < mostReached && g.Order() > 0 && !g.Stopped(); draws++ {
		if origin := uint32(random.IntN(int(g.Order()))); g.Len(origin) >= 2 && g.Len(origin) <= maxHub {
			trials = append(trials, newTrial(s, origin, &random))
			reached += len(s.reached.Keys)
		}
	}
	w := maximize(trials, prior, len(prior))
	if capped := min(max(w[cosineTerm], 0), mostCosine); capped != w[cosineTerm] {
		w[cosineTerm] = capped
		w = maximize(trials, w, cosineTerm)
	}
	return Weights{w}
}

func newTrial(s *Survey, origin uint32, random *sample.Random) trial {
	const mostHidden, rivals, strangers = 4, 20, 15
	var hidden []uint32
	neighbors := s.graph.Links(origin).Targets
	for range min(1+len(neighbors)/10, mostHidden) {
		if node := neighbors[random.IntN(len(neighbors))]; !slices.Contains(hidden, node) && s.graph.Len(node) > 1 {
			hidden = append(hidden, node)
		}
	}
	s.From(origin, hidden...)
	t := trial{hidden: len(hidden)}
	add := func(node uint32, stands float64) {
		pair := s.terms(node)
		pair[cosineTerm] = s.cosine(node)
		t.pairs, t.offsets = append(t.pairs, pair), append(t.offsets, math.Log(stands))
	}
	nodes := slices.Concat(hidden, s.Shortlist(rivals, func(node uint32) bool { return !slices.Contains(hidden, node) }))
	for _, node := range nodes {
		add(node, 1)
	}
	order := int(s.graph.Order())
	for range strangers { // each stands for its share of all the other nodes
		if node := uint32(random.IntN(order)); s.graph.Len(node) > 0 && !s.Linked(node) && !slices.Contains(nodes, node) {
			add(node, float64(order)/strangers)
		}
	}
	return t
}

// maximize fits a conditional logit by Newton's method, halving any step that does not help.
// It starts from w, and moves only the first free weights.
func maximize(trials []trial, w terms, free int) terms {
	loss, gradient, hessian := assess(trials, w)
	for range 20 {
		var step terms
		if mat.NewVecDense(free, step[:free]).SolveVec(hessian.Slice(0, free, 0, free), mat.NewVecDense(free, gradient[:free])) != nil {
			break
		}
		before, from := loss, w
		for size := 1.0; size > 1e-3; size /= 2 {
			var next terms
			floats.AddScaledTo(next[:], from[:], -size, step[:])
			if l, g, h := assess(trials, next); l < loss {
				w, loss, gradient, hessian = next, l, g, h
				break
			}
		}
		if before-loss < 0.01 {
			break
		}
	}
	return w
}

// assess returns the negative log of the posterior, with its first and second derivatives.
func assess(trials []trial, w terms) (loss float64, gradient terms, hessian *mat.Dense) {
	const ridge = 2.0
	hessian = mat.NewDense(len(w), len(w), nil)
	for i := range w {
		loss += ridge / 2 * (w[i] - prior[i]) * (w[i] - prior[i])
		gradient[i] = ridge * (w[i] - prior[i])
		hessian.Set(i, i, ridge)
	}
	var scores []float64
	for _, t := range trials {
		if t.hidden == 0 {
			continue
		}
		scores = scores[:0]
		for i := range t.pairs {
			scores = append(scores, floats.Dot(w[:], t.pairs[i][:])+t.offsets[i])
		}
		total := floats.LogSumExp(scores)
		var mean terms
		for i := range t.pairs {
			floats.AddScaled(mean[:], math.Exp(scores[i]-total), t.pairs[i][:])
		}
		for i := range t.pairs {
			var apart terms
			floats.SubTo(apart[:], t.pairs[i][:], mean[:])
			if i < t.hidden {
				loss += total - scores[i]
				floats.Sub(gradient[:], apart[:])
			}
			mass := float64(t.hidden) * math.Exp(scores[i]-total)
			for j := range apart {
				floats.AddScaled(hessian.RawRowView(j), mass*apart[j], apart[:])
			}
		}
	}
	return loss, gradient, hessian
}
