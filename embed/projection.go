package embed

import (
	"errors"
	"sync"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/embed/internal/scale"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// ownShare is the length of a node's own projection in a blend vector, relative to 1 for its neighbours' rows.
// A lower value is better with few labels, and a higher one with many. Stored models are read with it, so it never changes.
const ownShare = 0.75

// A Projection takes a node's features into the space of blend's rows. It is safe for concurrent use,
// and can be stored with msgpack.
type Projection struct {
	scaler scale.Scaler
	axes   dense.Matrix // a row for each of the scaler's columns, and a last one that every projection adds
}

// Dim returns the length of the vectors that it gives.
func (p *Projection) Dim() int { return p.axes.Cols }

// Transformed returns the projection followed by a Dim × Dim map.
func (p *Projection) Transformed(linear dense.Matrix, threads int) *Projection {
	result := &Projection{p.scaler, dense.New(p.axes.Rows, linear.Cols)}
	dense.Mul(result.axes, p.axes, linear, threads)
	return result
}

type projectionScratch struct {
	input dense.Sparse
	sum   []float32
}

var projectionScratches = sync.Pool{New: func() any { return new(projectionScratch) }}

// Add adds the direction of these features to vector, at this length. It reports false if training saw none of them.
func (p *Projection) Add(vector []float32, length float64, indices []uint32, values []float32) bool {
	s := projectionScratches.Get().(*projectionScratch)
	defer projectionScratches.Put(s)
	s.sum = append(s.sum[:0], make([]float32, p.Dim())...)
	if !p.project(s.sum, &s.input, indices, values) {
		return false
	}
	dense.NormalizeRows(dense.Matrix{Rows: 1, Cols: len(s.sum), Data: s.sum})
	simd.Axpy(float32(length), s.sum, vector)
	return !dense.AllZero(s.sum)
}

// project sets sum, which holds zeros, to the projection at its natural length. input is scratch.
func (p *Projection) project(sum []float32, input *dense.Sparse, indices []uint32, values []float32) bool {
	if len(indices) == 0 {
		return false
	}
	*input = dense.Sparse{Offsets: input.Offsets[:0], Indices: input.Indices[:0], Values: input.Values[:0]}
	p.scaler.ApplyBounded(input, indices, values)
	if len(input.Indices) == 0 {
		return false
	}
	copy(sum, p.axes.Row(p.axes.Rows-1))
	simd.Gather(sum, p.axes.Data, p.axes.Cols, input.Indices, input.Values)
	return true
}

// storedProjection's msgpack names are part of the disk format.
type storedProjection struct {
	Scaler scale.Scaler `msgpack:"scaler"`
	Dim    int          `msgpack:"dim"`
	Axes   []byte       `msgpack:"axes"` // little-endian float32
}

// MarshalMsgpack returns the projection's stored form.
func (p *Projection) MarshalMsgpack() ([]byte, error) {
	return msgpack.Marshal(storedProjection{p.scaler, p.Dim(), encodeMatrix(p.axes)})
}

// UnmarshalMsgpack reads the stored form, and refuses one that is incomplete.
func (p *Projection) UnmarshalMsgpack(data []byte) error {
	var stored storedProjection
	if err := msgpack.Unmarshal(data, &stored); err != nil {
		return err
	}
	rows := len(stored.Scaler.Columns) + 1
	if !stored.Scaler.Valid() || stored.Dim < 1 || stored.Dim > maxDim || len(stored.Axes) != 4*rows*stored.Dim {
		return errors.New("the projection has the wrong size")
	}
	axes, err := decodeMatrix(stored.Axes, rows)
	p.scaler, p.axes = stored.Scaler, axes
	return err
}

// addProjection completes a blend vector. On entry, vector and outcome are what the node got from the rows.
func (r Rule) addProjection(graph Neighborhoods, node uint32, vector []float32, outcome Outcome) Outcome {
	if outcome == NotEmbedded { // its neighbours are all new, so their features stand in for their rows
		const maxRead = 32 // bounds the cost of a new hub
		targets, _ := graph.Neighbors(node)
		for _, v := range targets[:min(len(targets), maxRead)] {
			if indices, values := graph.Features(v); r.Projection.Add(vector, 1, indices, values) {
				outcome = Restored
			}
		}
	}
	dense.Normalize(vector)
	indices, values := graph.Features(node)
	switch {
	case r.Projection.Add(vector, ownShare, indices, values):
		return Restored
	case outcome == NoSignal && len(indices) > 0:
		return NotEmbedded
	}
	return outcome
}
