package ranker

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
)

// A ridge regression of each target on all the others (EASE; Steck, 2019). Unlike a sum over paths, it does
// not count twice what two of the origin's links both say.
//
// X has a row for each node, and a column for each target of one role and kind. With P = (XᵀX + Λ)⁻¹, a link
// to i adds -P_ij / P_jj to the score of j. That takes cubic time, so only a small catalogue gets it.

const (
	// A catalogue is cut to between fewestColumns and mostColumns, the more the more links the graph has to pay for them.
	fewestColumns = 2048
	mostColumns   = 4096
	// leastCover is the share of the links that must be left after the cut.
	leastCover = 0.6
	// leastMeanDegree is that of the columns. With fewer links there is nothing to regress on.
	leastMeanDegree = 8
	// Λ is XᵀX's diagonal plus ridge times the mean of that.
	ridge = 3
)

// A Regression holds the weights of all catalogues, whose columns are numbered in one sequence.
type Regression struct {
	Columns    column[uint32] `msgpack:"columns"` // beside Census.Roles, or empty: the column of the node that sees links so, or csr.None
	Catalogues []Catalogue    `msgpack:"catalogues"`
}

// A Catalogue holds the weights among some columns.
type Catalogue struct {
	First  uint32          `msgpack:"first"`
	Nodes  column[uint32]  `msgpack:"nodes"`
	Levels []byte          `msgpack:"levels"` // row i holds what a link to i adds to each column,
	Scales column[float32] `msgpack:"scales"` // times the row's scale
}

func (c *Catalogue) holds(column uint32) bool { return column-c.First < uint32(len(c.Nodes)) }

func (r *Regression) sound(entries int) bool {
	return (len(r.Columns) == 0 || len(r.Columns) == entries) && !slices.ContainsFunc(r.Catalogues, func(c Catalogue) bool {
		return len(c.Scales) != len(c.Nodes) || len(c.Levels) != len(c.Nodes)*len(c.Nodes)
	})
}

// columnOf returns the column of a node that sees links in this role, or csr.None.
func (m *Model) columnOf(node uint32, role Role) uint32 {
	for i, end := m.Census.entries(node); i < end && len(m.Regression.Columns) > 0; i++ {
		if m.Census.Roles[i] == role {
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

// predict returns what some links add to a column.
func (r *Regression) predict(from []predictor, to uint32) (sum float32) {
	for i := 0; i < len(r.Catalogues) && to != csr.None; i++ {
		if c := &r.Catalogues[i]; c.holds(to) {
			levels, width := c.Levels[to-c.First:], len(c.Nodes)
			for _, p := range from {
				if row := p.column - c.First; int(row) < width {
					sum += p.strength * c.Scales[row] * float32(int8(levels[int(row)*width]))
				}
			}
		}
	}
	return sum
}

// addPredicted adds the nodes that the origin's links predict. A late link counts for more.
func (s *Survey) addPredicted(q *queue) {
	from := s.origin.facet(s.role).predictors
	if len(s.recentPredictors[1]) > 0 {
		from = s.recentPredictors[1]
	}
	for i := range s.model.Regression.Catalogues {
		c := &s.model.Regression.Catalogues[i]
		if !slices.ContainsFunc(from, func(p predictor) bool { return c.holds(p.column) }) {
			continue
		}
		sums := slices.Grow(s.scratch[:0], len(c.Nodes))[:len(c.Nodes)]
		clear(sums)
		for at := 0; at < len(from); at += 1 + len(from)/(2*mostLinks) {
			if p := from[at]; c.holds(p.column) {
				row := int(p.column - c.First)
				weight := p.strength * c.Scales[row]
				for j, level := range c.Levels[row*len(sums):][:len(sums)] {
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

// affordableColumns returns how many columns a catalogue may have in a graph with this many links.
func affordableColumns(links int) int {
	const columnsPerRoot = 32 // so the inverse takes some 65,000 operations for each link
	return min(max(int(columnsPerRoot*math.Cbrt(float64(links))), fewestColumns), mostColumns)
}

// regress returns the regression of a graph. The catalogues with the most links come first, until the time is spent.
func regress(ctx context.Context, w *Whole, c *Census, kinds []uint8, threads int) (r Regression, err error) {
	widest := affordableColumns(w.Links.Len())
	left := 2 * widest * widest // weights
	for _, group := range catalogueGroups(c, kinds, widest) {
		if len(group.targets)*len(group.targets) > left {
			continue
		}
		left -= len(group.targets) * len(group.targets)
		catalogue := Catalogue{}
		if r.Columns == nil {
			r.Columns = slices.Repeat([]uint32{csr.None}, len(c.Roles))
		} else {
			last := r.Catalogues[len(r.Catalogues)-1]
			catalogue.First = last.First + uint32(len(last.Nodes))
		}
		for i, t := range group.targets {
			catalogue.Nodes, r.Columns[t.entry] = append(catalogue.Nodes, t.node), catalogue.First+uint32(i)
		}
		product, err := coOccurrences(ctx, w, catalogue.Nodes, group.role)
		if err == nil {
			err = catalogue.solve(ctx, product, threads)
		}
		if err != nil {
			return r, err
		}
		r.Catalogues = append(r.Catalogues, catalogue)
	}
	return r, nil
}

// A catalogueGroup is the nodes of one kind that see links in one role.
type catalogueGroup struct {
	role    Role
	targets []target
	links   float64
}

// catalogueGroups returns those that are worth a regression, each cut to its best linked nodes.
func catalogueGroups(c *Census, kinds []uint8, widest int) (groups []catalogueGroup) {
	places := map[Context]int{}
	for node, kind := range kinds {
		for i, end := c.entries(uint32(node)); i < end; i++ {
			key := Context{c.Roles[i], int(kind)}
			at, known := places[key]
			if !known {
				at, places[key], groups = len(groups), len(groups), append(groups, catalogueGroup{role: key.Role})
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
		if kept < leastCover*g.links || kept < float64(leastMeanDegree*len(g.targets)) || len(g.targets) < 2 {
			g.targets = nil
		}
	}
	groups = slices.DeleteFunc(groups, func(g catalogueGroup) bool { return g.targets == nil })
	slices.SortStableFunc(groups, func(a, b catalogueGroup) int { return cmp.Compare(b.links, a.links) })
	return groups
}

// coOccurrences returns XᵀX for columns that see the links in this role.
func coOccurrences(ctx context.Context, w *Whole, nodes []uint32, role Role) (dense.Matrix, error) {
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
func (c *Catalogue) solve(ctx context.Context, p dense.Matrix, threads int) error {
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
	c.Levels = make([]byte, 0, len(p.Data))
	for i := range p.Rows {
		row := p.Row(i)
		row[i] = 0
		scale := scaleColumns(row, factors) / math.MaxInt8
		c.Scales = append(c.Scales, scale)
		for _, x := range row {
			c.Levels = append(c.Levels, byte(x/scale+zeroLevel+0.5)^zeroLevel)
		}
	}
	return nil
}
