package predict

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/svd"
	"github.com/gelsumm/gelsumm/query/internal/features"
	"github.com/gelsumm/gelsumm/store"
)

const (
	// A table of up to fewColumns is used as it is. A wider one is reduced to its maxAxes principal axes, which are
	// found from axisRows rows.
	fewColumns, maxAxes, axisRows = 32, 128, 20_000
	// Only the commonest columns are kept: at most maxColumns, and maxWeights / classes.
	maxColumns, maxWeights = 1 << 15, 1 << 19
)

// columns scale features. Measurements are standardized, and counts such as words get TF-IDF weights and unit length.
type columns struct {
	place        map[uint32]uint32 // by feature index; the measurements come first, and then the commonest
	names        []string
	measurements int
	common       int       // the columns before this are set in many nodes
	mean, factor []float64 // of a measurement; the factor of a count is its IDF
	weight       float64   // of a standardized measurement, which makes it count as much as one word
	axes         dense.Matrix
	centre       []float32 // of the reduced rows
}

type columnStats struct {
	count         int
	sum, variance float64
}

// newColumns returns nil if no node has features. properties names the indices that come from those.
func newColumns(ctx context.Context, rows dense.Sparse, properties map[uint32]string, classes, threads int) (*columns, error) {
	stats, described := map[uint32]*columnStats{}, 0.0
	for row := range rows.Rows {
		indices, values := rows.Row(row)
		described += float64(min(len(indices), 1))
		for i, index := range indices {
			if stats[index] == nil {
				stats[index] = new(columnStats)
			}
			stats[index].count++
			stats[index].sum += float64(values[i])
		}
	}
	if len(stats) == 0 {
		return nil, nil
	}
	for at, index := range rows.Indices {
		s := stats[index]
		d := float64(rows.Values[at]) - s.sum/described
		s.variance += d * d / described
	}
	isCount := func(index uint32) int {
		if len(stats) <= fewColumns || features.IsExact(index) || 2*float64(stats[index].count) > described {
			return 0
		}
		return 1
	}
	indices := slices.SortedFunc(maps.Keys(stats), func(a, b uint32) int {
		return cmp.Or(isCount(a)-isCount(b), stats[b].count-stats[a].count, cmp.Compare(a, b))
	})
	c, entries := &columns{place: map[uint32]uint32{}}, 0.0
	for column, index := range indices[:min(len(indices), maxColumns, maxWeights/classes)] {
		s, share := stats[index], float64(stats[index].count)/described
		c.place[index], c.names = uint32(column), append(c.names, cmp.Or(properties[index], fmt.Sprint("feature ", index)))
		if isCount(index) == 0 || share >= 0.02 {
			c.common++
		}
		if isCount(index) == 1 {
			c.factor, entries = append(c.factor, 1-math.Log(share)), entries+share
			continue
		}
		mean, factor := s.sum/described, 0.0
		if variance := s.variance + (1-share)*mean*mean; variance > 1e-13*mean*mean { // else it is constant, but for rounding
			factor = 1 / math.Sqrt(variance)
		}
		c.mean, c.factor, c.measurements, entries = append(c.mean, mean), append(c.factor, factor), column+1, entries+1
	}
	c.weight = 1 / math.Sqrt(entries)
	return c, c.findAxes(ctx, rows, threads)
}

func (c *columns) narrow() bool { return len(c.names) <= fewColumns }

// appendRow adds a node's scaled features to a matrix. Its columns are in no order.
func (c *columns) appendRow(to *dense.Sparse, f store.Features) {
	if to.Rows == 0 {
		to.Cols, to.Offsets = len(c.names), []int{0}
	}
	standard := func(column uint32, x float64) float32 {
		return float32(c.weight * math.Asinh((x-c.mean[column])*c.factor[column])) // which tames a long tail
	}
	first := len(to.Values)
	if len(f.Indices) > 0 || c.narrow() { // zeros are not stored, so a narrow row may just have nothing else
		for column := range uint32(c.measurements) {
			to.Indices, to.Values = append(to.Indices, column), append(to.Values, standard(column, 0))
		}
	}
	counts := len(to.Values)
	for i, index := range f.Indices {
		switch column, kept := c.place[index]; {
		case !kept:
		case int(column) < c.measurements:
			to.Values[first+int(column)] = standard(column, float64(f.Values[i]))
		default:
			x := float64(f.Values[i])
			to.Indices, to.Values = append(to.Indices, column), append(to.Values, float32(c.factor[column]*math.Copysign(math.Log1p(math.Abs(x)), x)))
		}
	}
	dense.Normalize(to.Values[counts:])
	to.Offsets, to.Rows = append(to.Offsets, len(to.Values)), to.Rows+1
}

// reduce returns a node's scaled features along the axes.
func (c *columns) reduce(f store.Features) []float32 {
	var row dense.Sparse
	c.appendRow(&row, f)
	reduced := make([]float32, c.axes.Cols)
	if len(row.Values) > 0 {
		simd.Gather(reduced, c.axes.Data, c.axes.Cols, row.Indices, row.Values)
		simd.Axpy(-1, c.centre, reduced)
	}
	return reduced
}

func (c *columns) findAxes(ctx context.Context, rows dense.Sparse, threads int) (err error) {
	if c.narrow() {
		c.axes, c.centre = dense.Identity(len(c.names)), make([]float32, len(c.names))
		return nil
	}
	var x dense.Sparse
	for _, row := range sample.Spaced(rows.Rows, axisRows, func(row uint32) bool { return rows.Offsets[row+1] > rows.Offsets[row] }) {
		indices, values := rows.Row(int(row))
		c.appendRow(&x, store.Features{Indices: indices, Values: values})
	}
	c.axes, err = svd.Leading(ctx, gram{x, x.Transpose(), threads}, svd.Options{Rank: min(maxAxes, x.Cols), Extra: 8, Passes: 3, Seed: 1, Threads: threads})
	if err != nil {
		return err
	}
	lengths := make([]float64, c.axes.Cols) // the squared singular values
	for i, x := range c.axes.Data {
		lengths[i%len(lengths)] = math.Hypot(lengths[i%len(lengths)], float64(x))
	}
	for i := range c.axes.Data {
		c.axes.Data[i] /= float32(max(lengths[i%len(lengths)], 1e-5*lengths[0], 1e-30))
	}
	c.centre = make([]float32, c.axes.Cols)
	simd.Gather(c.centre, c.axes.Data, c.axes.Cols, x.Indices, x.Values)
	simd.Scale(1/float32(x.Rows), c.centre)
	return nil
}

// gram is XᵀX.
type gram struct {
	x, transposed dense.Sparse
	threads       int
}

func (g gram) Order() int { return g.x.Cols }

func (g gram) Mul(ctx context.Context, dst, b dense.Matrix) error {
	half := dense.New(g.x.Rows, b.Cols)
	dense.SparseMul(half, g.x, b, g.threads)
	dense.SparseMul(dst, g.transposed, half, g.threads)
	return ctx.Err()
}
