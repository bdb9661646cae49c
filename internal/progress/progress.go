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

// Within returns a Func that puts this name before each stage's.
func (f Func) Within(name string) Func {
	if f == nil {
		return nil
	}
	return func(stage string, done, total int) { f(name+": "+stage, done, total) }
}
