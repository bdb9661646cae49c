package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

// A command that writes serves the socket, and others connect to it. Any of them may start or end
// at any time, so a command waits out a short lock, and starts again when its server has gone.

const (
	pollInterval   = 10 * time.Millisecond
	lockWait       = 5 * time.Second // for readers to leave, or a writer to start serving or finish closing
	interruptGrace = time.Second     // for work to stop by itself, before it is taken to wait on a stalled server
	maxLosses      = 20              // of servers in a row, with nothing done; past that, the work itself may be what ends them
)

// withDB opens a database, calls use on it and closes it.
func (a *app) withDB(dir string, options *query.Options, use func(*query.DB) error) error {
	db, err := a.openWhenFree(dir, *options)
	if err != nil {
		return err
	}
	stop := a.afterGrace(func() { _ = db.Close() }) // this ends the calls that take no context
	err = use(db)
	stop()
	if a.ctx.Err() != nil && serverGone(err) {
		err = a.ctx.Err()
	}
	if closeErr := db.Close(); !serverGone(closeErr) {
		return errors.Join(err, closeErr)
	}
	return err
}

// openWhenFree waits for a database that is in use: briefly, or once a server is lost, for as long as it takes.
func (a *app) openWhenFree(dir string, options query.Options) (*query.DB, error) {
	for start, told := time.Now(), false; ; time.Sleep(pollInterval) {
		db, err := a.open(dir, options)
		switch late := time.Since(start) > lockWait; {
		case errors.Is(err, query.ErrNoSocket):
			options.Serve = false
		case !errors.Is(err, query.ErrInUse), !hasFile(dir, lockFile), late && a.losses == 0:
			return db, err
		case late && !told:
			a.report("waiting for another program to close %s", dir)
			told = true
		}
		if err := a.ctx.Err(); err != nil {
			return nil, err
		}
	}
}

// open is query.Open, given up after an interrupt. The process then exits, which the database survives.
func (a *app) open(dir string, options query.Options) (*query.DB, error) {
	type result struct {
		db  *query.DB
		err error
	}
	results := make(chan result, 2)
	defer a.afterGrace(func() { results <- result{nil, a.ctx.Err()} })()
	go func() {
		db, err := query.Open(dir, &options)
		results <- result{db, err}
	}()
	first := <-results
	return first.db, first.err
}

// afterGrace calls force interruptGrace after an interrupt, unless stop is called first.
func (a *app) afterGrace(force func()) (stop func()) {
	stopped := make(chan struct{})
	forget := context.AfterFunc(a.ctx, func() {
		select {
		case <-time.After(interruptGrace):
			force()
		case <-stopped:
		}
	})
	return func() { forget(); close(stopped) }
}

// outliveServers repeats an attempt that lost its server, unless it has used a stream. If its write
// may have been stored, harmlessTwice decides.
func (a *app) outliveServers(harmlessTwice func() bool, attempt func() error) error {
	for wasInDoubt := false; ; time.Sleep(pollInterval) {
		a.usedStream.Store(false)
		err := attempt()
		inDoubt := errors.Is(err, query.ErrInDoubt)
		wasInDoubt = inDoubt || wasInDoubt && a.losses > 0 // work done since has settled it
		repeat := serverGone(err) || inDoubt && harmlessTwice()
		if !repeat || a.ctx.Err() != nil || a.usedStream.Load() || a.losses == maxLosses {
			if err != nil && wasInDoubt && !inDoubt {
				return fmt.Errorf("%s; at an earlier try, %w", err.Error(), query.ErrInDoubt)
			}
			return err
		}
		a.losses++
		a.stdout.Reset(a.streamTo(os.Stdout)) // forget what was buffered
	}
}

func always() bool { return true }

func never() bool { return false }

// serverGone reports whether a call failed, having stored nothing, because the connection ended.
func serverGone(err error) bool {
	return errors.Is(err, query.ErrDisconnected) || errors.Is(err, query.ErrClosed)
}

// streamTo returns a writer that notes its use, since what reaches w cannot be taken back.
func (a *app) streamTo(w io.Writer) io.Writer { return stream{a, w} }

type stream struct {
	app *app
	to  io.Writer
}

func (s stream) Write(p []byte) (int, error) {
	s.app.usedStream.Store(true)
	return s.to.Write(p)
}
