package measure

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
)

// HideAskers hides all that a random share of the asking nodes ask for, and leaves out their other events.
func HideAskers(events []Event, nodes int, share float64, random *rand.Rand) (Holdout, error) {
	counts := make([]int, nodes)
	var askers []int
	for _, e := range events {
		for asker := range e.answers {
			counts[asker]++
			if counts[asker] == 2 {
				askers = append(askers, int(asker))
			}
		}
	}
	if len(askers) < 2 {
		return Holdout{}, errors.New("fewer than two nodes ask for two edges")
	}
	shuffle(random, askers)
	out := make([]bool, nodes)
	for _, asker := range askers[:portion(share, len(askers))] {
		out[asker] = true
	}
	events = slices.Clone(events)
	h := divide(events, func(i int) bool { return out[events[i].Source] || out[events[i].Target] })
	for i := range h.Hidden {
		e := &h.Hidden[i]
		e.Forward, e.Backward = e.Forward && out[e.Source], e.Backward && out[e.Target]
	}
	h.Hidden = slices.DeleteFunc(h.Hidden, func(e Event) bool { return !e.Asked() })
	return h, nil
}

// An Item is a node in a basket or a session.
type Item struct {
	Node   uint32
	Weight float64
	Time   int64
}

// A Cut divides a node's hidden items, which come in random order, into those that are given and those that are wanted.
type Cut func(items []Item) (given, wanted []Item)

// Baskets gives this many items, and wants the rest.
func Baskets(size int) Cut {
	return func(items []Item) (given, wanted []Item) {
		n := min(size, len(items))
		return items[:n], items[n:]
	}
}

// Sessions gives the items in order of time, and wants those of the last time. With repeats, an item whose weight says
// that it came before is given too: first, as its earlier time is not known.
func Sessions(repeats bool) Cut {
	return func(items []Item) (given, wanted []Item) {
		items = slices.DeleteFunc(items, func(item Item) bool { return item.Time == NoTime })
		if len(items) == 0 {
			return nil, nil
		}
		byTime := func(a, b Item) int { return cmp.Compare(a.Time, b.Time) }
		slices.SortStableFunc(items, byTime)
		last, _ := slices.BinarySearchFunc(items, items[len(items)-1], byTime)
		for _, item := range items[last:] {
			if repeats && item.Weight >= 2 {
				given = append(given, Item{item.Node, item.Weight - 1, items[0].Time - 1})
			}
		}
		return append(given, items[:last]...), items[last:]
	}
}

// KeepRepeats keeps all but one unit of each hidden event that has two or more. The earlier time is not known, so it
// becomes that of the earliest event of the node that asks.
func (h *Holdout) KeepRepeats() {
	first := map[uint32]int64{}
	for _, e := range slices.Concat(h.Kept, h.Hidden) {
		for asker := range e.answers {
			if known, found := first[asker]; e.Time != NoTime && (!found || e.Time < known) {
				first[asker] = e.Time
			}
		}
	}
	for _, e := range h.Hidden {
		if e.Weight < 2 {
			continue
		}
		for asker := range e.answers {
			e.Time = min(e.Time, first[asker])
		}
		e.Weight--
		h.Kept = append(h.Kept, e)
	}
}
