package replica

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/query/replica/internal/stream"
	"github.com/gelsumm/gelsumm/store"
)

// openWait is how long a replica that can do without NATS waits for it in Open. It outlasts an election.
const openWait = 15 * time.Second

// join opens the folder, in a state from which the log continues.
func (r *Replica) join(ctx context.Context, dir string) error {
	if err := r.openFolder(dir); err != nil {
		return err
	}
	f := r.log
	mark := f.machine.State().Mark
	if mark.Log == "" {
		log, seeded, err := r.findLog(ctx)
		if err != nil || seeded {
			return err
		}
		return r.restore(ctx, dir, store.Mark{Log: log})
	}
	if !f.stream.Connected() {
		return nil
	}
	bounded, cancel := context.WithTimeout(ctx, openWait)
	defer cancel()
	switch err := f.continues(bounded, mark); {
	case errors.Is(err, ErrBehind):
		return r.restore(ctx, dir, mark)
	case errors.Is(err, ErrWrongLog):
		return err
	}
	return ctx.Err() // Ready reports any other failure
}

func (r *Replica) openFolder(dir string) error {
	db, machine, err := replicated.Open(dir, &r.log.options.Database, r.log)
	if err == nil {
		r.DB, r.log.machine = db.(*query.DB), machine
	}
	return err
}

// continues returns nil if the log can be followed from the mark.
func (f *follower) continues(ctx context.Context, mark store.Mark) error {
	state, err := f.check(ctx, mark)
	if err != nil {
		return err
	}
	return f.checkNext(ctx, mark, state)
}

// findLog returns the identity of the log, for a folder that has followed none. It creates one if need be, and reports
// whether that starts from the folder's graphs.
func (r *Replica) findLog(ctx context.Context) (log string, seeded bool, err error) {
	f, name := r.log, r.log.stream.Name
	graphs, err := r.Graphs()
	if err != nil {
		return "", false, err
	}
	state, err := f.stream.State(ctx)
	if errors.Is(err, stream.ErrNoStream) {
		log = rand.Text()
		err = f.createLog(ctx, log, len(graphs) > 0)
		if err != nil && !errors.Is(err, stream.ErrExists) { // another replica was first
			return "", false, err
		}
		state, err = f.stream.State(ctx)
		for tries := 0; errors.Is(err, stream.ErrNoStream) && tries < 20 && stream.Sleep(ctx, retryPause) == nil; tries++ {
			state, err = f.stream.State(ctx) // it is still being created
		}
	}
	switch {
	case err != nil:
		return "", false, err
	case state.ID == "":
		return "", false, fmt.Errorf("%w: no replica created the stream %s; delete it, or name another in Options.Stream", ErrWrongLog, name)
	case len(graphs) == 0:
		return state.ID, false, nil
	case state.ID != log:
		return "", false, fmt.Errorf("%w: the folder holds a database that is no replica, and the stream %s exists; "+
			"use an empty folder, or name a new stream to start from this database", ErrWrongLog, name)
	}
	return log, true, f.machine.Join(store.Mark{Log: log, Position: 1})
}

// createLog makes a stream. A database that seeds it is stored first, as a checkpoint that stands for message 1.
func (f *follower) createLog(ctx context.Context, log string, seed bool) error {
	if seed {
		if _, err := f.upload(ctx, log, 1); err != nil {
			return err
		}
		return f.stream.Create(ctx, log, 2, f.options.Servers)
	}
	objects, err := f.stream.Objects(ctx)
	if err != nil {
		return err
	}
	if found := checkpointsAmong(objects); len(found) > 0 { // to start empty would look like a loss of all data
		return fmt.Errorf("%w: there is no stream %s, but its object store has the checkpoint %s; restore that, or a "+
			"replica's backup, into this folder, or else delete the object store", ErrWrongLog, f.stream.Name, found[len(found)-1].Name)
	}
	if err := f.stream.CreateBucket(ctx, f.options.Servers); err != nil {
		return err
	}
	return f.stream.Create(ctx, log, 0, f.options.Servers)
}

// restore replaces the folder's database, which is at a mark, with the latest sound checkpoint that the log continues.
// An empty one can do without, if the log has never been trimmed.
func (r *Replica) restore(ctx context.Context, dir string, at store.Mark) error {
	f := r.log
	var failures []error
	for tried := map[string]bool{}; ; { // other replicas add and remove checkpoints meanwhile
		found, err := f.checkpoints(ctx, at.Log)
		if err != nil {
			return err
		}
		found = slices.DeleteFunc(found, func(c checkpoint) bool { return tried[c.Name] || c.mark.Position < at.Position })
		if len(found) == 0 {
			break
		}
		c := found[len(found)-1]
		tried[c.Name] = true
		err = f.continues(ctx, c.mark)
		if err == nil {
			err = stage(ctx, dir, f.stream.Open(ctx, c.Object), c.mark, f)
		}
		if err == nil {
			return r.install(dir)
		}
		if !errors.Is(err, ErrBehind) && !errors.Is(err, query.ErrDamaged) {
			return fmt.Errorf("restoring %s: %w", c.Name, err)
		}
		f.logger.Warn("passed over a checkpoint", "name", c.Name, "error", err)
		failures = append(failures, fmt.Errorf("%s: %w", c.Name, err))
	}
	switch err := f.continues(ctx, at); {
	case errors.Is(err, ErrBehind):
		return errors.Join(append([]error{fmt.Errorf("%w, and no sound checkpoint leads to it; call Checkpoint on a replica that is ready", ErrBehind)}, failures...)...)
	case err != nil:
		return err
	}
	return f.machine.Join(at)
}

// install puts the staged database in the place of the open one.
func (r *Replica) install(dir string) error {
	if err := r.DB.Close(); err != nil {
		return err
	}
	r.DB = nil
	if err := replaceFiles(dir, true); err != nil {
		return err
	}
	return r.openFolder(dir)
}
