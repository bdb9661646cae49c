package embed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// Errors of the neural models.
var (
	ErrNotLinked  = errors.New("the model is not linked into this program")
	ErrNoFeatures = errors.New("no node has features")
	ErrNoLabels   = errors.New("no training node has a label")
	ErrDiverged   = errors.New("training diverged")
)

var (
	gcnDefaults = Settings{
		Dim: 64, Refine: RefinePaper, Hops: 1, Layers: 2, Epochs: 200, Patience: 50, Rate: 0.01, Decay: 0.005,
		Dropout: 0.5, InputDropout: 0.5, Scale: "auto", Loss: "labels", Restoration: "degree", Autodiff: "fused",
	}
	chebNetDefaults = Settings{
		Dim: 64, Refine: RefinePaper, Hops: 1, Layers: 2, Epochs: 200, Patience: 50, Rate: 0.01, Decay: 0.005,
		Dropout: 0.5, InputDropout: 0.5, Scale: "auto", Loss: "labels", Restoration: "degree", Autodiff: "fused", ChebOrder: 2,
	}
	sageDefaults = Settings{
		Dim: 64, Layers: 2, Epochs: 100, Patience: 20, Rate: 0.01, Decay: 0.005,
		Dropout: 0.5, InputDropout: 0.5, Scale: "auto", Loss: "labels", Autodiff: "fused",
		Aggregator: "mean", Fanout: 10, Batch: 512, Negatives: 5,
	}
)

// Data is what a model that uses features takes from outside the summary, all by node number.
type Data struct {
	Graph     *csr.Graph
	Partition csr.Partition
	Loop      float64 // the weight of a self loop in A + I
	IDs       []string
	Features  dense.Sparse
	Labels    [][]string
	Splits    []string
}

// Check returns an error, which says what to import, if the data lacks what the model needs.
func (d *Data) Check(s Settings) error {
	var missing []error
	if d == nil || len(d.Features.Values) == 0 {
		missing = append(missing, fmt.Errorf("%s needs features, and %w; import them with --features FILE, or SetFeatures in Go", s.Model, ErrNoFeatures))
	}
	if s.Supervised() && (d == nil || len(d.Training()) == 0) {
		missing = append(missing, fmt.Errorf("%s needs labels, and %w; import them with --labels FILE, or SetLabels in Go", s.Model, ErrNoLabels))
		if s.Inductive() {
			missing = append(missing, errors.New(`sage can learn without labels: use --loss unsupervised, or Loss: "unsupervised" in Go`))
		}
	}
	return errors.Join(missing...)
}

// Neighborhoods returns the graph as an Encoder reads it.
func (d *Data) Neighborhoods() Neighborhoods {
	return &Memory{Graph: d.Graph, IDs: d.IDs, NodeFeatures: d.Features}
}

// Training returns the labelled nodes of the split train or, if no node is in it, those of no split.
func (d *Data) Training() []uint32 {
	if slices.Contains(d.Splits, "train") {
		return d.Labelled("train")
	}
	return d.Labelled("")
}

// Labelled returns the labelled nodes of a split.
func (d *Data) Labelled(split string) (nodes []uint32) {
	for node, labels := range d.Labels {
		if d.Splits[node] == split && len(labels) > 0 {
			nodes = append(nodes, uint32(node))
		}
	}
	return nodes
}

// examples returns the nodes whose labels a supervised training reads.
func (d *Data) examples() []uint32 { return append(d.Training(), d.Labelled("val")...) }

// CountIsolatedExamples returns how many of the nodes whose labels a training reads have no edge.
func (d *Data) CountIsolatedExamples() int {
	return len(slices.DeleteFunc(d.examples(), func(node uint32) bool { return d.Graph.Len(node) > 0 }))
}

// Anchors returns about this many evenly spaced nodes, of those that have an edge or features.
func (d *Data) Anchors(most int) []uint32 {
	return sample.Spaced(d.Graph.Order(), most, func(node uint32) bool { return d.Graph.Len(node) > 0 || d.hasFeatures(node) })
}

func (d *Data) hasFeatures(node uint32) bool {
	return d.Features.Offsets[node+1] > d.Features.Offsets[node]
}

// Network is what a neural model stores in addition to its rows. Its msgpack names are part of the disk format.
type Network struct {
	Classes    []string  `msgpack:"classes,omitempty"` // sorted; none if it predicts nothing
	MultiLabel bool      `msgpack:"multi,omitempty"`
	Weights    []byte    `msgpack:"weights,omitempty"` // of an inductive model, for NewEncoder
	Rotation   []float32 `msgpack:"turn,omitempty"`    // if set, Dim × Dim: aligns an inductive model's vectors with the last generation's

	Perceptron *Perceptron `msgpack:"perceptron,omitempty"` // of gcn and chebnet, from format 3
}

// A TrainingReport says how a training went. query.TrainingReport documents the fields, and converts to this type.
// The msgpack names are part of the disk format.
type TrainingReport struct {
	Epochs          int     `msgpack:"epochs"`
	Classes         int     `msgpack:"classes"`
	TrainingNodes   int     `msgpack:"train"`
	ValidationNodes int     `msgpack:"val"`
	HeldOut         bool    `msgpack:"held"`
	Accuracy        float64 `msgpack:"accuracy"`

	Positive         string  `msgpack:"positive,omitempty"`
	ROCAUC           float64 `msgpack:"auc,omitempty"`
	AveragePrecision float64 `msgpack:"precision,omitempty"`
}

// Neural is the code of the neural models, which package gnn links in.
type Neural struct {
	Train      func(context.Context, Job) (Trained, error)
	NewEncoder func(Settings, *Network) (Encoder, error)
}

var neural atomic.Pointer[Neural]

// Link makes the neural models available. Package gnn calls it when it is imported.
func Link(code Neural) { neural.Store(&code) }

// CheckLinked returns an error that wraps ErrNotLinked if this program cannot train the model.
func CheckLinked(s Settings) error {
	if s.Neural() && neural.Load() == nil {
		return fmt.Errorf(`%w: %s needs import _ "github.com/gelsumm/gelsumm/embed/gnn"`, ErrNotLinked, s.Model)
	}
	return nil
}

func trainNeural(ctx context.Context, job Job) (Trained, error) {
	if err := job.Data.Check(job.Settings); err != nil {
		return Trained{}, err
	}
	order := job.Summary.Order()
	if job.Settings.Supervised() {
		job.addExampleSupernodes()
	}
	trained, err := neural.Load().Train(ctx, job)
	for _, m := range []*dense.Matrix{&trained.Rows, &trained.Scores} {
		if m.Rows > order {
			m.Rows, m.Data = order, m.Data[:order*m.Cols]
		}
	}
	return trained, err
}

// addExampleSupernodes gives each isolated node whose label the training reads a supernode, for this training only.
func (job *Job) addExampleSupernodes() {
	data, summary := *job.Data, *job.Summary
	data.Partition.Supernode, summary.Offsets = slices.Clone(data.Partition.Supernode), slices.Clip(summary.Offsets)
	for _, node := range data.examples() {
		if data.Partition.Supernode[node] == csr.None {
			data.Partition.Supernode[node] = uint32(data.Partition.Count)
			data.Partition.Count++
			summary.Offsets = append(summary.Offsets, len(summary.Targets))
		}
	}
	job.Data, job.Summary = &data, &summary
}
