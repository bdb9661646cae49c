package ranker

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
)

// A ridge regression of each target on all the others (EASE; Steck, 2019). Unlike a sum over paths, it does not count
// the same evidence twice when two of the origin's links are correlated.
//
// X has a row for each node, and a column for each target of one role and kind. With P = (XᵀX + Λ)⁻¹, a link to i adds
// -P_ij / P_jj to the score of j. The inverse takes cubic time, so it covers only the most linked targets.

const (
	// A block is limited to between minColumns and maxColumns columns. A graph with more links gets a higher limit.
	minColumns = 2048
	maxColumns = 4096
	// minCover is the share of the links that a block's columns must cover.
	minCover = 0.6
	// minMeanDegree is the lowest mean degree of a block's columns. With fewer links there is too little to learn from.
	minMeanDegree = 8
	// Λ is the diagonal of XᵀX, plus ridge times the mean of that diagonal.
	ridge = 3
)

// A Regression is a block-diagonal matrix of weights. The columns of all blocks are numbered in one sequence.
type Regression struct {
	Columns column[uint32] `msgpack:"columns"` // parallel to Stats.Roles, or empty: the column of that node and role, or csr.None
	Blocks  []Block        `msgpack:"catalogues"`
}

// A Block holds the weights among the targets of one role and kind.
type Block struct {
	First     uint32          `msgpack:"first"`
	Nodes     column[uint32]  `msgpack:"nodes"`
	Quantized []byte          `msgpack:"levels"` // row i holds what a link to i adds to each column,
	Scales    column[float32] `msgpack:"scales"` // times the row's scale
}

func (c *Block) holds(column uint32) bool { return column-c.First < uint32(len(c.Nodes)) }

func (r *Regression) valid(entries int) bool {
	return (len(r.Columns) == 0 || len(r.Columns) == entries) && !slices.ContainsFunc(r.Blocks, func(c Block) bool {
		return len(c.Scales) != len(c.Nodes) || len(c.Quantized) != len(c.Nodes)*len(c.Nodes)
	})
}

// columnOf returns the column of a node in a role, or csr.None.
func (m *Model) columnOf(node uint32, role Role) uint32 {
	for i, end := m.Stats.entries(node); i < end && len(m.Regression.Columns) > 0; i++ {
		if m.Stats.Roles[i] == role {
			return m.Regression.Columns[i]
		}
	}
	return csr.None
}

// A predictor is a link to a node that has a column.
type predictor struct {
	column   uint32
	strength float32
}

// predict returns the score of a column, given some links.
func (r *Regression) predict(from []predictor, to uint32) (sum float32) {
	for i := 0; i < len(r.Blocks) && to != csr.None; i++ {
		if c := &r.Blocks[i]; c.holds(to) {
			quantized, width := c.Quantized[to-c.First:], len(c.Nodes)
			for _, p := range from {
				if row := p.column - c.First; int(row) < width {
					sum += p.strength * c.Scales[row] * float32(int8(quantized[int(row)*width]))
				}
			}
		}
	}
	return sum
}

// addPredicted adds the nodes that the regression predicts from the origin's links. Recent links count more.
func (s *Search) addPredicted(q *queue) {
	from := s.origin.inRole(s.role).predictors
	if len(s.recentPredictors[1]) > 0 {
		from = s.recentPredictors[1]
	}
	for i := range s.model.Regression.Blocks {
		c := &s.model.Regression.Blocks[i]
		if !slices.ContainsFunc(from, func(p predictor) bool { return c.holds(p.column) }) {
			continue
		}
		sums := slices.Grow(s.scratch[:0], len(c.Nodes))[:len(c.Nodes)]
		clear(sums)
		for at := 0; at < len(from); at += 1 + len(from)/(2*maxLinks) {
			if p := from[at]; c.holds(p.column) {
				row := int(p.column - c.First)
				weight := p.strength * c.Scales[row]
				for j, level := range c.Quantized[row*len(sums):][:len(sums)] {
					sums[j] += weight * float32(int8(level))
				}
			}
		}
		for j, sum := range sums {
			if sum > 0 {
				q.add(c.Nodes[j], sum)
			}
		}
		s.scratch = sums
	}
}

// A target is a node as the far end of the links of one role.
type target struct {
	node, entry uint32
	degree      float32
}

// affordableColumns returns how many columns a block may have in a graph with this many links.
func affordableColumns(links int) int {
	const columnsPerRoot = 32 // the inverse then takes about 65,000 operations per link
	return min(max(int(columnsPerRoot*math.Cbrt(float64(links))), minColumns), maxColumns)
}

