// Package progress carries reports of long work to a caller's callback.
package progress

// Func receives how far a stage of work has come. total is 0 where it is unknown.
// It may be called from several goroutines at once.
type Func func(stage string, done, total int)

// Report calls f unless it is nil.
func (f Func) Report(stage string, done, total int) {
	if f != nil {
		f(stage, done, total)
	}
}

// A training logs these messages at the debug level, the first with its model as the one attribute. They tell
// a display whose stages it is showing, which the stages' released names do not.
const (
	Began = "a training began"
	Ended = "a training ended"
)
