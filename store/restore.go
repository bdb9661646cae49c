package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gelsumm/gelsumm/store/internal/backup"
	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// Restore loads a backup into dir, which must be absent or empty. If it fails, dir is left as it was.
func Restore(ctx context.Context, dir string, r io.Reader) error {
	entries, err := os.ReadDir(dir)
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return err
	}
	foreign := map[string]bool{}
	for _, entry := range entries {
		foreign[entry.Name()] = true
		if !folder.Ignorable(entry.Name()) {
			return fmt.Errorf("%s is not empty; restore into a new folder", dir)
		}
	}
	in, err := backup.NewReader(ctx, r)
	if err != nil {
		return err
	}
	// A table group may arrive before the head that lists it, so nothing may be swept. On Windows, Close syncs the
	// files.
	s, err := openUnswept(dir, Options{NoSync: runtime.GOOS == "windows"})
	if errors.Is(err, ErrInUse) {
		return err
	}
	if err == nil {
		err = errors.Join(s.load(ctx, in), s.Close())
	}
	if err == nil {
		return nil
	}
	entries, _ = os.ReadDir(dir) // what cannot be listed cannot be removed
	for _, entry := range entries {
		if !foreign[entry.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	if absent {
		err = errors.Join(err, os.Remove(dir))
	}
	return err
}

// load writes a backup's keys. The format version comes last, so that a kill leaves a database that refuses to open.
func (s *Store) load(ctx context.Context, in *backup.Reader) error {
	out := s.db.Stream(ctx, s.db.Disk.RoomFor)
	out.Put([]byte(codec.FormatKey), commit.EncodeVersion(commit.UnfinishedRestore))
	for out.Err() == nil {
		key, value, err := in.Next()
		out.Fail(cmp.Or(err, ctx.Err()))
		if key == nil {
			break
		}
		out.Put(key, value)
	}
	out.Put([]byte(codec.FormatKey), commit.EncodeVersion(in.Version))
	return out.Flush()
}
