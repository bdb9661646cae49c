package replica

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query/replica/internal/stream"
	"github.com/gelsumm/gelsumm/store"
)

const (
	// abandonedAfter is the age at which an object that no message names, or a part of one, is deleted.
	abandonedAfter = 10 * time.Minute
	// eraseWait is how long a purge waits for the other replicas to read it, and again to read what it will trim.
	eraseWait = 30 * time.Second
	// upkeepPause comes after a checkpoint or a purge that failed.
	upkeepPause = 10 * time.Second
)

// A checkpoint is a backup in the object store. Its name has its mark, and is part of the format.
type checkpoint struct {
	stream.Object
	mark store.Mark
}

func checkpointName(mark store.Mark) string {
	return fmt.Sprintf("checkpoint.%s.%020d.%d.%s", mark.Log, mark.Position, mark.Time, rand.Text()[:8])
}

// checkpointsAmong returns those of any log, the oldest first.
func checkpointsAmong(objects []stream.Object) (all []checkpoint) {
	for _, o := range objects {
		parts := strings.Split(o.Name, ".")
		if len(parts) != 5 || parts[0] != "checkpoint" {
			continue
		}
		position, badPosition := strconv.ParseUint(parts[2], 10, 64)
		taken, badTime := strconv.ParseInt(parts[3], 10, 64)
		if badPosition == nil && badTime == nil {
			all = append(all, checkpoint{o, store.Mark{Log: parts[1], Position: position, Time: taken}})
		}
	}
	slices.SortFunc(all, func(a, b checkpoint) int {
		return cmp.Or(cmp.Compare(a.mark.Position, b.mark.Position), a.ModTime.Compare(b.ModTime), strings.Compare(a.Name, b.Name))
	})
	return all
}

// checkpoints returns those of one log, the oldest first.
func (f *follower) checkpoints(ctx context.Context, log string) ([]checkpoint, error) {
	objects, err := f.stream.Objects(ctx)
	return slices.DeleteFunc(checkpointsAmong(objects), func(c checkpoint) bool { return c.mark.Log != log }), err
}

// maintain purges the folder when the log says so, and makes checkpoints.
func (f *follower) maintain(ctx context.Context) {
	for {
		var look <-chan time.Time
		if every := f.options.CheckpointEvery; every > 0 { // at random, so that replicas seldom make one at once
			look = time.After(every/20 + mathrand.N(every/10+1))
		}
		var err error
		due := f.checkpointDue
		select {
		case <-f.purgeDue:
			due, err = f.purgeDue, f.machine.Purge(ctx)
		case <-f.checkpointDue:
			err = f.checkpoint(ctx, false)
		case <-look:
			due, err = nil, f.checkpointIfDue(ctx)
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			f.logger.Error("a checkpoint or a purge failed, and will be tried again", "error", err)
			_ = stream.Sleep(ctx, upkeepPause)
			signal(due)
		}
	}
}

func (f *follower) checkpointIfDue(ctx context.Context) error {
	if f.ready() != nil || !f.stream.Connected() {
		return nil
	}
	mark := f.mark()
	made, err := f.checkpoints(ctx, mark.Log)
	if err != nil || mark.Position == 0 {
		return err
	}
	if n := len(made); n > 0 && (made[n-1].mark.Position >= mark.Position || time.Since(made[n-1].ModTime) < f.options.CheckpointEvery) {
		return nil
	}
	return f.checkpoint(ctx, false)
}

// Erase makes a checkpoint of the purged folder, and removes all that is older.
func (f *follower) Erase(ctx context.Context) (err error) {
	ctx, release := f.whileOpen(ctx, &err)
	defer release()
	if err := f.stream.CreateBucket(ctx, f.options.Servers); err != nil {
		return err
	}
	if err := f.awaitReaders(ctx); err != nil { // so that they stop their uploads first
		return err
	}
	padded, err := f.stream.Pad(ctx)
	if err != nil {
		return err
	}
	if err := f.await(ctx, func() (bool, error) { return f.last.Position >= padded, f.failure() }); err != nil {
		return err
	}
	return f.checkpoint(ctx, true)
}

var errUnpurged = errors.New("a purge came first")

func (f *follower) checkpoint(ctx context.Context, erase bool) (err error) {
	ctx, release := f.whileOpen(ctx, &err)
	defer release()
	if err := f.checkpointing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer f.checkpointing.Release(1)
	if err := f.continues(ctx, f.mark()); err != nil {
		return err
	}
	name, err := f.upload(ctx, f.mark().Log, 0)
	if err != nil {
		return fmt.Errorf("making a checkpoint: %w", err)
	}
	f.change(func() { f.counts.Checkpoints++ })
	if err := f.trim(ctx, name, erase); err != nil {
		return fmt.Errorf("trimming the log: %w", err)
	}
	return nil
}

