package embed

import (
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/svd"
)

const (
	axesPasses = 4 // of the subspace iteration; more changed no score
	// A direction in which neighbours do not agree keeps about this share of the best one's energy, as
	// it may still say much of the node itself.
	leastAgreement = 0.05
	// The agreement of about this many nodes with their neighbours stands for the whole graph's.
	agreementNodes = 1 << 14
)

// fitProjection returns a projection of the features to at most width numbers, and each node's own at its
// natural length. It keeps the directions in which the summary's neighbourhoods differ most, and weighs
// them by how well neighbours agree in them.
func (b *blender) fitProjection(ctx context.Context, width int) (*Projection, dense.Matrix, error) {
	features, mean := b.pooledFeatures()
	// A direction alone would lose how far a measurement is from the mean, so a table gets a constant beside it.
	constants := 0
	if !b.scaler.ByRow && width > 1 {
		constants = 1
	}
	basis, err := svd.Span(ctx, b.newScatter(features, mean), b.scaler.Columns, svd.Options{
		Rank: width - constants, Passes: axesPasses, Seed: b.Settings.Seed, Threads: b.Threads,
	})
	if err != nil {
		return nil, dense.Matrix{}, err
	}
	p := &Projection{*b.scaler, dense.New(basis.Rows+1, basis.Cols+constants)}
	offset := p.axes.Row(basis.Rows)
	for column, x := range mean {
		copy(p.axes.Row(column), basis.Row(column))
		simd.Axpy(-centring*x, basis.Row(column), offset[:basis.Cols])
	}
	own, described, err := b.projectAll(ctx, p)
	if err != nil {
		return nil, dense.Matrix{}, err
	}
	gains, err := b.agreement(own, basis.Cols)
	if err != nil {
		return nil, dense.Matrix{}, err
	}
	p = p.Turned(gains, b.Threads)
	if constants > 0 {
		p.axes.Row(basis.Rows)[basis.Cols] = 1
	}
	err = parallel.For(ctx, b.Threads, own.Rows, 4*stripRows, func(_, lo, hi int) {
		block := dense.Matrix{Rows: hi - lo, Cols: own.Cols, Data: own.Data[lo*own.Cols : hi*own.Cols]}
		dense.Mul(block, widened(block, block.Cols), gains, 1)
		for u := lo; u < hi && constants > 0; u++ {
			if described[u] {
				own.Row(u)[basis.Cols] = 1
			}
		}
	})
	return p, own, err
}

// centring is the share of the mean that a projection takes off. The rest gives a direction to a node
// that is the mean, as each is if all have the same features.
const centring = 0.99

// pooledFeatures returns the mean input of each supernode's members that have features, and that of all such nodes.
func (b *blender) pooledFeatures() (pooled dense.Sparse, mean []float32) {
	columns, order := len(b.scaler.Columns), b.members.Order()
	most := min(len(b.Data.Features.Values), order*columns)
	pooled = dense.Sparse{Rows: order, Cols: columns, Offsets: []int{0}, Indices: make([]uint32, 0, most), Values: make([]float32, 0, most)}
	var input dense.Sparse
	after, sums, described := make([]int, columns), make([]float64, columns), 0 // after a column's latest entry
	for p := range uint32(order) {
		input = dense.Sparse{Offsets: input.Offsets[:0], Indices: input.Indices[:0], Values: input.Values[:0]}
		members, _ := b.members.Neighbors(p)
		for _, u := range members {
			if indices, values := b.Data.Features.Row(int(u)); len(indices) > 0 {
				b.scaler.Apply(&input, indices, values)
			}
		}
		for at, j := range input.Indices {
			if after[j] <= pooled.Offsets[p] {
				pooled.Indices, pooled.Values = append(pooled.Indices, j), append(pooled.Values, 0)
				after[j] = len(pooled.Values)
			}
			pooled.Values[after[j]-1] += input.Values[at] / float32(input.Rows)
			sums[j] += float64(input.Values[at])
		}
		pooled.Offsets, described = append(pooled.Offsets, len(pooled.Values)), described+input.Rows
	}
	for _, sum := range sums {
		mean = append(mean, float32(sum/float64(described)))
	}
	return pooled, mean
}

