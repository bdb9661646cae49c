package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/linkscore"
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
	return searchEach(ctx, db, ids, k, options, func(r *reader, q *criteria, results [][]Recommendation, failures []error) error {
		return db.withLinker(ctx, r, func(l *linker) error {
			for i := 0; i < len(ids) && !l.Stopped(); i++ {
				if results[i], failures[i] = db.recommend(l, q, ids[i]); l.failed != nil {
					return l.failed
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
	err := db.read(ctx, options, ids, func(r *reader) error {
		numbers, unknown := make([]uint32, len(ids)), []error(nil)
		for i, id := range ids {
			if numbers[i] = r.view.Number(id); numbers[i] == csr.None {
				unknown = append(unknown, nodeError(ErrUnknownNode, id))
			}
		}
		if unknown != nil {
			return errors.Join(unknown...)
		}
		return db.withLinker(ctx, r, func(l *linker) error {
			for i := 0; i < len(pairs) && !l.Stopped(); i++ {
				a, b := numbers[2*i], numbers[2*i+1]
				if l.Len(b) < l.Len(a) {
					a, b = b, a
				}
				l.survey.From(a, b)
				scores[i] = l.weights.Score(l.survey, b)
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}

// recommend returns an error only about the node; any other is left in l.failed.
func (db *DB) recommend(l *linker, q *criteria, id string) ([]Recommendation, error) {
	v := l.view
	origin := v.Number(id)
	vector, err := l.vector(id)
	if err != nil && !errors.Is(err, ErrNotEmbedded) {
		return nil, err
	}
	l.survey.From(origin)
	nodes := l.survey.Shortlist(2*q.k+30, func(node uint32) bool { return len(q.filters) == 0 || q.keeps(v.Node(node)) })
	if len(nodes) < q.k && vector != nil {
		nodes = db.fillByVector(l, q, target{vector, origin}, nodes)
	}
	best, numbers := ranking{k: q.k, floor: q.floor}, map[string]uint32{}
	for _, scored := range l.weights.Rank(l.survey, nodes, q.k) {
		if scored.Score >= best.floor {
			id := v.Node(scored.Node).ID
			numbers[id] = scored.Node
			best.offer(Hit{id, scored.Score})
		}
	}
	named := func(reasons []linkscore.Scored) (ids []string) {
		for _, reason := range reasons[:min(len(reasons), q.reasons)] {
			ids = append(ids, v.Node(reason.Node).ID)
		}
		return ids
	}
	var results []Recommendation
	for _, hit := range best.best() {
		result := Recommendation{Hit: hit}
		if q.reasons > 0 {
			shared, related := l.survey.Reasons(numbers[hit.ID])
			result.Shared, result.Related = named(shared), named(related)
		}
		results = append(results, result)
	}
	return results, nil
}

// fillByVector adds the nearest nodes by vector to a shortlist that the paths have left short.
func (db *DB) fillByVector(l *linker, q *criteria, t target, nodes []uint32) []uint32 {
	wider := &criteria{readOptions: readOptions{filters: q.filters}, k: q.k + l.Len(t.node), floor: -1}
	hits := make([][]Hit, 1)
	l.failed = db.nearest(l.ctx, l.reader, wider, []target{t}, hits)
	for _, hit := range hits[0] {
		if node := l.view.Number(hit.ID); node != csr.None && !l.survey.Linked(node) {
			nodes = append(nodes, node)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
