package parallel

// A Task is a function that runs on a goroutine of its own.
type Task struct {
	ended chan struct{}
	fault *fault
}

// Start runs work in the background. The caller must end with Wait or Abandon.
func Start(work func()) *Task {
	t := &Task{ended: make(chan struct{})}
	go guard(work, func(f *fault) {
		t.fault = f
		close(t.ended)
	})
	return t
}

// Beside is Start if threads allows more than one. Otherwise it does the work before it returns.
func Beside(threads int, work func()) *Task {
	t := Start(work)
	if Threads(threads) == 1 {
		t.Wait()
	}
	return t
}

// Wait returns once the work has. If the work panicked, so does Wait, with a *Panic.
func (t *Task) Wait() {
	<-t.ended
	t.fault.raise()
}

// Abandon waits for the work and ignores how it ended. It is for a caller that has already failed.
func (t *Task) Abandon() { <-t.ended }
