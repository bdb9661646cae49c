package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

const (
	batchChanges = 10_000                // the most in one transaction
	batchWait    = 20 * time.Millisecond // the longest that a change waits for others to join it
)

func init() { register(newUpdate) }

func newUpdate(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "update DB [FILE]",
		Short: "Apply a stream of changes to a graph",
		Long: `Apply changes from a file or standard input, a line each:

  + a b [weight]   add an edge, or set its weight
  - a b            remove an edge
  + a              add a node
  - a              remove a node and its edges

A line is split on tabs if it has any, else on spaces. Removing what is absent is no error.
Changes commit in batches, and as soon as the input goes quiet. At a bad line, all the
lines before it are committed. Other commands can use the database meanwhile.`,
		Example: `  echo '+ ada bob 2' | gelsumm update db
  tail -f changes.log | gelsumm update db`,
		Args: arguments(1, 2),
		RunE: a.action(func(ctx context.Context, args []string) error {
			path := "-"
			if len(args) > 1 {
				path = args[1]
			}
			if err := checkInput(path); err != nil {
				return err
			}
			u := updater{app: a}
			err := a.readInput(ctx, path, func(r io.Reader) error { return u.stream(ctx, args[0], r) })
			switch {
			case err == nil:
				a.report("%s", u.outcome())
			case !u.opened:
			case ctx.Err() != nil:
				fmt.Fprintln(a.stderr, u.outcome())
			default:
				err = fmt.Errorf("%s: %w\n%s", inputName(path), err, u.outcome())
			}
			return err
		}),
	}
}

// updater commits changes and counts them.
type updater struct {
	app     *app
	opened  bool
	batch   []change // read but not yet committed; it outlives a server
	inDoubt bool     // the batch may be stored

	committed, selfLoops, lastLine int
}

func (u *updater) stream(ctx context.Context, dir string, r io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := make(chan change, batchChanges)
	var scanErr error
	go func() {
		defer close(changes)
		scanErr = scanChanges(ctx, r, changes)
	}()
	harmlessTwice := func() bool { return !slices.ContainsFunc(u.batch, change.accumulates) }
	return u.app.outliveServers(harmlessTwice, func() error {
		return u.app.createDB(dir, func(db *query.DB) error {
			u.opened = true
			if err := u.commit(ctx, db); err != nil {
				return err
			}
			for first := range changes {
				u.batch = gather(append(u.batch, first), changes)
				if err := u.commit(ctx, db); err != nil {
					return err
				}
			}
			return scanErr
		})
	})
}

// gather adds to batch the changes that arrive soon.
func gather(batch []change, changes <-chan change) []change {
	deadline := time.After(batchWait)
	for len(batch) < batchChanges {
		select {
		case c, open := <-changes:
			if !open {
				return batch
			}
			batch = append(batch, c)
		case <-deadline:
			return batch
		}
	}
	return batch
}

func (u *updater) commit(ctx context.Context, db *query.DB) error {
	batch := u.batch
	if len(batch) == 0 {
		return nil
	}
	err := db.Update(ctx, func(tx *query.Tx) error {
		for _, c := range batch {
			if err := c.apply(tx); err != nil {
				return fmt.Errorf("line %d: %w", c.line, err)
			}
		}
		return nil
	})
	if err != nil {
		u.inDoubt = u.inDoubt || errors.Is(err, query.ErrInDoubt)
		return err
	}
	for _, c := range batch {
		if !c.remove && c.a == c.b {
			u.selfLoops++
		}
	}
	u.committed, u.lastLine = u.committed+len(batch), batch[len(batch)-1].line
	u.batch, u.inDoubt, u.app.losses = batch[:0], false, 0
	return nil
}

func (u *updater) outcome() string {
	text := "committed " + count(u.committed, "change")
	if u.committed > 0 {
		text += fmt.Sprintf(", through line %d", u.lastLine)
	}
	if u.selfLoops > 0 {
		text += "; dropped " + count(u.selfLoops, "self loop")
	}
	if u.inDoubt {
		text += fmt.Sprintf("; lines %d to %d may or may not be stored, all or none", u.batch[0].line, u.batch[len(u.batch)-1].line)
	}
	return text
}
