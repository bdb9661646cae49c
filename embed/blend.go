package embed

import (
	"context"

	"github.com/gelsumm/gelsumm/embed/internal/scale"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// blend's rows have two parts. The first is the members' features, projected and then smoothed over the
// summary. The second is netmf's row, which helps where features are missing or weak. A read adds
// the node's own projection to the mean of its neighbours' rows. The constants were chosen on validation nodes.
const (
	structureDims  = 3.0 / 16 // the least share of the dimensions that netmf gets
	structureShare = 0.45     // the length of its part, relative to at most 1 for the features' part
	blendSteps     = 3        // a row is the mean of the features after 0 to this many steps
	maxAxesValues  = 1 << 23  // bounds the projection at 32 MiB, which is 65,536 columns at the default Dim
)

var blendDefaults = Settings{Dim: 128, Refine: refineMean, Hops: 2, Window: 10, Negatives: 1, Scale: "auto"}

func trainBlend(ctx context.Context, job Job) (Trained, error) {
	if err := job.Data.Check(job.Settings); err != nil {
		return Trained{}, err
	}
	dim := job.Settings.Dim
	members := job.Data.Partition.Members()
	step, err := lazyTransitions(job.Area, job.Summary, members, job.Data.Loop)
	if err != nil {
		return Trained{}, err
	}
	b := &blendTraining{Job: job, members: members, step: step, scaler: scale.FitCounts(job.Data.Features, job.Settings.Scale, maxAxesValues/dim)}
	b.placeMembers()
	projection, own, err := b.fitProjection(ctx, dim-int(structureDims*float64(dim)))
	if err != nil {
		return Trained{}, err
	}
	pooled, err := b.pool(ctx, own)
	if err != nil {
		return Trained{}, err
	}
	rows := padColumns(b.smooth(pooled), dim)
	if err := b.addStructure(ctx, rows, pooled.Cols); err != nil {
		return Trained{}, err
	}
	projection.axes = padColumns(projection.axes, dim)
	return Trained{Rows: rows, Projection: projection}, ctx.Err()
}

// A blendTraining is one training of blend.
type blendTraining struct {
	Job
	members *csr.Graph
	scaler  *scale.Scaler
	step    dense.Sparse

	// Only the members of supernodes have their own projections held.
	nodes  []uint32 // the members, in order
	places []uint32 // by node: its position among those
}

func (b *blendTraining) placeMembers() {
	b.nodes, b.places = make([]uint32, 0, len(b.members.Targets)), make([]uint32, len(b.Data.Partition.Supernode))
	for node, supernode := range b.Data.Partition.Supernode {
		if supernode != csr.None {
			b.places[node], b.nodes = uint32(len(b.nodes)), append(b.nodes, uint32(node))
		}
	}
}

// lazyTransitions returns the steps of a random walk on the summary of A + I.
func lazyTransitions(area *spill.Area, summary, members *csr.Graph, loop float64) (dense.Sparse, error) {
	order := summary.Order()
	step, err := emptySquare(area, order, len(summary.Targets)+order)
	if err != nil {
		return step, err
	}
	for p := range uint32(order) {
		if stay := loop * float64(members.Len(p)); stay > 0 {
			volume := summary.Degree(p) + stay
			targets, weights := summary.Neighbors(p)
			step.Indices, step.Values = append(append(step.Indices, p), targets...), append(step.Values, float32(stay/volume))
			for i := range targets {
				step.Values = append(step.Values, float32(csr.Weight(weights, i)/volume))
			}
		}
		step.Offsets = append(step.Offsets, len(step.Indices))
	}
	return step, nil
}

// pool returns for each supernode the mean direction of its members' own projections.
func (b *blendTraining) pool(ctx context.Context, own dense.Matrix) (dense.Matrix, error) {
	pooled := dense.New(b.members.Order(), own.Cols)
	return pooled, parallel.For(ctx, b.Threads, pooled.Rows, stripRows, func(_, lo, hi int) {
		for p := lo; p < hi; p++ {
			members, _ := b.members.Neighbors(uint32(p))
			for _, u := range members {
				simd.Axpy(1/float32(len(members)), dense.Normalize(own.Row(int(b.places[u]))), pooled.Row(p))
			}
		}
	})
}

// smooth returns the mean of the rows after 0 to blendSteps steps.
func (b *blendTraining) smooth(rows dense.Matrix) dense.Matrix {
	sum, spare := padColumns(rows, rows.Cols), dense.New(rows.Rows, rows.Cols)
	for range blendSteps {
		dense.SparseMul(spare, b.step, sum, b.Threads)
		simd.Axpy(1, rows.Data, spare.Data)
		sum, spare = spare, sum
	}
	simd.Scale(1.0/(blendSteps+1), sum.Data)
	return sum
}

// addStructure fills the columns of rows from first on with netmf's.
func (b *blendTraining) addStructure(ctx context.Context, rows dense.Matrix, first int) error {
	job := b.Job
	job.Settings.Dim = rows.Cols - first
	if job.Settings.Dim == 0 || len(job.Summary.Targets) == 0 {
		return nil
	}
	structure, err := trainNetMF(ctx, job)
	for p := range structure.Rows.Rows {
		setLength(structure.Rows.Row(p), structureShare)
		copy(rows.Row(p)[first:], structure.Rows.Row(p))
	}
	return err
}

// padColumns returns a copy of m with zeros in further columns.
func padColumns(m dense.Matrix, cols int) dense.Matrix {
	wide := dense.New(m.Rows, cols)
	for i := range m.Rows {
		copy(wide.Row(i), m.Row(i))
	}
	return wide
}

// blendBytes estimates what blend needs in addition to netmf's training.
func blendBytes(s Settings, z Size) int {
	const float, sparseEntry = 4, 8
	columns := min(z.Columns, maxAxesValues/s.Dim)
	pooled := min(z.Features, z.Order*columns)
	if z.Isolated > 0 {
		pooled = z.Features
	}
	return float*s.Dim*(z.Nodes+4*z.Order+5*columns+min(z.Isolated, isolatedBlock)) + 2*float*z.Isolated + 2*sparseEntry*(pooled+z.Entries+z.Order)
}
