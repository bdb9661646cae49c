package parallel

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func explode() { panic(io.ErrShortWrite) }

func wantExplosion(t *testing.T, work func()) {
	t.Helper()
	defer func() {
		p, _ := recover().(*Panic)
		if p == nil || p.Value != any(io.ErrShortWrite) || !errors.Is(p, io.ErrShortWrite) || !bytes.Contains(p.Stack, []byte("parallel.explode")) {
			t.Errorf("recovered %v", p)
		}
	}()
	work()
}

// stopOne runs a loop in which one worker calls stop while all the others are in a block.
func stopOne(t *testing.T, culprit int, stop func()) {
	const threads = 4
	var started, finished atomic.Int64
	defer func() {
		if started.Load() != threads || finished.Load() != threads-1 {
			t.Errorf("%d blocks started and %d finished", started.Load(), finished.Load())
		}
	}()
	err := For(t.Context(), threads, 100, 1, func(worker, _, _ int) {
		started.Add(1)
		time.Sleep(time.Second)
		if worker == culprit {
			stop()
		}
		time.Sleep(time.Second)
		finished.Add(1)
	})
	t.Errorf("For returned %v", err)
}

func TestAPanicReachesTheCallerOnceTheWorkersHaveStopped(t *testing.T) {
	nested := func() { _ = For(t.Context(), 3, 3, 1, func(_, _, _ int) { explode() }) }
	task := func() { Start(explode).Wait() }
	for culprit := range 4 {
		for _, stop := range []func(){explode, nested, task} {
			synctest.Test(t, func(t *testing.T) { wantExplosion(t, func() { stopOne(t, culprit, stop) }) })
		}
	}
}

func TestAWorkerThatExitsEndsTheCallerToo(t *testing.T) {
	for culprit := range 2 {
		synctest.Test(t, func(t *testing.T) { Start(func() { stopOne(t, culprit, runtime.Goexit) }).Abandon() })
	}
}
