package derived

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/store"
)

// A bench has a pool, and things whose builds take a minute.
type bench struct {
	*Pool
	state   State
	failure error

	mu           sync.Mutex
	starts       []string
	active, peak int
}

func (b *bench) thing(graph, name string) Thing {
	state := func(context.Context, float64) (State, error) { return b.state, nil }
	return Thing{Graph: graph, Name: name, Stored: true, State: state, Build: func(ctx context.Context, _ int) error {
		b.mu.Lock()
		b.starts, b.active = append(b.starts, graph+name), b.active+1
		b.peak = max(b.peak, b.active)
		b.mu.Unlock()
		defer func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.active--
		}()
		select {
		case <-time.After(time.Minute):
			return b.failure
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
}

// begin asks for a build, and returns where its outcome arrives.
func (b *bench) begin(t *testing.T, graph, name string, request any) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- b.Build(t.Context(), b.thing(graph, name), request) }()
	synctest.Wait()
	return outcome
}

func inBubble(t *testing.T, slots int, test func(*testing.T, *bench)) {
	synctest.Test(t, func(t *testing.T) {
		logger := slog.New(slog.DiscardHandler)
		pool := &Pool{Group: parallel.NewGroup(), Reporter: &report.Reporter{Logger: logger}, Logger: logger, Slots: slots}
		defer pool.Group.End(errors.New("ended"))
		test(t, &bench{Pool: pool, state: Stale})
	})
}

func nothing(context.Context) error { return nil }

func TestCallersThatGiveUpShareOneRun(t *testing.T) {
	inBubble(t, 2, func(t *testing.T, b *bench) {
		for range 20 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if err := b.Refresh(ctx, b.thing("g", "m")); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatal(err)
			}
			cancel()
		}
		b.Group.Wait()
		if len(b.starts) != 1 {
			t.Errorf("%d runs", len(b.starts))
		}
	})
}

func TestLatecomersWhoWaitShareOneMoreRun(t *testing.T) {
	inBubble(t, 2, func(t *testing.T, b *bench) {
		for range 5 {
			b.begin(t, "g", "m", 1)
		}
		time.Sleep(time.Hour)
		b.Group.Wait()
		if len(b.starts) != 2 {
			t.Errorf("%d runs", len(b.starts))
		}
	})
}

func TestABuildMakesWayOnceForAnImportAndAlwaysForADrop(t *testing.T) {
	inBubble(t, 1, func(t *testing.T, b *bench) {
		outcome := b.begin(t, "g", "m", 1)
		for i, want := range []time.Duration{0, 0, time.Minute} {
			began, run := time.Now(), b.Exclusive
			if i == 1 {
				run = b.Drop
			}
			if err := run(t.Context(), "g", nothing); err != nil || time.Since(began) != want {
				t.Errorf("call %d waited %v: %v", i, time.Since(began), err)
			}
		}
		if err := <-outcome; err != nil || len(b.starts) != 3 {
			t.Errorf("%d runs: %v", len(b.starts), err)
		}
	})
}

func TestStopEndsOnlyThatThingsBuilds(t *testing.T) {
	inBubble(t, 2, func(t *testing.T, b *bench) {
		cause := errors.New("dropped")
		running, queued := b.begin(t, "g", "a", 1), b.begin(t, "g", "a", 2)
		other, elsewhere := b.begin(t, "g", "b", 1), b.begin(t, "h", "a", 1)
		b.Stop("g", "a", cause)
		if !errors.Is(<-running, cause) || !errors.Is(<-queued, cause) || <-other != nil || <-elsewhere != nil || len(b.starts) != 3 {
			t.Errorf("the runs were %v", b.starts)
		}
		b.Group.End(cause)
		if err := <-b.begin(t, "g", "a", 1); !errors.Is(err, cause) {
			t.Errorf("after the end: %v", err)
		}
	})
}

