package main

import (
	"context"
	"log/slog"
	"strings"
)

// warnings is a slog.Handler that reports what went wrong without stopping the command.
type warnings struct{ app *app }

func (w warnings) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	parts := []string{"gelsumm", strings.TrimSpace(record.Message)}
	for attribute := range record.Attrs {
		parts = append(parts, attribute.Value.String())
	}
	w.app.report("%s", strings.Join(parts, ": "))
	return nil
}

func (w warnings) WithAttrs([]slog.Attr) slog.Handler { return w }

func (w warnings) WithGroup(string) slog.Handler { return w }
