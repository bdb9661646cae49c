package wire

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"
)

// ErrLost marks a call that failed because the other program has gone, or was never there.
var ErrLost = errors.New("lost the connection to the program that has the database open")

var errInterrupted = errors.New("the read was interrupted")

// watchInterval is how often a blocked read or write calls the watch.
const watchInterval = 50 * time.Millisecond

// A link is a socket whose waits can be watched and interrupted, and that remembers why it failed.
type link struct {
	raw        *net.UnixConn
	linger     func() // see lingerOn
	watch      func(waited time.Duration) error
	interrupts atomic.Int32 // while above 0, reads fail
	reason     atomic.Pointer[error]
}

func (l *link) Read(p []byte) (int, error) {
	if l.linger != nil {
		l.linger()
	}
	for waited := watchInterval; ; waited += watchInterval {
		_ = l.raw.SetReadDeadline(l.deadline()) // if it fails, so does the read
		if l.interrupts.Load() > 0 {
			return 0, errInterrupted
		}
		n, err := l.raw.Read(p)
		if err = l.checked(err, waited); n > 0 || err != nil {
			return n, err
		}
	}
}

func (l *link) Write(p []byte) (written int, err error) {
	for waited := watchInterval; written < len(p) && err == nil; waited += watchInterval {
		_ = l.raw.SetWriteDeadline(l.deadline())
		n, failure := l.raw.Write(p[written:])
		written, err = written+n, l.checked(failure, waited)
	}
	return written, err
}

func (l *link) deadline() time.Time {
	if l.watch == nil {
		return time.Time{}
	}
	return time.Now().Add(watchInterval)
}

// checked returns what to report for the outcome of a read or a write, or nil to go on.
func (l *link) checked(err error, waited time.Duration) error {
	switch {
	case err == nil:
		return nil
	case !errors.Is(err, os.ErrDeadlineExceeded):
		return l.fail(lost(err))
	case l.watch == nil:
		return nil
	}
	if err := l.watch(waited); err != nil {
		return l.fail(err)
	}
	return nil
}

// fail records why the link failed, and returns the first such reason.
func (l *link) fail(reason error) error {
	l.reason.CompareAndSwap(nil, &reason)
	return *l.reason.Load()
}

// interrupt makes a blocked read fail, and later ones too until interrupts is lowered.
func (l *link) interrupt() {
	l.interrupts.Add(1)
	_ = l.raw.SetReadDeadline(time.Now()) // if the socket is closed, reads fail already
}

// lost does not wrap err, lest a broken socket pass for the caller's own closed pipe.
func lost(err error) error {
	return fmt.Errorf("%w: %s", ErrLost, err.Error())
}
