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

// TrainingBytes estimates the memory that Train needs in addition to its graph, whose links take linkBytes each.
func TrainingBytes(nodes, links, linkBytes int) int {
	const nodeBytes, pairsPerExample, summarizing = 120, 50, 40
	factors := 4 * min(maxNumbers, 2*maxRank*nodes)
	examples := min(maxExamples, maxRounds*links) * pairsPerExample * 4 * featureCount
	profiles := min(nodes, maxExamples*pairsPerExample) * (400 + factors/max(nodes, 1)*5)
	return links*(linkBytes+8) + min(links, maxResummarized)*summarizing + nodes*nodeBytes + 3*factors + examples + min(profiles, 2400*nodes)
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
	var quotas Quotas
	w = new(*w)
	w.Types = markCounted(w)
	past := newHistory(w)
	for round, asked := 0, 0; round < maxRounds && asked < maxExamples*3/4; round++ {
		report.Report(progressStage, asked, maxExamples)
		rest, queries := holdOut(w, past, round, maxExamples-asked)
		for _, q := range queries {
			if !q.extra {
				asked++
			}
		}
		if w.Links.Len() <= maxResummarized {
			rest.Supernodes = nil
		}
		known := rest
		if round%2 == 1 { // teaches the network how far to trust stale statistics
			known = rest.earlier()
		}
		m, err = precompute(ctx, known, threads)
		if err != nil {
			return nil, nil, err
		}
		g := newTrainingView(rest)
		if round == 0 {
			quotas, err = tuneQuotas(ctx, m, g, queries[:min(len(queries), quotaQueries)], threads)
			if err != nil {
				return nil, nil, err
			}
		}
		m.Quotas = quotas
		first := len(examples)
		examples = append(examples, make([]example, len(queries))...)
		err = eachQuery(ctx, m, g, len(queries), threads, func(s *Search, i int) { examples[first+i] = s.makeExample(queries[i], w, first+i) })
		if err != nil {
			return nil, nil, err
		}
		if w.Now != NoTime || w.terms != nil || float64(rest.Links.Len()) < (1-negligibleShare)*float64(w.Links.Len()) {
			m = nil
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
	m.Quotas = quotas
	return m, examples, nil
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
