package query

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search"
	"github.com/gelsumm/gelsumm/query/internal/traverse"
)

// Seeds says from how many of the nearest nodes Retrieve starts. The default is k, and more for later pages.
func Seeds(n int) ReadOption { return func(o *readOptions) { o.Seeds = n } }

// Retrieve searches the stored features and then follows the graph, all on one snapshot. It trains nothing, unless
// UseModel names blend, under which it searches as SimilarToFeatures does.
//
// The nearest nodes with a cosine above 0 are the seeds of a walk as in RelatedToBasket, and may be results themselves.
// Each weighs as much as its cosine exceeds that of the nearest node that is no seed, or 0 if that is more. With a
// filter, the nearest nodes that pass it are seeds too, and under Within only those.
func (db *DB) Retrieve(ctx context.Context, features []float32, k int, options ...ReadOption) ([]RelatedNode, error) {
	o, err := db.traversalOptions("Retrieve", k, options, "MinScore", "Offset", "Exact", "WithPaths", "Seeds", "UseModel", "ReportGeneration")
	if err != nil {
		return nil, err
	}
	return retrieveCall.on(ctx, db, o, features)
}

var retrieveCall = declareRead("Retrieve", (*localGraph).retrieve)

func (g *localGraph) retrieve(ctx context.Context, o *readOptions, features []float32) (found []RelatedNode, err error) {
	defer g.meters.searches.Record(meter.Now(), &err)
	if o.Seeds < 0 || o.Seeds > maxHits {
		return nil, fmt.Errorf("%w: the number of seeds is %d; it must be from 1 to %d", ErrBadSetting, o.Seeds, maxHits)
	}
	if err := checkQuery(features); err != nil {
		return nil, err
	}
	o.Model = cmp.Or(o.Model, embed.FeaturesModel) // blend would mix the graph in before the walk does
	err = g.readChosen(ctx, o, nil, o.modelForFeatures, func(r *model.Reader, _ *derived.Read) error {
		rules, err := o.traversalRules(r.View)
		if err != nil {
			return err
		}
		vector, err := g.asFeatures(ctx, r, o, features)
		if err != nil {
			return err
		}
		found, err = g.rank(ctx, r.View, o, func(n int) ([]traverse.Ranked, error) {
			seeds, err := g.seeds(ctx, r, o, rules, vector, cmp.Or(o.Seeds, n))
			if err != nil || r.View.Stopped(ctx) {
				return nil, err
			}
			return traverse.New(ctx, r.View, rules).Related(seeds, o.ranking(n, true))
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// seeds returns the n nearest nodes, and the n nearest that pass any filter.
func (g *localGraph) seeds(ctx context.Context, r *model.Reader, o *readOptions, rules traverse.Rules, vector []float32, n int) (seeds []traverse.Seed, _ error) {
	criteria := []search.Criteria{{Keep: rules.Keep}}
	if rules.Keep != nil && !o.Within {
		criteria = append(criteria, search.Criteria{})
	}
	for _, q := range criteria {
		q.K, q.Floor, q.Exact = n+1, math.SmallestNonzeroFloat64, o.Exact
		hits := make([][]search.Hit, 1)
		if _, err := search.Nearest(ctx, r, g.searches.Of(g.name), &q, []search.Target{{Vector: vector, Node: csr.None}}, hits); err != nil {
			return nil, err
		}
		for _, hit := range weighSeeds(hits[0], n) {
			seeds = append(seeds, traverse.Seed{Node: r.View.Number(hit.ID), Weight: hit.Score})
		}
	}
	return seeds, nil
}

// weighSeeds returns the first n hits, each scored by its lead over the next one. Embedding models differ widely in
// their usual cosine, which that cancels. A hit that ties with the next one still counts a little.
func weighSeeds(hits []search.Hit, n int) []search.Hit {
	const least = 1e-6
	seeds := slices.Clone(hits[:min(n, len(hits))])
	for i := 0; i < len(seeds) && len(hits) > n; i++ {
		seeds[i].Score = max(seeds[i].Score-hits[n].Score, least)
	}
	return seeds
}
