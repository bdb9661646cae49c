package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const tileRows = 6

// tile keeps the whole block of the product in registers: 12 of AVX2's 16, or 24 of AVX-512's 32.
func (s isa) tile() {
	s.begin("tile", "func(c []float32, cStride int, a []float32, aRowStride, aColStride int, panel []float32)")
	rowStride, colStride := byteStride("aRowStride"), byteStride("aColStride")
	upper, lower := base("a"), Mem{Base: GP64()} // rows 0 and 3 of A
	LEAQ(upper.Idx(rowStride, 2), lower.Base)
	ADDQ(rowStride, lower.Base)
	a := [tileRows]Mem{
		upper, upper.Idx(rowStride, 1), upper.Idx(rowStride, 2),
		lower, lower.Idx(rowStride, 1), lower.Idx(rowStride, 2),
	}
	panel, left := base("panel"), length("panel")
	var sums [tileRows][]VecVirtual
	for i := range sums {
		sums[i] = s.zeros(s.tileVectors)
	}

	Label("term")
	b := make([]VecVirtual, s.tileVectors)
	for j := range b {
		b[j] = s.load(panel.Offset(s.bytes(j)), nil)
	}
	for i, row := range sums {
		x := s.broadcast(a[i])
		for j, sum := range row {
			VFMADD231PS(b[j], x, sum)
		}
	}
	ADDQ(colStride, upper.Base)
	ADDQ(colStride, lower.Base)
	advance(panel, s.bytes(s.tileVectors))
	SUBQ(U32(s.tileVectors*s.lanes), left)
	JG(LabelRef("term"))

	c, cStride := base("c"), byteStride("cStride")
	for _, row := range sums {
		for j, sum := range row {
			VADDPS(c.Offset(s.bytes(j)), sum, sum)
			s.store(sum, c.Offset(s.bytes(j)), nil)
		}
		ADDQ(cStride, c.Base)
	}
	end()
}

// peak does nothing but independent multiply-adds, for benchmarks to measure the others against.
func (s isa) peak() {
	s.begin("peak", "func(rounds int) (flops int)")
	rounds, x, sums := param("rounds"), s.zeros(1)[0], s.zeros(12)
	flops := GP64()
	IMUL3Q(U32(2*len(sums)*s.lanes), rounds, flops)
	Store(flops, Return("flops"))
	Label("round")
	for _, sum := range sums {
		VFMADD231PS(x, x, sum)
	}
	DECQ(rounds)
	JG(LabelRef("round"))
	end()
}
