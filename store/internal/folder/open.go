package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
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

	// LargestValue is the longest value that Badger takes in our own folder.
	LargestValue = valueLogBytes - 1
)

func (f *Folder) badgerOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).
		WithLogger(badgerLog{f.options.Logger}).
		WithMetricsEnabled(false).
		WithDetectConflicts(false). // each graph has one writer
		WithSyncWrites(!f.options.NoSync).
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

// openDir opens Badger in dir. A reader that finds the folder as a crash left it recovers it first.
func (f *Folder) openDir(dir string) error {
	if err := f.prepare(dir); err != nil {
		return err
	}
	f.Disk = watchDisk(dir)
	if !f.options.ReadOnly || f.options.system == "windows" { // Badger cannot open read-only there
		return f.openLocked(dir, false)
	}
	err := f.openLocked(dir, true)
	if !errors.Is(err, ErrNeedsRecovery) {
		return err
	}
	if err := f.openLocked(dir, false); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	return f.openLocked(dir, true)
}

func (f *Folder) openLocked(dir string, readOnly bool) (err error) {
	f.lock = flock.New(filepath.Join(dir, lockName))
	tryLock := f.lock.TryLock
	if readOnly {
		tryLock = f.lock.TryRLock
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
			err = errors.Join(err, f.lock.Close())
		}
	}()

	found, err := f.inspectUnused(dir, true)
	if err != nil {
		return err
	}
	if readOnly && found.crashed {
		return ErrNeedsRecovery
	}
	f.usesValueLog = found.usesValueLog
	f.unverified.Store(sortTables(found.unverified))
	if !readOnly {
		if err := f.tidy(dir, found); err != nil {
			return err
		}
	}
	options := f.badgerOptions(dir).WithReadOnly(readOnly)
	if f.options.ReadOnly && f.options.system == "windows" { // a reader must not replace synced tables by unsynced ones
		options = options.WithNumCompactors(0).WithCompactL0OnClose(false)
	}
	f.Badger, err = badger.Open(options)
	if err != nil {
		return explainOpen(dir, err)
	}
	f.watchFolders()
	err = checkBadgerVersion(dir)
	if err == nil && f.options.Recover != nil {
		err = f.options.Recover(f)
	}
	if err != nil {
		return errors.Join(err, f.Badger.Close())
	}
	return nil
}

// tidy readies an inspected folder for Badger to write in.
func (f *Folder) tidy(dir string, found *inspection) error {
	if err := errors.Join(f.Disk.RoomFor(0), checkDiscardFile(dir)); err != nil {
		return err
	}
	if len(found.unverified) > 0 && (found.crashed || f.Disk.compactionIsDue()) {
		if err := f.ReadyToWrite(); err != nil {
			return err
		}
	}
	if err := found.tidy(); err != nil {
		return explainOpen(dir, err)
	}
	f.keepPrivate(dir)
	return nil
}

// inspectUnused inspects the folder unless an application is writing to it with a Badger handle of
// its own. Badger locks the folder itself, or on Windows holds a file that no one else can open.
func (f *Folder) inspectUnused(dir string, claimed bool) (*inspection, error) {
	if f.options.system == "windows" {
		if file, err := os.Open(filepath.Join(dir, "LOCK")); err == nil {
			_ = file.Close() // it was only opened
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, heldByApplication(dir)
		}
		return inspectFolder(dir, claimed, f.options.VerifyBytes)
	}
	folder := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	defer folder.Close()
	if free, err := folder.TryRLock(); err == nil && !free {
		return nil, heldByApplication(dir)
	}
	return inspectFolder(dir, claimed, f.options.VerifyBytes)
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
	case strings.Contains(text, "manifest has unsupported version"):
		return unknownBadger(err)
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
