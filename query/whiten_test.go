package query

import (
	"bytes"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// effectiveDimension is (Σ e)² / Σ e² of the energies e of the unit vectors.
func effectiveDimension(vectors map[string][]float32) float64 {
	squares := 0.0
	for _, a := range vectors {
		dense.Normalize(a)
	}
	for _, a := range vectors {
		for _, b := range vectors {
			cosine := float64(simd.Dot(a, b))
			squares += cosine * cosine
		}
	}
	return float64(len(vectors)*len(vectors)) / squares
}

func TestWhiteningSpreadsTheVectorsOverMoreDirections(t *testing.T) {
	t.Parallel()
	db := trainedBlend(t, "", wordsOf)
	for _, model := range []string{"netmf", "blend"} {
		last := 0.0
		for _, whiten := range []float64{0, 0.5, 1} {
			must(t, db.Train(t.Context(), Settings{Model: model, Dim: 32, Whiten: whiten}))
			now := effectiveDimension(exported(t, db))
			if !(now > last) {
				t.Errorf("%s: whiten %v gives %.1f directions, after %.1f", model, whiten, now, last)
			}
			last = now
		}
	}
	for _, bad := range []Settings{{Whiten: -0.1}, {Whiten: 1.1}, {Model: "gcn", Whiten: 1}} {
		wantError(t, db.Train(t.Context(), bad), ErrBadSetting)
	}
}

func TestAModelThatIgnoresFeaturesSaysSo(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	options := Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn})), Refresh: RefreshOnRequest}
	want := func(warnings int, errs ...error) {
		t.Helper()
		if must(t, errors.Join(errs...)); strings.Count(log.String(), "netmf leave out") != warnings || strings.Contains(log.String(), "blend leave out") {
			t.Errorf("logged %q", log.String())
		}
	}
	ctx, db := t.Context(), open(t, "", options)
	planted(t, db, 40)
	want(0, db.Train(ctx, Settings{Dim: 4}))
	setFeatures(t, db, "0", textVectorOf, 0)
	want(1, db.Train(ctx, Settings{Dim: 8}), db.Train(ctx, smallBlend))
	setEdges(t, db, Edge{"0", "new", 1})
	want(1, db.Refresh(ctx))
	_, _, err := Embed(ctx, described(wordsOf), Settings{Dim: 4}, nil, &options)
	want(2, err)
}
