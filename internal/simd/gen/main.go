// Command gen writes the amd64 kernels of package simd, for AVX2 and AVX-512 from one description.
// It is a module of its own so that avo is no dependency of gelsumm. The Go loops in the parent
// package say what each kernel computes.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const floatSize = 4

// isa is what differs between the instruction sets.
type isa struct {
	suffix      string
	lanes       int // floats in a vector
	tileVectors int // vectors in a row of the product's tile
}

func main() {
	ConstraintExpr("!noasm")
	laneNumbers = GLOBL("laneNumbers", RODATA|NOPTR)
	for lane := range 16 {
		DATA(lane*floatSize, U32(lane))
	}
	sigmoidTable = GLOBL("sigmoidTable", RODATA|NOPTR)
	for i, x := range sigmoidConstants {
		DATA(i*floatSize, F32(x))
	}
	avx2, avx512 := isa{"AVX2", 8, 2}, isa{"AVX512", 16, 4}
	avx2.gradient()
	avx2.dotCodes()
	for _, s := range []isa{avx2, avx512} {
		s.dot()
		s.axpy()
		s.scale()
		s.gather()
		s.gatherEach()
		s.tile()
		s.score()
		s.update()
		s.peak()
	}
	Generate()
}

var laneNumbers Mem

func (s isa) begin(name, signature string) {
	TEXT(name+s.suffix, NOSPLIT, signature)
	Pragma("noescape")
}

func end() {
	VZEROUPPER()
	RET()
}

func (s isa) wide() bool { return s.lanes == 16 }

// bytes returns the size of n vectors.
func (s isa) bytes(n int) int { return n * s.lanes * floatSize }

func (s isa) vector() VecVirtual {
	if s.wide() {
		return ZMM()
	}
	return YMM()
}

func (s isa) zeros(n int) []VecVirtual {
	vectors := make([]VecVirtual, n)
	for i := range vectors {
		vectors[i] = s.vector()
		VXORPS(vectors[i], vectors[i], vectors[i])
	}
	return vectors
}

func (s isa) broadcast(from Op) VecVirtual {
	v := s.vector()
	VBROADCASTSS(from, v)
	return v
}

// load reads a vector, or with a mask only its first lanes and zeros for the rest.
func (s isa) load(from Mem, mask Op) VecVirtual {
	v := s.vector()
	switch {
	case mask == nil:
		VMOVUPS(from, v)
	case s.wide():
		VMOVUPS_Z(from, mask, v)
	default:
		VMASKMOVPS(from, mask, v)
	}
	return v
}

// operand is load for an instruction that can read memory itself.
func (s isa) operand(from Mem, mask Op) Op {
	if mask == nil {
		return from
	}
	return s.load(from, mask)
}

func (s isa) store(v VecVirtual, to Mem, mask Op) {
	if mask == nil {
		VMOVUPS(v, to)
	} else if s.wide() {
		VMOVUPS(v, mask, to)
	} else {
		VMASKMOVPS(v, mask, to)
	}
}

// firstLanes returns the mask of the first n lanes.
func (s isa) firstLanes(n GPVirtual) Op {
	v := s.vector()
	VMOVD(n.As32(), v.AsX())
	VPBROADCASTD(v.AsX(), v)
	var mask Op = v
	if s.wide() {
		mask = K()
	}
	VPCMPGTD(laneNumbers, v, mask)
	return mask
}

// foldToFour adds up the 128-bit parts of v.
func (s isa) foldToFour(v VecVirtual) Register {
	upper := s.vector()
	if s.wide() {
		VEXTRACTF64X4(U8(1), v, upper.AsY())
		VADDPS(upper.AsY(), v.AsY(), v.AsY())
	}
	VEXTRACTF128(U8(1), v.AsY(), upper.AsX())
	VADDPS(upper.AsX(), v.AsX(), v.AsX())
	return v.AsX()
}

func param(name string) GPVirtual { return Load(Param(name), GP64()).(GPVirtual) }

func base(name string) Mem { return Mem{Base: Load(Param(name).Base(), GP64())} }

func length(name string) GPVirtual { return Load(Param(name).Len(), GP64()).(GPVirtual) }

// byteStride loads a stride that is given in floats.
func byteStride(name string) GPVirtual {
	stride := param(name)
	SHLQ(U8(2), stride)
	return stride
}

func zero() GPVirtual {
	r := GP64()
	XORQ(r, r)
	return r
}

// rowOffset returns the offset of the row whose uint32 number lies at id.
func rowOffset(id Mem, stride GPVirtual) GPVirtual {
	offset := GP64()
	MOVL(id, offset.As32())
	IMULQ(stride, offset)
	return offset
}

func advance(m Mem, bytes int) { ADDQ(U32(bytes), m.Base) }
