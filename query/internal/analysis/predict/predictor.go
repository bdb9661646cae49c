package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/features"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// Choose returns what answers a prediction, given the model asked for or "". If the key's model is supervised, that
// answers by itself.
func (c *Cache) Choose(ctx context.Context, v *store.View, name string) (Key, error) {
	catalog := model.Read(v)
	for _, m := range slices.Backward(catalog.Models) {
		if name == "" && m.Settings.Supervised() && !m.Unchosen {
			name = m.Settings.Model
		}
	}
	settings, err := catalog.SettingsOf(name)
	key := Key{settings.Model, name == ""}
	switch {
	case err != nil || settings.Supervised() || !v.Head().Exists():
		return key, err
	case !c.empty() || labelled(ctx, v):
		if key.Pooled && catalog.Find("") == nil && v.Head().Edges == 0 && features.Any(ctx, v) {
			key.Model = "blend" // the default model needs an edge
		}
		return key, nil
	case key.Pooled:
		return key, fmt.Errorf("%w; import labels with --labels FILE, or SetLabels in Go", embed.ErrNoLabels)
	}
	return key, fmt.Errorf("%w: model %s predicts none of the labels, as %w", embed.ErrBadSetting, name, embed.ErrNoLabels)
}

func labelled(ctx context.Context, v *store.View) bool {
	for _, node := range v.Nodes(ctx) {
		if len(node.Labels) > 0 {
			return true
		}
	}
	return false
}

// A Predictor gives labels to the nodes of one snapshot.
type Predictor struct {
	Reader     *model.Reader
	Classifier *Classifier // nil if the reader's model predicts labels itself
	Top        int         // the labels wanted for each node; 0 for those that it probably has
}

// Stopped reports whether ctx has ended or the storage has failed.
func (p *Predictor) Stopped(ctx context.Context) bool { return p.Reader.View.Stopped(ctx) }

// Report says how well the labels were learned.
func (p *Predictor) Report() embed.TrainingReport {
	if p.Classifier == nil {
		return p.Reader.Model.Neural.Report
	}
	return p.Classifier.report
}

// Threshold returns the probability from which a node gets a further label, or 0 if each gets one.
func (p *Predictor) Threshold() float32 {
	switch {
	case p.Classifier == nil:
		return p.Reader.Threshold()
	case p.Classifier.multiLabel:
		return p.Classifier.threshold
	}
	return 0
}

// One returns a node's labels, best first.
func (p *Predictor) One(ctx context.Context, id string) ([]model.Prediction, error) {
	r := p.Reader
	if p.Classifier == nil {
		scores, err := r.OfScores().Vector(id)
		if err != nil {
			return nil, err
		}
		return r.Predict(scores, p.Top), nil
	}
	c, number := p.Classifier, r.View.Number(id)
	vector, err := r.VectorOf(number, id)
	if errors.Is(err, model.ErrNoSignal) || errors.Is(err, model.ErrNotEmbedded) && !c.needsVector() {
		vector, err = make([]float32, c.dim), nil
	}
	if err != nil {
		return nil, err
	}
	sub := c.subject(c.stored(ctx, r), number, vector)
	if err := r.View.Err(); err != nil { // some neighbours are then not described
		return nil, err
	}
	return c.predictions(sub, p.Top), nil
}

// needsVector reports whether the classifier has nothing to go by for a node that is not embedded yet.
func (c *Classifier) needsVector() bool { return len(c.parts) == 1 && c.parts[0].name == vectorsPart }

// Shares returns how much of the answers is due to each part of the classifier, and to its main inputs.
func (p *Predictor) Shares() (parts, inputs []Share) {
	if p.Classifier == nil {
		return nil, nil
	}
	for _, part := range p.Classifier.parts {
		parts = append(parts, Share{part.name, part.share})
	}
	slices.SortStableFunc(parts, func(a, b Share) int { return cmp.Compare(b.Share, a.Share) })
	return parts, p.Classifier.inputs
}

// All visits every node with its labels, or with nil if it is not embedded yet.
func (p *Predictor) All(ctx context.Context, visit func(id string, predictions []model.Prediction)) error {
	r, threads := p.Reader, p.Reader.Env.Threads
	if p.Classifier == nil {
		r, threads = r.OfScores(), 1 // Predict reads the view
	}
	loaded, err := r.Load(ctx)
	if err != nil {
		return err
	}
	var from *source
	if c := p.Classifier; c != nil {
		const predictionBytes = 96 // here and in the caller's list
		rows := new(model.FeatureRows)
		if c.columns != nil {
			rows = loadFeatures(ctx, r.View, exact)
		}
		if err := r.CheckMemory("classifying", c.sourceBytes(r.View, rows)+loaded.Nodes*predictionBytes*min(max(p.Top, 1), len(c.classes))); err != nil {
			return err
		}
		from = c.inMemory(ctx, r.View, loaded.Graph, loadNodes(ctx, r.View), rows)
	}
	if err := cmp.Or(r.View.Err(), ctx.Err()); err != nil {
		return err
	}
	predictions := make([][]model.Prediction, len(loaded.IDs))
	err = parallel.For(ctx, threads, len(predictions), blockNodes, func(_, lo, hi int) {
		vector := make([]float32, loaded.Dim)
		for node := uint32(lo); node < uint32(hi); node++ {
			clear(vector)
			if loaded.IDs[node] == "" {
				continue
			}
			switch outcome := loaded.Restore(node, vector); {
			case p.Classifier == nil && outcome == embed.Restored:
				predictions[node] = r.Predict(vector, p.Top)
			case p.Classifier != nil && (outcome != embed.NotEmbedded || !p.Classifier.needsVector()):
				predictions[node] = p.Classifier.predictions(p.Classifier.subject(from, node, vector), p.Top)
			}
		}
	})
	if err = cmp.Or(r.View.Err(), err); err != nil {
		return err
	}
	for node, id := range loaded.IDs {
		if id != "" {
			visit(id, predictions[node])
		}
	}
	return nil
}
