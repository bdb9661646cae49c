package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/gelsumm/gelsumm/internal/atomicfile"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/query/replica/internal/stream"
	"github.com/gelsumm/gelsumm/store"
)

// A checkpoint is restored inside the replica's folder, which may be a mount point. Only when it is whole do its files
// take the place of the old ones. If a crash interrupts that, the next Open empties the folder, and restores again.
// The store passes over names that start with a dot.
const (
	replicaLock = ".replica.lock" // held while the replica is open, even when its database is not
	stagedName  = ".checkpoint"
	movingName  = ".checkpoint-moving"
	storeLock   = "gelsumm.lock"
)

// lockFolder takes the folder, which it creates if need be, and clears away what an interrupted restore has left.
func lockFolder(ctx context.Context, dir string, wait time.Duration) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, replicaLock))
	locked, err := lock.TryLock()
	for end := time.Now().Add(wait); !locked && err == nil && time.Now().Before(end); {
		if err = stream.Sleep(ctx, 10*time.Millisecond); err == nil {
			locked, err = lock.TryLock()
		}
	}
	if err == nil && !locked {
		err = fmt.Errorf("%w: another replica has %s open", query.ErrInUse, dir)
	}
	if err == nil {
		err = os.RemoveAll(filepath.Join(dir, stagedName))
	}
	if _, absent := os.Stat(filepath.Join(dir, movingName)); err == nil && !errors.Is(absent, fs.ErrNotExist) {
		err = replaceFiles(dir, false)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// stage restores a checkpoint beside the database, as a replica at its mark.
func stage(ctx context.Context, dir string, backup io.Reader, mark store.Mark, f *follower) (err error) {
	staged := filepath.Join(dir, stagedName)
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(staged))
		}
	}()
	if err := query.Restore(ctx, staged, backup); err != nil {
		return err
	}
	db, machine, err := replicated.Open(staged, &query.Options{NoSync: f.options.Database.NoSync, Logger: f.logger}, f)
	if err != nil {
		return err
	}
	return errors.Join(machine.Join(mark), db.(*query.DB).Close())
}

// replaceFiles deletes the files of the folder's database, and if asked moves the staged ones in.
func replaceFiles(dir string, withStaged bool) (err error) {
	lock := flock.New(filepath.Join(dir, storeLock))
	defer lock.Close()
	if locked, err := lock.TryLock(); err != nil || !locked {
		return errors.Join(fmt.Errorf("%w: %s was opened during a restore", query.ErrInUse, dir), err)
	}
	moving := filepath.Join(dir, movingName)
	steps := []func() error{
		func() error {
			return eachFile(dir, func(name string) error { return os.Remove(filepath.Join(dir, name)) })
		},
		func() error { return os.RemoveAll(moving) },
	}
	if withStaged {
		steps = []func() error{
			func() error { return os.Rename(filepath.Join(dir, stagedName), moving) },
			steps[0],
			func() error {
				return eachFile(moving, func(name string) error { return os.Rename(filepath.Join(moving, name), filepath.Join(dir, name)) })
			},
			steps[1],
		}
	}
	for _, step := range steps {
		if err := errors.Join(step(), atomicfile.SyncFolder(dir)); err != nil {
			return err
		}
	}
	return nil
}

// eachFile visits the names of Badger's files in a folder.
func eachFile(dir string, visit func(name string) error) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); err == nil && isBadgers(name) {
			err = visit(name)
		}
	}
	return err
}

func isBadgers(name string) bool {
	switch filepath.Ext(name) {
	case ".sst", ".mem", ".vlog":
		return true
	}
	return strings.HasPrefix(name, "MANIFEST") || strings.HasSuffix(name, "KEYREGISTRY") || name == "DISCARD" || name == "LOCK"
}
