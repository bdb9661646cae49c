package gnn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/embed/internal/scale"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// sage is GraphSAGE. Every layer but the last has a ReLU, a vector is the last at unit length, and
// the class scores are linear in it.
type sage struct {
	weights
	settings     embed.Settings
	scaler       *scale.Scaler
	aggregators  []aggregator
	biases       []*expr
	head, offset *expr // nil without classes
}

func newSage(settings embed.Settings, s *scale.Scaler, classes int) *sage {
	m, in := &sage{settings: settings, scaler: s}, len(s.Columns)
	for range settings.Layers {
		m.aggregators = append(m.aggregators, m.newAggregator(settings.Aggregator, in, settings.Dim))
		m.biases, in = append(m.biases, m.bias(settings.Dim)), settings.Dim
	}
	if classes > 0 {
		m.head, m.offset = m.matrix(settings.Dim, classes), m.bias(classes)
	}
	return m
}

// embed returns the vectors of some different nodes.
func (m *sage) embed(s sampler, nodes []uint32, n *dropoutSource) *expr {
	return m.forward(s.batch(nodes, m.settings, len(m.scaler.Columns)), n)
}

func (m *sage) forward(b batch, n *dropoutSource) *expr {
	inputDrop := n.at(0)
	project := func(weight *expr) *expr { return spreadDropping(b.input, inputDrop, weight) }
	last := len(m.aggregators) - 1
	for layer, aggregate := range m.aggregators[:last] {
		hidden := activate(aggregate(b.neighbors[layer], project), m.biases[layer], tensor.ReLU, n.at(layer+1))
		project = func(weight *expr) *expr { return mul(hidden, weight) }
	}
	return normalize(addBias(m.aggregators[last](b.neighbors[last], project), m.biases[last]))
}

func (m *sage) scores(vectors *expr) *expr { return addBias(mul(vectors, m.head), m.offset) }

// sageTrainer trains on the summary, in which a supernode has the mean of its members' features
// and is its own neighbour as far as they are each other's.
type sageTrainer struct {
	*sage
	task    *task
	summary sampler
	random  *rand.Rand
	noise   *dropoutSource
}

func newSageTrainer(t *task) *sageTrainer {
	source := sample.New(t.Settings.Seed, batchStream)
	tr := &sageTrainer{sage: newSage(t.Settings, t.scaler, len(t.classes)), task: t, random: rand.New(&source), noise: newDropoutSource(t.Settings)}
	pooling := selection(t.Data.Partition.Supernode, t.Data.Partition.Count).Transpose()
	for p := range pooling.Rows {
		_, shares := pooling.Row(p)
		for at := range shares {
			shares[at] /= float32(len(shares))
		}
	}
	pooled := product(pooling, t.features)
	t.features = dense.Sparse{}
	tr.summary = sampler{
		neighbors: t.Summary.Neighbors,
		features: func(input *sparseRows, p uint32) {
			indices, values := pooled.Row(int(p))
			input.Indices, input.Values = append(input.Indices, indices...), append(input.Values, values...)
			input.endRow()
		},
		random: func(uint32, int) sample.Random { return sample.New(source.Uint64(), 0) },
	}
	return tr
}

// batches returns the steps of an epoch, and the function that gives each step its share of the examples.
func batches(examples []uint32, size int, random *rand.Rand) (steps int, share func(step int) []uint32) {
	steps = (len(examples) + size - 1) / size
	return steps, func(step int) []uint32 {
		if step == 0 {
			random.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
		}
		return examples[step*len(examples)/steps : (step+1)*len(examples)/steps]
	}
}

// supervisedLoss takes each training node's scores from its supernode.
func (tr *sageTrainer) supervisedLoss(nodes []uint32) *expr {
	supernodes, places := newNumbering(nil), make([]uint32, len(nodes))
	for i, node := range nodes {
		places[i] = supernodes.number(tr.task.Data.Partition.Supernode[node])
	}
	scores := tr.scores(tr.embed(tr.summary, supernodes.nodes, tr.noise))
	return crossEntropy(pick(places, scores), constant(tr.task.targets(nodes)), tr.task.link)
}

