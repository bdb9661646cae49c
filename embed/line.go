package embed

import (
	"context"
	"math"

	"github.com/gelsumm/gelsumm/embed/internal/skipgram"
	"github.com/gelsumm/gelsumm/internal/dense"
)

var lineDefaults = Settings{Dim: 128, Refine: refineMean, Hops: 2, Order: "both", Negatives: 5, Rate: 0.025}

// trainLine puts the orders side by side, each at unit length. The first takes an odd column.
func trainLine(ctx context.Context, job Job) (Trained, error) {
	s := job.Settings
	orders := []skipgram.Proximity{skipgram.Proximity(s.Order)}
	if s.Order == "both" {
		orders = []skipgram.Proximity{skipgram.First, skipgram.Second}[:min(2, s.Dim)]
	}
	rows, column := dense.New(job.Summary.Order(), s.Dim), 0
	for i, order := range orders {
		options := skipGramOptions(job)
		options.Dim = (s.Dim + len(orders) - 1 - i) / len(orders)
		options.Seed = 2*s.Seed + uint64(i)
		part, err := skipgram.Line(ctx, job.Summary, order, lineEdges(job), options)
		if err != nil {
			return Trained{}, err
		}
		for p := range rows.Rows {
			copyAtUnitLength(rows.Row(p)[column:], part.Row(p))
		}
		column += part.Cols
	}
	return Trained{Rows: rows}, nil
}

// copyAtUnitLength leaves dst alone if row is zero.
func copyAtUnitLength(dst, row []float32) {
	sum := 0.0
	for _, x := range row {
		sum += float64(x) * float64(x)
	}
	if sum == 0 {
		return
	}
	scale := 1 / math.Sqrt(sum)
	for j, x := range row {
		dst[j] = float32(scale * float64(x))
	}
}

// lineEdges returns how many edges each order draws. By default a dense summary gets more.
func lineEdges(job Job) int {
	const perSupernode, perSuperedgeEnd = 2000, 20
	if job.Settings.Samples > 0 {
		return job.Settings.Samples * job.Summary.Order()
	}
	return max(perSupernode*job.Summary.Order(), perSuperedgeEnd*len(job.Summary.Targets))
}
