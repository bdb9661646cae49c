package embed

import "github.com/gelsumm/gelsumm/internal/parallel"

// Size is what the memory of a training depends on, apart from its settings.
type Size struct {
	Order, Entries int // of the summary
	Threads        int
	Spilled        bool // what grows with the entries is in files, and does not count. A neural model's never is.

	// The data of a model that uses features.
	Nodes, Features, Columns, Classes int // Nodes are those with an edge
	Isolated, IsolatedExamples        int // the other nodes, and those of them whose labels the training reads
}

// isolatedNeuralBytes is what a neural training holds for any node: its places in the arrays that go by node number.
const isolatedNeuralBytes = 96

// TrainingBytes estimates the most that Train holds at once on the CPU, not counting the job itself.
func TrainingBytes(s Settings, z Size) int {
	const float, walkerEntry, sparseEntry = 4, 12, 8
	if s.Supervised() {
		z.Order, z.Nodes = z.Order+z.IsolatedExamples, z.Nodes+z.IsolatedExamples
	}
	rows := float * z.Order * s.Dim
	held := func(bytes int) int { // of those that can spill
		if z.Spilled {
			return 0
		}
		return bytes
	}
	switch {
	case s.Whiten > 0:
		s.Whiten = 0
		return max(TrainingBytes(s, z), 3*rows+held(float*z.Entries))
	case s.Neural():
		// Weights come with a gradient, two moments and a best copy. A layer keeps several tensors per term.
		terms := s.ChebOrder + 1
		weights := 5 * float * terms * s.Dim * (z.Columns + (s.Layers-1)*s.Dim + z.Classes)
		if s.Inductive() {
			terms = 3
			if s.Aggregator == "lstm" {
				terms = 4 * s.Fanout
			}
			weights *= min(terms, 8)
		}
		tensors := 6 * terms * ((s.Layers-1)*rows + float*z.Order*z.Classes)
		return weights + tensors + 3*sparseEntry*z.Features + 2*sparseEntry*z.Entries + z.Nodes*(100+2*float*z.Classes) + z.Isolated*isolatedNeuralBytes
	case s.Model == blendModel:
		structure := s
		structure.Model = DefaultModel
		own := z
		own.Entries = held(z.Entries)
		return blendBytes(s, own) + TrainingBytes(structure, z)
	case s.Model != DefaultModel:
		return held(2*walkerEntry*z.Entries) + 3*rows
	}
	bases := 2 * float * z.Order * (s.Dim + extraRank)
	var matrix int
	switch formOf(s, z.Order, z.Entries) {
	case exact: // at most half of its entries are above chance
		workers := min(parallel.Threads(z.Threads), (z.Order+stripRows-1)/stripRows)
		matrix = held(sparseEntry*z.Order*z.Order/2) + workers*4*float*z.Order*stripRows
	case firstStep:
		matrix = held(sparseEntry * z.Entries)
	case sampled:
		matrix = held(sparseEntry*z.Order*min(samplesOf(s, z.Order, z.Entries), z.Order/2) + walkerEntry*z.Entries)
	}
	return matrix + bases
}

// BatchBytes estimates the bytes that Batch needs in addition to its Memory, for this many nodes with an edge and this many without.
func BatchBytes(s Settings, linked, isolated int) int {
	const float, byNode = 4, 18 // a scale, two places and two flags
	switch {
	case s.Inductive():
		return float * s.Dim * (2*linked + isolated)
	case s.Refine == RefinePaper:
		return 2*float*s.Dim*linked + byNode*(linked+isolated)
	}
	return 0
}
