package embed

import (
	"errors"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/embed/internal/scale"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// A Perceptron is what gcn and chebnet reduce to on an isolated node, where Â = 1. It computes the node's vector and
// class scores from its features, so the node needs no row. It is safe for concurrent use, and can be stored with msgpack.
type Perceptron struct {
	scaler   scale.Scaler
	layers   []dense.Matrix // a row for each input, and then the bias; the last layer gives the scores
	rotation dense.Matrix   // if set, aligns the vectors with the last generation's
}

// NewPerceptron returns a perceptron of at least two layers. Each has a row for each of its inputs, and then its bias.
func NewPerceptron(scaler *scale.Scaler, layers []dense.Matrix) *Perceptron {
	return &Perceptron{scaler: *scaler, layers: layers}
}

// HasShape reports whether the perceptron gives vectors and scores of these lengths.
func (p *Perceptron) HasShape(dim, classes int) bool {
	last := len(p.layers) - 1
	return p.layers[last-1].Cols == dim && p.layers[last].Cols == classes
}

// Rotated returns the perceptron with this Dim × Dim map applied to its vectors, in place of any earlier one.
func (p *Perceptron) Rotated(rotation dense.Matrix) *Perceptron {
	return &Perceptron{p.scaler, p.layers, rotation}
}

// Apply returns the vector and the class scores of an isolated node with these features.
func (p *Perceptron) Apply(indices []uint32, values []float32) (vector, scores []float32) {
	var input dense.Sparse
	p.scaler.ApplyBounded(&input, indices, values)
	first := p.layers[0]
	scores = slices.Clone(first.Row(first.Rows - 1))
	simd.Gather(scores, first.Data, first.Cols, input.Indices, input.Values)
	for _, layer := range p.layers[1:] {
		vector = scores
		for j, x := range vector {
			vector[j] = max(x, 0)
		}
		scores = addProduct(slices.Clone(layer.Row(layer.Rows-1)), vector, layer)
	}
	if p.rotation.Rows > 0 {
		vector = addProduct(make([]float32, len(vector)), vector, p.rotation)
	}
	return vector, scores
}

// addProduct adds to sum the product of a row vector and the leading rows of m.
func addProduct(sum, vector []float32, m dense.Matrix) []float32 {
	for i, x := range vector {
		if x != 0 {
			simd.Axpy(x, m.Row(i), sum)
		}
	}
	return sum
}

// applyPerceptron gives a node that no row reaches the vector that it would have alone. A node with edges and
// without features stays unembedded, since that vector would say nothing of it.
func (r Rule) applyPerceptron(graph Neighborhoods, node uint32, vector []float32) Outcome {
	indices, values := graph.Features(node)
	if targets, _ := graph.Neighbors(node); len(targets) > 0 && len(indices) == 0 {
		return NotEmbedded
	}
	own, scores := r.Perceptron.Apply(indices, values)
	if r.scores {
		own = scores
	}
	if !dense.Finite(own) { // its features are far outside those of the training
		return NotEmbedded
	}
	copy(vector, own)
	return Restored
}

// storedPerceptron's msgpack names are part of the disk format. A matrix is little-endian float32, row by row.
type storedPerceptron struct {
	Scaler   scale.Scaler `msgpack:"scaler"`
	Layers   [][]byte     `msgpack:"layers"`
	Rotation []byte       `msgpack:"turn,omitempty"`
}

// MarshalMsgpack returns the perceptron's stored form.
func (p *Perceptron) MarshalMsgpack() ([]byte, error) {
	stored := storedPerceptron{Scaler: p.scaler, Rotation: encodeMatrix(p.rotation)}
	for _, layer := range p.layers {
		stored.Layers = append(stored.Layers, encodeMatrix(layer))
	}
	return msgpack.Marshal(stored)
}

// UnmarshalMsgpack reads the stored form, and refuses one that is incomplete.
func (p *Perceptron) UnmarshalMsgpack(data []byte) (err error) {
	var stored storedPerceptron
	if err := msgpack.Unmarshal(data, &stored); err != nil {
		return err
	}
	if !stored.Scaler.Valid() || len(stored.Layers) < 2 {
		return errors.New("the perceptron lacks a part")
	}
	*p = Perceptron{scaler: stored.Scaler, layers: make([]dense.Matrix, len(stored.Layers))}
	inputs := len(stored.Scaler.Columns)
	for i, layer := range stored.Layers {
		p.layers[i], err = decodeMatrix(layer, inputs+1)
		if err != nil {
			return err
		}
		inputs = p.layers[i].Cols
	}
	if len(stored.Rotation) == 0 {
		return nil
	}
	p.rotation, err = decodeMatrix(stored.Rotation, p.layers[len(p.layers)-2].Cols)
	if err == nil && p.rotation.Cols != p.rotation.Rows {
		return errors.New("the perceptron's alignment is not square")
	}
	return err
}
