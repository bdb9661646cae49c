package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// Panic is a panic on its way from a worker to the goroutine that waits for the work.
type Panic struct {
	Value any    // what was passed to panic
	Stack []byte // of the goroutine that panicked
}

// asPanic wraps a value from recover, unless it is a *Panic already. Call it from the deferred
// function, while the stack still shows where the panic began.
func asPanic(recovered any) *Panic {
	if p, carried := recovered.(*Panic); carried {
		return p
	}
	return &Panic{Value: recovered, Stack: debug.Stack()}
}

func (p *Panic) Error() string { return fmt.Sprintf("%v\n\n%s", p.Value, p.Stack) }

// Unwrap returns the panic's value if that is an error.
func (p *Panic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// A fault is how a function ended that did not return: by a panic or, without one, by runtime.Goexit.
type fault struct{ panicked *Panic }

// guard calls work and then done, whose argument is nil if work returned.
func guard(work func(), done func(*fault)) {
	returned := false
	defer func() {
		switch recovered := recover(); {
		case recovered != nil:
			done(&fault{asPanic(recovered)})
		case returned:
			done(nil)
		default:
			done(&fault{})
		}
	}()
	work()
	returned = true
}

// raise ends the calling goroutine as the worker ended. A nil fault does nothing.
func (f *fault) raise() {
	switch {
	case f == nil:
	case f.panicked != nil:
		panic(f.panicked)
	default:
		runtime.Goexit()
	}
}
