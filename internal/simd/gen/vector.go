package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// sweep covers n floats with blocks of each size in turn, counted in vectors, and then with one
// masked vector. The pointers move on after each block.
func (s isa) sweep(n GPVirtual, sizes []int, pointers []Mem, block func(vectors int, mask Op)) {
	for _, vectors := range sizes {
		loop, done := fmt.Sprint("by", vectors), fmt.Sprint("doneBy", vectors)
		Label(loop)
		CMPQ(n, U32(vectors*s.lanes))
		JL(LabelRef(done))
		block(vectors, nil)
		for _, p := range pointers {
			advance(p, s.bytes(vectors))
		}
		SUBQ(U32(vectors*s.lanes), n)
		JMP(LabelRef(loop))
		Label(done)
	}
	TESTQ(n, n)
	JZ(LabelRef("done"))
	block(1, s.firstLanes(n))
	Label("done")
}

func (s isa) dot() {
	s.begin("dot", "func(x, y []float32) float32")
	x, y, sums := base("x"), base("y"), s.zeros(4)
	s.sweep(length("x"), []int{4, 1}, []Mem{x, y}, func(vectors int, mask Op) {
		for i := range vectors {
			VFMADD231PS(s.operand(y.Offset(s.bytes(i)), mask), s.load(x.Offset(s.bytes(i)), mask), sums[i])
		}
	})
	VADDPS(sums[1], sums[0], sums[0])
	VADDPS(sums[3], sums[2], sums[2])
	VADDPS(sums[2], sums[0], sums[0])
	sum := s.foldToFour(sums[0])
	VHADDPS(sum, sum, sum)
	VHADDPS(sum, sum, sum)
	VZEROUPPER()
	Store(sum, ReturnIndex(0))
	RET()
}

func (s isa) axpy() {
	s.begin("axpy", "func(alpha float32, x, y []float32)")
	alpha, x, y := s.broadcast(Load(Param("alpha"), XMM())), base("x"), base("y")
	s.sweep(length("x"), []int{4, 1}, []Mem{x, y}, func(vectors int, mask Op) {
		for i := range vectors {
			v := s.load(y.Offset(s.bytes(i)), mask)
			VFMADD231PS(s.operand(x.Offset(s.bytes(i)), mask), alpha, v)
			s.store(v, y.Offset(s.bytes(i)), mask)
		}
	})
	end()
}

func (s isa) scale() {
	s.begin("scale", "func(alpha float32, x []float32)")
	alpha, x := s.broadcast(Load(Param("alpha"), XMM())), base("x")
	s.sweep(length("x"), []int{4, 1}, []Mem{x}, func(vectors int, mask Op) {
		for i := range vectors {
			v := s.vector()
			VMULPS(s.operand(x.Offset(s.bytes(i)), mask), alpha, v)
			s.store(v, x.Offset(s.bytes(i)), mask)
		}
	})
	end()
}

// gather keeps a block of dst in registers while it passes over all the rows.
func (s isa) gather() {
	s.begin("gather", "func(dst, rows []float32, stride int, ids []uint32, weights []float32)")
	dst, rows, stride := base("dst"), base("rows"), byteStride("stride")
	ids, weights, count := base("ids"), base("weights"), length("ids")
	s.sweep(length("dst"), []int{8, 4, 2, 1}, []Mem{dst, rows}, func(vectors int, mask Op) {
		sums := make([]VecVirtual, vectors)
		for i := range sums {
			sums[i] = s.load(dst.Offset(s.bytes(i)), mask)
		}
		at, loop := zero(), fmt.Sprint("rowsBy", vectors)
		if mask != nil {
			loop = "rowsMasked"
		}
		Label(loop)
		row := Mem{Base: rowOffset(ids.Idx(at, 4), stride)}
		ADDQ(rows.Base, row.Base)
		weight := s.broadcast(weights.Idx(at, floatSize))
		for i, sum := range sums {
			VFMADD231PS(s.operand(row.Offset(s.bytes(i)), mask), weight, sum)
		}
		INCQ(at)
		CMPQ(at, count)
		JL(LabelRef(loop))
		for i, sum := range sums {
			s.store(sum, dst.Offset(s.bytes(i)), mask)
		}
	})
	end()
}

// gatherEach is gather for many rows of dst, from zero. It checks each id as it goes.
func (s isa) gatherEach() {
	s.begin("gatherEach", "func(dst, rows []float32, width, height int, offsets []int, ids []uint32, weights []float32) bool")
	nextRow, stride, height := base("dst"), byteStride("width"), param("height")
	offsets, left, ids, weights := base("offsets"), length("offsets"), base("ids"), base("weights")
	finish := func(label string, ok uint8) {
		Label(label)
		result := GP8()
		MOVB(U8(ok), result)
		Store(result, ReturnIndex(0))
		end()
	}
	Label("row")
	DECQ(left)
	JZ(LabelRef("finished"))
	dst, rows := Mem{Base: GP64()}, base("rows")
	MOVQ(nextRow.Base, dst.Base)
	s.sweep(param("width"), []int{8, 4, 2, 1}, []Mem{dst, rows}, func(vectors int, mask Op) {
		sums, at, loop := s.zeros(vectors), GP64(), fmt.Sprint("rowsBy", vectors)
		if mask != nil {
			loop = "rowsMasked"
		}
		MOVQ(offsets, at)
		JMP(LabelRef(loop + "Test"))
		Label(loop)
		row := GP64()
		MOVL(ids.Idx(at, 4), row.As32())
		CMPQ(row, height)
		JAE(LabelRef("outOfRange"))
		IMULQ(stride, row)
		ADDQ(rows.Base, row)
		weight := s.broadcast(weights.Idx(at, floatSize))
		for i, sum := range sums {
			VFMADD231PS(s.operand(Mem{Base: row, Disp: s.bytes(i)}, mask), weight, sum)
		}
		INCQ(at)
		Label(loop + "Test")
		CMPQ(at, offsets.Offset(8))
		JL(LabelRef(loop))
		for i, sum := range sums {
			s.store(sum, dst.Offset(s.bytes(i)), mask)
		}
	})
	ADDQ(stride, nextRow.Base)
	advance(offsets, 8)
	JMP(LabelRef("row"))
	finish("finished", 1)
	finish("outOfRange", 0)
}
