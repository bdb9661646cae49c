package gpu

import (
	"slices"

	"github.com/gelsumm/gelsumm/embed/gpu/internal/driver"
	"github.com/gelsumm/gelsumm/embed/gpu/internal/kernels"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// Work is cut up by shape alone, so a device repeats its results exactly.
const (
	enoughTiles = 1024 // with fewer tiles than this, a product's depth is cut into slabs too
	minSlab     = 256  // the least depth of a slab
	foldRows    = 64   // rows that one thread adds up
	pieceSize   = 256  // entries of a sparse row that one team takes
)

func (s *session) Mul(dst, a, b tensor.Dense, form tensor.Form) {
	depth, aStride, aDepthStride, bStride, bDepthStride := a.Cols, a.Cols, 1, 1, b.Cols
	switch form {
	case tensor.ABt:
		bStride, bDepthStride = b.Cols, 1
	case tensor.AtB:
		depth, aStride, aDepthStride = a.Rows, 1, a.Cols
	}
	if dst.Len() == 0 {
		return
	}
	tiles := ceilDiv(dst.Rows, kernels.TileRows) * ceilDiv(dst.Cols, kernels.TileCols)
	slabDepth := max(minSlab, kernels.TileDepth*ceilDiv(depth, kernels.TileDepth*ceilDiv(enoughTiles, tiles)))
	slabs, products := max(1, ceilDiv(depth, slabDepth)), memory(dst)
	if slabs > 1 {
		products = s.spare(0, slabs*dst.Len())
	}
	s.launch("product", slabs*tiles, kernels.GroupSize, products, memory(a), memory(b),
		uint32(dst.Rows), uint32(dst.Cols), uint32(depth),
		uint32(aStride), uint32(aDepthStride), uint32(bStride), uint32(bDepthStride), uint32(slabDepth))
	if slabs > 1 {
		s.sumRows(memory(dst), products, slabs, dst.Len())
	}
}

func (s *session) SumRows(dst, x tensor.Dense) { s.sumRows(memory(dst), memory(x), x.Rows, x.Cols) }

// sumRows folds x over and over. It leaves spare buffer 0 alone, which x may be.
func (s *session) sumRows(dst, x driver.Buffer, rows, cols int) {
	fold := func(dst driver.Buffer, width int) {
		s.launch("fold", ceilDiv(width, kernels.GroupSize), kernels.GroupSize, dst, x, uint64(width), uint64(rows*cols))
	}
	for level := 1; rows > foldRows; level++ {
		fewer := ceilDiv(rows, foldRows)
		sums := s.spare(level, fewer*cols)
		fold(sums, fewer*cols)
		x, rows = sums, fewer
	}
	fold(dst, cols)
}

// sparse is the Memory of a tensor.Sparse. So that a hub does not hold up a product, a long row is
// cut into pieces, whose partial results a second product, with joins, adds up.
type sparse struct {
	rowOffsets, indices, values driver.Buffer
	entries                     int

	offsets, places driver.Buffer // by piece: its first entry, and the row that takes its result
	pieces          int
	parts           int     // pieces of long rows
	joins           *sparse // nil without parts
}

func (s *session) NewSparse(m dense.Sparse) tensor.Sparse {
	held := &sparse{rowOffsets: s.uploadOffsets(m.Offsets), indices: upload(s, m.Indices), values: upload(s, m.Values), entries: len(m.Indices)}
	offsets, places := make([]uint64, 0, m.Rows+1), make([]uint32, 0, m.Rows)
	joinOffsets, joined := []uint64{0}, []uint32(nil)
	end := 0
	for i := range m.Rows {
		begin := m.Offsets[i]
		end = m.Offsets[i+1]
		if end-begin <= pieceSize {
			offsets, places = append(offsets, uint64(begin)), append(places, uint32(i))
			continue
		}
		for at := begin; at < end; at += pieceSize {
			offsets, places = append(offsets, uint64(at)), append(places, uint32(m.Rows+held.parts))
			held.parts++
		}
		joinOffsets, joined = append(joinOffsets, uint64(held.parts)), append(joined, uint32(i))
	}
	held.offsets, held.places, held.pieces = upload(s, append(offsets, uint64(end))), upload(s, places), len(places)
	if held.parts > 0 {
		parts := make([]uint32, held.parts)
		for i := range parts {
			parts[i] = uint32(i)
		}
		held.joins = &sparse{
			indices: upload(s, parts), values: upload(s, slices.Repeat([]float32{1}, held.parts)),
			offsets: upload(s, joinOffsets), places: upload(s, joined), pieces: len(joined),
		}
	}
	return tensor.Sparse{Rows: m.Rows, Cols: m.Cols, Memory: held}
}

func (s *session) freeSparse(m *sparse) {
	s.free(m.rowOffsets, m.indices, m.values, m.offsets, m.places)
	if j := m.joins; j != nil {
		s.free(j.indices, j.values, j.offsets, j.places)
	}
}

func (s *session) SparseMul(dst tensor.Dense, m tensor.Sparse, b tensor.Dense) {
	held := pattern(m)
	parts := s.spare(0, held.parts*dst.Cols)
	for factor := memory(b); held != nil; held, factor = held.joins, parts {
		s.teams("sparse_product", held.pieces, dst.Cols, memory(dst), parts,
			held.offsets, held.places, held.indices, held.values, factor, uint32(dst.Rows), uint32(dst.Cols))
	}
}
