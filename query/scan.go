package query

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
)

// scanShare is about how many nodes of a loaded graph cost as much as one that is read alone.
const scanShare = 16

// roundingSlack covers the difference between two float32 computations of one cosine.
const roundingSlack = 1e-4

// candidates are the nodes that a scan compares.
type candidates struct {
	numbers []uint32
	ids     []string
	restore func(node uint32, vector []float32) embed.Outcome
	threads int // that may call restore
}

// candidates returns the nodes that pass the filters. It loads the graph unless they are few.
func (db *DB) candidates(ctx context.Context, r *reader, q *criteria) (*candidates, error) {
	c := &candidates{threads: 1}
	if len(q.filters) > 0 {
		for number, node := range r.view.Nodes(ctx) {
			if q.keeps(node) {
				c.numbers, c.ids = append(c.numbers, number), append(c.ids, node.ID)
			}
		}
		if len(c.ids) == 0 || r.readsOneStep() && len(c.ids) <= r.view.Head().Nodes/scanShare {
			rule := r.model.rule()
			c.restore = func(node uint32, vector []float32) embed.Outcome { return rule.Restore(r, node, vector) }
			return c, nil
		}
	}
	e, err := r.embedding(ctx, &db.options)
	if err != nil {
		return nil, err
	}
	c.restore, c.threads = e.restore, parallel.Threads(db.options.Threads)
	if len(q.filters) == 0 {
		for number, id := range e.ids {
			if id != "" {
				c.numbers, c.ids = append(c.numbers, uint32(number)), append(c.ids, id)
			}
		}
	}
	return c, nil
}

// scan fills hits for the chosen targets exactly. It restores each candidate once, and compares a
// block of them with all the targets in one matrix product.
func (db *DB) scan(ctx context.Context, r *reader, q *criteria, targets []target, chosen []int, hits [][]Hit) error {
	c, err := db.candidates(ctx, r, q)
	if err != nil {
		return err
	}
	const blockNodes, blockTargets = 256, 240
	dim := r.model.Settings.Dim
	directions := dense.New(len(chosen), dim)
	for i, at := range chosen {
		copy(directions.Row(i), targets[at].vector)
		normalize(directions.Row(i))
	}
	type scratch struct {
		vectors, units, products []float32
		rankings                 []ranking
	}
	workers := make([]scratch, min(c.threads, len(c.ids)/blockNodes+1))
	for w := range workers {
		workers[w] = scratch{
			make([]float32, blockNodes*dim), make([]float32, blockNodes*dim), make([]float32, blockNodes*blockTargets),
			slices.Repeat([]ranking{{k: q.k, floor: q.floor}}, len(chosen)),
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
			normalize(units.Row(j))
		}
		for first := 0; first < len(chosen); first += blockTargets {
			products := matrixOf(s.products, min(blockTargets, len(chosen)-first), hi-lo)
			dense.MulT(products, matrixOf(directions.Data[first*dim:], products.Rows, dim), units, 1)
			for i := range products.Rows {
				t, best := targets[chosen[first+i]], &s.rankings[first+i]
				for j, product := range products.Row(i) {
					if float64(product)+roundingSlack >= best.floor && restored[j] && c.numbers[lo+j] != t.node {
						best.offer(Hit{c.ids[lo+j], cosine(t.vector, vectors.Row(j))})
					}
				}
			}
		}
	})
	for i, at := range chosen {
		all := ranking{k: q.k}
		for _, s := range workers {
			all.hits = append(all.hits, s.rankings[i].hits...)
		}
		hits[at] = all.best()
	}
	return err
}

func matrixOf(data []float32, rows, cols int) dense.Matrix {
	return dense.Matrix{Rows: rows, Cols: cols, Data: data[:rows*cols]}
}
