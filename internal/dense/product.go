package dense

import (
	"context"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// A product is cut into tasks by its shape alone, so no bit of it depends on the thread count.
const (
	blockRows   = 240
	blockCols   = 512
	enoughTasks = 64   // with fewer blocks than this, the inner dimension is cut into slabs too
	slabDepth   = 1024 // the least depth of a slab
)

// Mul sets dst to A·B. As in every product here, dst has the result's shape and shares no memory
// with a factor, and threads is 0 for every core.
func Mul(dst, a, b Matrix, threads int) { product(dst, a.view(), b.view(), threads) }

// MulT sets dst to A·Bᵀ.
func MulT(dst, a, b Matrix, threads int) { product(dst, a.view(), b.view().T(), threads) }

// TMul sets dst to Aᵀ·B.
func TMul(dst, a, b Matrix, threads int) { product(dst, a.view().T(), b.view(), threads) }

func (m Matrix) view() simd.View {
	return simd.View{Data: m.Data, Rows: m.Rows, Cols: m.Cols, RowStride: m.Cols, ColStride: 1}
}

func product(dst Matrix, a, b simd.View, threads int) {
	mustConform(dst, a.Rows, a.Cols, b.Rows, b.Cols)
	if len(dst.Data) == 0 || a.Cols == 0 {
		clear(dst.Data)
		return
	}
	across := ceilDiv(dst.Cols, blockCols)
	blocks := ceilDiv(dst.Rows, blockRows) * across
	depth := max(slabDepth, ceilDiv(a.Cols, ceilDiv(enoughTasks, blocks)))
	sums := []Matrix{dst}
	for k := depth; k < a.Cols; k += depth {
		sums = append(sums, New(dst.Rows, dst.Cols))
	}
	each(threads, blocks*len(sums), 1, func(task int) {
		slab, block := task/blocks, task%blocks
		i, j, k := block/across*blockRows, block%across*blockCols, slab*depth
		c := sums[slab].view().Block(i, j, blockRows, blockCols)
		for row := range c.Rows {
			clear(c.Data[row*c.RowStride:][:c.Cols])
		}
		simd.MulAdd(c, a.Block(i, k, blockRows, depth), b.Block(k, j, depth, blockCols))
	})
	for _, sum := range sums[1:] {
		simd.Axpy(1, sum.Data, dst.Data)
	}
}

func mustConform(dst Matrix, aRows, aCols, bRows, bCols int) {
	if dst.Rows != aRows || aCols != bRows || dst.Cols != bCols {
		panic("dense: the shapes of a product do not agree")
	}
}

// eachBlock is [parallel.For] without a context. One product is short, so callers cancel between products.
func eachBlock(threads, n, grain int, body func(worker, lo, hi int)) {
	_ = parallel.For(context.Background(), threads, n, grain, body) // only a context can fail it
}

// each calls body for every index below n.
func each(threads, n, grain int, body func(i int)) {
	eachBlock(threads, n, grain, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			body(i)
		}
	})
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
