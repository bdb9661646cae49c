package bulk

import "github.com/gelsumm/gelsumm/internal/spill"

// moveEdges keeps the edges so far in files, once Admit has started the area, with room for this many more.
// It fails with an error and not a panic, because the application's own code is calling.
func (l *Loader) moveEdges(more int) (err error) {
	if !l.Area.Started() {
		return nil
	}
	defer spill.Catch(&err)
	l.edges.MoveTo(l.Area)
	if len(l.typed) > 0 {
		if !l.typedMoved {
			l.typed = l.typed[:len(l.typed):len(l.typed)] // so that it outgrows the heap now
		}
		l.typed, l.typedMoved = spill.Grow(l.Area, l.typed, more), true
	}
	return nil
}

// MoveTo puts the batch's edges in an area that has been started since the batch was made.
func (in *Batch) MoveTo(area *spill.Area) {
	if in.Spilled || !area.Started() {
		return
	}
	in.Area, in.Spilled, in.Typed = area, true, spill.Clone(area, in.Typed)
	if in.Graph != nil {
		in.Graph.MoveTo(area)
	}
}
