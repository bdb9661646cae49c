package folder

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/pb"
)

var everyBit = flag.Bool("every-bit", false, "try every flip and cut of a damaged file, not a sample")

// An image is the files of a folder at one moment, which is what a kill then would leave.
type image map[string]imageFile

// An imageFile is its content and then zeros, of which logs mostly consist.
type imageFile struct {
	content []byte
	size    int
}

func wholeFile(content []byte) imageFile { return imageFile{content, len(content)} }

func imageOf(t *testing.T, dir string) image {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the files of an open database cannot be copied")
	}
	files, zeros := image{}, make([]byte, 4096)
	for _, name := range glob(t, dir, "*") {
		content, err := os.ReadFile(name)
		must(t, err)
		size := len(content)
		for bytes.HasSuffix(content, zeros) {
			content = content[:len(content)-len(zeros)]
		}
		if len(content) < size {
			content = bytes.TrimRight(content, "\x00")
		}
		files[filepath.Base(name)] = imageFile{bytes.Clone(content), size}
	}
	return files
}

func (files image) with(name string, file imageFile) image {
	changed := maps.Clone(files)
	changed[name] = file
	return changed
}

func (files image) without(name string) image {
	changed := maps.Clone(files)
	delete(changed, name)
	return changed
}

func (files image) named(suffix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return !strings.HasSuffix(name, suffix) })
}

func (files image) folder(t *testing.T) string {
	dir := t.TempDir()
	for name, file := range files {
		name = filepath.Join(dir, name)
		must(t, errors.Join(os.WriteFile(name, file.content, 0o600), os.Truncate(name, int64(file.size))))
	}
	return dir
}

// fingerprint changes if a file in dir is made, deleted or written.
func fingerprint(t *testing.T, dir string) (text string) {
	for _, name := range glob(t, dir, "*") {
		info, err := os.Stat(name)
		must(t, err)
		text += fmt.Sprintln(name, info.Size(), info.ModTime())
		if info.Size() < valueLogBytes && !info.IsDir() {
			content, err := os.ReadFile(name)
			must(t, err)
			text += fmt.Sprintln(crc32.ChecksumIEEE(content))
		}
	}
	return text
}

// opensWhole reports whether the image opens with all its entries. The only other outcome allowed
// is ErrDamaged with the folder as it was.
func (files image) opensWhole(t *testing.T, what string, readOnly bool, entries int) bool {
	t.Helper()
	dir := files.folder(t)
	defer os.RemoveAll(dir)
	before := fingerprint(t, dir)
	f, err := Open(dir, Options{ReadOnly: readOnly, NoSync: true})
	if err != nil {
		if !errors.Is(err, ErrDamaged) || fingerprint(t, dir) != before {
			t.Fatalf("%s: got %v, and the folder went from\n%sto\n%s", what, err, before, fingerprint(t, dir))
		}
		return false
	}
	defer func() { must(t, f.Close()) }()
	if got := checkedCount(t, f); got != entries {
		t.Fatalf("%s: opens with %d of %d entries", what, got, entries)
	}
	return true
}

// A history is a folder's images as one log, of the growth to 40 entries, becomes a table.
type history struct {
	logged    image // the entries past 20 are only in the log
	flushed   image // they are in a second table
	compacted image // the two tables have become one
}

const historyEntries = 40

func recordHistory(t *testing.T) (h history) {
	dir := filledFolder(t, 20)
	f := openTest(t, dir, Options{})
	for count := 25; count <= historyEntries; count += 5 {
		grow(t, f, count)
	}
	h.logged = imageOf(t, dir)
	copied := h.logged.folder(t)
	db, err := badger.Open(f.badgerOptions(copied).WithCompactL0OnClose(false))
	must(t, err)
	must(t, db.Close())
	h.flushed = killedOnOpening(t, copied)
	h.compacted = killedOnOpening(t, copied)
	if len(h.flushed.named(".sst")) != 2 || len(h.compacted.named(".sst")) != 1 {
		t.Fatalf("the tables are %v and then %v", h.flushed.named(".sst"), h.compacted.named(".sst"))
	}
	return h
}

