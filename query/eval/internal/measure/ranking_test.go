package measure

import (
	"math"
	"reflect"
	"slices"
	"testing"
)

func asked(source, target uint32, time int64) Event {
	return Event{Source: source, Target: target, Forward: true, Time: time}
}

func TestEachListHasItsRecallNDCGAndReciprocalRank(t *testing.T) {
	r := NewRanking([]Event{asked(0, 5, 0), asked(0, 6, 0), asked(0, 7, 0), asked(1, 5, 0), asked(2, 5, 0)}, nil, seeded())
	got := r.Score([][]uint32{{9, 6}, {5, 9}, nil}, 2)
	second := 1 / math.Log2(3)
	if want := []ListScore{{1.0 / 3, second / (1 + second), 0.5}, {1, 1, 1}, {}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPopularityGoesByKindAndTypeAndSkipsWhatIsKnown(t *testing.T) {
	both := func(source, target, edgeType uint32) Event {
		return Event{Source: source, Target: target, Type: edgeType, Forward: true, Backward: true}
	}
	kinds := []string{"user", "user", "user", "item", "item", "item"}
	kept := []Event{both(0, 3, 0), both(1, 3, 0), both(1, 5, 0), both(2, 5, 0), both(2, 4, 0), both(0, 4, 1), both(1, 4, 1)}
	r := NewRanking([]Event{both(0, 4, 0)}, nil, seeded())
	if got, want := r.Popular(kept, kinds, 2), [][]uint32{{5, 4}, {1, 0}}; !reflect.DeepEqual(got, want) {
		t.Errorf("the lists for %v are %v, want %v", r.Questions, got, want)
	}
}

func TestSplitsKeepNothingFromTheTimeThatIsHidden(t *testing.T) {
	events := []Event{
		asked(0, 2, 1), asked(0, 3, 2), asked(1, 2, 3), asked(1, 3, 4), asked(1, 4, 4), asked(0, 4, NoTime),
		{Source: 0, Target: 5, Time: 3}, {Source: 1, Target: 5, Time: 5}, // evidence
	}
	pick := func(indexes ...int) (some []Event) {
		for _, i := range indexes {
			some = append(some, events[i])
		}
		return some
	}
	check := func(name string, got Holdout, err error, want Holdout) {
		t.Helper()
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v and %v, want %+v", name, got, err, want)
		}
	}
	got, err := HideLatest(events, 0.2)
	check("a cut among equal times", got, err, Holdout{Kept: pick(0, 1, 2, 5, 6), Hidden: pick(3, 4), Cut: 4})
	got, err = HideLatest(pick(0, 0, 0, 1), 0.9)
	check("a cut at the first time", got, err, Holdout{Kept: pick(0, 0, 0), Hidden: pick(1), Cut: 2})
	got, err = HideLastOfEach(events, 6, 0.6, seeded())
	check("each node's last", got, err, Holdout{Kept: pick(0, 2, 5), Hidden: pick(1, 3, 4)})

	got, err = HideAtRandom(events, 0.5, seeded())
	if err != nil || len(got.Hidden) != 3 || len(got.Kept) != 5 || slices.ContainsFunc(got.Hidden, func(e Event) bool { return !e.Asked() }) {
		t.Errorf("a random half gave %+v and %v", got, err)
	}
}
