package gnn

import (
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/embed/internal/scale"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// A sampler draws the neighbourhoods of a mini-batch.
type sampler struct {
	neighbors func(node uint32) (targets []uint32, weights []float64)
	features  func(input *sparseRows, node uint32) // adds the node's scaled row
	random    func(node uint32, layer int) sample.Random
}

// readingSampler samples a real graph, with a seed from each node's id, so that a node's vector
// does not depend on which others are read with it.
func readingSampler(graph embed.Neighborhoods, s *scale.Scaler, seed uint64) sampler {
	return sampler{
		neighbors: graph.Neighbors,
		features: func(input *sparseRows, node uint32) {
			indices, values := graph.Features(node)
			s.ApplyBounded(&input.Sparse, indices, values)
		},
		// A stored model's vectors depend on these samples, so they never change.
		random: func(node uint32, layer int) sample.Random {
			h := fnv.New64a()
			h.Write([]byte(graph.ID(node)))
			return sample.New(h.Sum64()^seed, uint64(layer))
		},
	}
}

// A batch is all that some nodes' vectors are computed from.
type batch struct {
	input *operator // the features of the nodes that the first layer reads
	// By layer, each output node's sampled neighbours among the input nodes, with shares that add up
	// to 1. The output nodes are the first of the input nodes.
	neighbors []dense.Sparse
}

// batch samples around some different nodes.
func (s sampler) batch(nodes []uint32, settings embed.Settings, features int) batch {
	b := batch{neighbors: make([]dense.Sparse, settings.Layers)}
	reached := newNumbering(nodes)
	for layer := settings.Layers - 1; layer >= 0; layer-- {
		drawn := newSparseRows(0, 4*len(reached.nodes))
		for _, node := range reached.nodes[:len(reached.nodes):len(reached.nodes)] {
			s.draw(drawn, node, layer, settings)
		}
		for at, node := range drawn.Indices {
			drawn.Indices[at] = reached.number(node)
		}
		drawn.Cols = len(reached.nodes)
		b.neighbors[layer] = drawn.Sparse
	}
	input := newSparseRows(features, 16*len(reached.nodes))
	for _, node := range reached.nodes {
		s.features(input, node)
	}
	b.input = &operator{Sparse: input.Sparse}
	return b
}

// draw adds a row of the node's neighbours: all if they are few, or else a systematic sample by weight.
func (s sampler) draw(drawn *sparseRows, node uint32, layer int, settings embed.Settings) {
	defer drawn.endRow()
	targets, weights := s.neighbors(node)
	first, fanout, total := len(drawn.Indices), float64(settings.Fanout), float64(len(targets))
	if weights != nil {
		total = 0
		for _, w := range weights {
			total += w
		}
	}
	var random sample.Random
	sampled, ordered := len(targets) > settings.Fanout, settings.Aggregator == "lstm" && len(targets) > 1
	if sampled || ordered {
		random = s.random(node, layer)
	}
	switch start := random.Float64(); {
	case !sampled:
		for i, v := range targets {
			drawn.put(v, csr.Weight(weights, i)/total)
		}
	case weights == nil:
		for k := range settings.Fanout {
			drawn.put(targets[min(int((start+float64(k))/fanout*total), len(targets)-1)], 1/fanout)
		}
	default:
		passed, taken := 0.0, 0
		for i, v := range targets {
			passed += weights[i]
			if due := min(int(passed/total*fanout+1-start), settings.Fanout); due > taken {
				drawn.put(v, float64(due-taken)/fanout)
				taken = due
			}
		}
	}
	if ordered { // the LSTM ignores the shares
		row := drawn.Indices[first:]
		rand.New(&random).Shuffle(len(row), func(i, j int) { row[i], row[j] = row[j], row[i] })
	}
}

// numbering numbers nodes in the order in which it meets them.
type numbering struct {
	nodes   []uint32
	numbers map[uint32]uint32
}

func newNumbering(nodes []uint32) *numbering {
	n := &numbering{numbers: make(map[uint32]uint32, 4*len(nodes))}
	n.numberAll(nodes)
	return n
}

func (n *numbering) number(node uint32) uint32 {
	number, met := n.numbers[node]
	if !met {
		number = uint32(len(n.nodes))
		n.numbers[node], n.nodes = number, append(n.nodes, node)
	}
	return number
}

func (n *numbering) numberAll(nodes []uint32) []uint32 {
	numbers := slices.Clone(nodes)
	for i, node := range nodes {
		numbers[i] = n.number(node)
	}
	return numbers
}
