package ranker

import (
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/internal/svd"
)

// A truncated SVD of the summary, which is the global part of a graph filter (GF-CF; Shen et al., 2021).
//
// W has a row for each supernode and type that edges leave, and a column for each supernode that they reach. Let N =
// D_r^-1/2 W D_c^-1/2 ≈ U Σ Vᵀ. A node is projected from its own links alone: as a source by the rows of V that it
// links to, and as a target by the rows of U that link to it. The dot product of two projections estimates the pair's
// entry in the N of the whole graph.

const (
	// maxProjected bounds the rank times the number of nodes, so that projections fit the caches. It yields to minRank.
	maxProjected     = 16 << 20
	minRank, maxRank = 64, 256
	// maxNumbers bounds the factors, which are kept in memory. A larger summary gets a lower rank.
	maxNumbers = 6 << 20
	// passes is the number of power iterations. An exact subspace ranks no better than a rough one.
	passes = 2
)

// Two projections are compared at this many ranks, each twice the one before. A band is the dimensions between two ranks.
const bands = 5

// An SVD holds U and V.
type SVD struct {
	Rank       int            `msgpack:"rank"`
	SourceRows column[uint32] `msgpack:"sources"` // parallel to Stats.Roles: the row of U, or csr.None
	TargetRows column[uint32] `msgpack:"targets"` // by node: the row of V, or csr.None
	// Each row is quantized to bytes, with a scale of its own.
	Quantized []byte          `msgpack:"levels"`
	Scales    column[float32] `msgpack:"scales"`

	rows []float32
}

// A projection is a node's coordinates along the leading singular vectors.
type projection struct {
	vector []float32      // nil if none of its links has a row
	norms  [bands]float32 // up to the end of each band
}

func (s *SVD) bandEnd(band int) int { return (s.Rank-1)>>(bands-1-band) + 1 }

// A projector sums rows of the SVD.
type projector struct {
	rows    []uint32
	weights []float32
}

func (k *projector) add(row uint32, weight float32) {
	if row != csr.None {
		k.rows, k.weights = append(k.rows, row), append(k.weights, weight)
	}
}

// finish returns the sum divided by the square root of a degree, and starts a new sum.
func (k *projector) finish(s *SVD, degree float32) (sum projection) {
	if len(k.rows) == 0 {
		return sum
	}
	sum.vector = make([]float32, s.Rank)
	simd.Gather(sum.vector, s.rows, s.Rank, k.rows, k.weights)
	simd.Scale(1/sqrt(degree), sum.vector)
	k.rows, k.weights = k.rows[:0], k.weights[:0]
	var squares float32
	for band, lo := 0, 0; band < bands; band, lo = band+1, s.bandEnd(band) {
		part := sum.vector[lo:s.bandEnd(band)]
		squares += simd.Dot(part, part)
		sum.norms[band] = sqrt(squares)
	}
	return sum
}

// targetRow returns the row of V for a link's other end, or csr.None. It goes into a projection as a source.
func (m *Model) targetRow(link Link) uint32 {
	if link.Role.direction() == Incoming || int(link.Node) >= len(m.SVD.TargetRows) || m.Stats.isRemoved(link.Node) {
		return csr.None
	}
	return m.SVD.TargetRows[link.Node]
}

// sourceRow returns the row of U for a link's other end, or csr.None. It goes into a projection as a target.
func (m *Model) sourceRow(link Link) uint32 {
	for i, end := m.Stats.entries(link.Node); i < end && m.SVD.Rank > 0; i++ {
		if m.Stats.Roles[i] == link.Role.inverse() {
			return m.SVD.SourceRows[i]
		}
	}
	return csr.None
}

func (m *Model) project(p *profile) {
	var rows [64]uint32
	var weights [len(rows)]float32
	k := projector{rows[:0], weights[:0]}
	for at := range p.byRole {
		f := &p.byRole[at]
		for i := range p.sampled.nodes {
			if p.sampled.role(i) == f.role {
				k.add(m.targetRow(p.sampled.at(i)), p.sampled.strength(i))
			}
		}
		f.source = k.finish(&m.SVD, f.degree)
	}
	var degree float32
	for i := range p.sampled.nodes {
		link := p.sampled.at(i)
		if row := m.sourceRow(link); row != csr.None {
			k.add(row, link.Strength)
			degree += link.Strength
		}
	}
	p.target = k.finish(&m.SVD, degree)
}