// A scatter is YᵀNY, where Y is the pooled features, centred and after one step, and N counts the members.
type scatter struct {
	*blender
	features, featuresT, stepT dense.Sparse
	mean                       dense.Matrix // one row
	near, far                  dense.Matrix // scratch
}

func (b *blender) newScatter(features dense.Sparse, mean []float32) *scatter {
	return &scatter{blender: b, features: features, mean: dense.Matrix{Rows: 1, Cols: len(mean), Data: mean}}
}

func (s *scatter) Order() int { return s.features.Cols }

func (s *scatter) Mul(ctx context.Context, dst, basis dense.Matrix) error {
	if s.near.Data == nil {
		s.featuresT, s.stepT = s.features.Transpose(), s.step.Transpose()
		s.near, s.far = dense.New(s.features.Rows, basis.Cols), dense.New(s.features.Rows, basis.Cols)
	}
	centre := dense.New(1, basis.Cols)
	eachDescribed := func(visit func(row []float32)) {
		for p := range s.near.Rows {
			if s.features.Offsets[p+1] > s.features.Offsets[p] {
				visit(s.near.Row(p))
			}
		}
	}
	dense.SparseMul(s.near, s.features, basis, s.Threads)
	dense.Mul(centre, s.mean, basis, 1)
	eachDescribed(func(row []float32) { simd.Axpy(-centring, centre.Data, row) })
	dense.SparseMul(s.far, s.step, s.near, s.Threads)
	for p := range s.far.Rows {
		simd.Scale(float32(s.members.Len(uint32(p))), s.far.Row(p))
	}
	dense.SparseMul(s.near, s.stepT, s.far, s.Threads)
	dense.SparseMul(dst, s.featuresT, s.near, s.Threads)
	clear(centre.Data)
	eachDescribed(func(row []float32) { simd.Axpy(centring, row, centre.Data) })
	for column, x := range s.mean.Data {
		simd.Axpy(-x, centre.Data, dst.Row(column))
	}
	return ctx.Err()
}

func (b *blender) projectAll(ctx context.Context, p *Projection) (own dense.Matrix, described []bool, err error) {
	features := b.Data.Features
	own, described = dense.New(features.Rows, p.Dim()), make([]bool, features.Rows)
	err = parallel.For(ctx, b.Threads, own.Rows, 4*stripRows, func(_, lo, hi int) {
		var input dense.Sparse
		for u := lo; u < hi; u++ {
			indices, values := features.Row(u)
			described[u] = p.project(own.Row(u), &input, indices, values)
		}
	})
	return own, described, err
}

// agreement returns the map that weighs each direction among the first width columns of own by
// the share of a node's projection that its neighbours' mean repeats.
func (b *blender) agreement(own dense.Matrix, width int) (dense.Matrix, error) {
	stride := 1 + own.Rows/agreementNodes
	count := (own.Rows + stride - 1) / stride
	nodes, around := dense.New(count, width), dense.New(count, width)
	for i := range count {
		u := uint32(i * stride)
		copy(nodes.Row(i), own.Row(int(u)))
		targets, weights := b.Data.Graph.Neighbors(u)
		degree := b.Data.Graph.Degree(u)
		for at, v := range targets {
			simd.Axpy(float32(csr.Weight(weights, at)/degree), own.Row(int(v))[:width], around.Row(i))
		}
	}
	cross := dense.New(width, width)
	dense.TMul(cross, nodes, around, b.Threads)
	for i := range width {
		for j := range i {
			mean := (cross.Row(i)[j] + cross.Row(j)[i]) / 2
			cross.Row(i)[j], cross.Row(j)[i] = mean, mean
		}
	}
	shares, axes, err := svd.AxesOf(cross, width)
	if err != nil {
		return dense.Matrix{}, err
	}
	dense.Mul(around, nodes, axes, b.Threads)
	for j, energy := range columnSquares(around) {
		shares[j] = min(shares[j]/max(energy, math.SmallestNonzeroFloat32), 1)
	}
	gains, best := dense.New(own.Cols, own.Cols), max(slices.Max(shares), leastAgreement)
	for j, share := range shares {
		gain := float32(math.Sqrt(share*share/(best*best) + leastAgreement))
		for i := range width {
			gains.Row(i)[j] = gain * axes.Row(i)[j]
		}
	}
	return gains, nil
}
