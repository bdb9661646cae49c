package folder

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"
)

func TestWhatACrashLeavesOpens(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the files of an open database cannot be copied")
	}
	dir := filledFolder(t, 2)
	grow(t, openTest(t, dir, Options{}), 5)
	for _, options := range []Options{{}, {ReadOnly: true}} {
		crashed := copyFolder(t, dir)
		must(t, errors.Join(os.WriteFile(filepath.Join(crashed, "00009.mem"), nil, 0o600), os.WriteFile(filepath.Join(crashed, "000009.vlog"), nil, 0o600)))
		if checkedCount(t, openTest(t, crashed, options)) != 5 {
			t.Errorf("with %+v the last commit is lost", options)
		}
	}
}

func TestADamagedFileIsReported(t *testing.T) {
	dir := filledFolder(t, 300)
	for _, name := range append(glob(t, dir, "*.sst"), glob(t, dir, badger.ManifestFilename)...) {
		content, err := os.ReadFile(name)
		must(t, err)
		versions := [][]byte{nil, content[:len(content)/2], content[:len(content)-1]}
		for _, at := range []int{0, 9, len(content) / 3, len(content) / 2, len(content) - 12, len(content) - 3, len(content) - 1} {
			flipped := bytes.Clone(content)
			flipped[at] ^= 0x55
			versions = append(versions, flipped)
		}
		for i, version := range versions {
			damaged := copyFolder(t, dir)
			must(t, os.WriteFile(filepath.Join(damaged, filepath.Base(name)), version, 0o600))
			if _, err := Open(damaged, Options{}); !errors.Is(err, ErrDamaged) {
				t.Errorf("damage %d to %s gives %v", i, filepath.Base(name), err)
			}
		}
		missing := copyFolder(t, dir)
		must(t, os.Remove(filepath.Join(missing, filepath.Base(name))))
		_, err = Open(missing, Options{})
		wantError(t, err, ErrDamaged)
	}
}

func TestShortRunsDoNotPileUpTables(t *testing.T) {
	dir := t.TempDir()
	for run := range 12 {
		f := openTest(t, dir, Options{})
		grow(t, f, run+1)
		must(t, f.Close())
	}
	if tables := glob(t, dir, "*.sst"); len(tables) > 2 {
		t.Errorf("12 runs left %d tables", len(tables))
	}
}

func TestAFolderOfOtherFilesIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o600))
	_, err := Open(dir, Options{})
	wantError(t, err, ErrNoDatabase)
	if len(glob(t, dir, "*")) != 1 {
		t.Error("files were created")
	}
}

func TestFormatsOfAnotherBadgerAreRefusedByName(t *testing.T) {
	dir := filledFolder(t, 1)
	name := filepath.Join(dir, badger.ManifestFilename)
	content, err := os.ReadFile(name)
	must(t, err)
	content[len(manifestHeader)-1]++
	must(t, os.WriteFile(name, content, 0o600))
	before := fingerprint(t, dir)
	_, err = Open(dir, Options{NoSync: true})
	_, badgersOwn := badger.Open(badger.DefaultOptions(copyFolder(t, dir)).WithLogger(nil))
	for _, err := range []error{err, checkBadgerVersion(dir), explainOpen(dir, badgersOwn)} {
		if err == nil || !strings.Contains(err.Error(), badgerRelease) {
			t.Errorf("got %v", err)
		}
	}
	if !errors.Is(err, ErrNewerFormat) || fingerprint(t, dir) != before {
		t.Errorf("got %v, or the folder has changed", err)
	}
}

// Before changing badgerRelease, check what this package assumes of Badger's files against the new source.
func TestTheModuleRequiresTheBadgerThatThisPackageKnows(t *testing.T) {
	required, err := os.ReadFile("../../../go.mod")
	must(t, err)
	if !bytes.Contains(required, []byte(badgerRelease+"\n")) {
		t.Errorf("go.mod does not require %s", badgerRelease)
	}
}

func TestALogOfAnotherLayoutIsRefusedByName(t *testing.T) {
	for _, log := range []string{"00009.mem", "000009.vlog"} {
		dir := filledFolder(t, 1)
		must(t, os.WriteFile(filepath.Join(dir, log), []byte("a header that no known Badger writes, and then entries"), 0o600))
		before := fingerprint(t, dir)
		_, err := Open(dir, Options{NoSync: true})
		if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), log+": its header is wrong") || fingerprint(t, dir) != before {
			t.Errorf("%s gives %v, or the folder has changed", log, err)
		}
	}
}

func TestRoomIsMeasuredAgainBeforeAWriteIsRefused(t *testing.T) {
	f := openTest(t, filledFolder(t, 1), Options{})
	f.Disk.Free = func(string) (int64, error) { return 100 << 20, nil }
	f.Disk.size.Store(1 << 40) // as after long churn, most of it compacted away
	must(t, f.Disk.RoomFor(100))
}
