package predict

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/analysis/classify"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// maxScored bounds the validation nodes that are scored, which then measure accuracy to a third of a point.
const maxScored = 20_000

const vectorsPart, treesPart = "vectors", "trees"

// loadTask reads what a classifier learns from, within the budget. Only a pooled one reads features and relations.
func loadTask(ctx context.Context, r *model.Reader, pooled bool, threads int) (*task, error) {
	loaded, err := r.Load(ctx)
	if err != nil {
		return nil, err
	}
	v, nodes := r.View, loadNodes(ctx, r.View)
	t, err := newTask(loaded, nodes, threads)
	if err = cmp.Or(v.Err(), err); err != nil {
		return nil, err
	}
	t.removals, t.vectorInput, t.progress = v.Head().Removals, vectorInputOf(r), r.Env.Reporter.For(ctx)
	t.progress.Report("classify", 0, 0)
	rows, properties := new(model.FeatureRows), map[uint32]string{}
	if pooled {
		named := exact
		named.Name = func(index uint32, property, _ string) { properties[index] = property }
		rows, t.relations = loadFeatures(ctx, v, named), relationsOf(v)
	}
	if err := r.CheckMemory("classifying", t.sourceBytes(v, rows)+t.bytes(rows, pooled)); err != nil {
		if pooled {
			err = fmt.Errorf("%w; to classify by the vectors alone, which takes less, name the model %s", err, r.Model.Settings.Model)
		}
		return nil, err
	}
	t.source = t.inMemory(ctx, v, loaded.Graph, nodes, rows)
	t.columns, err = newColumns(ctx, rows.Sparse, properties, len(t.classes), threads)
	if err == nil && t.columns != nil {
		t.reduced, err = t.table(ctx, len(nodes), func(node int) []float32 { return t.columns.reduce(t.source.features(uint32(node))) })
	}
	return t, cmp.Or(v.Err(), ctx.Err(), err)
}

// vectorInputOf says what a reader's vectors are made of.
func vectorInputOf(r *model.Reader) string {
	switch s := r.Model.Settings; {
	case !s.UsesFeatures():
		return "place in the graph"
	case s.Untrained() || r.View.Head().Edges == 0:
		return "features"
	}
	return "features and place in the graph"
}

// sourceBytes estimates the memory of what inMemory takes, apart from the graph.
func (s *scheme) sourceBytes(v *store.View, rows *model.FeatureRows) int {
	const nodeBytes, linkBytes = 128, 8 // a record with a label
	bytes := nodeBytes*v.Head().Nodes + 8*len(rows.Values)
	if s.relations != nil {
		bytes += 24*v.Head().Nodes + 2*linkBytes*v.Types().Total(v.Head())
	}
	return bytes
}

// bytes estimates the memory of the training, apart from its source.
func (t *task) bytes(rows *model.FeatureRows, pooled bool) int {
	const optimizerCopies = 2 * 40 // float64 copies of the weights in L-BFGS's history
	order, classes, learned := len(t.ids), len(t.classes), min(len(t.training), maxLearned)
	eachFold := 4*(t.Dim+1+classes)*(learned+optimizerCopies*classes) + 4*classify.BlockRows*classes
	held := (56+24*(1+maxFolds))*order + 4*len(t.Graph.Targets)
	if t.smooths() {
		held += 4 * 5 * order * classes
	}
	signals := 1 + maxKinds + classes // the columns of a node's row in the trees' tables
	if len(rows.Values) > 0 {
		columns := min(rows.Cols, len(rows.Values), maxColumns, maxWeights/classes)
		eachFold = max(eachFold, 4*(optimizerCopies*columns+learned)*classes+16*len(rows.Values)*learned/order)
		held += 4 * min(columns, maxAxes) * 3 * (order + columns)
		signals += min(columns, fewColumns) + (maxFolds+1)*classes
	}
	if pooled && t.growsTrees() {
		held += 4*2*order*signals + 5*learned*(ownColumns+(4+len(t.relations))*min(signals, 4*classes+fewColumns))
	}
	return held + min(parallel.Threads(t.threads), maxFolds)*eachFold
}

// trainParts trains each part that the graph allows, and gives it its default weight.
func (t *task) trainParts(ctx context.Context, pooled bool) (parts []part, err error) {
	vectors, held, err := t.trainLinear(ctx, t.Dim, func(node uint32, vector []float32) { t.Restore(node, vector) })
	parts = []part{{learner: vectors, name: vectorsPart, weight: 1, held: held}}
	if err != nil || !pooled {
		return parts, err
	}
	var own *regression
	var byFold []*regression
	if t.columns != nil {
		convolved, held, err := t.trainConvolution(ctx)
		if err != nil {
			return nil, err
		}
		parts[0].weight = 0.5
		parts = append(parts, part{learner: convolved, name: "convolution", weight: 1, held: held})
		own, byFold, held, err = t.trainRegression(ctx)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part{learner: own, name: "features", weight: 0.5, held: held})
	}
	if t.growsTrees() {
		trees, held, err := t.trainTrees(ctx, own, byFold)
		return append(parts, part{learner: trees, name: treesPart, held: held}), err
	}
	return parts, nil
}

// train trains the parts, pools them, and measures the result.
func (t *task) train(ctx context.Context, pooled bool) (*Classifier, error) {
	parts, err := t.trainParts(ctx, pooled)
	if err != nil {
		return nil, err
	}
	c := &Classifier{scheme: *t.scheme, pool: t.newPool(ctx, parts), threshold: noThreshold}
	scored := c.held()
	if t.columns == nil && !scored.beats(parts[0].held) { // without features, the vectors are the default
		c.pool, scored = t.newPool(ctx, parts[:1]), parts[0].held
	}
	if !slices.ContainsFunc(c.parts, func(p part) bool { return p.name == treesPart }) {
		c.relations = nil
	}
	for i := range c.parts {
		c.parts[i].held = nil
	}
	if c.multiLabel {
		c.threshold = scored.bestThreshold()
	}
	if len(t.validation) > 0 {
		scored = t.validate(ctx, c)
	}
	c.inputs, c.report = c.importantInputs(), embed.TrainingReport{
		Classes: len(c.classes), TrainingNodes: len(t.training), ValidationNodes: len(scored.classes),
		HeldOut: len(t.validation) == 0 && len(scored.classes) > 0, Accuracy: scored.microF1(c.threshold),
	}
	if c.binary() {
		rarer := uint32(1)
		if t.frequencies()[0] < t.frequencies()[1] {
			rarer = 0
		}
		if curve, members := scored.curve(rarer); members > 0 && members < len(scored.classes) {
			c.report.Positive, c.report.ROCAUC, c.report.AveragePrecision = c.classes[rarer], curve.AUC, curve.AveragePrecision
		}
	}
	return c, ctx.Err()
}

// validate scores validation nodes, evenly spaced if there are too many.
func (t *task) validate(ctx context.Context, c *Classifier) *outcomes {
	scored, count := &outcomes{}, min(len(t.validation), maxScored)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		node := t.validation[i*len(t.validation)/count]
		labels := t.source.node(node).Labels
		scored.add(c.probabilities(t.trainingSubject(node)), c.classesOf(labels), len(labels))
	}
	return scored
}
