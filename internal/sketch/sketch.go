// Package sketch is a hashed random projection of a node's neighbours (a count sketch; Charikar, Chen and
// Farach-Colton, 2002). The sketches of two nodes have about the cosine of their lists of edges, which tells
// apart nodes whose neighbours only share supernodes. Stored models are read with it, so it never changes.
package sketch

import (
	"math"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// A Tag is all that a sketch knows of a neighbour. It is short so that a search can cache one for each edge.
type Tag = uint16

// places is how many coordinates a neighbour has. With one, two nodes of few edges would often look the same by chance.
const places = 4

// A sketch goes in the later half of a vector. netmf's coordinates there are the faintest, so a classifier
// gives them little weight and the sketch costs it nothing. A short vector lends it at least narrowest.
const narrowest = 32

func room(vector []float32) []float32 {
	return vector[max(min(len(vector)/2, len(vector)-narrowest), 0):]
}

// TagOf returns the tag of a node number.
func TagOf(node uint32) Tag { return Tag(mix(uint64(node)+1) >> 48) }

// mix is the finalizer of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Add adds to a vector the sketch of these neighbours, at about this share of the vector's length.
// weights is nil if all are equal.
func Add(vector []float32, share float32, neighbors []uint32, weights []float64) {
	scale, part := scaleOf(vector, share, len(neighbors), weights), room(vector)
	for i, node := range neighbors {
		put(part, TagOf(node), float32(scale*csr.Weight(weights, i)))
	}
}

// AddTags is Add, given the neighbours' tags.
func AddTags(vector []float32, share float32, tags []Tag, weights []float64) {
	scale, part := scaleOf(vector, share, len(tags), weights), room(vector)
	for i, tag := range tags {
		put(part, tag, float32(scale*csr.Weight(weights, i)))
	}
}

func scaleOf(vector []float32, share float32, count int, weights []float64) float64 {
	squares := float64(count)
	if weights != nil {
		squares = 0
		for _, w := range weights {
			squares += w * w
		}
	}
	return float64(share) * math.Sqrt(float64(simd.Dot(vector, vector))/places) / math.Sqrt(squares)
}

// put takes a sign and a coordinate from each 16 bits of the tag's hash.
func put(vector []float32, tag Tag, x float32) {
	bits, dim := mix(uint64(tag)+1<<32), uint32(len(vector))
	for range places {
		sign := uint32(bits) << 31
		vector[uint32(uint16(bits))*dim>>16] += math.Float32frombits(math.Float32bits(x) ^ sign)
		bits >>= 16
	}
}
