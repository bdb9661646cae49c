package ranker

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/query/internal/recommend/perceptron"
	"github.com/gelsumm/gelsumm/summarize"
)

const (
	// maxExamples is enough for a network this small. A small graph needs several rounds of holding out edges to reach it.
	maxExamples = 6500
	maxRounds   = 4
	// quotaQueries is how many queries are used to choose the quotas.
	quotaQueries = 1000
	// minRelevant is the fewest held-out links among the candidates for which a network is trained.
	minRelevant = 50
	// A graph with at most maxResummarized links is summarized again in each round. The stored summary has seen the
	// held-out edges. That leaks them into the SVD features on a small graph, but hardly on a large one.
	maxResummarized = 600_000
	// If a round holds out less than negligibleShare of the edges, its statistics serve as the final ones.
	negligibleShare = 0.03

	progressStage = "recommender"
)

// TrainingBytes estimates the memory that Train needs, but for the arrays in the graph's Area.
func TrainingBytes(nodes, links int, timed bool) int {
	const nodeBytes, pairsPerExample, summarizing = 160, 36, 40
	factors, examples := 4*min(maxNumbers, 2*maxRank*nodes), maxExamples
	if timed {
		examples += maxSessions
	}
	pairs := min(examples, maxRounds*links) * pairsPerExample
	cached := min(nodes*min(600+factors/max(nodes, 1)*5, 2400), maxCachedBytes)
	return min(links, maxResummarized)*summarizing + nodes*nodeBytes + 3*factors + pairs*4*featureCount + cached
}

// Train returns the model of a graph. The result depends on nothing but the graph.
func Train(ctx context.Context, w *TrainingGraph, threads int, report progress.Func) (*Model, error) {
	m, examples, err := makeExamples(ctx, w, threads, report)
	if err != nil {
		return nil, err
	}
	m.Scorer, err = trainScorer(ctx, examples)
	if err != nil {
		return nil, err
	}
	report.Report(progressStage, maxExamples, maxExamples)
	return m, nil
}

// makeExamples returns a model that lacks only its Scorer, and the examples to train that on.
func makeExamples(ctx context.Context, w *TrainingGraph, threads int, report progress.Func) (m *Model, examples []example, err error) {
	w = new(*w)
	w.Types = markCounted(w)
	t := &trainer{full: w, history: newHistory(w), threads: threads}
	for round := 0; round < maxRounds && t.asked < maxExamples*3/4; round++ {
		report.Report(progressStage, t.asked, maxExamples)
		m, err = t.round(ctx, round)
		if err != nil {
			return nil, nil, err
		}
	}
	if m == nil {
		final := *w
		if w.Links.Len() <= maxResummarized && w.hasDislikes() {
			final.Supernodes = nil // the stored summary lacks the dislikes, which the rounds' summaries had
		}
		m, err = precompute(ctx, &final, threads)
		if err != nil {
			return nil, nil, err
		}
	}
	m.Quotas = t.quotas
	return m, t.examples, nil
}

// A trainer collects examples over some rounds.
type trainer struct {
	full     *TrainingGraph
	history  *history
	threads  int
	quotas   Quotas
	examples []example
	asked    int // the examples that count toward maxExamples
}

// round holds out some edges, and adds the examples that ask for them. It returns its model if that may serve as the final one.
func (t *trainer) round(ctx context.Context, round int) (*Model, error) {
	w, area := t.full, t.full.Area.Part()
	defer area.Close()
	wanted := maxExamples - t.asked
	if round == 0 && w.Now != NoTime {
		wanted = maxExamples * 2 / 3 // leaves some for a round with stale statistics
	}
	rest, queries, err := holdOut(w, t.history, round, wanted, area)
	if err != nil {
		return nil, err
	}
	if w.Links.Len() <= maxResummarized {
		rest.Supernodes = nil
	}
	known := rest
	if round%2 == 1 { // teaches the network how far to trust stale statistics
		known, err = rest.earlier()
		if err != nil {
			return nil, err
		}
	}
	m, err := precompute(ctx, known, t.threads)
	if err != nil {
		return nil, err
	}
	g := newTrainingView(rest)
	if round == 0 {
		t.quotas, err = tuneQuotas(ctx, m, g, queries[:min(len(queries), quotaQueries)], t.threads)
		if err != nil {
			return nil, err
		}
	}
	m.Quotas = t.quotas
	for _, q := range queries {
		if !q.extra {
			t.asked++
		}
	}
	first := len(t.examples)
	t.examples = append(t.examples, make([]example, len(queries))...)
	err = eachQuery(ctx, m, g, len(queries), t.threads, func(s *Search, i int) { t.examples[first+i] = s.makeExample(queries[i], w, first+i) })
	if err != nil || w.Now != NoTime || w.terms != nil || float64(rest.Links.Len()) < (1-negligibleShare)*float64(w.Links.Len()) {
		return nil, err
	}
	return m, nil
}

