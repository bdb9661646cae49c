package predict

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query/internal/analysis/classify"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

const (
	// maxLearned bounds the nodes that a regression learns from, past which it gains little. The others
	// still count as labelled neighbours.
	maxLearned = 20_000
	// blockNodes is how many nodes' inputs a goroutine holds at once.
	blockNodes = 256
)

// A task is a graph with its labels prepared for training. It holds no label of a test node.
type task struct {
	*model.Loaded
	*scheme
	source   *source
	reduced  dense.Matrix // by node: its features, if any are read
	threads  int
	progress progress.Func

	training   []uint32   // in a random order in which each label appears early
	known      [][]uint32 // the training nodes' classes, by node number
	folds      []fold
	validation []uint32 // these are only scored, once all is chosen
	walk       dense.Sparse
}

// newTask erases the labels of the test nodes.
func newTask(loaded *model.Loaded, nodes []store.Node, threads int) (*task, error) {
	data := &embed.Data{Labels: make([][]string, len(nodes)), Splits: make([]string, len(nodes))}
	for number := range nodes {
		if nodes[number].Split == "test" {
			nodes[number].Labels = nil
		}
		data.Labels[number], data.Splits[number] = nodes[number].Labels, nodes[number].Split
	}
	t := &task{Loaded: loaded, threads: threads, training: data.Training(), validation: data.Labelled("val"), known: make([][]uint32, len(nodes))}
	if len(t.training) == 0 {
		return nil, fmt.Errorf("%w; the training nodes are those of the split train or, if that is empty, those of no split", embed.ErrNoLabels)
	}
	labels := map[string]bool{}
	for _, node := range t.training {
		for _, label := range data.Labels[node] {
			labels[label] = true
		}
	}
	if len(labels) == 1 {
		return nil, fmt.Errorf("%w: every training node has the label %.200q, so every node would be given it; give some others another label",
			limits.ErrInvalid, data.Labels[t.training[0]][0])
	}
	if len(labels) > classify.MaxClasses {
		return nil, fmt.Errorf("%w: the training nodes have %d different labels, and a classifier can learn %d; with features, the model gcn can learn more",
			limits.ErrInvalid, len(labels), classify.MaxClasses)
	}
	t.scheme = &scheme{classes: slices.Sorted(maps.Keys(labels)), dim: loaded.Dim, split: data.Splits[t.training[0]], ids: loaded.IDs}
	for _, node := range t.training {
		t.known[node] = t.classesOf(data.Labels[node])
		t.multiLabel = t.multiLabel || len(t.known[node]) > 1
	}
	t.shuffle()
	t.folds = t.makeFolds()
	return t, nil
}

// shuffle orders the training nodes so that every stretch of them has each class in proportion.
func (t *task) shuffle() {
	random := sample.New(1, 0)
	rand.New(&random).Shuffle(len(t.training), func(i, j int) { t.training[i], t.training[j] = t.training[j], t.training[i] })
	sizes, seen, place := make([]int, len(t.classes)), make([]int, len(t.classes)), make([]int, len(t.known))
	for _, node := range t.training {
		sizes[t.known[node][0]]++
	}
	for _, node := range t.training {
		class := t.known[node][0]
		place[node] = seen[class] * len(t.training) / sizes[class]
		seen[class]++
	}
	slices.SortStableFunc(t.training, func(a, b uint32) int { return place[a] - place[b] })
}

// samples returns the labels of the nodes that a regression learns from, and those nodes.
func (t *task) samples(known [][]uint32) (samples classify.Samples, nodes []uint32) {
	samples = classify.Samples{Classes: len(t.classes), MultiLabel: t.multiLabel, Rough: true}
	for _, node := range t.training {
		if known[node] != nil && len(nodes) < maxLearned {
			nodes, samples.Labels = append(nodes, node), append(samples.Labels, known[node])
		}
	}
	return samples, nodes
}

// frequencies returns the share of the training nodes that each class has.
func (t *task) frequencies() []float32 {
	counts := make([]float32, len(t.classes))
	for _, node := range t.training {
		for _, class := range t.known[node] {
			counts[class]++
		}
	}
	simd.Scale(1/float32(len(t.training)), counts)
	return counts
}

func (t *task) description(node uint32) description {
	d := description{kind: t.source.node(node).Kind, degree: t.Graph.Len(node)}
	if t.columns != nil {
		d.features, d.reduced = t.source.features(node), t.reduced.Row(int(node))
	}
	return d
}

// trainingSubject is scheme.subject, from what the task has worked out.
func (t *task) trainingSubject(node uint32) *subject {
	s, look := &subject{description: t.description(node), vector: make([]float32, t.Dim)}, func(n *neighbor) { n.known = t.known[n.number] }
	t.Restore(node, s.vector)
	s.setNeighbors(t.source, node, look)
	t.relate(s, t.source, node, look)
	return s
}

// randomWalk returns D⁻¹A.
func (t *task) randomWalk() dense.Sparse {
	if g := t.Graph; t.walk.Rows == 0 {
		t.walk = dense.Sparse{Rows: g.Order(), Cols: g.Order(), Offsets: g.Offsets, Indices: g.Targets, Values: make([]float32, 0, len(g.Targets))}
		var s subject
		for node := range uint32(g.Order()) {
			s.setNeighbors(t.source, node, func(n *neighbor) { t.walk.Values = append(t.walk.Values, n.share) })
		}
	}
	return t.walk
}

// propagate sets each row of next to α times the neighbours' mean in now, plus the rest of its own.
func (t *task) propagate(next, now, own dense.Matrix, alpha float32) {
	dense.SparseMul(next, t.randomWalk(), now, t.threads)
	simd.Scale(alpha, next.Data)
	for node := range own.Rows {
		share := 1 - alpha
		if t.Graph.Len(uint32(node)) == 0 {
			share = 1
		}
		simd.Axpy(share, own.Row(node), next.Row(node))
	}
}
