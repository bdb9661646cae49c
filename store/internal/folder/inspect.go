package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/dgraph-io/badger/v4"
	badgeroptions "github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"
	"github.com/dgraph-io/ristretto/v2/z"
)

// Opening a folder, Badger cuts its manifest and logs at the first thing that it cannot read, and
// deletes each table that the manifest does not name. So the folder is inspected first, without a
// write, and is opened only if it is ours and all that would go is accounted for.
//
// Commits have rising versions. They go to a log, which is flushed to a table, which the manifest
// then names, and only then is the log deleted. A crash therefore leaves four sorts of unnamed
// table: one half written, a flush whose commits are still in a log, a compaction's output with
// nothing newer than the named tables, and a compaction's input whose deletion the manifest records.
// If the manifest has lost a record that matters, either a table that it names is gone, or an
// unnamed one holds a commit that is newer than the named tables and in no log.

// An inspection is what has been found in a folder.
type inspection struct {
	dir      string
	claimed  bool // it has our lock file
	crashed  bool // the last writer stopped without closing
	manifest manifest
	newest   uint64 // the highest version in the named tables

	usesValueLog bool
	unverified   []unverifiedTable

	tables    []uint64 // numbers of the files, named or not
	wals      map[uint64]walSummary
	emptyLogs []string // a kill leaves them while creating or deleting a log, and Badger fails on them
}

// inspectFolder looks for what Badger would harm, crash on or pass over in silence.
func inspectFolder(dir string, claimed bool, verifyBytes int64) (*inspection, error) {
	in := &inspection{dir: dir, claimed: claimed, wals: map[uint64]walSummary{}}
	// All three run, so that an application's folder is known as one even if it also looks damaged.
	problems := []error{in.readManifest(), in.readFiles(), in.verifyTables(verifyBytes)}
	if err := errors.Join(problems...); errors.Is(err, errForeign) {
		return nil, foreignFolder(dir)
	}
	for _, err := range problems {
		if errors.Is(err, ErrDamaged) && !claimed {
			return nil, fmt.Errorf("%w; if this is an application's own Badger folder, %s", err, howToReach)
		} else if err != nil {
			return nil, err
		}
	}
	if !claimed && !in.holdsOurKeys() {
		return nil, foreignFolder(dir)
	}
	return in, in.accountForTables()
}

func (in *inspection) path(name string) string { return filepath.Join(in.dir, name) }

func (in *inspection) readManifest() error {
	name := in.path(badger.ManifestFilename)
	content, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) { // killed while it was being created
		in.crashed = true
		return nil
	}
	return asDamage(name, func() error {
		if err == nil {
			in.manifest, err = parseManifest(content)
		}
		return err
	})
}

// readFiles lists the tables, and checks the other files that Badger reads.
func (in *inspection) readFiles() error {
	entries, err := os.ReadDir(in.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := in.path(entry.Name())
		switch filepath.Ext(name) {
		case ".sst":
			if id, ok := fileNumber(name); ok {
				in.tables = append(in.tables, id)
			}
		case ".mem", ".vlog":
			err = errors.Join(err, asDamage(name, func() error { return in.readLog(name) }))
		}
	}
	registry := in.path(badger.KeyRegistryFileName)
	return errors.Join(err, asDamage(registry, func() error { return in.readKeyRegistry(registry) }))
}

func fileNumber(name string) (uint64, bool) {
	number, err := strconv.ParseUint(strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)), 10, 32)
	return number, err == nil
}

func (in *inspection) readLog(name string) error {
	number, ok := fileNumber(name)
	if !ok {
		return errors.New("a log's name must be a number")
	}
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	isWAL := filepath.Ext(name) == ".mem"
	// A log is created at twice its limit, and closing cuts the last value log to its content.
	in.crashed = in.crashed || isWAL || info.Size() == 0 || info.Size() == 2*valueLogBytes
	switch {
	case info.Size() == 0:
		in.emptyLogs = append(in.emptyLogs, name)
		return nil
	case isWAL && info.Size() > 2*memTableBytes: // replaying it could overflow our memtable, which is fatal
		return errForeign
	case !isWAL && info.Size() > 2*valueLogBytes: // written with other options
		return in.foundValueLog()
	}
	content, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	if isWAL {
		in.wals[number], err = summarizeWAL(content)
		if in.wals[number].foreign {
			return errForeign
		}
		return err
	}
	used, err := checkValueLog(content)
	if used {
		return in.foundValueLog()
	}
	return err
}

// readKeyRegistry checks for the registry of an unencrypted folder: a random vector and a greeting.
func (in *inspection) readKeyRegistry(name string) error {
	const vectorBytes, greeting = 16, "Hello Badger"
	content, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) { // Badger writes a new one
		in.crashed = true
		return nil
	}
	if err == nil && (len(content) < vectorBytes || string(content[vectorBytes:]) != greeting) {
		return errors.New("it is unreadable, or the folder is encrypted and needs its application's handle in query.Options.Badger")
	}
	return err
}