// unsupervisedLoss is −log σ(z_u·z_v) − Σ log σ(−z_u·z_n), for v a short walk from u and negatives n.
// The products are sharpened, as those of unit vectors could not bring σ near 0 or 1.
func (tr *sageTrainer) unsupervisedLoss(starts []uint32, negatives sample.Alias) *expr {
	const sharpness = 5
	random, g := sample.New(tr.random.Uint64(), 0), tr.task.Summary
	shared := make([]uint32, max(tr.settings.Negatives, len(starts)/4)) // few nodes serve as everyone's negatives
	for i := range shared {
		shared[i] = negatives.Draw(&random)
	}
	var left, right []uint32
	targets := dense.New(len(starts)*(1+tr.settings.Negatives), 1)
	for _, u := range starts {
		v := u
		for range 1 + random.IntN(walkLength) {
			v = step(g, v, &random)
		}
		targets.Data[len(left)] = 1
		left, right = append(left, u), append(right, v)
		for range tr.settings.Negatives {
			left, right = append(left, u), append(right, shared[random.IntN(len(shared))])
		}
	}
	nodes := newNumbering(nil)
	left, right = nodes.numberAll(left), nodes.numberAll(right)
	vectors := tr.embed(tr.summary, nodes.nodes, tr.noise)
	adder := dense.Matrix{Rows: vectors.cols, Cols: 1, Data: slices.Repeat([]float32{sharpness}, vectors.cols)}
	return crossEntropy(mul(hadamard(pick(left, vectors), pick(right, vectors)), constant(adder)), constant(targets), tensor.Logistic)
}

const walkLength = 3

// step returns a neighbour of u, drawn by weight.
func step(g *csr.Graph, u uint32, random *sample.Random) uint32 {
	targets, weights := g.Neighbors(u)
	left := random.Float64() * g.Degree(u)
	for i, v := range targets {
		left -= csr.Weight(weights, i)
		if left < 0 {
			return v
		}
	}
	return targets[len(targets)-1]
}

func (tr *sageTrainer) trainingPlan(s *session) (trainingPlan, error) {
	t := tr.task
	plan := trainingPlan{settings: t.Settings, progress: t.Progress, weights: &tr.weights}
	examples, loss := slices.Clone(t.training), tr.supervisedLoss
	if !t.Settings.Supervised() {
		examples = slices.DeleteFunc(upTo(t.Summary.Order()), func(p uint32) bool { return t.Summary.Len(p) == 0 })
		if len(examples) == 0 {
			return plan, fmt.Errorf("%w: the unsupervised loss learns from edges, and the graph has none", limits.ErrInvalid)
		}
		volumes := t.Summary.Degrees()
		for p, volume := range volumes {
			volumes[p] = math.Pow(volume, 0.75)
		}
		negatives := sample.NewAlias(volumes)
		loss = func(starts []uint32) *expr { return tr.unsupervisedLoss(starts, negatives) }
	}
	steps, share := batches(examples, t.Settings.Batch, tr.random)
	plan.examples, plan.steps, plan.loss = len(examples), steps, func(step int) *expr { return loss(share(step)) }
	if len(t.validation) > 0 { // as a read would, on the real graph
		scores := tr.scores(tr.embed(readingSampler(t.Data.Neighborhoods(), tr.scaler, t.Settings.Seed), t.validation, nil))
		targets := t.targets(t.validation)
		plan.validate = func() validationScore { return t.grade(s.evaluate(scores)[0], targets) }
	}
	return plan, nil
}

// storedSage is the msgpack record in Network.Weights. Its names, and the order in which newSage
// makes the weights, are part of the disk format.
type storedSage struct {
	Scaler  scale.Scaler `msgpack:"scaler"`
	Weights [][]float32  `msgpack:"weights"`
}

func trainSage(ctx context.Context, s *session, t *task) (trained embed.Trained, err error) {
	tr := newSageTrainer(t)
	plan, err := tr.trainingPlan(s)
	if err != nil {
		return trained, err
	}
	trained.Report, err = s.learn(ctx, plan)
	if err != nil {
		return trained, err
	}
	if err := s.fetch(&tr.weights); err != nil {
		return trained, err
	}
	stored := storedSage{Scaler: *t.scaler}
	for _, w := range tr.all {
		stored.Weights = append(stored.Weights, w.leaf.Data)
	}
	trained.Network.Weights, err = msgpack.Marshal(&stored)
	return trained, err
}

var errWrongShape = errors.New("they do not have the shapes that its settings imply")

func newEncoder(settings embed.Settings, network *embed.Network) (embed.Encoder, error) {
	var stored storedSage
	if err := msgpack.Unmarshal(network.Weights, &stored); err != nil {
		return nil, err
	}
	m := newSage(settings, &stored.Scaler, len(network.Classes))
	if len(stored.Scaler.Columns) == 0 || !slices.EqualFunc(m.all, stored.Weights, func(w *expr, data []float32) bool { return w.len() == len(data) }) {
		return nil, errWrongShape
	}
	for i, w := range m.all {
		w.leaf.Data = stored.Weights[i]
	}
	return func(graph embed.Neighborhoods, nodes []uint32) (vectors, scores dense.Matrix) {
		s := newSession(tensor.NewCPU(1), "")
		for _, w := range m.all {
			s.tables[w.leaf] = tensor.Host(w.leaf.Matrix) // shared, not copied
		}
		root := m.embed(readingSampler(graph, m.scaler, settings.Seed), nodes, nil)
		if m.head == nil {
			return s.evaluate(root)[0], dense.Matrix{}
		}
		results := s.evaluate(root, m.scores(root))
		return results[0], results[1]
	}, nil
}
