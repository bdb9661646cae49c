package main

import (
	"context"
	"log/slog"
	"strings"

	"github.com/gelsumm/gelsumm/internal/progress"
)

// warnings is a slog.Handler that reports what went wrong without stopping the command, and tells
// the display which model is being trained.
type warnings struct{ app *app }

func (w warnings) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn || w.app.stderr.terminal
}

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	parts := []string{"gelsumm", strings.TrimSpace(record.Message)}
	for attribute := range record.Attrs {
		parts = append(parts, attribute.Value.String())
	}
	switch {
	case record.Level >= slog.LevelWarn:
		w.app.report("%s", strings.Join(parts, ": "))
	case record.Message == progress.Began, record.Message == progress.Ended:
		w.app.stderr.training(strings.Join(parts[2:], ""))
	}
	return nil
}

func (w warnings) WithAttrs([]slog.Attr) slog.Handler { return w }

func (w warnings) WithGroup(string) slog.Handler { return w }
