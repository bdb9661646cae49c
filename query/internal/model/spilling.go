package model

import (
	"context"

	"github.com/gelsumm/gelsumm/internal/spill"
)

// Spilling runs work with an area in its context, which the budget starts if it must. A part of the context's own area
// serves if there is one. What work loads or derives under that context must not be used after it returns.
func (e *Env) Spilling(ctx context.Context, work func(context.Context) error) (err error) {
	area := spill.From(ctx).Part()
	if area == nil {
		area = spill.New(e.Spill)
	}
	defer area.Close()
	defer spill.Catch(&err)
	return work(spill.With(ctx, area))
}