// killedOnOpening returns the image of dir while it is open, and then closes it, which compacts it.
func killedOnOpening(t *testing.T, dir string) image {
	f := openTest(t, dir, Options{})
	defer func() { must(t, f.Close()) }()
	return imageOf(t, dir)
}

// crashes returns what a kill at each stage of a flush and of a compaction leaves.
func (h history) crashes() map[string]image {
	const name = badger.ManifestFilename
	inputs, output := h.flushed.named(".sst"), h.compacted.named(".sst")[0]
	half := func(f imageFile) imageFile { return imageFile{f.content[:len(f.content)/2], f.size} }
	torn := func(f imageFile) imageFile { return wholeFile(f.content[:f.size-3]) }
	flushing := h.logged.with(inputs[1], h.flushed[inputs[1]])
	compacting := h.flushed.with(output, h.compacted[output])
	return map[string]image{
		"logged":                 h.logged,
		"table created":          h.logged.with(inputs[1], imageFile{}),
		"table half flushed":     h.logged.with(inputs[1], half(h.flushed[inputs[1]])),
		"flush unrecorded":       flushing,
		"flush's record torn":    flushing.with(name, torn(h.flushed[name])),
		"log not deleted":        flushing.with(name, h.flushed[name]),
		"flushed":                h.flushed,
		"output half written":    h.flushed.with(output, half(h.compacted[output])),
		"compaction unrecorded":  compacting,
		"compaction record torn": compacting.with(name, torn(h.compacted[name])),
		"inputs not deleted":     compacting.with(name, h.compacted[name]),
		"an input half deleted":  h.compacted.with(inputs[1], imageFile{}),
		"compacted":              h.compacted,
	}
}

func TestEveryStageOfAFlushOrCompactionRecovers(t *testing.T) {
	t.Parallel()
	for staging, files := range recordHistory(t).crashes() {
		for _, readOnly := range []bool{false, true} {
			if !files.opensWhole(t, staging, readOnly, historyEntries) {
				t.Errorf("%s: taken for damage (read-only %v)", staging, readOnly)
			}
		}
	}
}

// damages returns the flips and cuts of a file's first bytes: all under -every-bit, else every stride-th.
func damages(file imageFile, length, stride int) map[string]imageFile {
	if *everyBit {
		stride = 1
	}
	damaged := map[string]imageFile{}
	content := append(bytes.Clone(file.content), make([]byte, max(0, length-len(file.content)))...)
	for bit := 0; bit < 8*length; bit += stride {
		flipped := bytes.Clone(content)
		flipped[bit/8] ^= 1 << (bit % 8)
		damaged[fmt.Sprint("flip of bit ", bit)] = imageFile{flipped, file.size}
		damaged[fmt.Sprint("cut to ", bit/8)] = wholeFile(content[:bit/8])
	}
	return damaged
}

// tryDamages opens each damaged form of a file, for reading and for writing under -every-bit and else by turns.
func tryDamages(t *testing.T, files image, name string, damaged map[string]imageFile) (whole, refused int) {
	for i, how := range slices.Sorted(maps.Keys(damaged)) {
		for mode, readOnly := range []bool{false, true} {
			switch {
			case !*everyBit && i%2 != mode:
			case files.with(name, damaged[how]).opensWhole(t, name+": "+how, readOnly, historyEntries):
				whole++
			default:
				refused++
			}
		}
	}
	return whole, refused
}

func TestADamagedManifestAfterACrashLosesNothing(t *testing.T) {
	t.Parallel()
	crashes := recordHistory(t).crashes()
	areas := []string{"flushed"}
	if *everyBit {
		areas = []string{"logged", "log not deleted", "flushed", "inputs not deleted", "compacted"}
	}
	for _, staging := range areas {
		file := crashes[staging][badger.ManifestFilename]
		whole, refused := tryDamages(t, crashes[staging], badger.ManifestFilename, damages(file, file.size, 11))
		t.Logf("%s, %d bytes: %d openings whole, %d refused", staging, file.size, whole, refused)
	}
}

