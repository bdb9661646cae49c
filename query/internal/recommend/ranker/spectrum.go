package ranker

import (
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/svd"
)

// The global part of a graph filter (Shen et al., 2021), taken from the summary.
//
// W has a row for each supernode and type that edges leave, and a column for each supernode that they
// reach. With N = D_r^-1/2 W D_c^-1/2 ≈ U Σ Vᵀ, a node is sketched from its own links alone: as a source by
// the rows of V that it links to, and as a target by the rows of U that link to it. The product of two
// sketches then estimates the pair's entry in the whole graph's N.

const (
	// mostSketched bounds the numbers in one sketch of every node, so that those fit the caches, down to leastRank.
	mostSketched        = 16 << 20
	leastRank, mostRank = 64, 256
	// mostNumbers bounds the factors, which are kept in memory. A larger summary gets a lower rank.
	mostNumbers = 6 << 20
	// passes are few, since an exact subspace ranks no better than a rough one.
	passes = 2
)

// bands is the number of ranks at which two sketches are compared. Each is twice the one before.
const bands = 5

// A Spectrum holds U and V.
type Spectrum struct {
	Rank       int            `msgpack:"rank"`
	SourceRows column[uint32] `msgpack:"sources"` // beside Census.Roles: the row of U, or csr.None
	TargetRows column[uint32] `msgpack:"targets"` // by node: the row of V, or csr.None
	// A row is stored as bytes, times a scale of its own.
	Levels []byte          `msgpack:"levels"`
	Scales column[float32] `msgpack:"scales"`

	rows []float32
}

// A sketch is a node in the leading singular directions.
type sketch struct {
	vector  []float32      // nil if none of its links has a row
	lengths [bands]float32 // up to the end of each band
}

func (s *Spectrum) bandEnd(band int) int { return (s.Rank-1)>>(bands-1-band) + 1 }

// A sketcher sums rows.
type sketcher struct {
	rows    []uint32
	weights []float32
}

func (k *sketcher) add(row uint32, weight float32) {
	if row != csr.None {
		k.rows, k.weights = append(k.rows, row), append(k.weights, weight)
	}
}

// finish returns the sum over the root of a degree, and starts a new one.
func (k *sketcher) finish(s *Spectrum, degree float32) (sum sketch) {
	if len(k.rows) == 0 {
		return sum
	}
	sum.vector = make([]float32, s.Rank)
	simd.Gather(sum.vector, s.rows, s.Rank, k.rows, k.weights)
	simd.Scale(1/root(degree), sum.vector)
	k.rows, k.weights = k.rows[:0], k.weights[:0]
	var squares float32
	for band, lo := 0, 0; band < bands; band, lo = band+1, s.bandEnd(band) {
		part := sum.vector[lo:s.bandEnd(band)]
		squares += simd.Dot(part, part)
		sum.lengths[band] = root(squares)
	}
	return sum
}

// rowReached returns the row that a link adds to its node's sketch as a source.
func (m *Model) rowReached(link Link) uint32 {
	if link.Role.direction() == Incoming || int(link.Node) >= len(m.Spectrum.TargetRows) || m.Census.forgets(link.Node) {
		return csr.None
	}
	return m.Spectrum.TargetRows[link.Node]
}

// rowLeft returns the row that a link adds to its node's sketch as a target.
func (m *Model) rowLeft(link Link) uint32 {
	for i, end := m.Census.entries(link.Node); i < end && m.Spectrum.Rank > 0; i++ {
		if m.Census.Roles[i] == link.Role.inverse() {
			return m.Spectrum.SourceRows[i]
		}
	}
	return csr.None
}

func (m *Model) sketch(p *portrait) {
	var rows [64]uint32
	var weights [len(rows)]float32
	k := sketcher{rows[:0], weights[:0]}
	for at := range p.facets {
		f := &p.facets[at]
		for i := range p.profile.nodes {
			if p.profile.role(i) == f.role {
				k.add(m.rowReached(p.profile.at(i)), p.profile.strength(i))
			}
		}
		f.source = k.finish(&m.Spectrum, f.degree)
	}
	var degree float32
	for i := range p.profile.nodes {
		link := p.profile.at(i)
		if row := m.rowLeft(link); row != csr.None {
			k.add(row, link.Strength)
			degree += link.Strength
		}
	}
	p.target = k.finish(&m.Spectrum, degree)
}

