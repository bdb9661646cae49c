package embed

import (
	"context"
	"errors"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
)

// Neighborhoods is the part of a graph that an inductive model, a Projection or a Perceptron reads.
type Neighborhoods interface {
	// Neighbors returns a node's list, valid until the next call. weights is nil if all are 1.
	Neighbors(node uint32) (targets []uint32, weights []float64)
	Features(node uint32) (indices []uint32, values []float32)
	ID(node uint32) string
}

// An Encoder applies an inductive model's weights to distinct nodes. It returns one vector and one row of
// class scores per node. It is safe for concurrent use.
type Encoder func(graph Neighborhoods, nodes []uint32) (vectors, scores dense.Matrix)

// NewEncoder returns the encoder of an inductive model.
func NewEncoder(settings Settings, network *Network) (Encoder, error) {
	if err := CheckLinked(settings); err != nil {
		return nil, err
	}
	encode, err := neural.Load().NewEncoder(settings, network)
	if err != nil || network.Rotation == nil {
		return encode, err
	}
	rotation := dense.Matrix{Rows: settings.Dim, Cols: settings.Dim, Data: network.Rotation}
	if len(rotation.Data) != rotation.Rows*rotation.Cols {
		return nil, errors.New("the alignment has the wrong size")
	}
	return func(graph Neighborhoods, nodes []uint32) (dense.Matrix, dense.Matrix) {
		vectors, scores := encode(graph, nodes)
		rotated := dense.New(vectors.Rows, vectors.Cols)
		dense.Mul(rotated, vectors, rotation, 1)
		return rotated, scores
	}, nil
}

// Align rotates a new inductive model's vectors to agree with an old encoder's of the same length,
// based on a sample of the nodes.
func (n *Network) Align(settings Settings, old Encoder, data *Data, threads int) error {
	const anchors = 1024
	encode, err := NewEncoder(settings, n)
	if err != nil {
		return err
	}
	nodes := data.Anchors(anchors)
	sampled := func(encode Encoder) (rows [][]float32) {
		vectors, _ := encode(data.Neighborhoods(), nodes)
		for i := range nodes {
			rows = append(rows, vectors.Row(i))
		}
		return rows
	}
	n.Rotation = dense.Align(dense.Identity(settings.Dim), sampled(encode), sampled(old), threads).Data
	return nil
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
