package search

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search/topk"
)

// scanShare is about how many nodes of a loaded graph cost as much as one that is read alone.
const scanShare = 16

// A scan multiplies blockNodes candidates by blockTargets targets at a time, so that both blocks and their
// products stay in a core's own cache.
const blockNodes, blockTargets = 256, 240

// candidates are the nodes that a scan compares.
type candidates struct {
	numbers []uint32
	ids     []string
	restore func(node uint32, vector []float32) embed.Outcome
	threads int // that may call restore
}

// findCandidates returns the nodes that pass the filters. It loads the graph unless they are few.
func findCandidates(ctx context.Context, r *model.Reader, q *Criteria) (*candidates, error) {
	c := &candidates{threads: 1}
	if q.Keep != nil {
		for number, node := range r.View.Nodes(ctx) {
			if q.Keep(number, node) {
				c.numbers, c.ids = append(c.numbers, number), append(c.ids, node.ID)
			}
		}
		if len(c.ids) == 0 || r.ReadsOneHop() && len(c.ids) <= r.View.Head().Nodes/scanShare {
			rule := r.Rule()
			c.restore = func(node uint32, vector []float32) embed.Outcome { return rule.Restore(r, node, vector) }
			return c, nil
		}
	}
	e, err := r.Load(ctx)
	if err != nil {
		return nil, err
	}
	c.restore, c.threads = e.Restore, parallel.Threads(r.Env.Threads)
	if q.Keep == nil {
		for number, id := range e.IDs {
			if id != "" {
				c.numbers, c.ids = append(c.numbers, uint32(number)), append(c.ids, id)
			}
		}
	}
	return c, nil
}

// scan fills hits for the chosen targets exactly. It restores each candidate once, and compares a
// block of them with all the targets in one matrix product.
func scan(ctx context.Context, r *model.Reader, q *Criteria, targets []Target, chosen []int, hits [][]Hit) error {
	c, err := findCandidates(ctx, r, q)
	if err != nil {
		return err
	}
	dim := r.Model.Settings.Dim
	directions := dense.New(len(chosen), dim)
	for i, at := range chosen {
		copy(directions.Row(i), targets[at].Vector)
		dense.Normalize(directions.Row(i))
	}
	type scratch struct {
		vectors, units, products []float32
		rankings                 []topk.Ranking
	}
	workers := make([]scratch, min(c.threads, len(c.ids)/blockNodes+1))
	for w := range workers {
		workers[w] = scratch{
			make([]float32, blockNodes*dim), make([]float32, blockNodes*dim), make([]float32, blockNodes*blockTargets),
			slices.Repeat([]topk.Ranking{{K: q.K, Floor: q.Floor}}, len(chosen)),
		}
	}
	err = parallel.For(ctx, len(workers), len(c.ids), blockNodes, func(worker, lo, hi int) {
		s := &workers[worker]
		vectors, units := matrixOf(s.vectors, hi-lo, dim), matrixOf(s.units, hi-lo, dim)
		clear(vectors.Data)
		var restored [blockNodes]bool
		for j := range hi - lo {
			restored[j] = c.restore(c.numbers[lo+j], vectors.Row(j)) == embed.Restored
			copy(units.Row(j), vectors.Row(j))
			dense.Normalize(units.Row(j))
		}
		for first := 0; first < len(chosen); first += blockTargets {
			products := matrixOf(s.products, min(blockTargets, len(chosen)-first), hi-lo)
			dense.MulT(products, matrixOf(directions.Data[first*dim:], products.Rows, dim), units, 1)
			for i := range products.Rows {
				t, best := targets[chosen[first+i]], &s.rankings[first+i]
				for j, product := range products.Row(i) {
					if float64(product)+topk.RoundingSlack >= best.Floor && restored[j] && c.numbers[lo+j] != t.Node {
						best.Offer(Hit{ID: c.ids[lo+j], Score: dense.Cosine(t.Vector, vectors.Row(j))})
					}
				}
			}
		}
	})
	for i, at := range chosen {
		all := topk.Ranking{K: q.K}
		for _, s := range workers {
			all.Merge(&s.rankings[i])
		}
		hits[at] = all.Best()
	}
	return err
}

func matrixOf(data []float32, rows, cols int) dense.Matrix {
	return dense.Matrix{Rows: rows, Cols: cols, Data: data[:rows*cols]}
}
