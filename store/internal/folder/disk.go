package folder

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
)

// A Disk refuses work that could fill the file system. Badger writes through memory maps, so a full
// disk would kill the process with SIGBUS.
type Disk struct {
	dir    string       // empty for a store in memory
	size   atomic.Int64 // an upper bound on the bytes stored
	logged atomic.Int64 // an upper bound on the bytes that are in no table file yet
	owed   atomic.Int64 // bytes that have been promised room, and are not written yet

	// Free measures the free bytes. Tests replace it.
	Free func(dir string) (int64, error)
}

// Flushes and compactions copy at most the stored data, and at most this much at a time.
const (
	minHeadroom = 4 << 20
	maxHeadroom = 256 << 20
)

// slack is room for Badger's manifest, its empty logs and the commit of a drop.
const slack = 1 << 20

func watchDisk(dir string) *Disk {
	d := &Disk{dir: dir, Free: freeBytes}
	d.measure()
	d.logged.Store(d.logBytes())
	return d
}

// filesBytes sums the disk used by the files with an extension, counting at most most for each.
func (d *Disk) filesBytes(extension string, limit int64) (size int64) {
	entries, _ := os.ReadDir(d.dir) // an unreadable folder fails later, with a better message
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != extension {
			continue
		}
		if info, err := entry.Info(); err == nil {
			size += min(allocatedBytes(info), limit)
		}
	}
	return size
}

func (d *Disk) logBytes() int64 { return d.filesBytes(".mem", memTableBytes) }

func (d *Disk) measure() { d.size.Store(d.filesBytes(".sst", maxHeadroom) + d.logBytes()) }

// flushed records that everything written is in table files.
func (d *Disk) flushed() { d.logged.Store(0) }

// RoomFor checks that bytes can be written, with enough left to flush, compact and close.
// For 0 bytes it checks only that Badger can open the folder, so that a drop can follow.
func (d *Disk) RoomFor(bytes int) error {
	if bytes == 0 {
		return d.roomToOpen()
	}
	return d.take(bytes, func() error { return d.need(int64(bytes) + d.owed.Load() + 2*d.headroom(bytes)) })
}

// take counts bytes as written, if check finds room.
func (d *Disk) take(bytes int, check func() error) error {
	err := check()
	if counted := d.size.Load(); err != nil { // compaction may have dropped much of what was counted
		d.measure()
		d.size.Store(min(counted, d.size.Load()))
		err = check()
	}
	if err == nil {
		d.size.Add(int64(bytes))
		d.logged.Add(int64(bytes))
	}
	return err
}

// RoomBeside checks that a file of this size in the folder would leave Badger the room that it needs.
func (d *Disk) RoomBeside(bytes int) error {
	return d.need(int64(bytes) + d.owed.Load() + 2*d.headroom(0))
}

// Owe makes other writes leave room for this many more bytes, or fewer if they are negative.
func (d *Disk) Owe(bytes int) { d.owed.Add(int64(bytes)) }

// RoomOwed is RoomFor for bytes that are owed. A drop and an opening wait for those, so it asks only for what they
// can cause: room to be flushed, and if they may fill Badger's log, room for a compaction.
func (d *Disk) RoomOwed(bytes int) error {
	return d.take(bytes, func() error {
		if d.RoomToDelete(bytes) == nil {
			return nil
		}
		needed := slack + 2*int64(bytes)
		if d.logBytes()+int64(bytes) >= memTableBytes/2 { // a key takes more room in memory than in the log
			needed += min(d.size.Load(), maxHeadroom)
		}
		return d.need(needed)
	})
}

// roomToCopy checks that all tables can be written a second time.
func (d *Disk) roomToCopy(tables []badger.TableInfo) error {
	bytes := d.logBytes()
	for _, t := range tables {
		bytes += int64(t.OnDiskSize)
	}
	return d.need(bytes + d.headroom(0))
}

// RoomToGiveUp checks that the commit of a drop can be written and flushed.
func (d *Disk) RoomToGiveUp(bytes int) error {
	d.logged.Add(int64(bytes))
	return d.need(slack + 2*int64(bytes))
}

// RoomToDelete checks that deletions can be written. They may use the half of the headroom that other writes leave.
func (d *Disk) RoomToDelete(bytes int) error { return d.need(int64(bytes) + d.headroom(0)) }

// roomToOpen checks for what Badger does unasked: it flushes a crash's logs, and takes up compacting.
// What it lets open can also be closed.
func (d *Disk) roomToOpen() error {
	if d.need(d.headroom(0)) == nil {
		return nil
	}
	if d.logged.Load() == 0 && !d.compactionIsDue() {
		return d.need(2 * slack) // opening uses a little of the slack that closing asks for
	}
	return d.need(min(slack+d.size.Load()+d.logged.Load(), maxHeadroom))
}

// compactionIsDue reports whether a level of the closed database may be over the size at which Badger
// compacts it. For level 0 that is any size, as closing compacts it.
func (d *Disk) compactionIsDue() bool {
	options := badger.DefaultOptions("").WithLogger(nil)
	levels, topTables := make([]int64, options.MaxLevels), 0
	err := asDamage(d.dir, func() error {
		file, err := os.Open(filepath.Join(d.dir, badger.ManifestFilename))
		if err != nil {
			return err
		}
		defer file.Close()
		manifest, _, err := badger.ReplayManifestFile(file, 0, options)
		for id, t := range manifest.Tables {
			if info, err := os.Stat(table.NewFilename(id, d.dir)); err == nil {
				levels[t.Level] += info.Size()
			}
			if t.Level == 0 {
				topTables++
			}
		}
		return err
	})
	target := levels[len(levels)-1]
	for _, size := range slices.Backward(levels[1 : len(levels)-1]) {
		target /= int64(options.LevelSizeMultiplier)
		if size >= max(target, options.BaseLevelSize) {
			return true
		}
	}
	return err != nil || topTables > 0
}

// roomToRewrite checks for what closing does, and dropping prefixes too: Badger flushes its logs,
// merges level 0 into the next level in use, and copies the tables that hold an end of a prefix.
func (d *Disk) roomToRewrite(tables []badger.TableInfo, prefixes [][]byte) error {
	logged := min(d.logged.Load(), d.logBytes())
	next, merges := 0, logged > 0 || len(prefixes) > 0 // a drop has a commit, logged or still to come
	for _, t := range tables {
		merges = merges || t.Level == 0
		if t.Level > 0 && (next == 0 || t.Level < next) {
			next = t.Level
		}
	}
	copied := 2 * logged
	for _, t := range tables {
		inside, changes := false, merges && t.Level <= next
		for _, prefix := range prefixes {
			first, last := bytes.HasPrefix(t.Left, prefix), bytes.HasPrefix(t.Right, prefix)
			inside = inside || first && last
			changes = changes || first || bytes.Compare(t.Left, prefix) < 0 && bytes.Compare(prefix, t.Right) < 0
		}
		if changes && !inside {
			copied += int64(t.OnDiskSize)
		}
	}
	return d.need(min(slack+copied, d.headroom(0)))
}

func (d *Disk) headroom(bytes int) int64 {
	return min(minHeadroom+2*(d.size.Load()+int64(bytes)), maxHeadroom)
}

func (d *Disk) need(bytes int64) error {
	if d.dir == "" {
		return nil
	}
	free, err := d.Free(d.dir)
	if err != nil {
		return fmt.Errorf("measuring the free space of %s: %w", d.dir, err)
	}
	if free < bytes {
		return fmt.Errorf("%w: %s has %d MiB free and needs %d", ErrDiskFull, d.dir, free>>20, bytes>>20+1)
	}
	return nil
}