// precompute returns a model with its statistics, SVD and regression, but without quotas and networks.
func precompute(ctx context.Context, w *TrainingGraph, threads int) (*Model, error) {
	stats, kinds := collectStats(w)
	m := &Model{Types: w.Types, Stats: stats, Vocabulary: w.vocabulary, TermIndexes: indexTerms(w, kinds)}
	m.weighTypes()
	supernodes := w.Supernodes
	if supernodes == nil {
		result, err := summarize.Summarize(ctx, w.undirected(), summarize.Options{Threads: threads})
		if err != nil {
			return nil, err
		}
		supernodes = result.Partition.Supernode
	}
	var err error
	m.SVD, err = factorize(ctx, w, &m.Stats, kinds, supernodes, threads)
	if err != nil {
		return nil, err
	}
	m.Regression, err = regress(ctx, w, &m.Stats, kinds, threads)
	return m, err
}

func eachQuery(ctx context.Context, m *Model, g *trainingView, n, threads int, answer func(s *Search, i int)) error {
	const grain = 16
	return parallel.For(ctx, threads, n, grain, func(_, lo, hi int) {
		s := m.NewSearch(g, m.Present(g.full.Now, g.driftFrom(m)))
		defer s.Release()
		for i := lo; i < hi; i++ {
			answer(s, i)
		}
	})
}

func tuneQuotas(ctx context.Context, m *Model, g *trainingView, queries []query, threads int) (Quotas, error) {
	places := make([][]Quotas, len(queries))
	err := eachQuery(ctx, m, g, len(queries), threads, func(s *Search, i int) { places[i] = s.places(queries[i]) })
	quotas := chooseQuotas(slices.Concat(places...))
	if m.Vocabulary.Nodes > 0 { // a new node has no other sources, or is in no other
		const least = 8
		for _, source := range []int{termsSource, newSource, borrowedSource, popularSource} {
			quotas[source] = max(quotas[source], least)
		}
	}
	return quotas, err
}

func trainScorer(ctx context.Context, examples []example) (s Scorer, err error) {
	const sampleSize = 10_000
	pairs, relevant := 0, 0
	for _, t := range examples {
		for _, row := range t.rows {
			pairs++
			if row.Label == perceptron.Relevant {
				relevant++
			}
		}
	}
	if relevant < minRelevant {
		return s, nil
	}
	var sample []*features
	for i := 0; i < len(examples); i += 1 + pairs/sampleSize {
		for j := range examples[i].pairs {
			sample = append(sample, &examples[i].pairs[j])
		}
	}
	s.Inputs = chooseInputs(sample)
	groups := make([]perceptron.Group, len(examples))
	var dislikeGroups []perceptron.Group
	dislikes := 0
	for i, t := range examples {
		group := perceptron.Group{Rows: t.rows, Inputs: make([]float32, 0, len(t.rows)*(1+len(s.Inputs)))}
		for j, c := range t.contexts {
			if !slices.Contains(s.Contexts, c) {
				s.Contexts = append(s.Contexts, c)
			}
			group.Inputs, group.Rows[j].Context = s.encode(group.Inputs, &t.pairs[j]), slices.Index(s.Contexts, c)
		}
		if len(t.liked)+len(t.disliked) > 0 {
			dislikeGroups, dislikes = append(dislikeGroups, s.dislikeGroup(&t)), dislikes+len(t.disliked)
		}
		groups[i], examples[i] = group, example{}
	}
	if dislikes >= minRelevant {
		s.Dislikes, err = perceptron.Train(ctx, dislikeGroups, 1+len(s.Inputs), len(s.Contexts))
		if err != nil {
			return s, err
		}
	}
	s.Network, err = perceptron.Train(ctx, groups, 1+len(s.Inputs), len(s.Contexts))
	return s, err
}
