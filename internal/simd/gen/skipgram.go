package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	outputs     = 6
	scoresBytes = 8 * floatSize // one input's scores
)

// The limits of sigmoid's argument, its numerator and denominator, and one half.
var (
	sigmoidConstants = []float32{-7.29, 7.29, 420, 15120, 60, 6720, 60480, 0.5}
	sigmoidTable     Mem
)

// outputRows returns a pointer to each output's row.
func outputRows(stride GPVirtual) (rows [outputs]Mem) {
	out, ids := base("out"), Mem{Base: param("outputs")}
	for j := range rows {
		rows[j] = Mem{Base: rowOffset(ids.Offset(4*j), stride)}
		ADDQ(out.Base, rows[j].Base)
	}
	return rows
}

// addPairs adds neighbouring lanes as VHADDPS does, which is slower and has no 512-bit form.
func (s isa) addPairs(a, b VecVirtual) VecVirtual {
	even, odd := s.vector(), s.vector()
	VSHUFPS(U8(0x88), b, a, even)
	VSHUFPS(U8(0xdd), b, a, odd)
	VADDPS(odd, even, even)
	return even
}

// score takes two inputs at a time, so that 8 loads feed 12 multiply-adds. An odd last input is taken twice.
func (s isa) score() {
	s.begin("score", "func(scores [][8]float32, in, out []float32, stride int, inputs []uint32, outputs *[6]uint32)")
	stride := byteStride("stride")
	out := outputRows(stride)
	scores, inputs, left := base("scores"), base("inputs"), length("inputs")

	Label("pair")
	second := zero()
	CMPQ(left, U8(1))
	SETGT(second.As8())
	in := []Mem{{Base: rowOffset(inputs, stride)}, {Base: rowOffset(inputs.Idx(second, 4), stride)}}
	start := base("in")
	ADDQ(start.Base, in[0].Base)
	ADDQ(start.Base, in[1].Base)
	sums := [][]VecVirtual{s.zeros(outputs), s.zeros(outputs)}
	column := zero()

	Label("column")
	x0, x1 := s.load(in[0].Idx(column, 1), nil), s.load(in[1].Idx(column, 1), nil)
	for j, row := range out {
		y := s.load(row.Idx(column, 1), nil)
		VFMADD231PS(y, x0, sums[0][j])
		VFMADD231PS(y, x1, sums[1][j])
	}
	ADDQ(U8(s.bytes(1)), column)
	CMPQ(column, stride)
	JL(LabelRef("column"))

	for _, sum := range sums {
		VMOVUPS(s.foldToFour(s.addPairs(s.addPairs(sum[0], sum[1]), s.addPairs(sum[2], sum[3]))), scores)
		last := s.addPairs(sum[4], sum[5])
		VMOVUPS(s.foldToFour(s.addPairs(last, last)), scores.Offset(4*floatSize))
		advance(scores, scoresBytes)
		DECQ(left)
		JZ(LabelRef("done"))
	}
	advance(inputs, 2*4)
	JMP(LabelRef("pair"))
	Label("done")
	end()
}

// gradient works on one input's scores at a time, which fill 256 bits, so AVX-512 shares the AVX2 kernel.
func (s isa) gradient() {
	s.begin("gradient", "func(scores [][8]float32, rates []float32, labels, weights *[8]float32)")
	var c []VecVirtual
	for i := range sigmoidConstants {
		c = append(c, s.broadcast(sigmoidTable.Offset(i*floatSize)))
	}
	lowest, highest, p2, p0, q4, q2, q0, half := c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
	labels, weights := s.load(Mem{Base: param("labels")}, nil), s.load(Mem{Base: param("weights")}, nil)
	VSUBPS(half, labels, labels)
	scores, rates, left := base("scores"), base("rates"), length("rates")

	Label("input")
	x, square, p, q := s.load(scores, nil), s.vector(), s.vector(), s.vector()
	VMAXPS(lowest, x, x)
	VMINPS(highest, x, x)
	VMULPS(x, x, square)
	VADDPS(p2, square, p)
	VFMADD213PS(p0, square, p)
	VMULPS(x, p, p)
	VMOVAPS(q4, q)
	VFMADD213PS(q2, square, q)
	VFMADD213PS(q0, square, q)
	VDIVPS(q, p, p)
	VSUBPS(p, labels, p)
	rate := s.broadcast(rates)
	VMULPS(weights, rate, rate)
	VMULPS(rate, p, p)
	s.store(p, scores, nil)
	advance(scores, scoresBytes)
	advance(rates, floatSize)
	DECQ(left)
	JG(LabelRef("input"))
	end()
}

// update keeps one vector of each output, and its change, in registers while it passes over the inputs.
func (s isa) update() {
	s.begin("update", "func(steps [][8]float32, in, out []float32, stride int, inputs []uint32, outputs *[6]uint32)")
	stride := byteStride("stride")
	out := outputRows(stride)
	in, column := base("in"), zero()
	inputsEnd := length("inputs")
	LEAQ(base("inputs").Idx(inputsEnd, 4), inputsEnd)

	Label("column")
	var y [outputs]VecVirtual
	for j, row := range out {
		y[j] = s.load(row.Idx(column, 1), nil)
	}
	changes := s.zeros(outputs)
	steps, inputs := base("steps"), base("inputs")

	Label("input")
	row := in.Idx(rowOffset(inputs, stride), 1)
	x, moved := s.load(row, nil), s.vector()
	VMOVAPS(x, moved)
	for j, change := range changes {
		step := s.broadcast(steps.Offset(j * floatSize))
		VFMADD231PS(step, y[j], moved)
		VFMADD231PS(step, x, change)
	}
	s.store(moved, row, nil)
	advance(steps, scoresBytes)
	advance(inputs, 4)
	CMPQ(inputs.Base, inputsEnd)
	JB(LabelRef("input"))

	for j, change := range changes {
		VADDPS(out[j].Idx(column, 1), change, change)
		s.store(change, out[j].Idx(column, 1), nil)
	}
	advance(in, s.bytes(1))
	ADDQ(U8(s.bytes(1)), column)
	CMPQ(column, stride)
	JL(LabelRef("column"))
	end()
}