// An overlap sums the products of sketches, up to the end of each band.
type overlap struct{ products, lengths [bands]float32 }

func (o *overlap) add(s *Spectrum, a, b *sketch) {
	if a.vector == nil || b.vector == nil {
		return
	}
	var product float32
	for band, lo := 0, 0; band < bands; band, lo = band+1, s.bandEnd(band) {
		product += simd.Dot(a.vector[lo:s.bandEnd(band)], b.vector[lo:s.bandEnd(band)])
		o.products[band] += product
		o.lengths[band] += a.lengths[band] * b.lengths[band]
	}
}

func (o *overlap) cosine(band int) float32 { return o.products[band] / (o.lengths[band] + 1e-12) }

// factorize returns the spectrum of a graph under a partition.
func factorize(ctx context.Context, w *Whole, c *Census, kinds []uint8, supernodes []uint32, threads int) (Spectrum, error) {
	var s Spectrum
	n := s.contract(w, c, kinds, supernodes)
	rank := min(mostRank, n.Rows/2, n.Cols/2, mostNumbers/max(n.Rows+n.Cols, 1), max(mostSketched/max(len(kinds), 1)&^15, leastRank))
	if rank < 1 {
		return Spectrum{}, nil
	}
	volumes := normalize(n)
	m := &gram{n: n, transpose: n.Transpose(), threads: threads}
	v, err := svd.Leading(ctx, m, svd.Options{Rank: rank, Passes: passes, Seed: 1, Threads: threads})
	if err != nil {
		return s, err
	}
	u := dense.New(n.Rows, rank)
	dense.SparseMul(u, n, v, threads)
	// The columns are V Σ² and U Σ³. Each side keeps Σ^-1/2, because a sketch multiplies it by Σ.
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
	s.Rank, s.Levels = rank, make([]byte, 0, rank*len(volumes))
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

// contract numbers the rows and columns of W, and returns it. An undirected edge between two kinds leaves
// the first kind only, so that users and items do not spend the rank twice.
func (s *Spectrum) contract(w *Whole, c *Census, kinds []uint8, supernodes []uint32) dense.Sparse {
	s.SourceRows = slices.Repeat([]uint32{csr.None}, len(c.Roles))
	s.TargetRows = slices.Repeat([]uint32{csr.None}, int(w.order()))
	count := 0 // some supernode numbers are vacant, so there may be more of them than nodes
	for _, supernode := range supernodes {
		if supernode != csr.None {
			count = max(count, int(supernode)+1)
		}
	}
	members := csr.Partition{Supernode: supernodes, Count: count}.Members()
	columns, places := slices.Repeat([]uint32{csr.None}, count), make([]int, count) // by supernode, and by column
	n := dense.Sparse{Offsets: []int{0}}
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
			if role.direction() == Incoming || c.muted[role.Type()] {
				continue
			}
			first := len(n.Indices)
			for _, node := range nodes {
				links, leaves := w.linksOf(node), false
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
	return n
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
			values[at] /= root(volumes[i] * volumes[n.Rows+int(j)])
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

// put appends a row, times these factors and over the root of its supernode's volume. It changes the row.
func (s *Spectrum) put(row, factors []float32, volume float32) {
	largest := scaleColumns(row, factors)
	s.Scales = append(s.Scales, largest/math.MaxInt8/root(volume))
	for _, x := range row {
		s.Levels = append(s.Levels, byte(x/largest*math.MaxInt8+zeroLevel+0.5))
	}
}

const zeroLevel = 128

// scaleColumns multiplies a row by these factors, and returns the greatest size in it, which is never 0.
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

// expand makes the rows from their stored form.
func (s *Spectrum) expand() {
	s.rows = make([]float32, len(s.Levels))
	for i, scale := range s.Scales {
		row := s.rows[i*s.Rank:][:s.Rank]
		for k, level := range s.Levels[i*s.Rank:][:s.Rank] {
			row[k] = scale * float32(int(level)-zeroLevel)
		}
	}
}