func TestAFailedRefreshIsNotRepeatedForAMinute(t *testing.T) {
	inBubble(t, 2, func(t *testing.T, b *bench) {
		b.failure = errors.New("diverged")
		for i, want := range []int{1, 1, 2} {
			b.RefreshInBackground(b.thing("g", "m"))
			b.Group.Wait()
			if len(b.starts) != want {
				t.Errorf("%d runs after request %d", len(b.starts), i)
			}
			time.Sleep(retryAfter * 2 / 3)
		}
	})
}

func TestAllGraphsShareTheSlots(t *testing.T) {
	for _, slots := range []int{1, 2} {
		inBubble(t, slots, func(t *testing.T, b *bench) {
			for graph := range 24 {
				b.begin(t, fmt.Sprint(graph), "m", 1)
			}
			began := time.Now()
			if err := b.Drop(t.Context(), "other", nothing); err != nil || time.Since(began) > 0 {
				t.Errorf("a drop waited %v: %v", time.Since(began), err)
			}
			time.Sleep(time.Hour)
			b.Group.Wait()
			if len(b.starts) != 24 || b.peak != slots {
				t.Errorf("%d runs, and %d at once in %d slots", len(b.starts), b.peak, slots)
			}
		})
	}
}

func TestRefreshesInTheBackgroundLeaveRoomForThoseWhoWait(t *testing.T) {
	for slots, wait := range map[int]time.Duration{1: 2 * time.Minute, 2: time.Minute} {
		inBubble(t, slots, func(t *testing.T, b *bench) {
			for _, graph := range []string{"a", "b", "c"} {
				b.RefreshInBackground(b.thing(graph, ""))
			}
			synctest.Wait()
			began := time.Now()
			if err := <-b.begin(t, "new", "", 1); err != nil || time.Since(began) != wait {
				t.Errorf("with %d slots it waited %v: %v", slots, time.Since(began), err)
			}
			b.Group.Wait()
			if !slices.Equal(b.starts, []string{"a", "new", "b", "c"}) {
				t.Errorf("the order was %v", b.starts)
			}
		})
	}
}

func TestThePolicy(t *testing.T) {
	for _, c := range []struct {
		state         State
		policy        Policy
		inMemory      bool
		waits, builds int
		err           error
	}{
		{state: Fresh, policy: Policy{Refresh: BeforeRead}},
		{state: Stale, builds: 1},
		{state: Stale, policy: Policy{Refresh: OnRequest}},
		{state: Stale, policy: Policy{NoTrain: true}},
		{state: Stale, policy: Policy{ReadOnly: true}},
		{state: Stale, policy: Policy{ReadOnly: true}, inMemory: true, builds: 1},
		{state: Stale, policy: Policy{Refresh: BeforeRead}, waits: 2, builds: 2}, // as under steady writes
		{state: Stale, policy: Policy{Refresh: BeforeRead, ReadOnly: true}, err: store.ErrReadOnly},
		{state: Missing, policy: Policy{Refresh: OnRequest}, waits: 1, builds: 1},
		{state: Missing, policy: Policy{NoTrain: true}, err: model.ErrNotTrained},
		{state: Missing, policy: Policy{ReadOnly: true}, err: store.ErrReadOnly},
		{state: Missing, policy: Policy{ReadOnly: true, NoTrain: true}, inMemory: true, waits: 1, builds: 1},
	} {
		inBubble(t, 1, func(t *testing.T, b *bench) {
			b.state = c.state
			thing, read, began := b.thing("g", "m"), Read{Pool: b.Pool, Policy: c.policy}, time.Now()
			thing.Stored = !c.inMemory
			again, err := read.Retry(t.Context(), read.Need(thing, c.state))
			afterBuild := map[State]State{Stale: Stale, Missing: Fresh}[c.state]
			for again {
				again, err = read.Retry(t.Context(), read.Need(thing, afterBuild))
			}
			waits := int(time.Since(began) / time.Minute)
			b.Group.Wait()
			if !errors.Is(err, c.err) || waits != c.waits || len(b.starts) != c.builds {
				t.Errorf("%+v: %d waits, %d builds, %v", c, waits, len(b.starts), err)
			}
		})
	}
}
