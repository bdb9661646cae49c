package store

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/ristretto/v2/z"
)

// verifyBudget is how many bytes of table files are verified whole at each opening, newest first.
// Badger takes a block that fails its checksum for an absent key, and may then serve an older value.
// Older values lie in older files, so beyond the budget damage shows as a missing key.
const verifyBudget = 256 << 20

// inspectFolder looks for what Badger would crash on or pass over in silence, and reports
// whether the last writer stopped without closing.
func inspectFolder(dir string) (crashed bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, err
	}
	tableFiles := 0
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			continue // gone since it was listed
		}
		switch filepath.Ext(entry.Name()) {
		case ".sst":
			tableFiles++
		case ".mem":
			crashed = true
		case ".vlog": // closing cuts the last one to its content
			crashed = crashed || info.Size() == 0 || info.Size() == 2*valueLogBytes
		}
	}
	manifest, whole, err := readManifest(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return true, nil
	case err != nil:
		return false, err
	case !crashed && (!whole || tableFiles > len(manifest.Tables)):
		// Badger would take this for a torn write, and delete the tables that the manifest has lost.
		return false, fmt.Errorf("%w: %s is cut short", ErrDamaged, filepath.Join(dir, badger.ManifestFilename))
	}
	hasRegistry := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == badger.KeyRegistryFileName })
	return crashed || !hasRegistry, verifyTables(dir, manifest)
}

func readManifest(dir string) (manifest badger.Manifest, whole bool, err error) {
	file, err := os.Open(filepath.Join(dir, badger.ManifestFilename))
	if err != nil {
		return manifest, false, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return manifest, false, err
	}
	err = asDamage(file.Name(), func() (err error) {
		var end int64
		manifest, end, err = badger.ReplayManifestFile(file, 0, badger.DefaultOptions("").WithLogger(nil))
		whole = end == info.Size()
		return err
	})
	return manifest, whole, err
}

// verifyTables opens each table here, where a panic can be caught; Badger does it on goroutines of its own.
func verifyTables(dir string, manifest badger.Manifest) error {
	budget := int64(verifyBudget)
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(manifest.Tables))) {
		if manifest.Tables[id].KeyID != 0 {
			continue // encrypted by the application that owns the folder
		}
		name := table.NewFilename(id, dir)
		err := asDamage(name, func() error {
			file, err := z.OpenMmapFile(name, os.O_RDONLY, 0)
			if err != nil {
				return err
			}
			t, err := table.OpenTable(file, table.Options{
				ReadOnly: true, BlockSize: 4 << 10, Compression: manifest.Tables[id].Compression,
			})
			if err != nil {
				return err
			}
			defer t.Close(-1)
			if budget <= 0 {
				return nil
			}
			budget -= t.Size()
			return t.VerifyChecksum()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// asDamage runs a check of stored bytes, and reports its failure or panic as damage to what.
func asDamage(what string, check func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("%w: %s is unreadable", ErrDamaged, what)
		}
	}()
	if err = check(); err != nil && !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w: %s: %.200s", ErrDamaged, what, err.Error())
	}
	return err
}

// removeEmptyLogs deletes the zero-length logs that a kill during their creation leaves, and
// that make Badger's next Open fail.
func removeEmptyLogs(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if extension := filepath.Ext(entry.Name()); extension != ".mem" && extension != ".vlog" {
			continue
		}
		if info, statErr := entry.Info(); statErr == nil && info.Size() == 0 {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
