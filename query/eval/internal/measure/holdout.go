package measure

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
)

// NoTime is the Time of an Event that has none.
const NoTime = math.MinInt64

// An Event is an edge with its type and time, and with the ends for which it is a right answer.
type Event struct {
	Source, Target, Type uint32
	Forward, Backward    bool // the source asks for the target, and the target for the source
	// The target is never offered to the source, and the source never to the target.
	ExcludesTarget, ExcludesSource bool
	Weight                         float64
	Time                           int64
}

// Asked reports whether either end asks for the event. One that is not asked for is only evidence.
func (e Event) Asked() bool { return e.Forward || e.Backward }

// answers yields each node that asks for the event, and the node that it should be given.
func (e Event) answers(yield func(asker, answer uint32) bool) {
	if e.Forward && !yield(e.Source, e.Target) {
		return
	}
	if e.Backward {
		yield(e.Target, e.Source)
	}
}

// A Holdout divides events into kept and hidden ones. An event that is as late as the hidden ones, but that no node
// asks for, is in neither part.
type Holdout struct {
	Kept, Hidden []Event
	Cut          int64 // the time from which HideLatest hid them
}

// portion returns a share of n, leaving at least one on either side if n allows.
func portion(share float64, n int) int { return min(max(int(math.Round(share*float64(n))), 1), n-1) }

// HideAtRandom hides a share of the events that are asked for.
func HideAtRandom(events []Event, share float64, random *rand.Rand) (Holdout, error) {
	var asked []int
	for i, e := range events {
		if e.Asked() {
			asked = append(asked, i)
		}
	}
	if len(asked) < 2 {
		return Holdout{}, errors.New("fewer than two edges are asked for")
	}
	shuffle(random, asked)
	out := make([]bool, len(events))
	for _, i := range asked[:portion(share, len(asked))] {
		out[i] = true
	}
	return divide(events, func(i int) bool { return out[i] }), nil
}

// HaveTimes reports whether a share of the events that are asked for, or more, have times, and not all the same.
func HaveTimes(events []Event, share float64) bool {
	asked, timed, first, last := 0, 0, int64(math.MaxInt64), int64(NoTime)
	for _, e := range events {
		if !e.Asked() {
			continue
		}
		asked++
		if e.Time != NoTime {
			timed, first, last = timed+1, min(first, e.Time), max(last, e.Time)
		}
	}
	return first < last && float64(timed) >= share*float64(asked)
}

// HideLatest hides every event from one moment on. It chooses the moment so that it hides a share of the timed
// events that are asked for.
func HideLatest(events []Event, share float64) (Holdout, error) {
	var times []int64
	for _, e := range events {
		if e.Asked() && e.Time != NoTime {
			times = append(times, e.Time)
		}
	}
	if len(times) == 0 {
		return Holdout{}, errors.New("no edge that is asked for has a time")
	}
	slices.Sort(times)
	afterFirst, _ := slices.BinarySearch(times, times[0]+1)
	if afterFirst == len(times) {
		return Holdout{}, errors.New("all the edges that are asked for have the same time")
	}
	cut := times[max(len(times)-portion(share, len(times)), afterFirst)]
	h := divide(events, func(i int) bool { return events[i].Time >= cut })
	h.Cut = cut
	return h, nil
}

// HideLastOfEach hides the latest share of the timed events that each node asks for, if it has at least two.
// Ties fall at random. The node's other edges after the first hidden one are left out.
func HideLastOfEach(events []Event, nodes int, share float64, random *rand.Rand) (Holdout, error) {
	asked := make([][]int, nodes)
	for i, e := range events {
		for asker := range e.answers {
			if e.Time != NoTime {
				asked[asker] = append(asked[asker], i)
			}
		}
	}
	out, cuts := make([]bool, len(events)), slices.Repeat([]int64{math.MaxInt64}, nodes)
	for node, own := range asked {
		if len(own) < 2 {
			continue
		}
		shuffle(random, own)
		slices.SortStableFunc(own, func(i, j int) int { return cmp.Compare(events[j].Time, events[i].Time) })
		for _, i := range own[:portion(share, len(own))] {
			out[i], cuts[node] = true, events[i].Time
		}
	}
	h := divide(events, func(i int) bool {
		e := events[i]
		return out[i] || !e.Asked() && e.Time > min(cuts[e.Source], cuts[e.Target])
	})
	if len(h.Hidden) == 0 {
		return h, errors.New("no node asks for two edges that have times")
	}
	return h, nil
}

func divide(events []Event, out func(i int) bool) (h Holdout) {
	for i, e := range events {
		if !out(i) {
			h.Kept = append(h.Kept, e)
		} else if e.Asked() {
			h.Hidden = append(h.Hidden, e)
		}
	}
	return h
}
