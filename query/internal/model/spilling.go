package model

import (
	"context"
	"fmt"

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

func (e *Env) warnOfLoweredRatio(supernodes, nodes int) {
	e.Logger.Warn(fmt.Sprintf("the ratio is lowered to %.3g, so that the rows fit in memory", float64(supernodes)/float64(nodes)))
}