// dotProducts sums the dot products of projections, and the products of their norms, up to the end of each band.
type dotProducts struct{ products, norms [bands]float32 }

func (o *dotProducts) add(s *SVD, a, b *projection) {
	if a.vector == nil || b.vector == nil {
		return
	}
	var product float32
	for band, lo := 0, 0; band < bands; band, lo = band+1, s.bandEnd(band) {
		product += simd.Dot(a.vector[lo:s.bandEnd(band)], b.vector[lo:s.bandEnd(band)])
		o.products[band] += product
		o.norms[band] += a.norms[band] * b.norms[band]
	}
}

func (o *dotProducts) cosine(band int) float32 { return o.products[band] / (o.norms[band] + 1e-12) }

// factorize returns the SVD of a graph's summary.
func factorize(ctx context.Context, w *TrainingGraph, c *Stats, kinds []uint8, supernodes []uint32, threads int) (SVD, error) {
	var s SVD
	area := w.Area.Part()
	defer area.Close()
	n, err := s.contract(w, c, kinds, supernodes, area)
	if err != nil {
		return SVD{}, err
	}
	rank := min(maxRank, n.Rows/2, n.Cols/2, maxNumbers/max(n.Rows+n.Cols, 1), max(maxProjected/max(len(kinds), 1)&^15, minRank))
	if rank < 1 {
		return SVD{}, nil
	}
	volumes := normalize(n)
	indices, values, err := spill.MakePair[uint32, float32](area, len(n.Indices))
	if err != nil {
		return SVD{}, err
	}
	m := &gram{n: n, transpose: n.TransposeInto(indices, values), threads: threads}
	v, err := svd.Leading(ctx, m, svd.Options{Rank: rank, Passes: passes, Seed: 1, Threads: threads})
	if err != nil {
		return s, err
	}
	u := dense.New(n.Rows, rank)
	dense.SparseMul(u, n, v, threads)
	// The columns are V Σ² and U Σ³. Each side keeps Σ^-1/2, because a projection multiplies it by Σ.
	squares := make([]float64, rank)
	for i := range v.Rows {
		for k, x := range v.Row(i) {
			squares[k] += float64(x * x)
		}
	}
	forU, forV := make([]float32, rank), make([]float32, rank)
	for k, sum := range squares {
		const negligible = 0.02 // of the greatest singular value, which is 1
		if sigma := math.Pow(sum, 0.25); sigma > negligible {
			forU[k], forV[k] = float32(math.Pow(sigma, -3.5)), float32(math.Pow(sigma, -2.5))
		}
	}
	s.Rank, s.Quantized = rank, make([]byte, 0, rank*len(volumes))
	for i := range u.Rows {
		s.put(u.Row(i), forU, volumes[i])
	}
	for i := range v.Rows {
		s.put(v.Row(i), forV, volumes[u.Rows+i])
	}
	for node, column := range s.TargetRows {
		if column != csr.None {
			s.TargetRows[node] += uint32(u.Rows)
		}
	}
	s.expand()
	return s, nil
}

