package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	badgeroptions "github.com/dgraph-io/badger/v4/options"
	"github.com/gofrs/flock"
)

// lockName is our own lock file. It is taken before Badger's, so that the folder holds still
// while it is checked and repaired.
const lockName = "gelsumm.lock"

const (
	memTableBytes = 16 << 20
	valueLogBytes = 1 << 20 // the least that Badger allows; no value of ours goes there
)

func (s *Store) badgerOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).
		WithLogger(badgerLog{s.options.Logger}).
		WithMetricsEnabled(false).
		WithDetectConflicts(false). // each graph has one writer
		WithSyncWrites(!s.options.NoSync).
		WithMemTableSize(memTableBytes).
		WithNumMemtables(3).
		WithNumCompactors(2).
		WithValueLogFileSize(valueLogBytes).
		WithCompression(badgeroptions.None). // lists are packed already, and rows do not shrink
		WithBlockCacheSize(32 << 20).
		WithChecksumVerificationMode(badgeroptions.OnBlockRead).
		WithVerifyValueChecksum(true).
		WithCompactL0OnClose(dir != "") // or many short runs pile up level-0 tables
}

// openFolder opens Badger in dir. A reader that finds the folder as a crash left it recovers it first.
func (s *Store) openFolder(dir string) error {
	if err := prepareFolder(dir, s.options.ReadOnly || s.options.MustExist); err != nil {
		return err
	}
	s.disk = watchDisk(dir)
	if runtime.GOOS == "darwin" && !s.options.NoSync {
		s.flushDriveOnCommit(dir)
	}
	if !s.options.ReadOnly || runtime.GOOS == "windows" { // Badger cannot open read-only there
		return s.openLocked(dir, false)
	}
	err := s.openLocked(dir, true)
	if !errors.Is(err, errNeedsRecovery) {
		return err
	}
	if err := s.openLocked(dir, false); err != nil {
		return err
	}
	if err := errors.Join(s.db.Close(), s.releaseFolder()); err != nil {
		return err
	}
	return s.openLocked(dir, true)
}

var errNeedsRecovery = errors.New("database needs recovery")

// prepareFolder makes sure that dir holds a database of ours, or is an empty place for a new one.
func prepareFolder(dir string, mustExist bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrNoDatabase, err)
	}
	has := func(matches func(string) bool) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return matches(e.Name()) })
	}
	hasManifest := has(func(name string) bool { return name == badger.ManifestFilename })
	hasLock := has(func(name string) bool { return name == lockName })
	switch {
	case hasManifest && hasLock:
		return nil
	case hasManifest: // make no lock file until the folder is known to be ours
		_, err := inspectUnused(dir, false)
		return err
	case has(func(name string) bool { return strings.HasSuffix(name, ".sst") }):
		return fmt.Errorf("%w: %s has table files but no %s", ErrDamaged, dir, badger.ManifestFilename)
	case hasLock: // killed while it was being created
		return nil
	case mustExist:
		return fmt.Errorf("%w at %s", ErrNoDatabase, dir)
	case has(func(name string) bool { return !ignorable(name) }):
		return fmt.Errorf("%w at %s, and the folder holds other files; name a new or empty folder", ErrNoDatabase, dir)
	}
	return os.MkdirAll(dir, 0o700)
}

func (s *Store) openLocked(dir string, readOnly bool) (err error) {
	s.lock = flock.New(filepath.Join(dir, lockName))
	tryLock := s.lock.TryLock
	if readOnly {
		tryLock = s.lock.TryRLock
	}
	locked, err := tryLock()
	if err != nil {
		return err
	}
	if !locked {
		return inUse(dir)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.lock.Close())
		}
	}()

	found, err := inspectUnused(dir, true)
	if err != nil {
		return err
	}
	if readOnly && found.crashed {
		return errNeedsRecovery
	}
	if !readOnly {
		if err := errors.Join(s.disk.roomFor(0), checkDiscardFile(dir)); err != nil {
			return err
		}
		if err := found.tidy(); err != nil {
			return explainOpen(dir, err)
		}
	}
	s.db, err = badger.Open(s.badgerOptions(dir).WithReadOnly(readOnly))
	if err != nil {
		return explainOpen(dir, err)
	}
	if err := s.finishJournals(readOnly); err != nil {
		return errors.Join(err, s.db.Close())
	}
	return nil
}

// inspectUnused inspects the folder unless an application is writing to it with a Badger handle of
// its own. Badger locks the folder itself, or on Windows holds a file that no one else can open.
func inspectUnused(dir string, claimed bool) (*inspection, error) {
	if runtime.GOOS == "windows" {
		if file, err := os.Open(filepath.Join(dir, "LOCK")); err == nil {
			_ = file.Close() // it was only opened
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, heldByApplication(dir)
		}
		return inspectFolder(dir, claimed)
	}
	folder := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	defer folder.Close()
	if free, err := folder.TryRLock(); err == nil && !free {
		return nil, heldByApplication(dir)
	}
	return inspectFolder(dir, claimed)
}

func heldByApplication(dir string) error {
	return fmt.Errorf("%w: an application has %s open with its own Badger handle; %s", ErrInUse, dir, howToReach)
}

func inUse(dir string) error {
	return fmt.Errorf("%w: another program has %s open; close that one first, or have it share the database with query.Options.Serve", ErrInUse, dir)
}

// explainOpen names the cause of Badger's failure to open, which its errors give only as text.
func explainOpen(dir string, err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "Another process is using"):
		return inUse(dir)
	case strings.Contains(text, "no space left"):
		return fmt.Errorf("%w: opening %s: %w", ErrDiskFull, dir, err)
	case strings.Contains(text, "Level validation"):
		return fmt.Errorf("%w: opening %s: %w", ErrDamaged, dir, err)
	}
	return fmt.Errorf("opening %s: %w", dir, err)
}

// badgerLog passes Badger's messages to slog.
type badgerLog struct{ logger *slog.Logger }

func (l badgerLog) log(level slog.Level, format string, args []any) {
	if ctx := context.Background(); l.logger.Enabled(ctx, level) {
		l.logger.Log(ctx, level, strings.TrimSpace(fmt.Sprintf(format, args...)), "from", "badger")
	}
}

func (l badgerLog) Errorf(format string, args ...any) { l.log(slog.LevelError, format, args) }
func (l badgerLog) Infof(format string, args ...any)  { l.log(slog.LevelDebug, format, args) }
func (l badgerLog) Debugf(string, ...any)             {}

// Warningf demotes Badger's advice to enlarge its block cache, which an application cannot follow. It comes even on
// a small database, because Badger charges an uncompressed block for all the rest of its mapped file.
func (l badgerLog) Warningf(format string, args ...any) {
	level := slog.LevelWarn
	if strings.Contains(format, "might be too small") || strings.HasPrefix(format, "Cache life expectancy") {
		level = slog.LevelDebug
	}
	l.log(level, format, args)
}