// regress trains the regression. It takes the blocks with the most links first, until the budget of weights is spent.
func regress(ctx context.Context, w *TrainingGraph, c *Stats, kinds []uint8, threads int) (r Regression, err error) {
	widest := affordableColumns(w.Links.Len())
	left := 2 * widest * widest // weights
	for _, group := range blockGroups(c, kinds, widest) {
		if len(group.targets)*len(group.targets) > left {
			continue
		}
		left -= len(group.targets) * len(group.targets)
		block := Block{}
		if r.Columns == nil {
			r.Columns = slices.Repeat([]uint32{csr.None}, len(c.Roles))
		} else {
			last := r.Blocks[len(r.Blocks)-1]
			block.First = last.First + uint32(len(last.Nodes))
		}
		for i, t := range group.targets {
			block.Nodes, r.Columns[t.entry] = append(block.Nodes, t.node), block.First+uint32(i)
		}
		product, err := coOccurrences(ctx, w, block.Nodes, group.role)
		if err == nil {
			err = block.solve(ctx, product, threads)
		}
		if err != nil {
			return r, err
		}
		r.Blocks = append(r.Blocks, block)
	}
	return r, nil
}

// A blockGroup is the nodes of one kind that have links of one role.
type blockGroup struct {
	role    Role
	targets []target
	links   float64
}

// blockGroups returns the groups that are worth a regression, each cut to its most linked nodes.
func blockGroups(c *Stats, kinds []uint8, widest int) (groups []blockGroup) {
	places := map[Context]int{}
	for node, kind := range kinds {
		for i, end := c.entries(uint32(node)); i < end; i++ {
			key := Context{Role: c.Roles[i], Kind: int(kind)}
			at, known := places[key]
			if !known {
				at, places[key], groups = len(groups), len(groups), append(groups, blockGroup{role: key.Role})
			}
			groups[at].targets = append(groups[at].targets, target{uint32(node), i, c.Degrees[i]})
			groups[at].links += float64(c.Degrees[i])
		}
	}
	for i := range groups {
		g, kept := &groups[i], 0.0
		slices.SortFunc(g.targets, func(a, b target) int { return cmp.Or(cmp.Compare(b.degree, a.degree), cmp.Compare(a.node, b.node)) })
		g.targets = g.targets[:min(len(g.targets), widest)]
		for _, t := range g.targets {
			kept += float64(t.degree)
		}
		if kept < minCover*g.links || kept < float64(minMeanDegree*len(g.targets)) || len(g.targets) < 2 {
			g.targets = nil
		}
	}
	groups = slices.DeleteFunc(groups, func(g blockGroup) bool { return g.targets == nil })
	slices.SortStableFunc(groups, func(a, b blockGroup) int { return cmp.Compare(b.links, a.links) })
	return groups
}

// coOccurrences returns XᵀX, where X has a column for the links of this role of each node.
func coOccurrences(ctx context.Context, w *TrainingGraph, nodes []uint32, role Role) (dense.Matrix, error) {
	const longestRow = 1024 // a longer one says little and costs much
	columns := make([]uint32, w.order())
	for i, node := range nodes {
		columns[node] = uint32(i) + 1
	}
	product := dense.New(len(nodes), len(nodes))
	var row []predictor
	for node := range w.order() {
		links := w.linksOf(node)
		row = row[:0]
		for i, other := range links.nodes {
			if columns[other] != 0 && links.role(i) == role.inverse() {
				row = append(row, predictor{columns[other] - 1, links.strength(i)})
			}
		}
		if len(row) > longestRow {
			continue
		}
		if len(row) > 1 && ctx.Err() != nil {
			break
		}
		for _, a := range row {
			sums := product.Row(int(a.column))
			for _, b := range row {
				sums[b.column] += a.strength * b.strength
			}
		}
	}
	return product, ctx.Err()
}

// solve sets the weights, given XᵀX, which it overwrites.
func (c *Block) solve(ctx context.Context, p dense.Matrix, threads int) error {
	mean := float32(1e-6)
	for i := range p.Rows {
		mean += p.Row(i)[i] / float32(p.Rows)
	}
	for i := range p.Rows {
		p.Row(i)[i] += p.Row(i)[i] + ridge*mean
	}
	if err := dense.InvertDefinite(ctx, p, threads); err != nil {
		return err
	}
	factors := make([]float32, p.Rows)
	for j := range factors {
		factors[j] = -1 / p.Row(j)[j]
	}
	c.Quantized = make([]byte, 0, len(p.Data))
	for i := range p.Rows {
		row := p.Row(i)
		row[i] = 0
		scale := scaleColumns(row, factors) / math.MaxInt8
		c.Scales = append(c.Scales, scale)
		for _, x := range row {
			c.Quantized = append(c.Quantized, byte(x/scale+zeroByte+0.5)^zeroByte)
		}
	}
	return nil
}
