//go:build !noasm

package simd

import "golang.org/x/sys/cpu"

var avx2 = kernels{
	name: "avx2", tileCols: 16,
	dot: dotAVX2, axpy: axpyAVX2, scale: scaleAVX2, gather: gatherAVX2, gatherEach: gatherEachAVX2, tile: tileAVX2,
	score: scoreAVX2, gradient: gradientAVX2, update: updateAVX2, peak: peakAVX2, dotCodes: dotCodesAVX2,
}

var avx512 = kernels{
	name: "avx512", tileCols: 64,
	dot: dotAVX512, axpy: axpyAVX512, scale: scaleAVX512, gather: gatherAVX512, gatherEach: gatherEachAVX512, tile: tileAVX512,
	score: scoreAVX512, gradient: gradientAVX2, update: updateAVX512, peak: peakAVX512, dotCodes: dotCodesAVX2,
}

func supported() []kernels {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return []kernels{portable}
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL:
		return []kernels{avx2, portable}
	}
	return []kernels{avx512, avx2, portable}
}
