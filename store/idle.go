package store

import (
	"fmt"
	"time"
)

// Badger keeps every version written since its oldest snapshot, so another program that sits on one
// would make this one's disk grow without bound.
var (
	// idleBytes is how much may be committed while a client is idle: about one table in memory.
	idleBytes int64 = 64 << 20
	// idleTime bounds the wait when little is committed, or only an application's own keys, which are not counted.
	idleTime = 5 * time.Minute
)

// idleCheck is how often those are checked. Only a few MiB can be committed in between.
const idleCheck = 50 * time.Millisecond

// awaitClient runs wait, which talks to a client that holds a snapshot. If that takes too long it calls
// release once, on another goroutine, and goes on waiting so that the client can be told the reason.
func (s *Store) awaitClient(wait func() error, release func(reason error)) error {
	since, committed := time.Now(), s.db.Written()
	done, watched := make(chan struct{}), make(chan struct{})
	watch := time.AfterFunc(idleCheck, func() {
		defer close(watched)
		for {
			if reason := idleTooLong(time.Since(since), s.db.Written()-committed); reason != nil {
				release(reason)
				return
			}
			select {
			case <-done:
				return
			case <-time.After(idleCheck):
			}
		}
	})
	err := wait()
	close(done)
	if !watch.Stop() {
		<-watched
	}
	return err
}

// idleError says how long a snapshot sat idle. It matches ErrClosed, whose own text would mislead.
type idleError string

func (e idleError) Error() string {
	return "the program that has the database open ended this read, which sat idle " + string(e)
}

func (idleError) Unwrap() error { return ErrClosed }

func idleTooLong(waited time.Duration, committed int64) error {
	switch {
	case committed >= idleBytes:
		return idleError(fmt.Sprintf("while %d MiB were written", committed>>20))
	case waited >= idleTime:
		return idleError("for " + idleTime.String())
	}
	return nil
}
