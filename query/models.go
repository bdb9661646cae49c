package query

import (
	"context"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// Models returns the names of the models, the default first. gcn, chebnet and sage need package
// embed/gnn imported.
func Models() []string { return embed.Models() }

// Errors of the neural models.
var (
	// ErrNotLinked means that the program has to import package embed/gnn to use the model.
	ErrNotLinked = embed.ErrNotLinked
	// ErrNoFeatures means that the model learns from features, and the graph has none.
	ErrNoFeatures = embed.ErrNoFeatures
	// ErrNoLabels means that the model learns from labels, and no training node has one.
	ErrNoLabels = embed.ErrNoLabels
	// ErrDiverged means that a training blew up. The stored model stays as it was.
	ErrDiverged = embed.ErrDiverged
)

// Settings returns a model's stored settings, or its defaults if it has not been trained.
// The empty name means the model trained last.
func (db *DB) Settings(name string) (Settings, error) {
	return settingsCall.On(context.Background(), db.handle, name)
}

var settingsCall = backend.Declare(calls, "Settings", backend.Reads, (*localGraph).settings)

func (g *localGraph) settings(_ context.Context, name string) (settings Settings, err error) {
	err = g.view(func(v *store.View) error {
		stored, err := model.Read(v).SettingsOf(name)
		settings = Settings(stored)
		return err
	})
	return settings, err
}
