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
	// found from a sample of the rows.
	fewColumns, maxAxes, sampledRows = 32, 128, 20_000
	commonShare                      = 0.02 // of the nodes, that have a common column
	// Only the commonest columns are kept: at most maxColumns, and maxWeights / classes.
	maxColumns, maxWeights = 1 << 15, 1 << 19
)

// columns scale features. Measurements are standardized, and counts such as words get TF-IDF weights and unit length.
type columns struct {
	place map[uint32]uint32 // by feature index
	names []string
	// The columns start with the numeric properties, which are the first measurements. The commonest counts follow.
	properties, measurements, common int

	median, factor []float64 // of a measurement; the factor of a count is its IDF
	weight         float64   // of a standardized measurement, which makes it count as much as one word
	axes           dense.Matrix
	axisNames      []string
	centre         []float32 // of the reduced rows
}

// The sorts of columns, in their order.
const (
	numericProperty = iota
	otherMeasurement
	count
)

// newColumns returns nil if no node has features. properties names the indices that come from those.
func newColumns(ctx context.Context, rows dense.Sparse, properties map[uint32]string, classes, threads int) (*columns, error) {
	nodes, described := map[uint32]int{}, 0
	for row := range rows.Rows {
		indices, _ := rows.Row(row)
		described += min(len(indices), 1)
		for _, index := range indices {
			nodes[index]++
		}
	}
	if described == 0 {
		return nil, nil
	}
	sortOf := func(index uint32) int {
		switch {
		case features.IsExact(index):
			return numericProperty
		case len(nodes) <= fewColumns || 2*nodes[index] > described:
			return otherMeasurement
		}
		return count
	}
	indices := slices.SortedFunc(maps.Keys(nodes), func(a, b uint32) int {
		return cmp.Or(sortOf(a)-sortOf(b), nodes[b]-nodes[a], cmp.Compare(a, b))
	})
	c, entries := &columns{place: map[uint32]uint32{}}, 0.0
	for column, index := range indices[:min(len(indices), maxColumns, maxWeights/classes)] {
		share := float64(nodes[index]) / float64(described)
		c.place[index], c.names = uint32(column), append(c.names, cmp.Or(properties[index], fmt.Sprint("feature ", index)))
		c.factor = append(c.factor, 1-math.Log(share))
		if sortOf(index) == numericProperty {
			c.properties++
		}
		if sortOf(index) != count {
			c.measurements, share = column+1, 1
		}
		if share >= commonShare {
			c.common++
		}
		entries += share
	}
	c.weight = 1 / math.Sqrt(entries)
	var sampled []store.Features
	for _, row := range sample.Spaced(rows.Rows, sampledRows, func(row uint32) bool { return rows.Offsets[row+1] > rows.Offsets[row] }) {
		indices, values := rows.Row(int(row))
		sampled = append(sampled, store.Features{Indices: indices, Values: values})
	}
	c.standardize(sampled)
	return c, c.findAxes(ctx, sampled, threads)
}

// standardize finds each measurement's centre and spread from its quantiles, which a wild value does not move.
// A stored feature that a node lacks is 0, and a property that it lacks is left out.
func (c *columns) standardize(sampled []store.Features) {
	byColumn := make([][]float32, c.measurements)
	for _, f := range sampled {
		for i, index := range f.Indices {
			if column, kept := c.place[index]; kept && int(column) < c.measurements {
				byColumn[column] = append(byColumn[column], f.Values[i])
			}
		}
	}
	for column, values := range byColumn {
		if column >= c.properties || len(values) == 0 {
			values = append(values, make([]float32, len(sampled)-len(values))...)
		}
		slices.Sort(values)
		const decilesApart = 2.56 // in a normal distribution, the first and the last
		n := len(values)
		median, square := float64(values[n/2]), 0.0
		for _, x := range values {
			square += (float64(x) - median) * (float64(x) - median) / float64(n)
		}
		spread := (float64(values[n-1-n/10]) - float64(values[n/10])) / decilesApart
		c.median, c.factor[column] = append(c.median, median), 1/cmp.Or(spread, math.Sqrt(square), math.Abs(median), 1)
	}
}

func (c *columns) narrow() bool { return len(c.names) <= fewColumns }

// appendRow adds a node's scaled features to a matrix. Its columns are in no order.
func (c *columns) appendRow(to *dense.Sparse, f store.Features) {
	if to.Rows == 0 {
		to.Cols, to.Offsets = len(c.names), []int{0}
	}
	standard := func(column uint32, x float64) float32 {
		return float32(c.weight * math.Asinh((x-c.median[column])*c.factor[column])) // which tames a long tail
	}
	first := len(to.Values)
	if len(f.Indices) > 0 || c.narrow() { // zeros are not stored, so a narrow row may just have nothing else
		for column := range uint32(c.measurements) {
			to.Indices, to.Values = append(to.Indices, column), append(to.Values, standard(column, 0))
		}
		clear(to.Values[first:][:c.properties])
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

func (c *columns) findAxes(ctx context.Context, sampled []store.Features, threads int) (err error) {
	if c.narrow() {
		c.axes, c.axisNames, c.centre = dense.Identity(len(c.names)), c.names, make([]float32, len(c.names))
		return nil
	}
	var x dense.Sparse
	for _, f := range sampled {
		c.appendRow(&x, f)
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
	for axis := range c.axes.Cols {
		c.axisNames = append(c.axisNames, c.nameOfAxis(axis))
	}
	return nil
}

// nameOfAxis returns the name of the columns that make up most of an axis, if they have one.
func (c *columns) nameOfAxis(axis int) string {
	squares := map[string]float32{}
	for column, name := range c.names {
		x := c.axes.Row(column)[axis]
		squares[name] += x * x
		if squares[name] > 0.5 {
			return name
		}
	}
	return "features"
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
