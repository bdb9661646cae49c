package embed

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
)

// Errors of the neural models.
var (
	ErrNotLinked  = errors.New("the model is not linked into this program")
	ErrNoFeatures = errors.New("no node has features")
	ErrNoLabels   = errors.New("no training node has a label")
	ErrDiverged   = errors.New("training diverged")
)

// DefaultPredictor is the model that predicts labels when none is named or stored.
const DefaultPredictor = "gcn"

var (
	gcnDefaults = Settings{
		Dim: 64, Refine: RefinePaper, Hops: 1, Layers: 2, Epochs: 200, Patience: 50, Rate: 0.01, Decay: 0.005,
		Dropout: 0.5, InputDropout: 0.5, Scale: "auto", Loss: "labels", Restore: "degree", Autodiff: "fused",
	}
	chebNetDefaults = Settings{
		Dim: 64, Refine: RefinePaper, Hops: 1, Layers: 2, Epochs: 200, Patience: 50, Rate: 0.01, Decay: 0.005,
		Dropout: 0.5, InputDropout: 0.5, Scale: "auto", Loss: "labels", Restore: "degree", Autodiff: "fused", ChebOrder: 2,
	}
	sageDefaults = Settings{
		Dim: 64, Layers: 2, Epochs: 100, Patience: 20, Rate: 0.01, Decay: 0.005,
		Dropout: 0.5, InputDropout: 0.5, Scale: "auto", Loss: "labels", Autodiff: "fused",
		Aggregator: "mean", Fanout: 10, Batch: 512, Negatives: 5,
	}
)

// Data is what a neural model takes from outside the summary, all by node number.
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

// Network is what a neural model keeps beside its rows. Its msgpack names are part of the disk format.
type Network struct {
	Classes    []string  `msgpack:"classes,omitempty"` // sorted; none if it predicts nothing
	MultiLabel bool      `msgpack:"multi,omitempty"`
	Weights    []byte    `msgpack:"weights,omitempty"` // of an inductive model, for NewEncoder
	Turn       []float32 `msgpack:"turn,omitempty"`    // if set, Dim × Dim: aligns an inductive model's vectors with the last generation's
}

// Fit says how a neural model's training went. Its msgpack names are part of the disk format.
type Fit struct {
	Epochs          int  `json:"epochs"           msgpack:"epochs"` // those run
	Classes         int  `json:"classes"          msgpack:"classes"`
	TrainingNodes   int  `json:"training_nodes"   msgpack:"train"`
	ValidationNodes int  `json:"validation_nodes" msgpack:"val"`
	HeldOut         bool `json:"held_out"         msgpack:"held"` // the validation nodes were taken from the training nodes
	// Accuracy is on the validation nodes, from 0 to 1: micro-F1, which for single labels is the share that are right.
	Accuracy float64 `json:"accuracy" msgpack:"accuracy"`
}

// Neighborhoods is the part of a graph that an inductive model reads.
type Neighborhoods interface {
	// Neighbors returns a node's list, valid until the next call. weights is nil if all are 1.
	Neighbors(node uint32) (targets []uint32, weights []float64)
	Features(node uint32) (indices []uint32, values []float32)
	ID(node uint32) string
}

// An Encoder applies an inductive model's weights to some different nodes, and returns a row for each
// of vectors and of class scores. It is safe for concurrent use.
type Encoder func(graph Neighborhoods, nodes []uint32) (vectors, scores dense.Matrix)

// Neural is the code of the neural models, which package gnn links in.
type Neural struct {
	Train      func(context.Context, Job) (Trained, error)
	NewEncoder func(Settings, *Network) (Encoder, error)
}

var neural atomic.Pointer[Neural]

// Link makes the neural models available. Package gnn calls it when it is imported.
func Link(code Neural) { neural.Store(&code) }

// CheckLinked returns an error that wraps ErrNotLinked if this program cannot train the model.
func (s Settings) CheckLinked() error {
	if s.Neural() && neural.Load() == nil {
		return fmt.Errorf(`%w: %s needs import _ "github.com/gelsumm/gelsumm/embed/gnn"`, ErrNotLinked, s.Model)
	}
	return nil
}

// Neural reports whether the model learns from features, and so needs Job.Data.
func (s Settings) Neural() bool { return s.Layers > 0 }

// Inductive reports whether the model keeps weights instead of rows, and so needs Rule.Encoder.
func (s Settings) Inductive() bool { return s.Aggregator != "" }

// Supervised reports whether the model learns from labels, and so predicts them.
func (s Settings) Supervised() bool { return s.Neural() && s.Loss != "unsupervised" }

