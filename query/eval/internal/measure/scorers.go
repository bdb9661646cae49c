package measure

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// A Scorer says how likely two different nodes are to have an edge. It is safe for concurrent use.
type Scorer interface {
	Pair(u, v uint32) float32
	// Rows sets row i of scores to the score of nodes[i] with every node.
	Rows(scores dense.Matrix, nodes []uint32)
}

// Cosine scores a pair by the product of its unit vectors.
func Cosine(vectors dense.Matrix) Scorer { return cosine{vectors} }

type cosine struct{ vectors dense.Matrix }

func (c cosine) Pair(u, v uint32) float32 {
	return simd.Dot(c.vectors.Row(int(u)), c.vectors.Row(int(v)))
}

func (c cosine) Rows(scores dense.Matrix, nodes []uint32) {
	dense.MulT(scores, gather(c.vectors, nodes), c.vectors, 1)
}

// AdamicAdar scores a pair by Σ 1 / ln(edges of w) over its shared neighbours w (Adamic and Adar, 2003).
func AdamicAdar(g *csr.Graph) Scorer { return adamicAdar{g} }

type adamicAdar struct{ *csr.Graph }

func (g adamicAdar) worth(w uint32) float32 { return float32(1 / math.Log(float64(max(g.Len(w), 2)))) }

func (g adamicAdar) Pair(u, v uint32) (score float32) {
	if g.Len(u) > g.Len(v) {
		u, v = v, u
	}
	few, _ := g.Neighbors(u)
	many, _ := g.Neighbors(v)
	for _, w := range few {
		if _, shared := slices.BinarySearch(many, w); shared {
			score += g.worth(w)
		}
	}
	return score
}

func (g adamicAdar) Rows(scores dense.Matrix, nodes []uint32) {
	clear(scores.Data)
	for i, u := range nodes {
		row := scores.Row(i)
		neighbours, _ := g.Neighbors(u)
		for _, w := range neighbours {
			worth := g.worth(w)
			targets, _ := g.Neighbors(w)
			for _, v := range targets {
				row[v] += worth
			}
		}
	}
}
