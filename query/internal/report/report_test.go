package report

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
)

var quiet = slog.New(slog.DiscardHandler)

func TestAPanicBecomesTheWorksError(t *testing.T) {
	r := &Reporter{Logger: quiet, Progress: func(string, int, int) { panic("in the bar") }}
	for want, body := range map[string]func(context.Context) error{
		"in the bar":  func(ctx context.Context) error { r.For(ctx)("stage", 1, 2); return ctx.Err() },
		"in the work": func(context.Context) error { panic("in the work") },
	} {
		if err := r.Run(t.Context(), body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a panic %s", err, want)
		}
	}
}

func TestWorkThatHoldsTheWriteLockGoesOnAndItsLatestReportsArrive(t *testing.T) {
	var got []string
	entered, turnFree := make(chan struct{}, 3), make(chan struct{})
	r := &Reporter{Logger: quiet, Progress: func(stage string, done, _ int) {
		entered <- struct{}{}
		<-turnFree
		got = append(got, fmt.Sprint(stage, done))
	}}
	err := r.Run(t.Context(), func(ctx context.Context) error {
		defer close(turnFree)
		report := r.For(HoldingWriteLock(ctx))
		report("a", 0, 0)
		<-entered
		for done := range 100 {
			report("b", done, 99)
		}
		report("c", 0, 0)
		return nil
	})
	if want := []string{"a0", "b99", "c0"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}
