package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// dotCodes is for AVX2 alone: it waits for memory, which wider vectors would not hasten.
func (s isa) dotCodes() {
	s.begin("dotCodes", "func(dst []float32, x []int16, codes []int8, scales, biases []float32)")
	dst, x, codes, scales, biases := base("dst"), base("x"), base("codes"), base("scales"), base("biases")
	rows, width, row := length("dst"), length("x"), zero()
	Label("row")
	sums, at := s.zeros(2), zero()
	Label("step")
	const codesPerVector, ahead = 16, 1024
	PREFETCHT0(codes.Idx(at, 1).Offset(ahead))
	for i, sum := range sums {
		v := s.vector()
		VPMOVSXBW(codes.Idx(at, 1).Offset(i*codesPerVector), v)
		VPMADDWD(x.Idx(at, 2).Offset(s.bytes(i)), v, v)
		VPADDD(v, sum, sum)
	}
	ADDQ(U8(2*codesPerVector), at)
	CMPQ(at, width)
	JL(LabelRef("step"))
	VPADDD(sums[1], sums[0], sums[0])
	sum, other := sums[0].AsX(), sums[1].AsX()
	VEXTRACTI128(U8(1), sums[0], other)
	VPADDD(other, sum, sum)
	const swapPairs, swapLanes = 0b01_00_11_10, 0b10_11_00_01
	for _, order := range []uint8{swapPairs, swapLanes} {
		VPSHUFD(U8(order), sum, other)
		VPADDD(other, sum, sum)
	}
	VCVTDQ2PS(sum, sum)
	VMOVSS(biases.Idx(row, floatSize), other)
	VFMADD231SS(scales.Idx(row, floatSize), sum, other)
	VMOVSS(other, dst.Idx(row, floatSize))
	ADDQ(width, codes.Base)
	INCQ(row)
	CMPQ(row, rows)
	JL(LabelRef("row"))
	end()
}
