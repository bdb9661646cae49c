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
	// mostTrials is enough for a network this small. A small graph gets there in several rounds of hiding.
	mostTrials = 6500
	mostRounds = 4
	// scouts is how many questions set the quotas.
	scouts = 300
	// leastWinners is how many hidden links the pools must hold for a network to be worth more than the prior.
	leastWinners = 50
	// mostResummarized bounds the links of a graph that each round summarizes anew. The stored summary has seen
	// the hidden edges, which flatters the sketches on a small graph and hardly does on a large one.
	mostResummarized = 600_000
	// negligibleShare is a share of the edges that the model can do without.
	negligibleShare = 0.03
)

// FitBytes estimates the memory that a fit takes beside its Whole, whose links take linkBytes each.
func FitBytes(nodes, links, linkBytes int) int {
	const nodeBytes, pairsPerTrial, summarizing = 120, 50, 40
	factors := 4 * min(mostNumbers, 2*mostRank*nodes)
	trials := min(mostTrials, mostRounds*links) * pairsPerTrial * 4 * termCount
	portraits := min(nodes, mostTrials*pairsPerTrial) * (400 + factors/max(nodes, 1)*5)
	return links*(linkBytes+8) + min(links, mostResummarized)*summarizing + nodes*nodeBytes + 3*factors + trials + min(portraits, 2400*nodes)
}

// Fit returns the model of a graph. It depends on nothing but the graph.
func Fit(ctx context.Context, w *Whole, threads int, report progress.Func) (*Model, error) {
	var trials []trial
	var m *Model
	var quotas Quotas
	for round := 0; round < mostRounds && len(trials) < mostTrials*3/4; round++ {
		report.Report("fit", len(trials), mostTrials)
		rest, questions := hide(w, round, mostTrials-len(trials))
		if w.Links.Len() <= mostResummarized {
			rest.Supernodes = nil
		}
		described := rest
		if round%2 == 1 { // so that the network learns how far to trust a model that events have overtaken
			described = rest.earlier()
		}
		var err error
		if m, err = describe(ctx, described, threads); err != nil {
			return nil, err
		}
		g := newMemory(rest)
		if round == 0 {
			if quotas, err = scout(ctx, m, g, questions[:min(len(questions), scouts)], threads); err != nil {
				return nil, err
			}
		}
		m.Quotas = quotas
		first := len(trials)
		trials = append(trials, make([]trial, len(questions))...)
		err = eachQuestion(ctx, m, g, len(questions), threads, func(s *Survey, i int) { trials[first+i] = s.try(questions[i], w, first+i) })
		if err != nil {
			return nil, err
		}
		if w.Now != NoTime || float64(rest.Links.Len()) < (1-negligibleShare)*float64(w.Links.Len()) {
			m = nil
		}
	}
	scorer, err := train(ctx, trials)
	if err == nil && m == nil {
		m, err = describe(ctx, w, threads)
	}
	if err != nil {
		return nil, err
	}
	m.Quotas, m.Scorer = quotas, scorer
	report.Report("fit", mostTrials, mostTrials)
	return m, nil
}

// describe returns a model that lacks only what is learnt from hidden edges.
func describe(ctx context.Context, w *Whole, threads int) (*Model, error) {
	census, kinds := takeCensus(w)
	m := &Model{Types: w.Types, Census: census}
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
	if m.Spectrum, err = factorize(ctx, w, &m.Census, kinds, supernodes, threads); err != nil {
		return nil, err
	}
	m.Regression, err = regress(ctx, w, &m.Census, kinds, threads)
	return m, err
}

func eachQuestion(ctx context.Context, m *Model, g *memory, n, threads int, answer func(s *Survey, i int)) error {
	const grain = 16
	return parallel.For(ctx, threads, n, grain, func(_, lo, hi int) {
		s := m.Survey(g, m.Present(g.whole.Now, g.driftFrom(m)))
		defer s.Release()
		for i := lo; i < hi; i++ {
			answer(s, i)
		}
	})
}

func scout(ctx context.Context, m *Model, g *memory, questions []question, threads int) (Quotas, error) {
	places := make([][]Quotas, len(questions))
	err := eachQuestion(ctx, m, g, len(questions), threads, func(s *Survey, i int) { places[i] = s.places(questions[i]) })
	return chooseQuotas(slices.Concat(places...)), err
}

func train(ctx context.Context, trials []trial) (s Scorer, err error) {
	const sampleSize = 10_000
	pairs, winners := 0, 0
	for _, t := range trials {
		for _, row := range t.rows {
			if pairs++; row.Part == perceptron.Winner {
				winners++
			}
		}
	}
	if winners < leastWinners {
		return s, nil
	}
	var sample []*terms
	for i := 0; i < len(trials); i += 1 + pairs/sampleSize {
		for j := range trials[i].pairs {
			sample = append(sample, &trials[i].pairs[j])
		}
	}
	s.Inputs = chooseInputs(sample)
	groups := make([]perceptron.Group, len(trials))
	var verdicts []perceptron.Group
	dislikes := 0
	for i, t := range trials {
		group := perceptron.Group{Rows: t.rows, Inputs: make([]float32, 0, len(t.rows)*(1+len(s.Inputs)))}
		for j, c := range t.contexts {
			if !slices.Contains(s.Contexts, c) {
				s.Contexts = append(s.Contexts, c)
			}
			group.Inputs, group.Rows[j].Context = s.encode(group.Inputs, &t.pairs[j]), s.context(c.Role, c.Kind)
		}
		if len(t.liked)+len(t.disliked) > 0 {
			verdicts, dislikes = append(verdicts, s.verdicts(&t)), dislikes+len(t.disliked)
		}
		groups[i], trials[i] = group, trial{}
	}
	if dislikes >= leastWinners {
		if s.Dislikes, err = perceptron.Train(ctx, verdicts, 1+len(s.Inputs), len(s.Contexts)); err != nil {
			return s, err
		}
	}
	s.Network, err = perceptron.Train(ctx, groups, 1+len(s.Inputs), len(s.Contexts))
	return s, err
}
