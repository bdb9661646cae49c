package predict

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query/internal/analysis/boost"
)

const (
	// Trees need minTreeNodes held-out nodes. Their inputs, and so their time, grow with the classes.
	minTreeNodes, maxTreeClasses = 50, 32

	// Of a wide table, the first round reads a node's ownColumns commonest columns. Both rounds read, of the node and
	// its neighbours, leadingAxes axes and leadingMeasurements measurements.
	ownColumns, leadingAxes, leadingMeasurements = 256, 16, 8
	leadingDims                                  = 16 // of the model's vector
	maxKinds                                     = 8
)

// trees are boosted trees in two rounds, each with a forest for each fold.
//
// The first round reads no label: only a node's features, degree and vector, and statistics of its neighbours'. The
// second adds statistics of the neighbours' labels, and of the guesses of the first round and of the regression.
// In training, the guesses and the labels two steps away come from the fold that holds the node out. Otherwise
// they would echo its own label.
type trees struct {
	*scheme
	kinds       []string
	described   *signal
	regression  *regression // nil without features, as first and guesses are
	first, last []*boost.Forest
	guesses     *signal
	labels      dense.Matrix
}

// ownSignal returns the numbers that describe a node to its neighbours.
func (t *trees) ownSignal(d *description, names *[]string) []float32 {
	r := inputRow{names: names}
	r.put("degree", nil, float32(math.Log1p(float64(d.degree))))
	for _, kind := range t.kinds {
		r.put("kind", nil, 0)
		if kind == d.kind {
			r.values[len(r.values)-1] = 1
		}
	}
	switch c := t.columns; {
	case c == nil:
	case c.narrow():
		r.put("", c.names, d.reduced...)
	default:
		r.put("", c.axisNames, d.reduced[:leadingAxes]...)
		var row dense.Sparse
		c.appendRow(&row, d.features)
		measurements := make([]float32, min(c.measurements, leadingMeasurements))
		copy(measurements, row.Values)
		r.put("", c.names, measurements...)
	}
	return r.values
}

// putUnlabelled adds the inputs of both rounds.
func (t *trees) putUnlabelled(r *inputRow, s *subject) {
	r.put("", t.described.names, t.ownSignal(&s.description, nil)...)
	r.put("degree", nil, float32(math.Log1p(s.weight)))
	r.put(t.vectorInput, nil, dense.Normalize(slices.Clone(s.vector))[:min(len(s.vector), leadingDims)]...)
	for i, group := range s.related {
		r.put(t.relations[i].name, []string{" degree"}, float32(len(group)))
	}
	t.putAround(r, t.described, s)
}

// firstInputs returns the inputs of the first round, given those of both.
func (t *trees) firstInputs(r inputRow, s *subject) []float32 {
	r.values = slices.Clip(r.values)
	if c := t.columns; !c.narrow() {
		own := make([]float32, min(c.common, ownColumns))
		for i, index := range s.features.Indices {
			if column, kept := c.place[index]; kept && int(column) < len(own) {
				own[column] = s.features.Values[i]
			}
		}
		r.put("", c.names, own...)
	}
	return r.values
}

// lastInputs returns the inputs of the second round, given those of both.
func (t *trees) lastInputs(r inputRow, s *subject, guess []float32) []float32 {
	if t.guesses != nil {
		r.put(ownGuess, nil, guess...)
		t.putAround(&r, t.guesses, s)
	}
	t.putLabels(&r, t.labels, s)
	return r.values
}

const ownGuess = "own guess"

func (t *trees) average(forests []*boost.Forest, inputs []float32) []float32 {
	mean, one := make([]float32, len(t.classes)), make([]float32, len(t.classes))
	for _, f := range forests {
		f.Probabilities(one, inputs)
		simd.Axpy(1/float32(len(forests)), one, mean)
	}
	return mean
}

func (t *trees) guess(forests []*boost.Forest, r *regression, inputs []float32, s *subject) []float32 {
	return append(t.informative(t.average(forests, inputs)), t.informative(r.of(s.features))...)
}

func (t *trees) probabilities(s *subject) []float32 {
	var r inputRow
	var guess []float32
	t.putUnlabelled(&r, s)
	if t.guesses != nil {
		guess = t.guess(t.first, t.regression, t.firstInputs(r, s), s)
	}
	return t.average(t.last, t.lastInputs(r, s, guess))
}

// importance is the held-out gain of the splits on each input. That of the node's own guess goes to the first round's inputs.
func (t *trees) importance() map[string]float64 {
	blank := &subject{vector: make([]float32, t.dim), related: make([][]neighbor, len(t.relations))}
	if t.columns != nil {
		blank.reduced = t.columns.reduce(blank.features)
	}
	gainsOf := func(forests []*boost.Forest, put func(inputRow)) map[string]float64 {
		r := inputRow{names: new([]string)}
		t.putUnlabelled(&r, blank)
		put(r)
		gains, byName := make([]float64, len(*r.names)), map[string]float64{}
		for _, f := range forests {
			f.AddGains(gains)
		}
		for input, name := range *r.names {
			byName[name] += gains[input]
		}
		return byName
	}
	gains := gainsOf(t.last, func(r inputRow) { t.lastInputs(r, blank, make([]float32, t.guessWidth())) })
	if t.guesses != nil {
		addShares(gains, gainsOf(t.first, func(r inputRow) { t.firstInputs(r, blank) }), max(gains[ownGuess], 0))
		delete(gains, ownGuess)
	}
	return gains
}