// A reader keeps an old log from being deleted, so that the logs do not hold every commit since the oldest.
func TestAnOldLogDoesNotVouchForALostTable(t *testing.T) {
	t.Parallel()
	in := inspection{wals: map[uint64]walSummary{1: {first: 3, last: 5}, 3: {first: 9, last: 10}, 4: {first: 13, last: 13}}}
	for version, want := range map[uint64]bool{2: false, 3: true, 5: true, 6: false, 8: false, 9: true, 12: true, 20: true} {
		if in.isLogged(version) != want {
			t.Errorf("version %d: logged is not %v", version, want)
		}
	}
}

func TestATablesNumberIsNotReusedWhileItsDeletionIsOnRecord(t *testing.T) {
	t.Parallel()
	h := recordHistory(t)
	var changes pb.ManifestChangeSet // as left by a compaction with no output
	for _, op := range []pb.ManifestChange_Operation{pb.ManifestChange_CREATE, pb.ManifestChange_DELETE} {
		changes.Changes = append(changes.Changes, &pb.ManifestChange{Id: 99, Op: op})
	}
	record, err := encodeManifestRecord(&changes)
	must(t, err)
	dir := h.compacted.with(badger.ManifestFilename, wholeFile(slices.Concat(h.compacted[badger.ManifestFilename].content, record))).folder(t)
	files := killedOnOpening(t, dir)
	if m, err := parseManifest(files[badger.ManifestFilename].content); err != nil || m.deleted[99] || !files.opensWhole(t, "rewritten", false, historyEntries) {
		t.Errorf("the manifest is %+v, %v", m, err)
	}
}

func TestDamageToAnyOtherFileIsReportedOrHarmless(t *testing.T) {
	t.Parallel()
	h := recordHistory(t)
	dir := h.compacted.folder(t)
	killedOnOpening(t, dir)
	for _, files := range []image{imageOf(t, dir), h.logged} {
		for _, name := range append(files.named(".vlog"), badger.KeyRegistryFileName, "DISCARD") {
			damaged := damages(files[name], min(files[name].size, 28), 101)
			damaged["garbage"] = wholeFile(bytes.Repeat([]byte{0xf7}, 100))
			tryDamages(t, files, name, damaged)
			if !files.without(name).opensWhole(t, "no "+name, true, historyEntries) {
				t.Errorf("the loss of %s is taken for damage", name)
			}
		}
	}
	must(t, errors.Join(os.Remove(filepath.Join(dir, "DISCARD")), os.Mkdir(filepath.Join(dir, "DISCARD"), 0o700)))
	_, err := Open(dir, Options{})
	wantError(t, err, ErrDamaged)
}

func TestDamageWithinALogIsToldFromATornCommit(t *testing.T) {
	t.Parallel()
	files := recordHistory(t).logged
	name := files.named(".mem")[0]
	log := files[name]
	lastMarker := bytes.LastIndex(log.content, []byte(commitMarker)) - markerOffset
	for at := 0; at < lastMarker; at += lastMarker / 7 {
		flipped := bytes.Clone(log.content)
		flipped[at] ^= 0x10
		if files.with(name, imageFile{flipped, log.size}).opensWhole(t, fmt.Sprint("flip at ", at), at%2 == 0, historyEntries) {
			t.Errorf("a flip at %d goes unnoticed", at)
		}
	}
	if files.with(name, wholeFile(log.content[:lastMarker])).opensWhole(t, "cut", false, historyEntries) {
		t.Error("a cut goes unnoticed")
	}
	for end := logHeaderBytes; end < len(log.content); end++ {
		if _, err := summarizeWAL(append(log.content[:end:end], make([]byte, 4096)...)); err != nil {
			t.Fatalf("a kill after %d bytes is taken for damage: %v", end, err)
		}
	}
	if !files.with(name, imageFile{log.content[:lastMarker+8], log.size}).opensWhole(t, "torn", true, historyEntries-5) {
		t.Error("a torn commit is taken for damage")
	}
	holed := bytes.Clone(log.content)
	clear(holed[logHeaderBytes+30 : sectorBytes])
	if !files.with(name, imageFile{holed, log.size}).opensWhole(t, "a hole", false, 20) {
		t.Error("a power cut's hole in an unsynced log is taken for damage")
	}
}
