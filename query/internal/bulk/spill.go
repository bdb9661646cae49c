package bulk

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/spill"
)

// moveEdges keeps the edges so far in files, once Admit has started the area, with room for this many more.
func (l *Loader) moveEdges(more int) (err error) {
	if !l.Area.Started() {
		return nil
	}
	if err := l.edges.MoveTo(l.Area); err != nil || len(l.typed) == 0 {
		return err
	}
	if !l.typedMoved {
		l.typed, l.typedMoved = slices.Clip(l.typed), true // so that it outgrows the heap now
	}
	l.typed, err = spill.Grow(l.Area, l.typed, more)
	return err
}

// moveEdges puts the batch's edges in its area, if that has been started since the batch was made.
func (in *Batch) moveEdges() (err error) {
	if in.Spilled || !in.Area.Started() {
		return nil
	}
	in.Spilled = true
	in.typed, err = spill.Clone(in.Area, in.typed)
	if err != nil || in.Graph == nil {
		return err
	}
	return in.Graph.MoveTo(in.Area)
}
