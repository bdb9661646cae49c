package bulk

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
)

// rowSums stands for one supernode's row of W. Both sums are linear in the row, so the superedges and the edges under
// them give the same sums, in any order, and neither need be kept. This is Freivalds' check of W = P A Pᵀ.
type rowSums struct {
	volume   float64 // Σ_q W_pq
	weighted float64 // Σ_q W_pq coefficient(q), which changes if weight goes to another q
	terms    int
}

// matrixSums holds the sums of each supernode's row.
type matrixSums []rowSums

func (t matrixSums) add(p, q uint32, weight float64) {
	t[p] = rowSums{t[p].volume + weight, t[p].weighted + weight*coefficient(q), t[p].terms + 1}
	t[q] = rowSums{t[q].volume + weight, t[q].weighted + weight*coefficient(p), t[q].terms + 1}
}

// coefficient returns a supernode's fixed random number, from 0 to 1.
func coefficient(p uint32) float64 { return float64(rand.NewPCG(uint64(p), 1).Uint64()) / (1 << 64) }

// slack returns how far rounding may have moved either sum, here and where the superedges were added up.
func (t rowSums) slack() float64 {
	const (
		printed = 1e-9    // allows for weights written with ten digits
		perTerm = 0x1p-51 // the worst that two float64 sums lose
	)
	return t.volume * (printed + perTerm*float64(t.terms))
}

// AddSuperedge notes the total weight of the edges between two supernodes, for Batch.CheckSuperedges.
func (l *Loader) AddSuperedge(a, b string, weight float64) error {
	if weight < 0 || math.IsNaN(weight) || math.IsInf(weight, 0) {
		return limits.Weight(weight)
	}
	var ends [2]uint32
	for i, name := range [...]string{a, b} {
		p, known := l.supernodes.get(name)
		if !known {
			return fmt.Errorf("%w: a superedge names the supernode %.40q, in which the partition has put no node", limits.ErrInvalid, name)
		}
		ends[i] = p
	}
	l.superedges = l.superedges.grown(l.partition.Count)
	l.superedges.add(ends[0], ends[1], weight)
	return nil
}

func (t matrixSums) grown(supernodes int) matrixSums {
	return append(t, make(matrixSums, supernodes-len(t))...)
}

// CheckSuperedges refuses a batch that was given superedges other than those of its edges and its partition.
func (in *Batch) CheckSuperedges() error {
	if in.superedges == nil {
		return nil
	}
	implied, err := in.impliedSuperedges()
	if err != nil {
		return err
	}
	var first string
	wrong := 0
	for p, given := range in.superedges.grown(len(implied)) {
		want := implied[p]
		sameVolume := math.Abs(given.volume-want.volume) <= want.slack()
		if sameVolume && math.Abs(given.weighted-want.weighted) <= want.slack() {
			continue
		}
		wrong++
		if wrong > 1 {
			continue
		}
		first = fmt.Sprintf("that of node %.40q, ", in.IDs[slices.Index(in.Partition.Supernode, uint32(p))])
		if sameVolume {
			first += "whose superedges have the right total weight but lead elsewhere than its edges"
		} else {
			first += fmt.Sprintf("whose volume is %.12g by the superedges and %.12g by the edges", given.volume, want.volume)
		}
	}
	if wrong == 0 {
		return nil
	}
	return fmt.Errorf("%w: the superedges do not match the edges at %d of %d supernodes, such as %s; "+
		"they must come from this partition and these edges, with weights and repeats read alike", limits.ErrInvalid, wrong, len(implied), first)
}

func (in *Batch) impliedSuperedges() (implied matrixSums, err error) {
	implied, placed := make(matrixSums, in.Partition.Count), in.Partition.Supernode
	add := func(u, v uint32, weight float64) {
		for _, end := range [...]uint32{u, v} {
			if err == nil && (int(end) >= len(placed) || placed[end] == csr.None) {
				err = fmt.Errorf("%w: node %.40q has an edge and is not in the partition, so the superedges cannot match", limits.ErrInvalid, in.IDs[end])
			}
		}
		if err == nil {
			implied.add(placed[u], placed[v], weight)
		}
	}
	for e := range in.edges() {
		add(e.Source, e.Target, e.Weight)
	}
	return implied, err
}
