package schedule

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// minute is work that takes a minute, and counts its starts.
func minute(starts *int) func(context.Context) error {
	return func(ctx context.Context) error {
		*starts++
		select {
		case <-time.After(time.Minute):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func inBubble(t *testing.T, test func(*testing.T, *Group, *Queue)) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGroup()
		defer g.End(errors.New("ended"))
		test(t, g, g.NewQueue())
	})
}

func TestCallersThatGiveUpShareOneRun(t *testing.T) {
	inBubble(t, func(t *testing.T, g *Group, q *Queue) {
		starts := 0
		for range 20 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if err := q.Fresh(Key{Model: "m"}, minute(&starts))(ctx); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatal(err)
			}
			cancel()
		}
		if g.Wait(); starts != 1 {
			t.Errorf("%d runs", starts)
		}
	})
}

func TestLatecomersWhoWaitShareOneMoreRun(t *testing.T) {
	inBubble(t, func(t *testing.T, g *Group, q *Queue) {
		starts := 0
		for range 5 {
			wait := q.Fresh(Key{Model: "m"}, minute(&starts))
			go func() { _ = wait(t.Context()) }()
		}
		time.Sleep(time.Hour)
		if g.Wait(); starts != 2 {
			t.Errorf("%d runs", starts)
		}
	})
}

func TestAJobMakesWayOnceUnlessTheOtherInsists(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *Group, q *Queue) {
		starts := 0
		job, _ := q.Start(Key{Model: "m"}, minute(&starts))
		for i, want := range []time.Duration{0, 0, time.Minute} {
			began := time.Now()
			if err := q.Exclusive(t.Context(), i == 1, func() error { return nil }); err != nil || time.Since(began) != want {
				t.Errorf("call %d waited %v: %v", i, time.Since(began), err)
			}
		}
		if err := job.Wait(t.Context()); err != nil || starts != 3 {
			t.Errorf("%d runs: %v", starts, err)
		}
	})
}

func TestStopEndsOnlyThatModelsJobs(t *testing.T) {
	inBubble(t, func(t *testing.T, g *Group, q *Queue) {
		starts, cause, key := 0, errors.New("dropped"), Key{"a", Retried{}}
		running, _ := q.Start(key, minute(&starts))
		queued, _ := q.Start(Key{"a", 1}, minute(&starts))
		other, _ := q.Start(Key{Model: "b"}, minute(&starts))
		q.Stop("a", cause)
		if !errors.Is(running.Wait(t.Context()), cause) || !errors.Is(queued.Wait(t.Context()), cause) || other.Wait(t.Context()) != nil || starts != 2 {
			t.Errorf("got %v, %v and %v after %d runs", running.err, queued.err, other.err, starts)
		}
		if q.Failed(key, time.Hour) != running || q.Failed(key, time.Second) != nil {
			t.Error("the failure is not remembered for just the time given")
		}
		g.End(cause)
		if late, _ := q.Start(key, minute(&starts)); !errors.Is(late.Wait(t.Context()), cause) {
			t.Errorf("after the end: %v", late.err)
		}
	})
}