// contract numbers the rows and columns of W, and returns it. An undirected edge between two kinds counts in one
// direction only. Otherwise a graph of users and items would have each singular value twice.
func (s *SVD) contract(w *TrainingGraph, c *Stats, kinds []uint8, supernodes []uint32, area *spill.Area) (n dense.Sparse, err error) {
	s.SourceRows = slices.Repeat([]uint32{csr.None}, len(c.Roles))
	s.TargetRows = slices.Repeat([]uint32{csr.None}, int(w.order()))
	count := 0 // some supernode numbers are unused, so they may exceed the node numbers
	for _, supernode := range supernodes {
		if supernode != csr.None {
			count = max(count, int(supernode)+1)
		}
	}
	members := csr.Partition{Supernode: supernodes, Count: count}.Members()
	columns, places := slices.Repeat([]uint32{csr.None}, count), make([]int, count) // by supernode, and by column
	n.Offsets = []int{0}
	var roles []Role
	for supernode := range uint32(count) {
		nodes, _ := members.Neighbors(supernode)
		roles = roles[:0]
		for _, node := range nodes {
			lo, hi := c.entries(node)
			roles = append(roles, c.Roles[lo:hi]...)
		}
		slices.Sort(roles)
		for _, role := range slices.Compact(roles) {
			if role.direction() == Incoming || c.ignored[role.Type()] {
				continue
			}
			first := len(n.Indices)
			for _, node := range nodes {
				links, leaves := w.linksOf(node), false
				n.Indices, err = spill.Grow(area, n.Indices, links.Len())
				if err == nil {
					n.Values, err = spill.Grow(area, n.Values, links.Len())
				}
				if err != nil {
					return n, err
				}
				for i, other := range links.nodes {
					if links.role(i) != role || role.direction() == Undirected && kinds[node] > kinds[other] || supernodes[other] == csr.None {
						continue
					}
					column := &columns[supernodes[other]]
					if *column == csr.None {
						*column, n.Cols = uint32(n.Cols), n.Cols+1
					}
					if places[*column] <= first {
						n.Indices, n.Values = append(n.Indices, *column), append(n.Values, 0)
						places[*column] = len(n.Indices)
					}
					n.Values[places[*column]-1] += links.strength(i)
					s.TargetRows[other], leaves = *column, true
				}
				if lo, hi := c.entries(node); leaves {
					s.SourceRows[int(lo)+slices.Index(c.Roles[lo:hi], role)] = uint32(n.Rows)
				}
			}
			if len(n.Indices) > first {
				n.Rows, n.Offsets = n.Rows+1, append(n.Offsets, len(n.Indices))
			}
		}
	}
	return n, nil
}

// normalize turns W into N, and returns the sums of its rows and then of its columns.
func normalize(n dense.Sparse) (volumes []float32) {
	volumes = make([]float32, n.Rows+n.Cols)
	for i := range n.Rows {
		columns, values := n.Row(i)
		for at, j := range columns {
			volumes[i] += values[at]
			volumes[n.Rows+int(j)] += values[at]
		}
	}
	for i := range n.Rows {
		columns, values := n.Row(i)
		for at, j := range columns {
			values[at] /= sqrt(volumes[i] * volumes[n.Rows+int(j)])
		}
	}
	return volumes
}

// gram is NᵀN.
type gram struct {
	n, transpose dense.Sparse
	between      dense.Matrix
	threads      int
}

func (g *gram) Order() int { return g.n.Cols }

func (g *gram) Mul(ctx context.Context, dst, b dense.Matrix) error {
	if g.between.Data == nil {
		g.between = dense.New(g.n.Rows, b.Cols)
	}
	dense.SparseMul(g.between, g.n, b, g.threads)
	dense.SparseMul(dst, g.transpose, g.between, g.threads)
	return ctx.Err()
}

// put appends a row, multiplied by these factors and divided by the square root of its volume. It changes the row.
func (s *SVD) put(row, factors []float32, volume float32) {
	largest := scaleColumns(row, factors)
	s.Scales = append(s.Scales, largest/math.MaxInt8/sqrt(volume))
	for _, x := range row {
		s.Quantized = append(s.Quantized, byte(x/largest*math.MaxInt8+zeroByte+0.5))
	}
}

const zeroByte = 128

// scaleColumns multiplies a row by these factors. It returns the greatest absolute value, which is never 0.
func scaleColumns(row, factors []float32) float32 {
	largest := float32(1e-20)
	for k := range row {
		row[k] *= factors[k]
		if size := math.Float32frombits(math.Float32bits(row[k]) &^ signBit); size > largest {
			largest = size
		}
	}
	return largest
}

// expand converts the quantized rows to floats.
func (s *SVD) expand() {
	s.rows = make([]float32, len(s.Quantized))
	for i, scale := range s.Scales {
		row := s.rows[i*s.Rank:][:s.Rank]
		for k, level := range s.Quantized[i*s.Rank:][:s.Rank] {
			row[k] = scale * float32(int(level)-zeroByte)
		}
	}
}
