package query

import (
	"context"
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend"
)

// A Recommendation is a node that another has no edge to yet. The reasons come with Explain, the
// most telling first.
type Recommendation struct {
	Hit
	// Shared holds neighbours of both nodes.
	Shared []string `json:"shared,omitempty"`
	// Related holds other neighbours of the asking node, which have a neighbour in common with this
	// one: for a user, the items that people have along with this item.
	Related []string `json:"related,omitempty"`
}

// Recommend returns the k nodes that this one is likeliest to gain an edge to, best first, and ties by
// id. Their scores are those of LinkScores. On a graph of users and items, ask for OfKind("item").
func (db *DB) Recommend(ctx context.Context, id string, k int, options ...ReadOption) ([]Recommendation, error) {
	results, err := db.RecommendForEach(ctx, []string{id}, k, options...)
	return results[0], err
}

// RecommendForEach returns what Recommend does for each id, as SimilarToEach does for Similar.
func (db *DB) RecommendForEach(ctx context.Context, ids []string, k int, options ...ReadOption) ([][]Recommendation, error) {
	return searchEach(ctx, db, ids, k, options, func(r *model.Reader, q *criteria, results [][]Recommendation, failures []error) error {
		return db.recommender.With(ctx, r, db.searches.Of(db.name), func(l *recommend.Linker) error {
			for i := 0; i < len(ids) && !l.Stopped(); i++ {
				var found []recommend.Result
				if found, failures[i] = l.Recommend(q.on(r.View), ids[i], q.reasons); l.Failed != nil {
					return l.Failed
				}
				for _, result := range found {
					results[i] = append(results[i], Recommendation{Hit(result.Hit), result.Shared, result.Related})
				}
			}
			return nil
		})
	})
}

// LinkScores says how likely an edge is between the two nodes of each pair, in either order. A score
// higher by 1 stands for about e times the odds; scores compare within one graph and generation. A pair
// that has an edge is scored without it, though its vectors still favour it if the model was trained on
// it, is neural, or has the paper refinement.
func (db *DB) LinkScores(ctx context.Context, pairs [][2]string, options ...ReadOption) ([]float64, error) {
	ids := make([]string, 0, 2*len(pairs))
	for _, pair := range pairs {
		if ids = append(ids, pair[:]...); pair[0] == pair[1] {
			return nil, fmt.Errorf("%w: %.200q is paired with itself", ErrInvalid, pair[0])
		}
	}
	scores := make([]float64, len(pairs))
	err := db.read(ctx, options, ids, func(r *model.Reader) error {
		numbers, unknown := make([]uint32, len(ids)), []error(nil)
		for i, id := range ids {
			if numbers[i] = r.View.Number(id); numbers[i] == csr.None {
				unknown = append(unknown, model.NodeError(ErrUnknownNode, id))
			}
		}
		if unknown != nil {
			return errors.Join(unknown...)
		}
		return db.recommender.With(ctx, r, db.searches.Of(db.name), func(l *recommend.Linker) error {
			for i := 0; i < len(pairs) && !l.Stopped(); i++ {
				scores[i] = l.Score(numbers[2*i], numbers[2*i+1])
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}
