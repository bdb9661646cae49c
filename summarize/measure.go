package summarize

import (
	"math"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// Quality rates a summary. Lower is better for both figures.
type Quality struct {
	// KL is the error KL(A ‖ A_r) in nats, in the graph's own weights, with each edge counted in
	// both directions.
	KL float64
	// DescriptionLength is DPGS's objective, the model's bits plus the error's nats, on weights
	// divided by the typical weight.
	DescriptionLength float64
}

// Measure rates summary, which is P A Pᵀ for some partition of g. Isolated nodes do not count.
func Measure(g, summary *csr.Graph) Quality {
	nodes := g.CountLinked()
	if nodes == 0 {
		return Quality{}
	}
	unit := g.TypicalWeight()
	supernodes, superedges := float64(summary.Order()), 0.0
	model := float64(nodes+1) * codeLength(supernodes)
	kl := 0.0
	for u := range uint32(g.Order()) {
		degree := g.Degree(u) / unit
		model += codeLength(degree)
		kl -= 2 * entropyTerm(degree)
		_, weights := g.Neighbors(u)
		for _, w := range weights {
			kl += entropyTerm(w / unit)
		}
	}
	for p := range uint32(summary.Order()) {
		kl += 2 * entropyTerm(summary.Degree(p)/unit)
		targets, weights := summary.Neighbors(p)
		for i, q := range targets {
			w := csr.Weight(weights, i) / unit
			kl -= entropyTerm(w)
			if p <= q {
				superedges++
				model += codeLength(w)
			}
		}
	}
	if summary.Order() == nodes || kl < 0 { // nothing but rounding error
		kl = 0
	}
	model += codeLength(superedges) + mix(superedges, supernodes*(supernodes+1)/2-superedges)/math.Ln2
	return Quality{KL: kl * unit, DescriptionLength: model + kl}
}

// entropyTerm returns f(x) = x ln x.
func entropyTerm(x float64) float64 {
	if x < float64(len(xLogX)) && float64(int(x)) == x {
		return xLogX[int(x)]
	}
	return x * math.Log(x)
}

// codeLength returns the bits of Rissanen's universal code for the number k, and 0 for 0.
func codeLength(k float64) float64 {
	if k == 0 {
		return 0
	}
	const normalizer = 1.5185674 // log2 2.865064
	bits := normalizer
	for k > 1 {
		k = math.Log2(k)
		bits += k
	}
	return bits
}