// upload stores a checkpoint of a log, at this position or else where the replica is. It starts again if a purge is
// read meanwhile: its parts would bring removed data into the files that NATS begins for that purge.
func (f *follower) upload(ctx context.Context, log string, position uint64) (name string, err error) {
	for {
		attempt, stop := context.WithCancelCause(ctx)
		f.change(func() { f.stopUpload = stop })
		name, err = f.tryUpload(attempt, log, position)
		stop(nil)
		if err == nil || !errors.Is(context.Cause(attempt), errUnpurged) {
			return name, err
		}
	}
}

func (f *follower) tryUpload(ctx context.Context, log string, position uint64) (name string, err error) {
	if err := f.await(ctx, func() (bool, error) { return f.last.Position >= f.lastPurge, f.failure() }); err != nil {
		return "", err
	}
	if err := f.machine.Purge(ctx); err != nil { // or its models might still name what was removed
		return "", err
	}
	err = f.put(ctx, func(w io.Writer) (string, error) {
		state, err := f.machine.Backup(ctx, w)
		name = checkpointName(store.Mark{Log: log, Position: cmp.Or(position, state.Mark.Position), Time: state.Mark.Time})
		return name, err
	})
	return name, err
}

// purgeRead stops any upload. It is called before the purge at this position is applied.
func (f *follower) purgeRead(position uint64) {
	f.change(func() {
		f.lastPurge = position
		f.stopUpload(errUnpurged)
	})
}

// trim removes the checkpoints and the messages before one checkpoint, and then all objects that nothing needs. To
// erase, that checkpoint is the one just made. Otherwise it is an older one, in case the latest is damaged, and for the
// replicas that are away.
func (f *follower) trim(ctx context.Context, made string, erase bool) error {
	if erase { // before the objects are listed, since a replica that is slow may add an old checkpoint
		if err := f.awaitReaders(ctx); err != nil {
			return err
		}
	}
	mark := f.mark()
	named, err := f.stream.Subjects(ctx, largePrefix) // before the objects, since each is stored before its message
	if err != nil {
		return err
	}
	objects, err := f.stream.Objects(ctx)
	if err != nil {
		return err
	}
	all := checkpointsAmong(objects)
	ours := slices.DeleteFunc(slices.Clone(all), func(c checkpoint) bool { return c.mark.Log != mark.Log })
	at := slices.IndexFunc(ours, func(c checkpoint) bool { return c.Name == made })
	if at < 0 { // another replica has trimmed past it
		return nil
	}
	now, kept := ours[at].ModTime, at
	if !erase {
		for kept = at - 1; kept >= 0 && now.Sub(ours[kept].ModTime) < f.options.CheckpointEvery; {
			kept--
		}
	}
	if kept >= 0 {
		if err := f.trimTo(ctx, ours[kept].mark, erase); err != nil {
			return err
		}
	}
	state, err := f.check(ctx, store.Mark{Log: mark.Log, Position: ours[len(ours)-1].mark.Position})
	if err != nil && !errors.Is(err, ErrBehind) {
		return err
	}
	stillNamed, err := f.stream.Subjects(ctx, largePrefix)
	if err != nil {
		return err
	}
	abandoned := now.Add(-abandonedAfter)
	var unneeded []stream.Object
	for i, c := range ours[:len(ours)-1] {
		if i < kept || c.mark.Position < state.First && c.mark.Time != 0 { // as when it was made during a purge
			unneeded = append(unneeded, c.Object)
		}
	}
	for _, c := range all {
		if c.mark.Log != mark.Log && (erase || kept >= 0) {
			unneeded = append(unneeded, c.Object)
		}
	}
	for _, o := range objects {
		id, large := strings.CutPrefix(o.Name, largePrefix)
		if large && !slices.Contains(stillNamed, id) && (slices.Contains(named, id) || o.ModTime.Before(abandoned)) {
			unneeded = append(unneeded, o)
		}
	}
	for _, o := range unneeded {
		if err := f.stream.Remove(ctx, o); err != nil {
			return err
		}
	}
	return f.stream.Sweep(ctx, abandoned)
}

// trimTo removes the messages before a mark that all running replicas have read, or to erase, the rest too.
func (f *follower) trimTo(ctx context.Context, mark store.Mark, erase bool) error {
	slowest, err := f.stream.Slowest(ctx)
	if err != nil {
		return err
	}
	if _, err := f.check(ctx, mark); errors.Is(err, ErrBehind) { // it is trimmed further already
		return nil
	} else if err != nil {
		return err
	}
	if erase {
		slowest = mark.Position
	}
	return f.stream.Trim(ctx, min(slowest, mark.Position))
}

// awaitReaders gives the running replicas some time to read what this one has applied.
func (f *follower) awaitReaders(ctx context.Context) error {
	for goal, end := f.mark().Position, time.Now().Add(eraseWait); ; {
		slowest, err := f.stream.Slowest(ctx)
		if err != nil || slowest >= goal || time.Now().After(end) {
			return err
		}
		_ = stream.Sleep(ctx, retryPause) // the next request reports the context's end
	}
}