func (s *scheme) guessWidth() int { return 2 * len(s.informative(make([]float32, len(s.classes)))) }

func (t *task) growsTrees() bool {
	return len(t.folds) > 0 && len(t.folds)*len(t.folds[0].held) >= minTreeNodes && len(t.classes) <= maxTreeClasses
}

// commonKinds returns the commonest kinds, if there are several.
func (t *task) commonKinds() []string {
	counts := map[string]int{}
	for node, id := range t.ids {
		if id != "" {
			counts[t.source.node(uint32(node)).Kind]++
		}
	}
	if len(counts) < 2 {
		return nil
	}
	kinds := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return kinds[:min(len(kinds), maxKinds)]
}

// table returns a matrix with a row for each of count items.
func (t *task) table(ctx context.Context, count int, row func(i int) []float32) (dense.Matrix, error) {
	m := dense.New(count, len(row(0)))
	return m, parallel.For(ctx, t.threads, count, blockNodes, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			copy(m.Row(i), row(i))
		}
	})
}

// trainTrees takes the regression of each fold, if there are features.
func (t *task) trainTrees(ctx context.Context, final *regression, byFold []*regression) (learner, *outcomes, error) {
	tr, names := &trees{scheme: t.scheme, kinds: t.commonKinds(), regression: final}, []string(nil)
	own, err := t.table(ctx, len(t.ids), func(node int) []float32 { return tr.ownSignal(new(t.description(uint32(node))), nil) })
	if err != nil {
		return nil, nil, err
	}
	tr.ownSignal(new(t.description(0)), &names)
	tr.described = t.newSignal(own, names...)
	tr.described.ofNewer = func(d *description) []float32 { return tr.ownSignal(d, nil) }

	samples, nodes := boost.Samples{Classes: len(t.classes), MultiLabel: t.multiLabel}, []uint32(nil)
	for i, f := range t.folds {
		for _, node := range f.held {
			nodes, samples.Labels, samples.Folds = append(nodes, node), append(samples.Labels, t.known[node]), append(samples.Folds, i)
		}
	}
	var guesses []dense.Matrix
	if final != nil {
		guesses, err = t.firstRound(ctx, tr, samples, nodes, byFold)
	}
	for i := 0; i < len(t.folds) && err == nil; i++ {
		var inputs dense.Matrix
		inputs, err = t.foldInputs(ctx, *tr, i, guesses)
		samples.Inputs = dense.Matrix{Rows: len(nodes), Cols: inputs.Cols, Data: append(samples.Inputs.Data, inputs.Data...)}
	}
	if err == nil {
		t.progress.Report("classify", 0, 0)
		tr.last, err = boost.Fit(ctx, samples, t.threads)
	}
	if err != nil {
		return nil, nil, err
	}
	tr.labels = t.labelTable(t.known)
	if final != nil {
		for _, other := range guesses[1:] {
			simd.Axpy(1, other.Data, guesses[0].Data)
		}
		simd.Scale(1/float32(len(guesses)), guesses[0].Data)
		tr.guesses = t.newSignal(guesses[0], guessNames...)
	}
	return tr, t.outcomesOf(t.judging(), func(fold, row int, _ uint32) []float32 {
		return tr.average(tr.last[fold:fold+1], samples.Inputs.Row(row))
	}), nil
}

var guessNames = []string{"predicted labels"}

// firstRound fits the first forests, and returns each fold's guesses for every node.
func (t *task) firstRound(ctx context.Context, tr *trees, samples boost.Samples, nodes []uint32, byFold []*regression) (guesses []dense.Matrix, err error) {
	inputsOf := func(node uint32) ([]float32, *subject) {
		r, s := inputRow{}, t.trainingSubject(node)
		tr.putUnlabelled(&r, s)
		return tr.firstInputs(r, s), s
	}
	samples.Inputs, err = t.table(ctx, len(nodes), func(i int) []float32 { inputs, _ := inputsOf(nodes[i]); return inputs })
	if err == nil {
		tr.first, err = boost.Fit(ctx, samples, t.threads)
	}
	if err != nil {
		return nil, err
	}
	for range t.folds {
		guesses = append(guesses, dense.New(len(t.ids), t.guessWidth()))
	}
	return guesses, parallel.For(ctx, t.threads, len(t.ids), blockNodes, func(_, lo, hi int) {
		for node := lo; node < hi; node++ {
			inputs, s := inputsOf(uint32(node))
			for fold, table := range guesses {
				copy(table.Row(node), tr.guess(tr.first[fold:fold+1], byFold[fold], inputs, s))
			}
		}
	})
}

// foldInputs returns the second round's inputs for the nodes that a fold holds out.
func (t *task) foldInputs(ctx context.Context, tr trees, fold int, guesses []dense.Matrix) (dense.Matrix, error) {
	held := t.folds[fold].held
	tr.labels = t.labelTable(t.folds[fold].known)
	if guesses != nil {
		tr.guesses = t.newSignal(guesses[fold], guessNames...)
	}
	return t.table(ctx, len(held), func(i int) []float32 {
		r, s, guess := inputRow{}, t.trainingSubject(held[i]), []float32(nil)
		if guesses != nil {
			guess = guesses[fold].Row(int(held[i]))
		}
		tr.putUnlabelled(&r, s)
		return tr.lastInputs(r, s, guess)
	})
}
