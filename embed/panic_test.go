package embed

import (
	"bytes"
	"testing"
	"testing/synctest"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

// The bubble fails the test if a worker is left blocked.
func TestAPanicInProgressReachesTheCaller(t *testing.T) {
	g := testgraphs.Planted(1, 400, 2, 4, false)
	for _, model := range []string{"deepwalk", "line"} {
		synctest.Test(t, func(t *testing.T) {
			job := skipGramJob(t, g, Settings{Model: model, Dim: 8}, 4)
			job.Device = "cpu"
			job.Progress = func(_ string, done, _ int) {
				if done > 0 {
					panic("in the callback")
				}
			}
			defer func() {
				p, _ := recover().(*parallel.Panic)
				if p == nil || p.Value != "in the callback" || !bytes.Contains(p.Stack, []byte("panic_test.go")) {
					t.Errorf("%s: recovered %v", model, p)
				}
			}()
			_, _ = Train(t.Context(), job)
		})
	}
}