func trainNeural(ctx context.Context, job Job) (Trained, error) {
	if err := job.Data.Check(job.Settings); err != nil {
		return Trained{}, err
	}
	return neural.Load().Train(ctx, job)
}

// NewEncoder returns the encoder of an inductive model.
func NewEncoder(settings Settings, network *Network) (Encoder, error) {
	if err := settings.CheckLinked(); err != nil {
		return nil, err
	}
	encode, err := neural.Load().NewEncoder(settings, network)
	if err != nil || network.Turn == nil {
		return encode, err
	}
	turn := dense.Matrix{Rows: settings.Dim, Cols: settings.Dim, Data: network.Turn}
	if len(turn.Data) != turn.Rows*turn.Cols {
		return nil, errors.New("the alignment has the wrong size")
	}
	return func(graph Neighborhoods, nodes []uint32) (dense.Matrix, dense.Matrix) {
		vectors, scores := encode(graph, nodes)
		turned := dense.New(vectors.Rows, vectors.Cols)
		dense.Mul(turned, vectors, turn, 1)
		return turned, scores
	}, nil
}

// Align turns a new inductive model's vectors to agree with an old encoder's of the same length,
// going by a sample of the nodes.
func (n *Network) Align(settings Settings, old Encoder, data *Data, threads int) error {
	const anchors = 1024
	encode, err := NewEncoder(settings, n)
	if err != nil {
		return err
	}
	var nodes []uint32
	for node := 0; node < len(data.IDs); node += 1 + len(data.IDs)/anchors {
		nodes = append(nodes, uint32(node))
	}
	sampled := func(encode Encoder) (rows [][]float32) {
		vectors, _ := encode(data.Neighborhoods(), nodes)
		for i, node := range nodes {
			if data.IDs[node] != "" {
				rows = append(rows, vectors.Row(i))
			}
		}
		return rows
	}
	identity := dense.New(settings.Dim, settings.Dim)
	for i := range identity.Rows {
		identity.Row(i)[i] = 1
	}
	n.Turn = dense.Align(identity, sampled(encode), sampled(old), threads).Data
	return nil
}

// ForScores returns the rule that restores a node's scores for that many classes instead of its
// vector, from a source whose rows are Trained.Scores.
func (r Rule) ForScores(classes int) Rule {
	r.Settings.Dim, r.scores = classes, true
	return r
}

// lift returns a node's entry of R. Under the degree restoration that is √(d_i / d_p) on A + I, and
// training has divided the rows by √d_p already, so that a write to one member leaves the others be.
func (r Rule) lift(source Source, node uint32) float64 {
	if r.Settings.Restore != "degree" {
		return 1
	}
	return math.Sqrt(source.Degree(node)/r.Loop + 1)
}

// Refinement calls visit with the entries of one row of F, or for RefinePaper of its one-hop factor.
func (r Rule) Refinement(g *csr.Graph, degrees []float64, node uint32, visit func(node uint32, weight float64)) {
	targets, weights := g.Neighbors(node)
	switch {
	case r.Settings.Refine == RefineNone || len(targets) == 0:
		visit(node, 1)
	case r.Settings.Refine == RefineMean:
		visit(node, selfShare/(1+selfShare))
		for i, v := range targets {
			visit(v, csr.Weight(weights, i)/degrees[node]/(1+selfShare))
		}
	default:
		own := degrees[node] + r.Loop
		visit(node, r.Loop/own)
		for i, v := range targets {
			visit(v, csr.Weight(weights, i)/math.Sqrt(own*(degrees[v]+r.Loop)))
		}
	}
}

func (r Rule) encode(graph Neighborhoods, nodes []uint32) dense.Matrix {
	vectors, scores := r.Encoder(graph, nodes)
	if r.scores {
		return scores
	}
	return vectors
}

// encodeAll works in blocks, whose nodes share the work on their common neighbours.
func (r Rule) encodeAll(ctx context.Context, m *Memory, threads int) (func(node uint32, vector []float32) Outcome, error) {
	const block = 4096
	all := dense.New(m.Order(), r.Settings.Dim)
	err := parallel.For(ctx, threads, all.Rows, block, func(_, lo, hi int) {
		nodes := make([]uint32, hi-lo)
		for i := range nodes {
			nodes[i] = uint32(lo + i)
		}
		copy(all.Data[lo*all.Cols:], r.encode(m, nodes).Data)
	})
	return func(node uint32, vector []float32) Outcome {
		copy(vector, all.Row(int(node)))
		return Restored
	}, err
}

// Features returns a node's features.
func (m *Memory) Features(node uint32) ([]uint32, []float32) { return m.NodeFeatures.Row(int(node)) }

// ID returns a node's id.
func (m *Memory) ID(node uint32) string { return m.IDs[node] }
