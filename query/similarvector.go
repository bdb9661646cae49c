package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search"
	"github.com/gelsumm/gelsumm/store"
)

// SimilarToVector is as Similar, for a vector in the model's space that is finite and not all zeros. Under the model
// features, that is an embedding from outside. Under another it is made from what Vector returns, and an embedding
// from outside needs SimilarToFeatures. If the features and the model's vectors are equally long, the vector could be
// of either space, and the call gives ErrBadSetting without InModelSpace.
func (db *DB) SimilarToVector(ctx context.Context, vector []float32, k int, options ...ReadOption) ([]Hit, error) {
	o, err := db.listOptions("SimilarToVector", forSimilar|spaceOptions, k, options)
	if err != nil {
		return nil, err
	}
	return similarToVectorCall.on(ctx, db, o, vector)
}

// InModelSpace tells SimilarToVector that its vector is made from the model's own, and is not features.
func InModelSpace() ReadOption { return func(o *readOptions) { o.InModelSpace = true } }

var similarToVectorCall = declareRead("SimilarToVector", (*localGraph).similarToVector)

func (g *localGraph) similarToVector(ctx context.Context, o *readOptions, vector []float32) ([]Hit, error) {
	choose := func(*store.View) (string, error) { return o.Model, nil }
	return g.searchBy(ctx, o, vector, choose, g.asVector)
}

// SimilarToFeatures is as Similar, for a query in the space of the stored features, such as the embedding of a question.
// It searches under the model features, unless the model that reads use is blend, which projects the query as it
// does a new node's features. Naming any other model gives ErrBadSetting.
func (db *DB) SimilarToFeatures(ctx context.Context, features []float32, k int, options ...ReadOption) ([]Hit, error) {
	o, err := db.listOptions("SimilarToFeatures", forSimilar, k, options)
	if err != nil {
		return nil, err
	}
	return similarToFeaturesCall.on(ctx, db, o, features)
}

var similarToFeaturesCall = declareRead("SimilarToFeatures", (*localGraph).similarToFeatures)

func (g *localGraph) similarToFeatures(ctx context.Context, o *readOptions, features []float32) ([]Hit, error) {
	return g.searchBy(ctx, o, features, o.modelForFeatures, g.asFeatures)
}

// modelForFeatures names the model under which features are searched for.
func (o *readOptions) modelForFeatures(v *store.View) (string, error) {
	settings, err := model.Read(v).SettingsOf(o.Model)
	switch {
	case err != nil, settings.Untrained(), settings.Projects():
		return settings.Model, err
	case o.Model == "":
		return embed.FeaturesModel, nil
	}
	return "", fmt.Errorf("%w: %s cannot search by features; use the model features or blend", ErrBadSetting, o.Model)
}

// searchBy searches under the chosen model for the vector that convert makes of a query.
func (g *localGraph) searchBy(ctx context.Context, o *readOptions, query []float32, choose func(*store.View) (string, error),
	convert func(context.Context, *model.Reader, *readOptions, []float32) ([]float32, error),
) (_ []Hit, err error) {
	defer g.meters.searches.Record(meter.Now(), &err)
	if err := checkQuery(query); err != nil {
		return nil, err
	}
	hits := make([][]Hit, 1)
	err = g.readChosen(ctx, o, nil, choose, func(r *model.Reader, _ *derived.Read) error {
		vector, err := convert(ctx, r, o, query)
		if err != nil {
			return err
		}
		if err := g.nearest(ctx, r, o, []search.Target{{Vector: vector, Node: csr.None}}, hits); err != nil {
			return err
		}
		return g.finishSearch(ctx, r.View, o, hits)
	})
	if err != nil {
		return nil, err
	}
	return hits[0], nil
}

func checkQuery(vector []float32) error {
	if !dense.Finite(vector) || dense.AllZero(vector) {
		return fmt.Errorf("%w: a vector to search by must be finite and not all zeros", ErrInvalid)
	}
	return nil
}

// asVector checks that a query is in the model's space.
func (g *localGraph) asVector(ctx context.Context, r *model.Reader, o *readOptions, vector []float32) ([]float32, error) {
	s := r.Model.Settings
	if s.Untrained() {
		return g.asFeatures(ctx, r, o, vector)
	}
	var features model.FeatureShape
	if !o.InModelSpace || len(vector) != s.Dim {
		var err error
		features, err = g.searches.Of(g.name).FeatureShape(ctx, r.View, g.env)
		if err != nil {
			return nil, err
		}
	}
	const advice = "search by features with SimilarToFeatures or --space features"
	switch {
	case len(vector) != s.Dim && features.Columns == len(vector):
		return nil, fmt.Errorf("%w: the vector has %d numbers, and the model's have %d; %s", ErrInvalid, len(vector), s.Dim, advice)
	case len(vector) != s.Dim:
		return nil, fmt.Errorf("%w: the vector has %d numbers, and the model's have %d", ErrInvalid, len(vector), s.Dim)
	case features.Columns == s.Dim:
		return nil, fmt.Errorf("%w: both the features and the vectors of %s have %d numbers, so the vector could be either; %s, "+
			"or by the model's vectors with InModelSpace or --space model", ErrBadSetting, s.Model, s.Dim, advice)
	}
	return dense.Normalize(slices.Clone(vector)), nil
}

// asFeatures takes a query from the space of the features into the model's. It may end in zeros where no node has a feature.
func (g *localGraph) asFeatures(ctx context.Context, r *model.Reader, _ *readOptions, features []float32) ([]float32, error) {
	shape, err := g.searches.Of(g.name).FeatureShape(ctx, r.View, g.env)
	if err != nil {
		return nil, err
	}
	if len(features) < shape.Columns || !dense.AllZero(features[shape.Columns:]) {
		err := fmt.Errorf("%w: the vector has %d numbers, and the longest stored features have %d", ErrInvalid, len(features), shape.Columns)
		if node, found := g.searches.Of(g.name).LongestFeatures(r.View, g.env); found {
			err = fmt.Errorf("%w, as on the node %.200q", err, r.View.Node(node).ID)
		}
		return nil, err
	}
	if r.Model.Settings.Untrained() {
		return dense.Normalize(slices.Clone(features[:shape.Columns])), nil
	}
	var sparse store.Features
	for i, x := range features {
		if x != 0 {
			sparse.Indices, sparse.Values = append(sparse.Indices, uint32(i)), append(sparse.Values, x)
		}
	}
	vector := make([]float32, r.Model.Settings.Dim)
	if p := r.Rule().Projection; p == nil || !p.Add(vector, 1, sparse.Indices, sparse.Values) {
		return nil, fmt.Errorf("blend was trained on none of these features: %w", ErrNotEmbedded)
	}
	return vector, nil
}
