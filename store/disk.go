package store

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
)

// disk refuses work that could fill the file system. Badger writes through memory maps, so a full
// disk would kill the process with SIGBUS.
type disk struct {
	dir  string       // empty for a store in memory
	size atomic.Int64 // an upper bound on the bytes stored
	free func(dir string) (int64, error)
}

// Flushes and compactions copy at most the stored data, and at most this much at a time.
const (
	leastHeadroom = 4 << 20
	mostHeadroom  = 256 << 20
)

func watchDisk(dir string) *disk {
	d := &disk{dir: dir, free: freeBytes}
	d.measure()
	return d
}

func (d *disk) measure() {
	entries, _ := os.ReadDir(d.dir) // an unreadable folder fails later, with a better message
	size := int64(0)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".sst" {
			size += info.Size()
		} else if err == nil && filepath.Ext(entry.Name()) == ".mem" {
			size += min(info.Size(), memTableBytes)
		}
	}
	d.size.Store(size)
}

// roomFor checks that bytes can be written, with enough left to flush, compact and close.
func (d *disk) roomFor(bytes int) error {
	check := func() error { return d.need(int64(bytes) + 2*d.headroom(bytes)) }
	err := check()
	if counted := d.size.Load(); err != nil { // compaction may have dropped much of what was counted
		d.measure()
		d.size.Store(min(counted, d.size.Load()))
		err = check()
	}
	if err == nil {
		d.size.Add(int64(bytes))
	}
	return err
}

// roomToFlush checks that what has been written can be flushed and compacted.
func (d *disk) roomToFlush() error { return d.need(d.headroom(0)) }

func (d *disk) headroom(bytes int) int64 {
	return min(leastHeadroom+2*(d.size.Load()+int64(bytes)), mostHeadroom)
}

func (d *disk) need(bytes int64) error {
	if d.dir == "" {
		return nil
	}
	free, err := d.free(d.dir)
	if err != nil {
		return fmt.Errorf("measuring the free space of %s: %w", d.dir, err)
	}
	if free < bytes {
		return fmt.Errorf("%w: %s has %d MiB free and needs %d", ErrDiskFull, d.dir, free>>20, bytes>>20+1)
	}
	return nil
}
