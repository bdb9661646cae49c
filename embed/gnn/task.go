package gnn

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/embed/internal/scale"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/roc"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

const maxClasses = 10_000

// fewClasses is the number of classes above which the decay falls. Each class has a smaller share of
// the gradient then, and the full decay would drive every weight to zero.
const fewClasses = 10

// A task is a job with its labels sorted out. Nothing in it depends on the label of a test node.
type task struct {
	embed.Job
	scaler   *scale.Scaler
	features dense.Sparse // scaled; empty for a node without a supernode

	classes              []string
	link                 tensor.Link
	training, validation []uint32
	heldOut              bool
}

func newTask(job embed.Job) (*task, error) {
	t := &task{Job: job, scaler: scale.Fit(job.Data.Features, job.Settings.Scale)}
	t.features = t.scaler.ApplyAll(job.Data.Features, func(node int) bool { return job.Data.Partition.Supernode[node] != csr.None })
	if !job.Settings.Supervised() {
		return t, nil
	}
	t.training, t.validation = job.Data.Training(), job.Data.Labelled("val")
	counts := map[string]int{}
	for _, node := range slices.Concat(t.training, t.validation) {
		labels := job.Data.Labels[node]
		for _, label := range labels {
			counts[label]++
		}
		if len(labels) > 1 {
			t.link = tensor.Logistic
		}
	}
	if len(counts) > maxClasses {
		return nil, fmt.Errorf("%w: there are %d different labels, and %s learns at most %d", limits.ErrInvalid, len(counts), job.Settings.Model, maxClasses)
	}
	if share := fewClasses / float64(len(counts)); share < 1 && t.Settings.Decay > 0 {
		t.Settings.Decay *= share * share
	}
	t.classes = slices.Sorted(maps.Keys(counts))
	if len(t.validation) == 0 {
		t.holdOut(counts)
	}
	return t, nil
}

// holdOut moves a tenth of the training nodes to validation, or a fifth if they are few, but never
// a label's last one. counts says how many have each label.
func (t *task) holdOut(counts map[string]int) {
	const few = 100
	wanted := max(len(t.training)/10, min(len(t.training)/5, few))
	random := sample.New(t.Settings.Seed, holdOutStream)
	held := map[uint32]bool{}
	for _, at := range rand.New(&random).Perm(len(t.training)) {
		labels := t.Data.Labels[t.training[at]]
		if len(held) == wanted || slices.ContainsFunc(labels, func(label string) bool { return counts[label] == 1 }) {
			continue
		}
		held[t.training[at]] = true
		for _, label := range labels {
			counts[label]--
		}
	}
	t.training = slices.DeleteFunc(t.training, func(node uint32) bool { return held[node] })
	t.validation, t.heldOut = slices.Sorted(maps.Keys(held)), len(held) > 0
}

// targets returns a row for each node, with a 1 for each of its labels.
func (t *task) targets(nodes []uint32) dense.Matrix {
	targets := dense.New(len(nodes), len(t.classes))
	for i, node := range nodes {
		for _, label := range t.Data.Labels[node] {
			class, _ := slices.BinarySearch(t.classes, label)
			targets.Row(i)[class] = 1
		}
	}
	return targets
}

// vote returns the supernodes that have training nodes, and the labels of the majority of those.
func (t *task) vote() (supernodes []uint32, targets dense.Matrix) {
	voters := map[uint32][]uint32{}
	for _, node := range t.training {
		p := t.Data.Partition.Supernode[node]
		voters[p] = append(voters[p], node)
	}
	supernodes = slices.Sorted(maps.Keys(voters))
	targets = dense.New(len(supernodes), len(t.classes))
	for i, p := range supernodes {
		margins := slices.Repeat([]float32{-float32(len(voters[p])) / 2}, targets.Cols)
		for at, vote := range t.targets(voters[p]).Data {
			margins[at%targets.Cols] += vote
		}
		t.link.Choose(margins, func(class int) { targets.Row(i)[class] = 1 })
	}
	return supernodes, targets
}

// grade is scoreValidation, and for two classes also measures how the one that is rarer in training is ranked.
func (t *task) grade(scores, targets dense.Matrix) validationScore {
	score := scoreValidation(scores, targets, t.link)
	if len(t.classes) != 2 || t.link != tensor.Softmax {
		return score
	}
	rarer, firsts := 1, 0
	for _, node := range t.training {
		if t.Data.Labels[node][0] == t.classes[0] {
			firsts++
		}
	}
	if 2*firsts < len(t.training) {
		rarer = 0
	}
	margins, positive := make([]float32, scores.Rows), make([]bool, scores.Rows)
	for i := range margins {
		margins[i], positive[i] = scores.Row(i)[rarer]-scores.Row(i)[1-rarer], targets.Row(i)[rarer] > 0
	}
	if slices.Contains(positive, true) && slices.Contains(positive, false) {
		score.positive, score.ranking = t.classes[rarer], roc.Of(margins, positive)
	}
	return score
}

// scoreValidation grades scores by their mean loss and their micro-F1.
func scoreValidation(scores, targets dense.Matrix, link tensor.Link) validationScore {
	if !dense.Finite(scores.Data) {
		return validationScore{loss: 1e300}
	}
	losses, cpu := dense.New(scores.Rows, 1), tensor.NewCPU(1)
	cpu.Loss(tensor.Host(losses), cpu.New(scores.Rows, scores.Cols), tensor.Host(scores), tensor.Host(targets), link, 1/float32(scores.Rows))
	var chosen, right float64
	for i := range scores.Rows {
		link.Choose(scores.Row(i), func(class int) {
			chosen++
			right += float64(targets.Row(i)[class])
		})
	}
	return validationScore{loss: sum(losses.Data), accuracy: 2 * right / (chosen + sum(targets.Data))}
}