// verifyTables opens each named table here, where a panic can be caught; Badger does it on goroutines of its own.
// It verifies them whole, newest first, until it has used a budget of bytes.
func (in *inspection) verifyTables(budget int64) error {
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(in.manifest.live))) {
		created := in.manifest.live[id]
		compression := badgeroptions.CompressionType(created.Compression)
		if created.KeyId != 0 || compression != badgeroptions.None && !in.claimed {
			return errForeign
		}
		err := in.withTable(id, compression, func(t *table.Table) error {
			if !isOurKey(t.Smallest()) || !isOurKey(t.Biggest()) {
				return errForeign
			}
			in.newest = max(in.newest, t.MaxVersion())
			if budget > 0 {
				budget -= t.Size()
				return t.VerifyChecksum()
			}
			in.unverified = append(in.unverified, unverifiedTable{
				id: id, first: bytes.Clone(y.ParseKey(t.Smallest())), last: bytes.Clone(y.ParseKey(t.Biggest())),
				verify: sync.OnceValue(func() error { return in.withTable(id, compression, (*table.Table).VerifyChecksum) }),
			})
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *inspection) withTable(id uint64, compression badgeroptions.CompressionType, use func(*table.Table) error) error {
	name := table.NewFilename(id, in.dir)
	return asDamage(name, func() error {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		mapped, err := z.OpenMmapFileUsing(file, 0, false)
		if err != nil {
			return err
		}
		defer func() { _ = z.Munmap(mapped.Data) }() // nothing was written through it
		t, err := table.OpenInMemoryTable(mapped.Data, id, &table.Options{
			ReadOnly: true, BlockSize: 4 << 10, Compression: compression, ChkMode: badgeroptions.OnBlockRead,
		})
		if err != nil {
			return err
		}
		return use(t)
	})
}

// unnamedTables returns the table files that the manifest does not hold live.
func (in *inspection) unnamedTables() []uint64 {
	return slices.DeleteFunc(slices.Clone(in.tables), func(id uint64) bool { return in.manifest.live[id] != nil })
}

// accountForTables fails unless the unnamed tables can be deleted without loss.
func (in *inspection) accountForTables() error {
	manifestName := in.path(badger.ManifestFilename)
	if in.manifest.torn && !in.crashed {
		return fmt.Errorf("%w: %s is cut short", ErrDamaged, manifestName)
	}
	for _, id := range in.unnamedTables() {
		if in.manifest.deleted[id] {
			continue
		}
		needed, err := in.holdsLostCommit(id)
		if err != nil {
			return err
		}
		if needed || !in.crashed {
			return fmt.Errorf("%w: %s has lost its record of %s", ErrDamaged, manifestName, filepath.Base(table.NewFilename(id, in.dir)))
		}
	}
	return nil
}

// holdsLostCommit reports whether an unnamed table has a commit that is stored nowhere else.
func (in *inspection) holdsLostCommit(id uint64) (lost bool, err error) {
	// Only the manifest would say how the table is compressed.
	for _, compression := range []badgeroptions.CompressionType{badgeroptions.None, badgeroptions.Snappy, badgeroptions.ZSTD} {
		err = in.withTable(id, compression, func(t *table.Table) error {
			if t.MaxVersion() <= in.newest {
				return nil
			}
			lost = !in.isLogged(t.MaxVersion())
			keys := t.NewIterator(table.NOCACHE)
			defer keys.Close()
			for keys.Rewind(); keys.Valid() && !lost; keys.Next() {
				version := y.ParseTs(keys.Key())
				lost = version > in.newest && !in.isLogged(version)
			}
			return nil
		})
		if !errors.Is(err, ErrDamaged) {
			return lost, err
		}
	}
	return lost, nil // half written
}

// isLogged reports whether the log that took this commit is still there. The logs need not be
// consecutive, since a reader keeps a flushed one from being deleted. A log counts as reaching the
// next even if it stops short, as a power cut leaves it when commits are not synced.
func (in *inspection) isLogged(version uint64) bool {
	for number, wal := range in.wals {
		last := wal.last
		if next := in.wals[number+1]; next.first != 0 {
			last = next.first - 1
		} else if number == highest(in.wals) {
			last = math.MaxUint64
		}
		if wal.first != 0 && wal.first <= version && version <= last {
			return true
		}
	}
	return false
}

// tidy removes what the inspection has accounted for. Each step leaves a folder that passes again.
func (in *inspection) tidy() error {
	for _, id := range in.unnamedTables() {
		if err := os.Remove(table.NewFilename(id, in.dir)); err != nil {
			return err
		}
	}
	if in.manifest.needsRewriting() {
		if err := in.manifest.rewrite(in.dir); err != nil {
			return err
		}
	}
	for _, name := range in.emptyLogs {
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

// checkDiscardFile makes sure that Badger can write its count of garbage in the value log, for it
// ends the process if it cannot. Any content will do.
func checkDiscardFile(dir string) error {
	name := filepath.Join(dir, "DISCARD")
	return asDamage(name, func() error {
		file, err := os.OpenFile(name, os.O_RDWR, 0)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		return file.Close()
	})
}

// asDamage runs a check of stored bytes, and reports its failure or panic as damage to what.
func asDamage(what string, check func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("%w: %s is unreadable", ErrDamaged, what)
		}
	}()
	err = check()
	if errors.Is(err, ErrNewerFormat) { // a flipped bit looks the same
		return fmt.Errorf("%s: %w; upgrade gelsumm, or else the %w", what, err, ErrDamaged)
	}
	if err != nil && !errors.Is(err, errForeign) && !isSystemError(err) {
		return fmt.Errorf("%w: %s: %.200s", ErrDamaged, what, err.Error())
	}
	return err
}

// isSystemError reports whether err is about permissions or resources, and not about a file's content.
func isSystemError(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) ||
		errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM)
}
