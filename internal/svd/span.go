package svd

import (
	"context"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// Span returns orthonormal columns that about span M's Rank leading singular vectors, or the identity if M
// has no more rows than that. Columns past M's rank may be short. Row i starts from random numbers that
// depend only on names[i] and the seed, so a matrix that gains or loses a few rows keeps much the same span.
func Span(ctx context.Context, m Symmetric, names []uint32, o Options) (dense.Matrix, error) {
	order := m.Order()
	if order <= o.Rank {
		return dense.Identity(order), nil
	}
	basis, image := dense.New(order, o.Rank), dense.New(order, o.Rank)
	for i, name := range names {
		random := sample.New(o.Seed, uint64(name))
		for j := range o.Rank {
			basis.Row(i)[j] = random.Float32() - 0.5
		}
	}
	for range o.Passes {
		if err := m.Mul(ctx, image, basis); err != nil {
			return dense.Matrix{}, err
		}
		if err := orthonormalize(basis, image, o.Threads); err != nil {
			return dense.Matrix{}, err
		}
	}
	// One round leaves faint directions short.
	return image, orthonormalize(image, basis, o.Threads)
}
