package eval

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/eval/internal/measure"
)

// A Split says which edges the tasks Links and Recommend hide. The empty one is ByTime where the edges have
// times, so that no model learns from the future, and AtRandom otherwise.
type Split string

// The splits. The last two keep the edges that have no time.
const (
	AtRandom   Split = "random"
	ByTime     Split = "time" // all from one moment on, as if the graph had stopped there
	LastOfEach Split = "last" // the latest of each asking node
)

func (s Split) check() error {
	if !slices.Contains([]Split{"", AtRandom, ByTime, LastOfEach}, s) {
		return fmt.Errorf("%w: split is %.40q; choose from %s, %s, %s", query.ErrBadSetting, s, AtRandom, ByTime, LastOfEach)
	}
	return nil
}

// orDefault returns the split to use for hiding a share of these events.
func (s Split) orDefault(events []measure.Event, share float64) Split {
	switch {
	case s != "":
		return s
	case measure.HaveTimes(events, share):
		return ByTime
	}
	return AtRandom
}

func (s Split) hide(events []measure.Event, nodes int, share float64, random *rand.Rand) (measure.Holdout, error) {
	switch s {
	case ByTime:
		return measure.HideLatest(events, share)
	case LastOfEach:
		return measure.HideLastOfEach(events, nodes, share, random)
	}
	return measure.HideAtRandom(events, share, random)
}

// cut returns the moment from which the split has hidden all edges, if there is one.
func (s Split) cut(h measure.Holdout) time.Time {
	if s != ByTime {
		return time.Time{}
	}
	return time.UnixMilli(h.Cut).UTC()
}
