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
	minAgreement = 0.05
	// The agreement of about this many nodes with their neighbours stands for the whole graph's.
	agreementNodes = 1 << 14
	// Isolated nodes are multiplied this many at a time, which bounds their memory.
	isolatedBlock = 1 << 12
)

// fitProjection returns a projection of the features to at most width numbers, and each member's own at its
// natural length. It keeps the directions in which the summary's neighbourhoods differ most, and weighs
// them by how well neighbours agree in them.
func (b *blendTraining) fitProjection(ctx context.Context, width int) (*Projection, dense.Matrix, error) {
	isolated := b.isolatedFeatures()
	features, mean := b.pooledFeatures(isolated)
	// Normalizing would lose how far a measurement is from the mean, so tabular features get an extra constant column.
	constants := 0
	if !b.scaler.ByRow && width > 1 {
		constants = 1
	}
	basis, err := svd.Span(ctx, b.newScatter(features, isolated, mean), b.scaler.Columns, svd.Options{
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
	p = p.Transformed(gains, b.Threads)
	if constants > 0 {
		p.axes.Row(basis.Rows)[basis.Cols] = 1
	}
	err = parallel.For(ctx, b.Threads, own.Rows, 4*stripRows, func(_, lo, hi int) {
		block := dense.Matrix{Rows: hi - lo, Cols: own.Cols, Data: own.Data[lo*own.Cols : hi*own.Cols]}
		dense.Mul(block, padColumns(block, block.Cols), gains, 1)
		for u := lo; u < hi && constants > 0; u++ {
			if described[u] {
				own.Row(u)[basis.Cols] = 1
			}
		}
	})
	return p, own, err
}

// centring is the share of the mean that a projection subtracts. It is below 1 so that a node equal to the mean still
// has a direction. That is every node if all have the same features.
const centring = 0.99

// isolatedFeatures returns, in blocks, the inputs of the nodes that have features and no supernode.
func (b *blendTraining) isolatedFeatures() (blocks []dense.Sparse) {
	for node, supernode := range b.Data.Partition.Supernode {
		if supernode != csr.None || !b.Data.hasFeatures(uint32(node)) {
			continue
		}
		if len(blocks) == 0 || blocks[len(blocks)-1].Rows == isolatedBlock {
			blocks = append(blocks, dense.Sparse{Cols: len(b.scaler.Columns), Offsets: []int{0}})
		}
		indices, values := b.Data.Features.Row(node)
		b.scaler.Apply(&blocks[len(blocks)-1], indices, values)
	}
	return blocks
}

// pooledFeatures returns the mean input of each supernode's members that have features, and that of all nodes with features.
func (b *blendTraining) pooledFeatures(isolated []dense.Sparse) (pooled dense.Sparse, mean []float32) {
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
	for _, block := range isolated {
		for at, j := range block.Indices {
			sums[j] += float64(block.Values[at])
		}
		described += block.Rows
	}
	for _, sum := range sums {
		mean = append(mean, float32(sum/float64(described)))
	}
	return pooled, mean
}

// A scatter is YᵀNY, where Y is the pooled features, centred and after one step, and N counts the members.
// An isolated node counts as a supernode of its own, which a step leaves as it is.
type scatter struct {
	*blendTraining
	features, featuresT, stepT dense.Sparse
	isolated                   []dense.Sparse
	mean                       dense.Matrix // one row
	near, far                  dense.Matrix // scratch
}

func (b *blendTraining) newScatter(features dense.Sparse, isolated []dense.Sparse, mean []float32) *scatter {
	return &scatter{blendTraining: b, features: features, isolated: isolated, mean: dense.Matrix{Rows: 1, Cols: len(mean), Data: mean}}
}

func (s *scatter) Order() int { return s.features.Cols }

func (s *scatter) Mul(ctx context.Context, dst, basis dense.Matrix) error {
	if s.stepT.Offsets == nil {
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
	total := make([]float32, basis.Cols)
	eachDescribed(func(row []float32) { simd.Axpy(centring, row, total) })
	if len(s.isolated) > 0 {
		s.addIsolated(ctx, dst, basis, centre.Data, total)
	}
	for column, x := range s.mean.Data {
		simd.Axpy(-x, total, dst.Row(column))
	}
	return ctx.Err()
}

// addIsolated adds the isolated nodes' part of the product to dst, and their part of its centring to total.
func (s *scatter) addIsolated(ctx context.Context, dst, basis dense.Matrix, centre, total []float32) {
	scratch, part := dense.New(s.isolated[0].Rows, basis.Cols), dense.New(dst.Rows, dst.Cols)
	for _, block := range s.isolated {
		if ctx.Err() != nil {
			return
		}
		rows := dense.Matrix{Rows: block.Rows, Cols: basis.Cols, Data: scratch.Data[:block.Rows*basis.Cols]}
		dense.SparseMul(rows, block, basis, s.Threads)
		for i := range rows.Rows {
			simd.Axpy(-centring, centre, rows.Row(i))
			simd.Axpy(centring, rows.Row(i), total)
		}
		dense.SparseMul(part, block.Transpose(), rows, s.Threads)
		simd.Axpy(1, part.Data, dst.Data)
	}
}

func (b *blendTraining) projectAll(ctx context.Context, p *Projection) (own dense.Matrix, described []bool, err error) {
	features := b.Data.Features
	own, described = dense.New(len(b.nodes), p.Dim()), make([]bool, len(b.nodes))
	err = parallel.For(ctx, b.Threads, own.Rows, 4*stripRows, func(_, lo, hi int) {
		var input dense.Sparse
		for u := lo; u < hi; u++ {
			indices, values := features.Row(int(b.nodes[u]))
			described[u] = p.project(own.Row(u), &input, indices, values)
		}
	})
	return own, described, err
}

// agreement returns a linear map that weights each direction in the first width columns of own. A direction's weight
// grows with how well the neighbours' mean predicts a node's value in it.
func (b *blendTraining) agreement(own dense.Matrix, width int) (dense.Matrix, error) {
	stride := 1 + own.Rows/agreementNodes
	count := (own.Rows + stride - 1) / stride
	nodes, around := dense.New(count, width), dense.New(count, width)
	for i := range count {
		u := b.nodes[i*stride]
		copy(nodes.Row(i), own.Row(i*stride))
		targets, weights := b.Data.Graph.Neighbors(u)
		degree := b.Data.Graph.Degree(u)
		for at, v := range targets {
			simd.Axpy(float32(csr.Weight(weights, at)/degree), own.Row(int(b.places[v]))[:width], around.Row(i))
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
	gains, best := dense.New(own.Cols, own.Cols), max(slices.Max(shares), minAgreement)
	for j, share := range shares {
		gain := float32(math.Sqrt(share*share/(best*best) + minAgreement))
		for i := range width {
			gains.Row(i)[j] = gain * axes.Row(i)[j]
		}
	}
	return gains, nil
}
