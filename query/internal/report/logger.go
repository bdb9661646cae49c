package report

import (
	"context"
	"log/slog"
)

// DefaultLogger returns a logger that passes warnings and errors to slog.Default, and drops the rest.
func DefaultLogger() *slog.Logger { return slog.New(warningsOnly{slog.Default().Handler()}) }

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

func (h warningsOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warningsOnly{h.Handler.WithAttrs(attrs)}
}

func (h warningsOnly) WithGroup(name string) slog.Handler {
	return warningsOnly{h.Handler.WithGroup(name)}
}
